"""Where a report goes, the decision on an edition, and the messages that an edition would send."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.outbox import preview
from apps.reports.delivery import delivering, destinations
from apps.reports.delivery.messages import writing
from apps.reports.models import Destination, Report
from apps.reports.pages.access import edition_or_404, report_or_404

Kind = Destination.Kind


@require_http_methods(["GET", "HEAD", "POST"])
def change(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report = report_or_404(request.member, report_id)
    if request.method != "POST":
        return _page(request, report)
    try:
        added = _change(request, report)
    except Refused as refusal:
        # What may be a URL is not sent back, as it is a secret.
        tried = {name: text for name, text in request.POST.items() if "://" not in text}
        return _page(request, report, status=400, problem=str(refusal), tried=tried)
    if added and added.kind == Kind.WEBHOOK:
        # Not by a redirect, which would have the session keep the secret.
        return _page(request, report, added=added, secret=destinations.secret_of(added))
    return redirect(f"{report.get_absolute_url()}#destinations")


@require_POST
def decide(request: MemberRequest, report_id: UUID, edition_id: UUID) -> HttpResponse:
    edition, action = edition_or_404(request.member, report_id, edition_id), request.POST.get("action")
    try:
        if action not in ("approve", "deny"):
            raise Refused("An edition is either approved or declined.")
        delivering.decide(request.member, edition, approved=action == "approve")
    except Refused as refusal:
        messages.warning(request, str(refusal))
    return redirect(edition)


@require_safe
def draft(request: MemberRequest, report_id: UUID, edition_id: UUID, kind: str) -> HttpResponseBase:
    edition = edition_or_404(request.member, report_id, edition_id)
    context: dict[str, Any] = {"section": "reports", "edition": edition}
    if not delivering.has_figures(edition):
        context["problem"] = "Only an edition that has finished, and did not fail, has a message."
        return render(request, "reports/draft.html", context)
    delivery = writing.draft(edition, kind, attach=request.GET.get("as") == "eml")
    return preview.respond(request, delivery, "reports/draft.html", context)


def _change(request: MemberRequest, report: Report) -> Destination | None:
    member, form = request.member, request.POST
    do, address = form.get("do", ""), form.get("address", "")
    if do == "contact":
        destinations.set_contact(member, report, address)
    elif do == "remove":
        destinations.remove(member, _named(request, report))
    elif do == "consent":
        destinations.consent(member, _named(request, report), seen=_seen(request))
    else:
        return destinations.add(member, report, do, address, name=form.get("name", ""))
    return None


def _named(request: MemberRequest, report: Report) -> Destination:
    try:
        return get_object_or_404(report.destinations, id=UUID(request.POST.get("destination", "")))
    except ValueError:
        raise Http404 from None


def _seen(request: MemberRequest) -> int:
    try:
        return int(request.POST.get("seen", ""))
    except ValueError:
        return 0


def _page(request: MemberRequest, report: Report, status: int = 200, **more: object) -> HttpResponse:
    context = {"section": "reports", "report": report, **more}
    return render(request, "reports/destinations_page.html", context, status=status)


_EDITION = "<uuid:report_id>/editions/<uuid:edition_id>"
urlpatterns = [
    path("<uuid:report_id>/destinations/", change, name="destinations"),
    path(f"{_EDITION}/decision/", decide, name="edition-decision"),
    *(path(f"{_EDITION}/{kind}/", draft, {"kind": kind}, name=f"edition-{kind}") for kind in Kind.values),
]
