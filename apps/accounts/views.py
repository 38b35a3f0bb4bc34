from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.forms import ClaimForm, SignInForm
from apps.accounts.models import User
from apps.accounts.services import claimable


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        claimed = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exclude(password="")
        return super().get_context_data(unclaimed=not claimed.exists(), **given)


@login_not_required
@require_http_methods(["GET", "POST"])
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    user = claimable(token)
    if user is None:
        return render(request, "accounts/spent.html", status=404)
    form = ClaimForm(request.POST or None, instance=user)
    if form.is_valid():
        login(request, form.save())
        return redirect("ask")
    # The account is for real data, even when the server also offers the demo.
    return render(request, "accounts/welcome.html", {"form": form, "member": None, "fictional": False})
