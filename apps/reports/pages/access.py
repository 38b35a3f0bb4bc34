"""The one way in which a page finds a report or an edition."""

import re
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from agent.errors import Refused
from apps.accounts.models import Member
from apps.reports.models import Edition, Report
from apps.reports.services import reports_of, require_change


def report_or_404(member: Member, id: UUID, *, deleted: bool = False) -> Report:
    """A `deleted` one can still be read, as what it sent links to it."""
    reports = member.workspace.reports.all() if deleted else reports_of(member.workspace)
    return get_object_or_404(reports, id=id)


def changeable_or_404(member: Member, id: UUID) -> Report:
    report = report_or_404(member, id)
    try:
        require_change(member, report)
    except Refused as refusal:
        raise PermissionDenied(str(refusal)) from None
    return report


def named_report(member: Member, text: str) -> Report | None:
    """The one that a form or a query names, if it names any."""
    try:
        return changeable_or_404(member, UUID(text)) if text else None
    except ValueError:
        raise Http404 from None


def seen_in(request: HttpRequest) -> int:
    """The number of the version that a form was drawn from, or 0."""
    text = request.POST.get("seen", "")
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def edition_or_404(member: Member, report_id: UUID, edition_id: UUID) -> Edition:
    editions = member.workspace.editions.select_related("report", "version")
    return get_object_or_404(editions, report_id=report_id, id=edition_id)
