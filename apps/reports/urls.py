from django.urls import path

from apps.reports.feeds import feed_views
from apps.reports.pages import destination_pages, downloads, editing, edition_page, views

urlpatterns = [
    path("", views.reports, name="reports"),
    path("new/", editing.choose, name="new-report"),
    path("new/<str:blueprint>/", editing.add_section, name="new-section"),
    path("dates/", editing.dates, name="report-dates"),
    path("<uuid:report_id>/", views.report, name="report"),
    path("<uuid:report_id>/settings/", editing.edit_settings, name="report-settings"),
    path("<uuid:report_id>/sections/<str:key>/", editing.edit_section, name="report-section"),
    path("<uuid:report_id>/editions/<uuid:edition_id>/", edition_page.edition, name="edition"),
    *destination_pages.urlpatterns,
    *downloads.urlpatterns,
    *feed_views.urlpatterns,
]
