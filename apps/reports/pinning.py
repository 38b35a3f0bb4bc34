"""Holds a report to the method that it was set up with."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from agent.engine.engine import Engine
from agent.errors import Refused
from agent.exclusions.exclusion import differing
from agent.saved.record import Call, Saved
from agent.storage import dump, load
from agent.variance.checking import check
from agent.variance.section import Section
from apps.accounts.models import Workspace
from apps.reports.editions.footing import Footing, digests, footing_in, other_blueprints
from apps.reports.models import Piece, Version
from apps.reports.setup import Setup
from apps.runs.method import Method
from apps.sources.opening import OpenSources
from apps.sources.services import browse
from apps.sources.storage import StoredFetches
from connectors.core.errors import SourceError


@dataclass(frozen=True)
class Pin:
    """What one section goes by. It is kept as JSON, so a new field needs a default."""

    method: Method
    blueprints: dict[str, str]
    """A digest of each built-in one's SQL. That cannot be held back, but a change can be told."""


def pin(workspace: Workspace, setup: Setup, kept: Version | None = None) -> str:
    """For `Version.method`: that of `kept`, or else today's. Raises `Refused` if a section cannot run.

    A new or altered section also gets the sources, mappings, definitions and saved blueprints that were
    added since `kept` was pinned. The others do not, since even an addition can move a figure.
    """
    today, old = Method.today(workspace), pins_of(kept) if kept else {}
    before = {section.key: section for section in kept.setup.sections} if kept else {}
    pins = {}
    for section in setup.sections:
        was = before.get(section.key)
        if was and measure(was) == measure(section):
            pins[section.key] = old[section.key]
        else:
            base = old.get(section.key) or next(iter(old.values()), None)
            method = base.method.with_additions(today) if base else today
            names = _blueprints(section.blueprint, method.saved_blueprints(workspace))
            pins[section.key] = Pin(method, digests([*names, "explain_change"]))
        if section != was:
            _vet(workspace, section, pins[section.key].method, today)
    return json.dumps({key: dump(one) for key, one in pins.items()})


def pins_of(version: Version) -> Mapping[str, Pin]:
    """By the section's key."""
    return {key: load(Pin, one) for key, one in json.loads(version.method).items()}


def measure(section: Section) -> object:
    """What it reads, as against its words, its period and its thresholds."""
    return section.blueprint, section.parameters, section.budget_source


def drift(version: Version, footings: Mapping[str, Footing] | None = None) -> list[str]:
    """A sentence for each thing that it goes by which the workspace has since changed.

    `footings` say what each section reads, and are by default those of its latest run. Until a section has
    run, it is taken to read everything.
    """
    workspace, pins = version.workspace, pins_of(version)
    today, changed, upgraded = Method.today(workspace), list[str](), list[str]()
    for section in version.setup.sections:
        pinned = pins[section.key]
        footing = footings[section.key] if footings else _latest_footing(version, section)
        changed += differences(workspace, section, pinned.method, today, [footing] if footing else [])
        now = digests(footing.blueprints if footing else pinned.blueprints)
        upgraded += other_blueprints(now, pinned.blueprints)
    return [
        *(
            f"There has been a change to {what} since the method was pinned. The report goes by the earlier "
            "version."
            for what in dict.fromkeys(changed)
        ),
        *(
            f"An upgrade of Tieout has changed the SQL of {what} since the method was pinned. The report "
            "goes by the new SQL, which alone can move a figure."
            for what in dict.fromkeys(upgraded)
        ),
    ]


def differences(
    workspace: Workspace, section: Section, then: Method, now: Method, footings: Sequence[Footing]
) -> Iterator[str]:
    """What bears on the section and is not the same in both, such as "the mapping books.ledger_lines"."""
    if then == now:
        return
    if then.time_zone != now.time_zone or not then.conventions(workspace).counts_as(
        now.conventions(workspace)
    ):
        yield "the settings"
    sources = {name for one in footings for name in one.sources} if footings else set(then.mappings)
    for name in sorted(differing(then.excluded(workspace), now.excluded(workspace)) & sources):
        yield f"what is excluded from {name}"

    defined = {name for one in footings for name in one.definitions} if footings else set(then.definitions)
    old, new = (
        {row.name: (row.text, row.sql) for row in one.definition_versions(workspace)} for one in (then, now)
    )
    yield from (f"the definition {name}" for name in sorted(defined) if old.get(name) != new.get(name))

    read = {key for one in footings for key in (*one.mappings, *one.tables, *one.views)}
    # A source that is not connected has no mappings to compare.
    for name in sorted(then.mappings.keys() & now.mappings.keys()):
        was, tables = then.mappings[name], now.mappings[name]
        for table in sorted(was.keys() | tables.keys()):
            if was.get(table) != tables.get(table) and (not footings or f"{name}.{table}" in read):
                yield f"the mapping {name}.{table}"
    if then.saved.get(section.blueprint) != now.saved.get(section.blueprint):
        yield f"the saved blueprint {section.blueprint}"


def _latest_footing(version: Version, section: Section) -> Footing | None:
    pieces = Piece.objects.filter(edition__report_id=version.report_id, section=section.key)
    last = pieces.filter(role=Piece.Role.SECTION).exclude(footing="").last()
    return footing_in(last) if last and measure(last.asked) == measure(section) else None


def _blueprints(name: str, saved: Sequence[Saved]) -> Iterator[str]:
    """That one, and all that it calls."""
    yield name
    for step in (step for one in saved if one.name == name for step in one.method.steps):
        if isinstance(step, Call):
            yield from _blueprints(step.blueprint, saved)


def _vet(workspace: Workspace, section: Section, method: Method, today: Method) -> None:
    if not (problem := _problem(workspace, section, method)):
        return
    if method != today and not _problem(workspace, section, today):
        problem += (
            " It needs something that has been changed since the report's method was pinned. Pin today's "
            "method first, or put it in a new report."
        )
    raise Refused(f"The section “{section.title}” cannot run. {problem}")


def _problem(workspace: Workspace, section: Section, method: Method) -> str:
    try:
        check(section, _engine(workspace, method))
    except (Refused, SourceError) as error:
        return str(error)
    return ""


def _engine(workspace: Workspace, method: Method) -> Engine:
    zone, rows = ZoneInfo(method.time_zone), workspace.sources.filter(name__in=method.mappings)
    sources = OpenSources(rows.filter(disconnected_at=None), zone=zone, mappings=method.mappings)
    engine = replace(
        browse(workspace),
        sources=sources,
        fetches=StoredFetches(sources.rows),
        time_zone=zone,
        definitions=[row.definition for row in method.definition_versions(workspace)],
    )
    return method.imposed(workspace, engine)
