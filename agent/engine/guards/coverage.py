"""Queries that tell whether a column's dates cover a period.

A few days with no record are no gap: only a stretch in which the table would usually have had one.
"""

from collections.abc import Iterator, Sequence
from datetime import date

from agent.engine.guards.columns import Columns
from agent.engine.pushdown import Bound
from agent.engine.records import Concern
from agent.engine.sql.expressions import Field, literal
from agent.engine.sql.guard import FOUND, Guard

_MONTH = 31
_WEEK = 7
_LONG_WEEKEND = 3
_FEW_ROWS = 20


def outside(columns: Columns, bound: Bound) -> Guard:
    edge = bound.values[0]
    nearest = "last" if bound.op[0] == ">" else "first"
    passes = f"{nearest} {bound.op} {literal(edge).sql}"
    query = f"SELECT earliest, latest FROM ({columns.edges}) WHERE ({passes}) IS NOT TRUE"
    message = f"There is no data for {columns.name} {bound.op} {edge.isoformat()} in {columns.place}"
    extent = "" if columns.narrowed else f", where {columns.name} runs from {FOUND} to {FOUND}"
    return Guard(query, columns.fields, f"{message}{extent}.", Concern.PERIOD)


def partly(columns: Columns, first: date, last: date, today: date) -> Guard:
    start, end = literal(first).sql, literal(last).sql
    overlaps = f"earliest <= {end} AND latest >= {start}"
    late = f"earliest - {start} >= greatest(usual, {_LONG_WEEKEND + 1})"
    late += f" OR (NOT quarterly AND last_day(last_day({start} - 1) + 1) < earliest)"
    return Guard(
        f"SELECT earliest, latest FROM ({columns.edges}), ({_spacing(columns)}) "
        f"WHERE {overlaps} AND ({late} OR {_stops_early(start, end, today)})",
        columns.fields,
        f"The period from {first} to {last} is covered only in part: {_extent(columns)}.",
        Concern.PERIOD,
        screens=[f"FROM ({columns.edges}) WHERE {overlaps} AND (earliest > {start} OR latest < {end})"],
    )


def cut_short(id: Field, rows: str, unit: str, today: date, columns: Columns) -> Iterator[Guard]:
    """`rows` is a FROM clause for the groups of the period that holds the latest date."""
    start = f"CAST(date_trunc('{unit}', latest) AS DATE)"
    end = f"(CAST({start} + INTERVAL 1 {unit} AS DATE) - 1)"
    # Where a vendor's rows stop says only where the query's own period does.
    short = _unfinished(start, end, today) if columns.narrowed else _stops_early(start, end, today)
    yield Guard(
        f"SELECT earliest, latest FROM ({columns.edges}), ({_spacing(columns)}) WHERE {short}",
        columns.fields,
        f"The last {unit} is covered only in part: {_extent(columns)}.",
        Concern.PERIOD,
        screens=[f"FROM ({columns.edges}) WHERE latest < {end}", f"SELECT 1 {rows}"],
        rows=f"SELECT {id.name} {rows}",
    )


def uncovered(periods: str, overlaps: str, reads: Sequence[Field], columns: Columns) -> Iterator[Guard]:
    """`overlaps` tells whether one of the periods has data, which runs from `first` to `last`."""
    yield Guard(
        f"SELECT earliest, latest, count(*) FROM {periods}, ({columns.edges}) "
        f"WHERE NOT ({overlaps}) GROUP BY ALL",
        [*reads, *columns.fields],
        f"{_extent(columns)}, so {FOUND} period(s) of the series have no data, "
        "which is not the same as zero.",
        Concern.PERIOD,
    )


def _stops_early(start: str, end: str, today: date) -> str:
    whole_month = f"NOT quarterly AND last_day(last_day(latest) + 1) <= {end}"
    return f"{end} - latest >= usual OR ({whole_month}) OR ({_unfinished(start, end, today)})"


def _unfinished(start: str, end: str, today: date) -> str:
    now = literal(today).sql
    return f"{start} <= {now} AND {now} < {end} AND latest <= {now}"


def _spacing(columns: Columns) -> str:
    """The `usual` gap between dates, in days, and whether they are all at the edges of quarters."""
    days = f"SELECT CAST(x AS DATE) AS day, count(*) AS n FROM {columns.rows} WHERE x IS NOT NULL GROUP BY 1"
    gaps = f"SELECT *, day - lag(day) OVER (ORDER BY day) AS gap FROM ({days})"
    # The median keeps one stray date from excusing any gap.
    usual = f"least(coalesce(max(gap), 1), greatest({_WEEK}, 4 * quantile_disc(gap, 0.5)))"
    # A few rows, or those that a vendor chose, may be weeks apart by chance.
    sparse = f"sum(n) < {_FEW_ROWS} OR {columns.narrowed}"
    monthly = f"bool_and(day(day) = 1) OR bool_and(day = last_day(day)) OR {sparse}"
    quarterly = " OR ".join(
        f"bool_and({edge} = date_trunc('quarter', {edge}))" for edge in ("day", "day + 1")
    )
    return (
        f"SELECT greatest({usual}, CASE WHEN {monthly} THEN {_MONTH} END) AS usual, "
        f"count(*) > 1 AND ({quarterly}) AS quarterly FROM ({gaps})"
    )


def _extent(columns: Columns) -> str:
    return f"{columns.name} runs from {FOUND} to {FOUND} in {columns.place}"
