"""Warnings for a condition that names a value which no record has, since no data must never read as zero."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from agent.engine.guards.columns import Columns, scanned, values_of
from agent.engine.pushdown import Bound
from agent.engine.records import Concern, Fetch
from agent.engine.sql import types
from agent.engine.sql.expressions import Expr, literal
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Origin, Scan, Stage
from connectors.core.tables import Value

_MOST_VALUES = 20
_SEARCHES = ("like", "contains", "starts_with", "ends_with", "prefix", "suffix", "regexp_matches")


Fetched = Mapping[str, Sequence[Fetch]]


def guards(stage: Stage, bounds_of: Callable[[Expr], Sequence[Bound]], fetches: Fetched) -> Iterator[Guard]:
    for about, value in values_of(stage):
        found = [
            *_values(stage, value, bounds_of, fetches),
            *_exclusions(stage, value, fetches),
            *_patterns(stage, value, fetches),
        ]
        yield from (replace(guard, about=about) for guard in found)


def _values(
    stage: Stage, value: Expr, bounds_of: Callable[[Expr], Sequence[Bound]], fetches: Fetched
) -> Iterator[Guard]:
    for test in _equalities(value):
        subject, others = _sides(test)
        sought = [(subject, [other.value for other in others if isinstance(other.value, str)])]
        if subject.type != types.TEXT:
            sought = [(bound.field.ref(), [*bound.values]) for bound in bounds_of(test) if bound.op == "in"]
        for column, wanted in sought:
            if columns := scanned(stage.inputs(), column, fetches):
                yield from (_value(columns, one) for one in wanted[:_MOST_VALUES] if _unlisted(columns, one))


def _exclusions(stage: Stage, value: Expr, fetches: Fetched) -> Iterator[Guard]:
    """To leave out what is not there does no harm, unless it is there in other letters."""
    for node in value.walk():
        for test in [node] if node.op in ("<>", "IS DISTINCT FROM") else _negated(node):
            subject, others = _sides(test)
            texts = [other.value for other in others if isinstance(other.value, str)][:_MOST_VALUES]
            if subject.type == types.TEXT and (columns := scanned(stage.inputs(), subject, fetches)):
                words = (text for text in texts if text.lower() != text.upper() and _unlisted(columns, text))
                yield from (_misspelt(columns, text, texts) for text in words)


def _patterns(stage: Stage, value: Expr, fetches: Fetched) -> Iterator[Guard]:
    """Patterns joined by OR are guesses at one thing, and those that sort rows into kinds show no zero."""
    tests = value.args if value.op == "or" else (value,)
    if all(test.op in _SEARCHES and all(arg.constant for arg in test.args[1:]) for test in tests):
        subject = tests[0].args[0]
        columns = scanned(stage.inputs(), subject, fetches)
        if columns and all(test.args[0].sql == subject.sql for test in tests):
            message = f"Nothing in {columns.place} matches {value.label[:200] or 'the pattern'}."
            query = _none(columns, value.sql.replace(subject.sql, "x"))
            yield Guard(query, columns.fields, message, Concern.NO_MATCH)
    elif value.op not in ("not", "or") and value.type != types.TEXT:
        for arg in value.args:
            yield from _patterns(stage, arg, fetches)


def _sides(test: Expr) -> tuple[Expr, Sequence[Expr]]:
    subject, *others = test.args
    return (others[0], [subject]) if subject.constant and test.op != "in" else (subject, others)


def _negated(value: Expr) -> Iterator[Expr]:
    return _equalities(value.args[0]) if value.op == "not" else iter(())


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
    message = f"{columns.name} = '{value}' occurs nowhere in {columns.place}."
    return Guard(_none(columns, f"x = {literal(value).sql}"), columns.fields, message, Concern.NO_MATCH)


def _misspelt(columns: Columns, text: str, excluded: Sequence[str]) -> Guard:
    listed = ", ".join(literal(one).sql for one in excluded)
    alike = f"lower(trim(x)) = lower(trim({literal(text).sql})) AND x NOT IN ({listed})"
    return Guard(
        f"SELECT x FROM (SELECT DISTINCT x FROM {columns.rows}) WHERE {alike} ORDER BY x",
        columns.fields,
        f"{columns.name} = '{text}' occurs nowhere in {columns.place}, so '{FOUND}' is not left out.",
        Concern.NO_MATCH,
        screens=[_none(columns, f"x = {literal(text).sql}")],
    )


def _none(columns: Columns, test: str) -> str:
    return f"SELECT 1 FROM (SELECT 1 FROM {columns.rows} WHERE {test} LIMIT 1) HAVING count(*) = 0"
