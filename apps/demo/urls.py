from django.urls import path

from apps.demo import views

urlpatterns = [
    path("sign-in/", views.sign_in, name="demo-sign-in"),
    path("ask/", views.ask_suggestion, name="demo-ask"),
]
