"""Warnings for a condition that names a value which no record has, since no data must never read as zero."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from agent.engine.guards.columns import Columns, scanned
from agent.engine.pushdown import Bound
from agent.engine.records import Concern, Fetch
from agent.engine.sql import types
from agent.engine.sql.expressions import Expr, literal
from agent.engine.sql.guard import Guard
from agent.engine.sql.stages import Origin, Scan, Stage
from connectors.core.tables import Value

_MOST_VALUES = 20


def guards(
    stage: Stage, bounds_of: Callable[[Expr], Sequence[Bound]], fetches: Mapping[str, Sequence[Fetch]]
) -> Iterator[Guard]:
    for test in (test for value in stage.expressions() for test in _equalities(value)):
        subject, *others = test.args
        if subject.constant and test.op == "=":
            subject, others = others[0], [subject]
        sought = [(subject, [other.value for other in others if isinstance(other.value, str)])]
        if subject.type != types.TEXT:
            sought = [(bound.field.ref(), [*bound.values]) for bound in bounds_of(test) if bound.op == "in"]
        for value, wanted in sought:
            if columns := scanned(stage.inputs(), value, fetches):
                yield from (_value(columns, one) for one in wanted[:_MOST_VALUES] if _unlisted(columns, one))


def _equalities(value: Expr) -> Iterator[Expr]:
    if value.op in ("=", "in"):
        yield value
    elif value.op != "not":
        for arg in value.args:
            yield from _equalities(arg)


def _unlisted(columns: Columns, value: Value) -> bool:
    """A status that the vendor has, but that no record is in, is no slip."""
    return not any(
        value in declared.choices
        for one in columns.each
        if isinstance(one.stage, Scan) and isinstance(one.stage.origin, Origin)
        for declared in one.stage.origin.table.columns
        if declared.name == one.name
    )


def _value(columns: Columns, value: Value) -> Guard:
    first = f"SELECT 1 FROM {columns.rows} WHERE x = {literal(value).sql} LIMIT 1"
    message = f"{columns.name} = '{value}' occurs nowhere in {columns.place}."
    return Guard(f"SELECT 1 FROM ({first}) HAVING count(*) = 0", columns.fields, message, Concern.NO_MATCH)
