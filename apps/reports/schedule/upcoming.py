"""A schedule's next dates, as the pages and the commands show them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, islice
from zoneinfo import ZoneInfo

from django.utils import timezone

from agent.conventions.calendar import Calendar
from agent.conventions.period import Period, spoken
from agent.conventions.typed import Reader
from agent.errors import Refused
from apps.accounts.models import Workspace
from apps.reports.models import Report
from apps.reports.pinning import pins_of
from apps.reports.schedule.scheduler import timetable_of, timing_of
from apps.reports.schedule.timetable import Timetable
from apps.reports.setup import Setup


@dataclass(frozen=True)
class Occurrence:
    at: datetime
    """In the workspace's zone."""
    periods: tuple[Period, ...]
    """What its sections will report on, each once."""

    def __str__(self) -> str:
        return f"{self.at:%A} {spoken(self.at)} at {self.at:%H:%M %Z}"


def meaning(workspace: Workspace, setup: Setup) -> str:
    """What the schedule was taken to mean. Raises `Refused`."""
    if not setup.schedule:
        return "It runs only when it is asked to."
    timing = timing_of(workspace, setup)
    return f"{timing.schedule} Times are in {timing.time_zone}."


def upcoming(
    workspace: Workspace, setup: Setup, report: Report | None = None, count: int = 5
) -> list[Occurrence]:
    """As they would be if that were saved now, and not paused. Raises `Refused`."""
    if not setup.schedule:
        return []
    timing, now = timing_of(workspace, setup), timezone.now()
    timetable = timetable_of(report) if report else Timetable()
    due = timetable.take(now)
    timetable.change(timing, now)
    later: Iterator[datetime] = iter(())
    if timetable.next_at:
        later = chain([timetable.next_at], timing.after(timetable.next_at))
    found, calendar = [], pinned_calendar(report) if report else timing.calendar
    for instant in islice(chain(due, later), count):
        at = instant.astimezone(ZoneInfo(timing.time_zone))
        found.append(Occurrence(at, periods_on(at.date(), setup, calendar)))
    return found


def periods_on(due: date, setup: Setup, calendar: Calendar) -> tuple[Period, ...]:
    """Each once. One that cannot be read, as while it is being typed, is left out."""
    periods = []
    for section in setup.sections:
        with suppress(Refused):
            whole = Reader(calendar, due).period(section.period)
            periods.append(Period(whole.start, due) if whole.start <= due < whole.end else whole)
    return tuple(dict.fromkeys(periods))


def pinned_calendar(report: Report) -> Calendar:
    """Its sections all go by one version of the settings, which need not be today's."""
    return next(iter(pins_of(report.version).values())).method.conventions(report.workspace).calendar
