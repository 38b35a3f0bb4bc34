from django.urls import path

from apps.runs import views

urlpatterns = [
    path("", views.ask, name="ask"),
    path("blueprints/<str:name>/", views.blueprint, name="blueprint"),
    path("history/", views.history, name="history"),
]
