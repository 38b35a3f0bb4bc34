"""What a form's period and schedule stand for, before anything is saved."""

from agent.engine.engine import Engine
from agent.errors import Refused
from apps.accounts.models import Workspace
from apps.reports import rolling
from apps.reports.models import Report
from apps.reports.setup import Setup
from apps.reports.upcoming import Occurrence, meaning, upcoming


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
        return f"{meaning(workspace, setup)}\n\n{lines}".strip()
    except Refused as refusal:
        return str(refusal)


def _line(occurrence: Occurrence) -> str:
    periods = "; ".join(period.name or period.dates for period in occurrence.periods)
    return f"{occurrence}, for {periods}" if periods else str(occurrence)
