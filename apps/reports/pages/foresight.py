"""What a form's period and schedule stand for, before anything is saved."""

from collections.abc import Iterable

from django.utils import timezone

from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused
from apps.accounts.models import Workspace
from apps.reports.models import Edition, Report
from apps.reports.pages import rolling
from apps.reports.schedule.upcoming import Occurrence, meaning, periods_on, pinned_calendar, upcoming
from apps.reports.setup import Setup


def of_period(text: str, against: str, engine: Engine) -> dict[str, str]:
    """By the name of the field that each is shown beneath."""
    try:
        span = rolling.span(text, against, engine)
    except Refused as refusal:
        return {"section-period": str(refusal) if text.strip() else ""}
    said = {"section-period": f"Today that is {span.now}{', which is not over' * span.unfinished}."}
    if span.then:
        said["section-against"] = f"Today that is {span.then.name or span.then.dates}."
    return said


def of_schedule(workspace: Workspace, setup: Setup, report: Report | None) -> str:
    """What was understood, and then a line for each of the next dates."""
    try:
        lines = "\n".join(map(_line, upcoming(workspace, setup, report)))
        cautions = upsets(report, setup) if report else []
        if report and report.paused_at and lines:
            cautions.append("It is paused, so none of these runs until it is resumed.")
        return "\n\n".join(filter(None, [meaning(workspace, setup), lines, *cautions]))
    except Refused as refusal:
        return str(refusal)


def upsets(report: Report, setup: Setup) -> list[str]:
    """A sentence if saving that schedule now would skip a period, or report on one a second time."""
    workspace, old = report.workspace, report.version.setup
    try:
        [was], [will] = (upcoming(workspace, one, report, 1) for one in (old, setup))
    except (Refused, ValueError):  # either has no next date
        return []
    if not report.next_at:
        return []
    calendar, today = pinned_calendar(report), timezone.localdate(timezone=workspace.zone)
    issued = report.editions.filter(cause__in=Edition.ISSUED).exclude(status=Edition.Status.FAILED)
    last = issued.exclude(handover__approved=False).first()
    told = periods_on(last.due_on, old, calendar) if last else ()
    said = []
    # A period that runs to the day itself is another on every day.
    if will.at > was.at and (
        lost := [one for one in was.periods if one not in (*will.periods, *told) and one.end < was.at.date()]
    ):
        remedy = " To send it, choose Run and send now." * (
            set(lost) <= set(periods_on(today, old, calendar))
        )
        said.append(f"With this change, no scheduled edition covers {_named(lost)}.{remedy}")
    if again := [one for one in will.periods if one in told and one not in was.periods]:
        said.append(f"With this change, {_named(again)} is reported a second time, on {will}.")
    return said


def _line(occurrence: Occurrence) -> str:
    return f"{occurrence}, for {_named(occurrence.periods)}" if occurrence.periods else str(occurrence)


def _named(periods: Iterable[Period]) -> str:
    return "; ".join(period.name or period.dates for period in periods)
