"""Every route needs a member unless its view is marked `login_not_required`."""

from django.urls import include, path

urlpatterns = [
    path("", include("apps.accounts.urls")),
    path("", include("apps.runs.urls")),
    path("demo/", include("apps.demo.urls")),
    path("runs/<uuid:run_id>/", include("apps.answers.urls")),
    path("runs/<uuid:run_id>/", include("apps.exports.urls")),
    path("runs/<uuid:run_id>/inspector/", include("apps.inspector.urls")),
    path("definitions/", include("apps.definitions.urls")),
    path("settings/", include("apps.conventions.urls")),
    path("customers/", include("apps.customers.urls")),
    path("open-items/", include("apps.reconciliations.urls")),
    path("blueprints/", include("apps.blueprints.urls")),
    path("reports/", include("apps.reports.urls")),
    path("outbox/", include("apps.outbox.urls")),
    path("usage/", include("apps.usage.urls")),
    path("sources/", include("apps.sources.urls")),
]

handler500 = "apps.site.pages.server_error"
