"""Warnings for a condition that no record can meet, since no data must never read as zero."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.engine.pushdown import Bound
from agent.engine.records import Concern, Fetch, Result
from agent.engine.sql import types
from agent.engine.sql.choices import MIRRORED
from agent.engine.sql.expressions import Expr, Field, literal
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Compute, Group, Join, Rowwise, Scan, Stage, Union, Where

_MOST_VALUES = 20
_TIDYING = ("lower", "upper", "trim", "lcase", "ucase")
_MOMENTS = (types.DATE, types.INSTANT)


@dataclass(frozen=True)
class _Column:
    scan: Scan
    field: Field
    template: str = "{}"
    """What is done to its values on their way to the condition."""


def guards(
    stage: Stage, bounds_of: Callable[[Expr], Sequence[Bound]], fetches: Mapping[str, Sequence[Fetch]]
) -> Iterator[Guard]:
    for value in stage.expressions():
        for test in _tests(value, filters=isinstance(stage, Where)):
            subject, *others = test.args
            if subject.type == types.TEXT and test.op not in MIRRORED:
                texts = [other.value for other in others if isinstance(other.value, str)]
                if columns := _through(stage.inputs(), subject):
                    yield from (
                        _value(columns, text, fetches)
                        for text in texts[:_MOST_VALUES]
                        if _unlisted(columns, text)
                    )
                continue
            for bound in bounds_of(test):
                columns = _through(stage.inputs(), bound.field.ref())
                if columns and bound.op != "in" and bound.field.traits.type in _MOMENTS:
                    yield _period(columns, bound, fetches)
                elif columns and bound.op == "in":
                    yield from (_value(columns, one, fetches) for one in bound.values[:_MOST_VALUES])


def _tests(value: Expr, *, filters: bool) -> Iterator[Expr]:
    """Each equality; and each range that filters rows, since one in a CASE may well be an empty band."""
    if value.op in ("=", "in") or (filters and value.op in MIRRORED):
        yield value
    elif value.op != "not":
        for arg in value.args:
            yield from _tests(arg, filters=filters and value.op == "and")


def _through(stages: Sequence[Stage], value: Expr) -> list[_Column]:
    """The scanned columns that a value is taken from, or none if any of it is computed."""
    if value.op in _TIDYING and len(value.args) == 1:
        found = _through(stages, value.args[0])
        return [replace(one, template=f"{value.op}({one.template})") for one in found]
    field = value.field
    stage = next((stage for stage in stages if field in stage.fields), None)
    if not field or not stage:
        return []
    if isinstance(stage, Scan):
        return [_Column(stage, field)] if field in stage.columns else []
    if isinstance(stage, Union):
        each = [_through([b.stage], b.values[field]) if field in b.values else [] for b in stage.branches]
        return [one for found in each for one in found] if all(each) else []
    if isinstance(stage, Compute) and field in stage.values:
        return _through(stage.inputs(), stage.values[field])
    if isinstance(stage, Group) and field in stage.keys:
        return _through(stage.inputs(), stage.keys[field].ref())
    return _through(stage.inputs(), value) if isinstance(stage, Rowwise | Join) else []


def _unlisted(columns: Sequence[_Column], text: str) -> bool:
    """A status that the vendor has, but that no record is in, is no slip."""
    return not any(
        text in declared.choices
        for one in columns
        if not isinstance(one.scan.origin, Result)
        for declared in one.scan.origin.table.columns
        if declared.name == one.scan.columns[one.field]
    )


def _value(columns: Sequence[_Column], value: object, fetches: Mapping[str, Sequence[Fetch]]) -> Guard:
    wanted = literal(value)  # type: ignore[arg-type]
    query = f"SELECT 1 FROM {_rows(columns)} HAVING count(*) FILTER (WHERE x = {wanted.sql}) = 0"
    name = columns[0].scan.columns[columns[0].field]
    message = f"{name} = '{value}' occurs nowhere in {_place(columns, fetches)}."
    return Guard(query, [one.field for one in columns], message, Concern.NO_MATCH)


def _period(columns: Sequence[_Column], bound: Bound, fetches: Mapping[str, Sequence[Fetch]]) -> Guard:
    edge, name = bound.values[0], columns[0].scan.columns[columns[0].field]
    query = (
        f"SELECT CAST(min(x) AS DATE), CAST(max(x) AS DATE) FROM {_rows(columns)} "
        f"HAVING count(*) FILTER (WHERE x {bound.op} {literal(edge).sql}) = 0"
    )
    message = f"There is no data for {name} {bound.op} {edge.isoformat()} in {_place(columns, fetches)}"
    extent = "" if _narrowed(columns, fetches) else f", where {name} runs from {FOUND} to {FOUND}"
    return Guard(query, [one.field for one in columns], f"{message}{extent}.", Concern.PERIOD)


def _rows(columns: Sequence[_Column]) -> str:
    selects = (f"SELECT {one.template.format(one.field.name)} AS x FROM {one.scan.name}" for one in columns)
    return f"({' UNION ALL '.join(dict.fromkeys(selects))})"


def _place(columns: Sequence[_Column], fetches: Mapping[str, Sequence[Fetch]]) -> str:
    tables = " or ".join(dict.fromkeys(one.scan.origin.name for one in columns))
    return f"the records fetched from {tables}" if _narrowed(columns, fetches) else tables


def _narrowed(columns: Sequence[_Column], fetches: Mapping[str, Sequence[Fetch]]) -> bool:
    return any(fetch.filters for one in columns for fetch in fetches.get(one.scan.origin.name, ()))
