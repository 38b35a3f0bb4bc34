from django.urls import path

from apps.exports import formats, views

urlpatterns = [
    path("answer.xlsx", views.download, {"format": formats.WORKBOOK}, name="export"),
    path("bundle/", views.bundle, name="bundle"),
    path("bundle.zip", views.download, {"format": formats.BUNDLE}, name="bundle-file"),
]
