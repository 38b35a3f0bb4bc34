"""The one way in which a page finds a run."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from apps.accounts.access import MemberRequest
from apps.accounts.models import Member
from apps.runs.models import Run


def runs_for(member: Member) -> QuerySet[Run]:
    return member.workspace.runs.filter(parent=None)


def asked_by_people(member: Member) -> QuerySet[Run]:
    """Those that are listed. A report's own runs are reached from its editions."""
    return runs_for(member).filter(unattended=False)


def run_or_404(member: Member, id: UUID) -> Run:
    return get_object_or_404(runs_for(member), id=id)


def asked_before(request: MemberRequest) -> Run | None:
    """The run that a form starts from. Named by id, so that no question lands in an access log."""
    if "from" not in request.GET:
        return None
    try:
        return run_or_404(request.member, UUID(request.GET["from"]))
    except ValueError:
        raise Http404 from None
