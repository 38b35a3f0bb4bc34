"""Begins each occurrence of each report, once."""

import logging
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agent.conventions.calendar import Calendar
from agent.conventions.period import spoken
from agent.errors import Refused
from apps.accounts.models import Workspace
from apps.conventions.models import Version as Settings
from apps.reports.editions import editions
from apps.reports.models import Edition, Report
from apps.reports.schedule.timetable import Timetable, Timing
from apps.reports.setup import Setup

log = logging.getLogger(__name__)

MOST_LATE = 31
"""How many of a report's missed occurrences are run. Any before those are recorded as one failure."""


def tick() -> None:
    """Any number may run at once."""
    now = timezone.now()
    changed = Settings.objects.filter(workspace=OuterRef("workspace"), number__gt=OuterRef("timed_by"))
    wanted = Report.objects.filter(Q(next_at__lte=now) | Exists(changed), next_at__isnull=False)
    for report in list(wanted.order_by("next_at")):
        try:
            _catch_up(report, now)
        except Exception:
            log.exception("Report %s could not be begun, and will be tried again.", report.id)


@transaction.atomic
def reschedule(report: Report) -> None:
    """In the transaction that saves, pauses, resumes or deletes the report."""
    stored, now = Report.objects.select_for_update(no_key=True).get(id=report.id), timezone.now()
    if not stored.deleted_at:
        _catch_up(stored, now)
    timetable, setup = timetable_of(stored), stored.version.setup
    # The number is read first, so that a change between the two reads is seen by the next tick.
    number = stored.workspace.settings_versions.count()
    runs = setup.schedule and not (stored.paused_at or stored.deleted_at)
    timetable.change(timing_of(stored.workspace, setup) if runs else None, now)
    _store(stored, timetable, number)
    report.refresh_from_db(fields=["next_at", "timetable", "timed_by"])


def timing_of(workspace: Workspace, setup: Setup) -> Timing:
    return timing_in(workspace).of(setup.schedule, setup.holidays)


def timing_in(workspace: Workspace) -> Timing:
    """As its settings stand, with no schedule yet."""
    settings = workspace.settings_versions.last()
    return Timing(
        text="",
        holidays="",
        time_zone=settings.time_zone if settings else workspace.time_zone,
        calendar=settings.conventions.calendar if settings else Calendar(),
    )


def timetable_of(report: Report) -> Timetable:
    timetable = Timetable.model_validate_json(report.timetable or "{}")
    timetable.next_at = report.next_at
    return timetable


def _catch_up(report: Report, now: datetime) -> None:
    """Each occurrence goes by the zone and the calendar that stood when it fell due."""
    timetable, number, due, refusal = timetable_of(report), report.timed_by, [], None
    if not (timing := timetable.timing):
        return
    try:
        for settings in report.workspace.settings_versions.filter(number__gt=number):
            moment, number = min(settings.created_at, now), settings.number
            due += timetable.take(moment)
            changes = {"time_zone": settings.time_zone, "calendar": settings.conventions.calendar}
            timetable.change(Timing.model_validate(timing.model_dump() | changes), moment)
        due += timetable.take(now)
    except Refused as why:
        refusal = f"It is no longer scheduled. {why} Edit its schedule."
        stopped_at = timetable.next_at or now
        timetable.change(None, now)
    with transaction.atomic():
        if not _store(report, timetable, number):
            return
        if dropped := due[:-MOST_LATE]:
            _fail(report, dropped[-1], _too_late(dropped, timing))
        for due_at in due[-MOST_LATE:]:
            editions.begin(report, Edition.Cause.SCHEDULE, due_at=due_at)
        if refusal:
            _fail(report, stopped_at, refusal)


def _store(report: Report, timetable: Timetable, number: int) -> bool:
    """False if another scheduler, or a person, has moved it on since it was read."""
    as_read = Report.objects.filter(
        id=report.id, next_at=report.next_at, timetable=report.timetable, timed_by=report.timed_by
    )
    report.next_at, report.timed_by = timetable.next_at, number
    report.timetable = timetable.model_dump_json(exclude={"next_at"})
    return bool(as_read.update(next_at=report.next_at, timetable=report.timetable, timed_by=number))


def _too_late(dropped: list[datetime], timing: Timing) -> str:
    first, last = (f"{spoken(at)} at {at:%H:%M}" for at in map(timing.on_the_wall, (dropped[0], dropped[-1])))
    which = f"{len(dropped):,} occurrences from {first} to {last} were"
    return (
        f"The {which if len(dropped) > 1 else f'occurrence of {last} was'} missed while Tieout was not "
        f"running, and will not be run. Only the latest {MOST_LATE} are run late."
    )


def _fail(report: Report, due_at: datetime, reason: str) -> None:
    edition = editions.begin(report, Edition.Cause.SCHEDULE, due_at=due_at, queue=False)
    Edition.objects.filter(id=edition.id).update(
        status=Edition.Status.FAILED, reason=reason, finished_at=timezone.now()
    )
