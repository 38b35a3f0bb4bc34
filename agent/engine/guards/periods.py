"""Warnings for a period that reaches outside the dates that its table covers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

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
from agent.engine.records import Concern, Fetch
from agent.engine.sql import types
from agent.engine.sql.choices import MIRRORED
from agent.engine.sql.expressions import Expr, Field, all_of, conjuncts, literal
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Join, Series, Stage, Where, beneath
from agent.errors import Refused

_MONTH = 31
_WEEK = 7
_LONG_WEEKEND = 3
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
            yield from (_outside(columns, bound) for bound in bounds)
        if first and last and first < last:
            yield _partly(columns, first, last, self.today)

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

    def _spine(self, join: Join) -> Iterator[Guard]:
        for test in conjuncts(join.test):
            if test.op != "=" or test.args[0].type not in MOMENTS:
                continue
            for one, other in (test.args, test.args[::-1]):
                members, columns = through(join.inputs(), one), scanned(join.inputs(), other, self.fetches)
                if columns and members and all(isinstance(member.stage, Series) for member in members):
                    spine = Columns(members, {})
                    overlaps = "x BETWEEN first AND last"
                    yield from _widened(columns, partial(_uncovered, spine.rows, overlaps, spine.fields))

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
                    yield from _widened(columns, partial(_uncovered, spine.name, overlaps, []))


def _widened(columns: Columns, guards_for: Callable[[Columns], Iterator[Guard]]) -> Iterator[Guard]:
    """A date that only some records get, such as that of a write-off, does not show what is covered."""
    if not (wider := columns.or_own_dates):
        yield from guards_for(columns)
        return
    for guard, wide in zip(guards_for(columns), guards_for(wider), strict=True):
        yield replace(guard, reads=wide.reads, screens=[*guard.screens, guard.query, wide.query])


def _uncovered(periods: str, overlaps: str, reads: Sequence[Field], columns: Columns) -> Iterator[Guard]:
    yield Guard(
        f"SELECT CAST(first AS DATE), CAST(last AS DATE), count(*) FROM {periods}, "
        f"(SELECT min(x) AS first, max(x) AS last FROM {columns.rows}) WHERE NOT ({overlaps}) GROUP BY ALL",
        [*reads, *columns.fields],
        f"{columns.name} runs from {FOUND} to {FOUND} in {columns.place}, so {FOUND} "
        "period(s) of the series have no data, which is not the same as zero.",
        Concern.PERIOD,
    )


def _conditions(value: Expr) -> Iterator[Expr]:
    """Each whole condition within a value. What is negated selects no period."""
    if value.op in ("and", "=", "in", "<", "<=", ">", ">="):
        yield value
        for part in conjuncts(value):
            yield from _conditions(part) if part.op == "or" else ()
    elif value.op != "not":
        for arg in value.args:
            yield from _conditions(arg)


def _outside(columns: Columns, bound: Bound) -> Guard:
    edge = bound.values[0]
    nearest = "max(x)" if bound.op[0] == ">" else "min(x)"
    query = (
        f"SELECT CAST(min(x) AS DATE), CAST(max(x) AS DATE) FROM {columns.rows} "
        f"HAVING ({nearest} {bound.op} {literal(edge).sql}) IS NOT TRUE"
    )
    message = f"There is no data for {columns.name} {bound.op} {edge.isoformat()} in {columns.place}"
    extent = "" if columns.narrowed else f", where {columns.name} runs from {FOUND} to {FOUND}"
    return Guard(query, columns.fields, f"{message}{extent}.", Concern.PERIOD)


def _partly(columns: Columns, first: date, last: date, today: date) -> Guard:
    """A few days with no record are no gap: only a stretch in which the table would usually have had one."""
    start, end = literal(first).sql, literal(last).sql
    edges = f"SELECT CAST(min(x) AS DATE) AS earliest, CAST(max(x) AS DATE) AS latest FROM {columns.rows}"
    overlaps = f"earliest <= {end} AND latest >= {start}"
    days = f"SELECT DISTINCT CAST(x AS DATE) AS day FROM {columns.rows} WHERE x IS NOT NULL"
    gaps = f"SELECT day, day - lag(day) OVER (ORDER BY day) AS gap FROM ({days})"
    # The median keeps one stray date from excusing any gap. Rows that a vendor chose may be few by chance.
    monthly = f"bool_and(day(day) = 1) OR bool_and(day = last_day(day)) OR {columns.narrowed}"
    usual = (
        f"greatest(least(coalesce(max(gap), 1), greatest({_WEEK}, 4 * quantile_disc(gap, 0.5))), "
        f"CASE WHEN {monthly} THEN {_MONTH} END)"
    )
    unfinished = f"{first <= today < last} AND latest <= {literal(today).sql}"
    return Guard(
        f"SELECT earliest, latest FROM ({edges}), (SELECT {usual} AS usual FROM ({gaps})) WHERE {overlaps} "
        f"AND (earliest - {start} >= greatest(usual, {_LONG_WEEKEND + 1}) "
        f"OR {end} - latest >= usual OR ({unfinished}))",
        columns.fields,
        f"The period from {first} to {last} is covered only in part: "
        f"{columns.name} runs from {FOUND} to {FOUND} in {columns.place}.",
        Concern.PERIOD,
        screens=[f"SELECT 1 FROM ({edges}) WHERE {overlaps} AND (earliest > {start} OR latest < {end})"],
    )


def _date(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
