from django.urls import path

from apps.reports import destination_pages, downloads, edition_page, feed_views, views

urlpatterns = [
    path("", views.reports, name="reports"),
    path("<uuid:report_id>/", views.report, name="report"),
    path("<uuid:report_id>/editions/<uuid:edition_id>/", edition_page.edition, name="edition"),
    *destination_pages.urlpatterns,
    *downloads.urlpatterns,
    *feed_views.urlpatterns,
]
