"""Key figures for a blueprint that declares none, such as a saved one: those that its answer shows.

Rows are matched by their labels. A date among those is read as its distance from the period.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime

from agent.answer import markup, references
from agent.answer.citations import Citations
from agent.answer.references import Address, ChartCall, ListCall, Reference, Shown
from agent.blueprints.templates import constant
from agent.blueprints.watch import Detail, Group, Watched
from agent.conventions.calendar import Calendar
from agent.conventions.period import Period
from agent.conventions.typed import Reader
from agent.engine.engine import Engine
from agent.engine.records import Result, ResultColumn
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from agent.repeat.rows import Rows, cell_label
from agent.variance.comparing import Pairing
from connectors.core.tables import Type, Unit, Value

MOST_COLUMNS = 12
MOST_ROWS = 5_000
_DATED = re.compile(r"\d{4}|\bfy ?\d|^(?:q[1-4]|[a-z]{3,9})(?:[ -]\d\d)?$", re.IGNORECASE)
_NO_DRIVERS = "Its queries keep no finer detail to search for drivers. Its records are beneath the figure."


@dataclass(frozen=True)
class Showing:
    """One period's answer."""

    engine: Engine
    period: Period
    references: str


@dataclass
class _Use:
    """What an answer shows of a column."""

    result: Result
    column: ResultColumn
    rows: list[str] = field(default_factory=list)
    """SQL for those that are shown."""
    totalled: bool = False
    percent: bool = False


def pairings(ours: Showing, theirs: Showing | None) -> tuple[list[Pairing], list[str]]:
    """With the labels of the columns that were left out. The references of two periods are in one order,
    though their names may have moved with the dates."""
    found, left_out = [], []
    uses, others = _uses(ours), _uses(theirs) if theirs else {}
    for number, (place, use) in enumerate(uses.items()):
        name = cell_label("", use.column.name)
        if sum(cell_label("", one.column.name) == name for one in uses.values()) > 1:
            name += f" in {use.result.name.replace('_', ' ')}"
        other = others.get(place)
        if other and other.column.name != use.column.name:
            name += f" (against {other.column.name.replace('_', ' ')})"
        now = _watched(ours, use, name, alone=len(uses) == 1)
        then = _watched(theirs, other, name, alone=len(uses) == 1) if theirs and other else []
        alike = not theirs or [bool(one.label) for one in now] == [bool(one.label) for one in then]
        if now and alike and number < MOST_COLUMNS:
            found.append(
                Pairing(Group(f"shown_{place[0]}_{place[1]}", now, use.percent), then, complete=False)
            )
        else:
            left_out.append(name)
    return found, left_out


def _uses(showing: Showing) -> dict[tuple[int, int], _Use]:
    """By the reference, and the place in it, at which each column is first shown."""
    citations = Citations(showing.engine)
    uses: dict[tuple[int, int], _Use] = {}
    for number, source in enumerate(markup.read(showing.references).sources, 1):
        for place, (name, shown, rows, totalled) in enumerate(_columns(source, citations), 1):
            result = citations.result(name)
            column = result.column(shown.column)
            if not column or not citations.is_figure(result, column) or not column.from_evidence:
                continue
            same = (one for one in uses.values() if (one.result.id, one.column) == (result.id, column))
            use = next(same, None) or uses.setdefault((number, place), _Use(result, column))
            use.rows.append(rows)
            use.totalled |= totalled
            use.percent |= shown.format.percent
    return uses


def _columns(source: str, citations: Citations) -> Iterator[tuple[str, Shown, str, bool]]:
    """For each column of a reference: its result, SQL for the rows wanted, and whether they are added up."""
    call = references.parse(source)
    if isinstance(call, Reference):
        for address in filter(None, (call.address, call.other)):
            yield address.result, Shown(address.column, format=call.format), _row(address, citations), False
    elif isinstance(call, ChartCall):
        yield call.result, call.y, "true", False
    elif isinstance(call, ListCall):
        yield call.result, Shown(call.column, format=call.format), "true", False
    else:
        every = [Shown(one.name) for one in citations.result(call.result).columns]
        totals = {name.lower() for name in call.totals}
        for shown in call.columns or every:
            yield call.result, shown, "true", shown.column.lower() in totals


def _row(address: Address, citations: Citations) -> str:
    """A rank or a limit picks other rows in each period, so only keys narrow what is watched."""
    try:
        return f"row_number() OVER () = {citations.find(address).row}" if address.keys else "true"
    except Refused:
        return "false"


def _watched(showing: Showing, use: _Use, name: str, *, alone: bool) -> list[Watched]:
    """Nothing, if its rows are too many or cannot be told apart."""
    result, value = use.result, identifier(use.column.name)
    rows, table = Rows(Citations(showing.engine), result), use.result.name
    labels = rows.labels
    if result.row_count <= 1 and not (result.ordered and result.short_list):
        # The date in a lone row only describes it.
        labels = [one for one in labels if not _distances(showing, rows, one)]
    if not labels and result.row_count <= 1:
        return [Watched(name, value, table, key="figure", drivers=_NO_DRIVERS)]
    distances = [_distances(showing, rows, one) for one in labels]
    told = {
        tuple(
            str(known.get(row[one.name].value, row[one.name].value))
            for one, known in zip(labels, distances, strict=True)
        )
        for row in rows.rows
    }
    total = []
    if (
        use.totalled
        and len({row[use.column.name].currency for row in rows.rows if row[use.column.name].value}) < 2
    ):
        by = tuple(
            one.name for one in labels if one.type is Type.TEXT and re.fullmatch("[a-z][a-z0-9_]*", one.name)
        )
        by = tuple(name for name in by if not distances[[one.name for one in labels].index(name)])
        drivers = Detail(value, table, by) if by else _NO_DRIVERS
        total = [
            Watched(
                f"Total {name[0].lower()}{name[1:]}", f"sum({value})", table, key="total", drivers=drivers
            )
        ]
    if len(told) < result.row_count or result.row_count > MOST_ROWS:
        return total
    parts = [_text(one, known) for one, known in zip(labels, distances, strict=True)]
    label = " || ', ' || ".join(parts)
    line = Watched(
        name,
        value,
        table,
        label=label,
        suffix="" if alone else f": {name[0].lower()}{name[1:]}",
        within=total[0].name if total else "",
        when=f"({' OR '.join(dict.fromkeys(use.rows))})",
        key="row",
        drivers=_NO_DRIVERS,
    )
    return [line, *total]


def _text(column: ResultColumn, distances: dict[Value, str]) -> str:
    name = identifier(column.name)
    if not distances:
        return f"coalesce({name}::VARCHAR, '(blank)')"
    cases = " ".join(f"WHEN {constant(value)} THEN {constant(words)}" for value, words in distances.items())
    return f"CASE {name} {cases} ELSE '(blank)' END"


def _distances(showing: Showing, rows: Rows, column: ResultColumn) -> dict[Value, str]:
    """For a column of dates, or of periods' names: where each lies from the period. Otherwise nothing."""
    values = [
        value for value in dict.fromkeys(row[column.name].value for row in rows.rows) if value is not None
    ]
    calendar, period = showing.engine.conventions.calendar, showing.period
    periods = [_period(value, column, Reader(calendar, period.end)) for value in values]
    if not values or None in periods or len(values) > MOST_ROWS:
        return {}
    return dict(zip(values, _from(period, list(filter(None, periods)), calendar), strict=True))


def _period(value: Value, column: ResultColumn, reader: Reader) -> Period | None:
    if isinstance(value, date) and not isinstance(value, datetime):
        return Period(value, value)
    is_year = column.unit is Unit.LABEL and "year" in column.name.lower()
    if (isinstance(value, str) and _DATED.search(value) and not value.isdigit()) or is_year:
        with suppress(Refused):
            return reader.period(str(value))
    return None


def _from(period: Period, periods: Sequence[Period], calendar: Calendar) -> Iterator[str]:
    """By months if each is a month or more, or stands for one as its first or last day does. Else by days."""
    for counted in (calendar, Calendar()):
        months = [counted.of(one.start, "month") for one in periods]
        edges = [
            (one.start == month.start, one.end >= month.end)
            for one, month in zip(periods, months, strict=True)
        ]
        if any(map(all, zip(*edges, strict=True))) and counted.whole_months(period):
            first = counted.number_of(period.start)
            return (_place(counted.number_of(one.start) - first, "month") for one in periods)
    return (_place((one.start - period.start).days, "day") for one in periods)


def _place(distance: int, unit: str) -> str:
    if distance >= 0:
        return f"{unit.capitalize()} {distance + 1} of the period"
    return f"{-distance} {unit}{'s' * (distance < -1)} before the period"
