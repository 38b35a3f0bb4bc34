"""Key figures for a blueprint that declares none, such as a saved one: those that its answer shows.

Rows are matched by their labels. A date among those is read as its distance from the period.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from agent.answer import markup, references
from agent.answer.citations import Citations
from agent.answer.references import Address, ChartCall, ListCall, Reference, Shown
from agent.blueprints.templates import constant
from agent.blueprints.watch import Detail, Group, Watched
from agent.conventions.calendar import Calendar
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.engine.records import Result, ResultColumn
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from agent.repeat.rows import Rows, cell_label
from agent.variance.comparing import Pairing
from agent.variance.distances import WITHIN, distances
from connectors.core.tables import Type, Value

MOST_COLUMNS = 12
MOST_ROWS = 5_000
_NO_DRIVERS = "Its queries keep no finer detail to search for drivers. The figure opens to its records."
_A_CHOSEN_FEW = "Each period lists its own rows, so one that left the list cannot be called a driver."
_CHOOSES = re.compile(r"\b(?:having|qualify)\b|\b(?:row_number|rank|dense_rank|ntile)\s*\(", re.IGNORECASE)


@dataclass(frozen=True)
class Showing:
    """One period's answer."""

    engine: Engine
    period: Period
    references: str


@dataclass
class _Use:
    """What an answer shows of a column."""

    showing: Showing
    result: Result
    column: ResultColumn
    rows: list[str] = field(default_factory=list)
    """SQL for those that are shown."""
    totalled: bool = False
    percent: bool = False

    @cached_property
    def table(self) -> Rows:
        return Rows(Citations(self.showing.engine), self.result)

    @cached_property
    def dated(self) -> dict[int, dict[Value, str]]:
        """By its place among the columns, each label that is a date, with where its values lie."""
        found = {
            self.result.columns.index(one): (
                one,
                distances(self.values(one), one, self.showing.period, self.calendar),
            )
            for one in self.table.labels
        }
        return {at: known for at, (one, known) in found.items() if known or one.type is Type.DATE}

    @property
    def within(self) -> list[str]:
        """SQL for each way in which a row's label can be a date in the period."""
        return [
            f"{identifier(self.result.columns[at].name)} IN ({', '.join(inside)})"
            for at, known in self.dated.items()
            if (inside := [constant(value) for value, words in known.items() if words.endswith(WITHIN)])
        ]

    @property
    def calendar(self) -> Calendar:
        return self.showing.engine.conventions.calendar

    def values(self, column: ResultColumn) -> list[Value]:
        return [row[column.name].value for row in self.table.rows]


def pairings(ours: Showing, theirs: Showing | None) -> tuple[list[Pairing], list[str]]:
    """With the labels of the columns that were left out. The references of two periods are in one order,
    though their names may have moved with the dates."""
    found, left_out = [], []
    uses, others = _uses(ours), _uses(theirs) if theirs else {}
    for number, (place, use) in enumerate(uses.items()):
        sides = [use, *filter(None, [others.get(place)])]
        name = _name(sides, list(uses.values()))
        lone = all(one.result.row_count <= 1 and not one.result.short_list for one in sides)
        # The date in a lone row only describes it.
        ignored = {at for one in sides for at in one.dated} if lone else set()
        watched = [_watched(one, name, ignored, alone=len(uses) == 1) for one in sides]
        if not lone and any(one.within for one in sides):
            watched = [_by_date(side, one) for side, one in zip(watched, sides, strict=True)]
        keys = set.intersection(*({one.key for one in side} for side in watched))
        if number >= MOST_COLUMNS or (theirs and place not in others):
            keys.clear()
        if keys:
            now, *then = ([one for one in side if one.key in keys] for side in watched)
            group = Group(f"shown_{place[0]}_{place[1]}", now, use.percent)
            found.append(Pairing(group, then[0] if then else (), complete=False))
        left_out += [name] * (keys <= {"total"})
    return found, left_out


def _name(sides: Sequence[_Use], every: Sequence[_Use]) -> str:
    use, other = sides[0], sides[-1]
    name = cell_label("", use.column.name)
    if sum(one.column.name == use.column.name for one in every) > 1:
        name += f" in {use.result.name.replace('_', ' ')}"
    return name + f" (against {other.column.name.replace('_', ' ')})" * (other.column.name != use.column.name)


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
            use = next(same, None) or uses.setdefault((number, place), _Use(showing, result, column))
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


def _watched(use: _Use, name: str, ignored: Collection[int], *, alone: bool) -> list[Watched]:
    """Its total and its lines. It has no lines if its rows are too many, or cannot be told apart."""
    result, value, lower = use.result, identifier(use.column.name), name[0].lower() + name[1:]
    labels = {
        one: use.dated.get(at, {})
        for at, one in enumerate(result.columns)
        if one in use.table.labels and at not in ignored
    }
    if not labels and result.row_count <= 1:
        return [Watched(name, value, result.name, key="figure", drivers=_NO_DRIVERS)]
    cells = (row[use.column.name] for row in use.table.rows)
    total = []
    if use.totalled and len({cell.currency for cell in cells if cell.value}) < 2:
        texts = (one.name for one, known in labels.items() if one.type is Type.TEXT and not known)
        by = tuple(one for one in texts if re.fullmatch("[a-z][a-z0-9_]*", one))
        drivers = Detail(value, result.name, by) if by else _NO_DRIVERS
        label = f"Total {lower}"
        if result.short_list or _CHOOSES.search(result.recipe.sql):
            label, drivers = f"{label} of those listed", _A_CHOSEN_FEW
        total = [Watched(label, f"sum({value})", result.name, key="total", drivers=drivers)]
    columns = ([known.get(held, held) for held in use.values(one)] for one, known in labels.items())
    if len(set(zip(*columns, strict=True))) < result.row_count or result.row_count > MOST_ROWS:
        return total
    line = Watched(
        name,
        value,
        result.name,
        label=" || ', ' || ".join(_text(one, known) for one, known in labels.items()),
        suffix="" if alone else f": {lower}",
        within=total[0].name if total else "",
        when=f"({' OR '.join(dict.fromkeys(use.rows))})",
        key="row",
        drivers=_NO_DRIVERS,
    )
    return [line, *total]


def _by_date(figures: Sequence[Watched], use: _Use) -> list[Watched]:
    """Of a trend, only the period's own rows are judged. Earlier ones were an earlier report's news, and
    later ones may be unfinished."""
    inside, split = f"coalesce({' OR '.join(use.within) or 'false'}, false)", []
    for one in figures:
        if one.label:
            around = replace(one, name=f"{one.name} outside the period", key="around", alert="never")
            split.append(replace(one, when=f"{one.when} AND {inside}"))
            split.append(replace(around, when=f"{one.when} AND NOT {inside}"))
        else:
            split.append(one)
    return split


def _text(column: ResultColumn, known: dict[Value, str]) -> str:
    name = identifier(column.name)
    # A number, a flag or a NULL says nothing without its column.
    heading = constant(f"{cell_label('', column.name)} ")
    if not known:
        text = name if column.type is Type.TEXT else f"{heading} || {name}::VARCHAR"
        return f"coalesce({text}, {heading} || '(blank)')"
    cases = " ".join(f"WHEN {constant(value)} THEN {constant(words)}" for value, words in known.items())
    return f"CASE {name} {cases} ELSE {heading} || '(blank)' END"
