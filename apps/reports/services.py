"""Makes and changes reports. Each change of what a report says is a new version."""

import uuid
from collections import Counter

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from agent.errors import Refused
from apps.accounts.models import Member, Workspace
from apps.reports import pinning
from apps.reports.delivery import consent
from apps.reports.models import Report, Version
from apps.reports.schedule import Schedule, scheduler
from apps.reports.setup import Setup
from apps.runs.services import check_text

MOST_REPORTS = 100
MOST_SECTIONS = 20
LONGEST_TITLE = 120


class Overtaken(Refused):
    """Someone else changed the report after the page was drawn."""


def reports_of(workspace: Workspace) -> QuerySet[Report]:
    return workspace.reports.filter(deleted_at=None)


def latest_versions(reports: QuerySet[Report]) -> list[Version]:
    """In the order in which the reports were made."""
    newest = Version.objects.filter(report=OuterRef("id")).order_by("-number").values("id")[:1]
    versions = Version.objects.filter(id__in=reports.values(newest=Subquery(newest)))
    return list(versions.select_related("report").order_by("report__created_at"))


def may_change(member: Member, report: Report) -> bool:
    """Any member may read a report, and preview it."""
    responsible = member.pk == report.owner_id or member.role == Member.Role.OWNER
    return responsible and member.workspace_id == report.workspace_id and not report.deleted_at


def require_change(member: Member, report: Report) -> None:
    if report.deleted_at:
        raise Refused("That report has been deleted.")
    if not may_change(member, report):
        raise Refused(f"Only {report.owner}, who made this report, or an owner of the workspace may do that.")


def create(member: Member, setup: Setup, *, click: str = "") -> Report:
    """`click` comes with a form, so that sending one form twice makes one report."""
    workspace = member.workspace
    id = uuid.uuid5(workspace.id, f"report {member.pk} {click}") if click else uuid.uuid4()
    _vet(setup)
    method = pinning.pin(workspace, setup)
    with transaction.atomic():
        Workspace.objects.select_for_update(no_key=True).get(id=workspace.id)
        if made := workspace.reports.filter(id=id).first():
            return made
        if reports_of(workspace).count() >= MOST_REPORTS:
            raise Refused(f"A workspace keeps at most {MOST_REPORTS} reports. Delete one first.")
        report = workspace.reports.create(id=id, owner=member)
        _add_version(member, report, 1, setup, method)
        scheduler.reschedule(report)
    return report


def edit(member: Member, report: Report, setup: Setup, *, seen: int) -> Version:
    """`seen` is the number of the version that the person began from. The method stays pinned."""
    require_change(member, report)
    _vet(setup)
    last = report.version
    # To reorder or remove sections is no change of method, and so costs no consent.
    known = all(section in last.setup.sections for section in setup.sections)
    method = last.method if known else pinning.pin(report.workspace, setup, last)
    return _follow(member, report, seen, setup, method)


def repin(member: Member, report: Report, *, seen: int) -> Version:
    """Takes the workspace's settings, definitions and mappings as they are today."""
    require_change(member, report)
    setup = report.version.setup
    return _follow(member, report, seen, setup, pinning.pin(report.workspace, setup))


@transaction.atomic
def pause(member: Member, report: Report) -> None:
    _lock(member, report)
    if not report.paused_at:
        _mark(report, paused_at=timezone.now())


@transaction.atomic
def resume(member: Member, report: Report) -> None:
    """What fell due while it was paused is not run."""
    _lock(member, report)
    if report.paused_at:
        _mark(report, paused_at=None)


@transaction.atomic
def delete(member: Member, report: Report) -> None:
    """Its editions stay, so that the links in what was sent still open."""
    _lock(member, report)
    _mark(report, deleted_at=timezone.now())
    for destination in report.destinations.all():
        consent.withdraw_from(destination)


def _vet(setup: Setup) -> None:
    if not setup.sections:
        raise Refused("A report needs at least one section.")
    if len(setup.sections) > MOST_SECTIONS:
        raise Refused(f"A report has at most {MOST_SECTIONS} sections. Put the rest in another.")
    for title in (setup.title, *(section.title for section in setup.sections)):
        vet_title(title)
    for section in setup.sections:
        for key, text in section.parameters.items():
            check_text(f"The parameter {key}", text)
    if len({section.key for section in setup.sections}) < len(setup.sections):
        raise Refused("Two sections have the same key.")
    [(title, times)] = Counter(section.title.casefold() for section in setup.sections).most_common(1)
    if times > 1:
        raise Refused(f"Two sections have the title “{title}”, so a reader could not tell them apart.")
    if setup.schedule:
        Schedule.parse(setup.schedule, setup.holidays)


def vet_title(title: str) -> None:
    """A title becomes an email's subject, a sheet's name and a file's."""
    if not title:
        raise Refused("A title cannot be empty.")
    check_text("A title", title, LONGEST_TITLE)
    if len(title.splitlines()) > 1 or any(c < " " or "\x7f" <= c <= "\x9f" for c in title):
        raise Refused("A title is one line of text, with no tab or control character.")


@transaction.atomic
def _follow(member: Member, report: Report, seen: int, setup: Setup, method: str) -> Version:
    _lock(member, report)
    last = report.version
    # Which is also what the second click of a double click finds.
    if (last.setup, last.method) == (setup, method):
        return last
    if last.number != seen:
        raise Overtaken(f"{last.author} changed this report after you opened it, so nothing was saved.")
    version = _add_version(member, report, last.number + 1, setup, method)
    # Any other edit must leave `next_at` alone, or an occurrence that is due would be skipped.
    if (setup.schedule, setup.holidays) != (last.setup.schedule, last.setup.holidays):
        scheduler.reschedule(report)
    return version


def _add_version(member: Member, report: Report, number: int, setup: Setup, method: str) -> Version:
    record = setup.model_dump_json()
    return report.versions.create(
        workspace_id=report.workspace_id, number=number, record=record, method=method, author=member
    )


def _lock(member: Member, report: Report) -> None:
    report.refresh_from_db(from_queryset=Report.objects.select_for_update(no_key=True))
    require_change(member, report)


def _mark(report: Report, **times: object) -> None:
    for name, time in times.items():
        setattr(report, name, time)
    report.save(update_fields=list(times))
    scheduler.reschedule(report)
