from uuid import UUID

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.accounts.models import Member
from apps.outbox import approvals, preview
from apps.outbox.interventions import intervene
from apps.outbox.models import Delivery
from apps.runs.access import runs_for
from apps.site.paging import page_of


@require_safe
def outbox(request: MemberRequest) -> HttpResponse:
    every = _deliveries(request.member).defer("payload")
    held, stuck = Q(status=Delivery.Status.HELD), Delivery.NEEDS_A_PERSON
    rest = every.exclude(held | stuck)
    page = page_of(request, "page", rest.count())
    context = {
        "section": "outbox",
        "held": every.filter(held),
        "stuck": every.filter(stuck),
        "rest": rest[page.offset : page.last],
        "page": page,
        "why_not": approvals.why_not(request.member.workspace),
    }
    return render(request, "outbox/outbox.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def delivery(request: MemberRequest, delivery_id: UUID) -> HttpResponseBase:
    found = get_object_or_404(_deliveries(request.member), id=delivery_id)
    if request.method == "POST":
        return _act(request, found)
    return preview.respond(request, found, "outbox/delivery.html", {"section": "outbox"})


def _act(request: MemberRequest, found: Delivery) -> HttpResponse:
    action = request.POST.get("action", "")
    try:
        # An edition's messages are approved together, at an address of the edition's.
        if found.run and action in ("approve", "deny"):
            approvals.decide(request.member, found.run, approved=action == "approve")
        else:
            intervene(request.member, found, action, request.POST.get("version", ""))
    except Refused as refusal:
        messages.warning(request, str(refusal))
    return redirect(found.run if found.run and "from_run" in request.POST else found)


def _deliveries(member: Member) -> QuerySet[Delivery]:
    return member.workspace.deliveries.filter(Q(run=None) | Q(run__in=runs_for(member)))
