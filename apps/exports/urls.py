from django.urls import path

from apps.exports import views

urlpatterns = [path("answer.xlsx", views.workbook, name="export")]
