"""Warnings for a period that reaches outside the dates that its table covers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from agent.engine.guards import coverage
from agent.engine.guards.columns import (
    MOMENTS,
    Columns,
    inlined,
    reads_the_calendar,
    scanned,
    through,
    values_of,
)
from agent.engine.pushdown import Bound
from agent.engine.records import Fetch
from agent.engine.sql import types
from agent.engine.sql.choices import MIRRORED
from agent.engine.sql.expressions import Expr, Field, all_of, conjuncts, literal
from agent.engine.sql.guard import Guard
from agent.engine.sql.stages import Compute, Group, Join, Series, Stage, Where, beneath
from agent.errors import Refused

_EVER = (date(1970, 1, 1), date(2099, 12, 31))
_COMPARING = ("=", "in", *MIRRORED)


@dataclass(frozen=True)
class Periods:
    bounds_of: Callable[[Expr], Sequence[Bound]]
    fetches: Mapping[str, Sequence[Fetch]]
    zone: ZoneInfo
    today: date

    def guards(self, stage: Stage) -> Iterator[Guard]:
        for about, value in values_of(stage):
            for test in _conditions(value):
                filters = isinstance(stage, Where) and test is value
                for field, bounds in self._edges(inlined(stage.inputs(), test)).items():
                    if columns := scanned(beneath(stage), field.ref(), self.fetches):
                        found = _widened(columns, partial(self._bounded, bounds=bounds, filters=filters))
                        yield from (replace(guard, about=about) for guard in found)
        if isinstance(stage, Join):
            yield from self._spine(stage)
            yield from self._spans(stage)
        if isinstance(stage, Group):
            yield from self._last_group(stage)

    def _edges(self, test: Expr) -> dict[Field, list[Bound]]:
        edges: dict[Field, list[Bound]] = {}
        others: dict[Field, list[Expr]] = {}
        for part in conjuncts(test):
            bounds = self.bounds_of(part)
            for bound in bounds:
                if bound.op != "in" and bound.field.traits.type in MOMENTS:
                    edges.setdefault(bound.field, []).append(bound)
            if not bounds and part.op in _COMPARING and reads_the_calendar(part):
                others.setdefault(part.fields()[0], []).append(part)
        for field, parts in others.items():
            edges[field] = self._by_calendar(field, all_of(parts), edges.get(field, []))
        return edges

    def _by_calendar(self, field: Field, test: Expr, bounds: list[Bound]) -> list[Bound]:
        """Narrow a year to its month, or the like, by trying the test on each day."""
        first, last = self._ends(bounds)
        start, end = (literal(day).sql for day in (first or _EVER[0], last or _EVER[1]))
        day = f"CAST({start} + CAST(n AS INTEGER) AS {field.traits.type}) AS {field.name}"
        days = (
            f"SELECT {day} FROM range({end} - {start} + 1) AS days(n) WHERE n < {(_EVER[1] - _EVER[0]).days}"
        )
        ends = f"[CAST(min({field.name}) AS DATE), CAST(max({field.name}) AS DATE)]"
        try:
            low, high = types.evaluate(f"(SELECT {ends} FROM ({days}) WHERE {test.sql})")
        except Refused:  # The query itself will say what is wrong, if anything is.
            return bounds
        if not isinstance(low, date) or not isinstance(high, date) or high == date.max:
            return bounds
        # What comes round every year has no edge of its own.
        return [
            *[Bound(field, ">=", (low,))] * bool(first or low.year > _EVER[0].year),
            *[Bound(field, "<", (high + timedelta(days=1),))] * bool(last or high.year < _EVER[1].year),
        ]

    def _ends(self, bounds: Sequence[Bound]) -> tuple[date | None, date | None]:
        return (
            max((self._day(bound) for bound in bounds if bound.op[0] == ">"), default=None),
            min((self._day(bound) for bound in bounds if bound.op[0] == "<"), default=None),
        )

    def _bounded(self, columns: Columns, bounds: Sequence[Bound], filters: bool) -> Iterator[Guard]:
        first, last = self._ends(bounds)
        # One edge in a CASE may well be that of an empty band.
        if filters or (first and last):
            yield from (coverage.outside(columns, bound) for bound in bounds)
        if first and last and first < last:
            yield coverage.partly(columns, first, last, self.today)

    def _day(self, bound: Bound) -> date:
        """The first or last day that passes."""
        edge: date = bound.values[0]
        step = timedelta(microseconds=1) if isinstance(edge, datetime) else timedelta(days=1)
        try:
            edge += step * {">": 1, "<": -1}.get(bound.op, 0)
            return (
                edge.astimezone(self.zone).date()
                if isinstance(edge, datetime) and edge.tzinfo
                else _date(edge)
            )
        except OverflowError:
            return _date(edge)

    def _last_group(self, group: Group) -> Iterator[Guard]:
        """In totals by month, quarter or year, the last may be of only part of one."""
        computed = {f: v for s in beneath(group) if isinstance(s, Compute) for f, v in s.values.items()}
        for key, field in group.keys.items():
            label = computed.get(field)
            if not label or len(label.fields()) != 1 or not (unit := _unit(label)):
                continue
            [day] = label.fields()
            columns = scanned(beneath(group), day.ref(), self.fetches)
            if columns and day.traits.type in MOMENTS:
                held = label.sql.replace(day.name, "last")
                rows = f"FROM {group.name} WHERE {key.name} = (SELECT {held} FROM ({columns.edges}))"
                found = partial(coverage.cut_short, group.ids[0], rows, unit, self.today)
                for guard in _widened(columns, found):
                    yield from (replace(guard, about=total) for total in group.calls)

    def _spine(self, join: Join) -> Iterator[Guard]:
        for test in conjuncts(join.test):
            if test.op != "=" or test.args[0].type not in MOMENTS:
                continue
            for one, other in (test.args, test.args[::-1]):
                members, columns = through(join.inputs(), one), scanned(join.inputs(), other, self.fetches)
                if columns and members and all(isinstance(member.stage, Series) for member in members):
                    spine = Columns(members, {})
                    overlaps = "x BETWEEN first AND last"
                    yield from _widened(
                        columns, partial(coverage.uncovered, spine.rows, overlaps, spine.fields)
                    )

    def _spans(self, join: Join) -> Iterator[Guard]:
        """For a spine whose rows each give a period's two edges."""
        for spine in (side for side in join.inputs() if not side.from_evidence):
            if not any(isinstance(stage, Series) for stage in beneath(spine)):
                continue
            sides: dict[Field, dict[str, str]] = {}
            for test in (test for test in conjuncts(join.test) if test.op in MIRRORED):
                for op, (day, edge) in ((test.op, test.args), (MIRRORED[test.op], test.args[::-1])):
                    if day.field and edge.fields() and spine.fields.keys() >= set(edge.fields()):
                        nearest = "last" if op[0] == ">" else "first"
                        sides.setdefault(day.field, {})[nearest] = f"{nearest} {op} {edge.sql}"
            for field, tests in sides.items():
                columns = scanned(join.inputs(), field.ref(), self.fetches)
                if columns and len(tests) == 2 and field.traits.type in MOMENTS:
                    overlaps = " AND ".join(tests.values())
                    yield from _widened(columns, partial(coverage.uncovered, spine.name, overlaps, []))


def _widened(columns: Columns, guards_for: Callable[[Columns], Iterator[Guard]]) -> Iterator[Guard]:
    """A date that only some records get, such as that of a write-off, does not show what is covered."""
    if not (wider := columns.or_own_dates):
        yield from guards_for(columns)
        return
    for guard, wide in zip(guards_for(columns), guards_for(wider), strict=True):
        yield replace(guard, reads=wide.reads, screens=[*guard.screens, guard.query, wide.query])


def _unit(label: Expr) -> str | None:
    """The kind of period that a value names, if it names one."""
    while label.op in ("widen", "cast"):
        label = label.args[0]
    if label.op == "date_trunc":
        unit = str(label.args[0].value).lower()
        return unit if unit in ("month", "quarter", "year") else None
    if label.op == "strftime":
        return {"%Y-%m": "month", "%Y": "year"}.get(str(label.args[1].value))
    return {"year": "year", "last_day": "month"}.get(label.op)


def _conditions(value: Expr) -> Iterator[Expr]:
    """Each whole condition within a value. What is negated selects no period."""
    if value.op in ("and", "=", "in", "<", "<=", ">", ">="):
        yield value
        for part in conjuncts(value):
            yield from _conditions(part) if part.op == "or" else ()
    elif value.op != "not":
        for arg in value.args:
            yield from _conditions(arg)


def _date(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
