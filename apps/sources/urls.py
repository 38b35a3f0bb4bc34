from django.urls import path

from apps.sources import views

urlpatterns = [
    path("", views.sources, name="sources"),
    path("upload/", views.upload, name="upload"),
    path("new/<str:connector>/", views.add, name="add-source"),
    path("<uuid:source_id>/", views.source, name="source"),
    path("<uuid:source_id>/settings/", views.change, name="source-settings"),
    path("<uuid:source_id>/mapping/", views.mapping, name="mapping"),
    path("<uuid:source_id>/tables/<path:table_name>/", views.table, name="table"),
]
