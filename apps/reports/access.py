"""The one way in which a page finds a report or an edition."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from apps.accounts.models import Member
from apps.reports.models import Edition, Report
from apps.reports.services import reports_of


def report_or_404(member: Member, id: UUID, *, deleted: bool = False) -> Report:
    """A `deleted` one can still be read, as what it sent links to it."""
    reports = member.workspace.reports.all() if deleted else reports_of(member.workspace)
    return get_object_or_404(reports, id=id)


def edition_or_404(member: Member, report_id: UUID, edition_id: UUID) -> Edition:
    editions = member.workspace.editions.select_related("report", "version")
    return get_object_or_404(editions, report_id=report_id, id=edition_id)
