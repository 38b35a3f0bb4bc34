from django.urls import path

from apps.exports import formats, views

urlpatterns = [
    path("answer.xlsx", views.download, {"format": formats.WORKBOOK}, name="export"),
    path("answer.pdf", views.download, {"format": formats.PDF}, name="export-pdf"),
    path("answer.csv", views.download, {"format": formats.CSV}, name="export-csv"),
    path("bundle/", views.bundle, name="bundle"),
    path("bundle.zip", views.download, {"format": formats.BUNDLE}, name="bundle-file"),
]
