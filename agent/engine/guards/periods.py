"""Warnings for a period that reaches outside the dates that its table covers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from agent.engine.guards.columns import MOMENTS, Columns, scanned, through
from agent.engine.guards.paths import conjuncts
from agent.engine.pushdown import Bound
from agent.engine.records import Concern, Fetch
from agent.engine.sql.expressions import Expr, Field, literal
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Join, Series, Stage, Where

_MONTH = 31
_WEEK = 7


@dataclass(frozen=True)
class Periods:
    bounds_of: Callable[[Expr], Sequence[Bound]]
    fetches: Mapping[str, Sequence[Fetch]]
    zone: ZoneInfo
    today: date

    def guards(self, stage: Stage) -> Iterator[Guard]:
        for value in stage.expressions():
            for test in _conditions(value):
                edges: dict[Field, list[Bound]] = {}
                for bound in self.bounds_of(test):
                    if bound.op != "in" and bound.field.traits.type in MOMENTS:
                        edges.setdefault(bound.field, []).append(bound)
                for field, bounds in edges.items():
                    if columns := scanned(stage.inputs(), field.ref(), self.fetches):
                        yield from self._bounded(columns, bounds, isinstance(stage, Where) and test is value)
        if isinstance(stage, Join):
            yield from self._spine(stage)

    def _bounded(self, columns: Columns, bounds: Sequence[Bound], filters: bool) -> Iterator[Guard]:
        firsts = [self._day(bound) for bound in bounds if bound.op[0] == ">"]
        lasts = [self._day(bound) for bound in bounds if bound.op[0] == "<"]
        # One edge in a CASE may well be that of an empty band.
        if filters or (firsts and lasts):
            yield from (_outside(columns, bound) for bound in bounds)
        if firsts and lasts and max(firsts) < min(lasts):
            yield _partly(columns, max(firsts), min(lasts), self.today)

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
                    yield Guard(
                        f"SELECT CAST(first AS DATE), CAST(last AS DATE), count(*) FROM {spine.rows}, "
                        f"(SELECT min(x) AS first, max(x) AS last FROM {columns.rows}) "
                        "WHERE x NOT BETWEEN first AND last GROUP BY ALL",
                        [*spine.fields, *columns.fields],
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
        f"AND (earliest - {start} >= usual OR {end} - latest >= usual OR ({unfinished}))",
        columns.fields,
        f"The period from {first} to {last} is covered only in part: "
        f"{columns.name} runs from {FOUND} to {FOUND} in {columns.place}.",
        Concern.PERIOD,
        screens=[f"SELECT 1 FROM ({edges}) WHERE {overlaps} AND (earliest > {start} OR latest < {end})"],
    )


def _date(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment
