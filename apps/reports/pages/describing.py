"""How a report is set up, in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.blueprints import registry
from agent.blueprints.cards import slots
from agent.errors import Refused
from agent.variance.section import Section
from apps.blueprints.services import is_deleted
from apps.reports.models import Report, Version
from apps.reports.pinning import pins_of
from apps.reports.schedule.timetable import Timing
from apps.reports.schedule.upcoming import Occurrence, upcoming
from apps.reports.setup import Setup

_AGAINST = {"prior period": "the period before", "prior year": "a year earlier"}
_SETTINGS = {
    "title": "the title",
    "schedule": "the schedule",
    "holidays": "the holidays",
    "quiet": "whether it stays quiet",
    "approval": "whether it waits for approval",
    "investigate": "whether the model investigates",
}


@dataclass(frozen=True)
class Described:
    section: Section
    scope: str
    """Its period, its comparison and its threshold."""
    parameters: list[tuple[str, str]]
    method: list[str]
    """What it is pinned to."""
    offered: bool
    """Whether its blueprint is still in the library."""


def schedule_of(setup: Setup, timing: Timing) -> str:
    try:
        return str(timing.of(setup.schedule, setup.holidays).schedule) if setup.schedule else ""
    except Refused as refusal:  # as when the fiscal calendar has since changed
        return str(refusal)


def next_of(report: Report, setup: Setup) -> list[Occurrence]:
    try:
        return upcoming(report.workspace, setup, report, 3) if report.next_at else []
    except Refused:
        return []


def sections_of(version: Version) -> list[Described]:
    workspace, pins, described = version.workspace, pins_of(version), []
    for section in version.setup.sections:
        method = pins[section.key].method
        conventions = method.conventions(workspace)
        blueprint = registry.get(section.blueprint, method.saved_blueprints(workspace), deleted=True)
        given = [(slot.title, section.parameters.get(slot.name)) for slot in slots(blueprint)]
        own = section.model_dump(include={"amount", "percent", "needs"}, exclude_none=True)
        scope = f"{section.period[:1].upper()}{section.period[1:]}"
        if section.against != "nothing":
            threshold = conventions.materiality.model_copy(update=own)
            scope += f", against {_against(section)}. A move of {threshold} is material"
            if section.points is not None:
                scope += f", or of {section.points:f} point{'s' * (section.points != 1)} in a rate"
        number = method.saved.get(section.blueprint)
        held = [
            f"The blueprint {blueprint.name}{f', version {number}' if number else ''}.",
            conventions.line(method.time_zone),
            *(f"Definition {name}, version {n}." for name, n in method.definitions.items()),
        ]
        parameters = [(title, re.sub(r",(?=[a-z])", ", ", text)) for title, text in given if text]
        offered = not is_deleted(workspace, section.blueprint)
        described.append(Described(section, f"{scope}.", parameters, held, offered))
    return described


def versions_of(report: Report, most: int) -> list[tuple[Version, str]]:
    """The latest first, each with what it changed."""
    latest = list(report.versions.select_related("author__user").reverse()[: most + 1])
    changed = [(after, "; ".join(_changes(before, after))) for after, before in pairwise(latest)]
    return [*changed, (latest[-1], "set it up")][:most]


def _against(section: Section) -> str:
    if section.against != "budget":
        return _AGAINST[section.against]
    named = f"the budget “{section.budget_version}”" if section.budget_version else "the budget"
    return f"{named} in {section.budget_source}" if section.budget_source else named


def _changes(before: Version, after: Version) -> Iterator[str]:
    old, new = ({one.key: one for one in version.setup.sections} for version in (before, after))
    if before.setup == after.setup:
        yield "pinned that day's method"
    for name, words in _SETTINGS.items():
        if getattr(before.setup, name) != getattr(after.setup, name):
            yield f"changed {words}"
    for key, section in (old | new).items():
        if old.get(key) != new.get(key):
            yield f"{'added' if key not in old else 'changed' if key in new else 'removed'} “{section.title}”"
    if old.keys() == new.keys() and list(old) != list(new):
        yield "reordered the sections"
