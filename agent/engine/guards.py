"""Catches valid SQL that gives a wrong number."""

from collections.abc import Iterator, Sequence

from agent.engine.sql.calls import MIXED, Call
from agent.engine.sql.choices import COMPARISONS, Path, parts
from agent.engine.sql.expressions import Expr, Field, all_of, condition, literal
from agent.engine.sql.stages import (
    Compute,
    Group,
    Guard,
    Join,
    Origin,
    Scan,
    Sort,
    Stage,
    Where,
    Window,
    names,
)
from connectors.core.filters import Filter
from connectors.core.tables import Type

_COMBINING = ("+", "-", "greatest", "least", *COMPARISONS)
_ADDING = ("sum", "lower_median")
_FIX = "Group by the currency, or filter to one. Amounts are never converted without a rate."


def before(stage: Stage) -> Iterator[Guard]:
    """Guards on the rows that go into a stage."""
    match stage:
        case Compute():
            for field, value in stage.values.items():
                yield from _same_currency(value, (), stage.input.name, field)
        case Where():
            yield from _same_currency(stage.test, (), stage.input.name, None)
        case Join():
            yield from _same_currency(stage.test, (), f"{stage.left.name}, {stage.right.name}", None)
        case Sort() if stage.keys:
            yield from _ranked(stage.input, stage.keys[0].field, (), None, None)
        case Group() | Window():
            for field, call in stage.calls.items():
                yield from _on_call(stage, field, call)


def after(stage: Stage) -> Iterator[Guard]:
    """Guards on a stage's own rows."""
    yield from stage.guards
    if isinstance(stage, Group | Window):
        for field in (*stage.calls, *(stage.keys if isinstance(stage, Group) else ())):
            code = field.traits.currency and field.traits.currency.field
            if code and code in stage.calls and stage.calls[code].function == "currency":
                query = (
                    f"SELECT {code.name} FROM {stage.name} WHERE contains({code.name}, '{MIXED}') ORDER BY 1"
                )
                yield Guard(
                    query,
                    (code,),
                    lambda codes, label=field.label: _mixed(label, *codes.split(MIXED)[:2]),
                    about=field,
                )


def on_filters(scan: Scan, filters: Sequence[Filter], *, narrowed: bool) -> Iterator[Guard]:
    """Warnings for a filter that no record can meet, since no data must never read as zero."""
    if not isinstance(scan.origin, Origin):
        return
    fields = {name: field for field, name in scan.columns.items()}
    title, where = scan.origin.name, " among the records fetched" * narrowed
    for one in filters:
        field = fields[one.column]
        if one.op == "in" and len(one.texts) <= 20:
            for value, text in zip(one.values, one.texts, strict=True):
                query = f"SELECT 1 FROM {scan.name} HAVING count_if({field.name} = {literal(value).sql}) IS NOT DISTINCT FROM 0 OR count(*) = 0"
                message = f"{one.column} = '{text}' occurs nowhere in {title}{where}."
                yield Guard(query, (field,), lambda _, message=message: message, fatal=False)
        elif one.op != "in" and one.type in (Type.DATE, Type.TIMESTAMP) and not narrowed:
            days = f"CAST(min({field.name}) AS DATE), CAST(max({field.name}) AS DATE)"
            query = f"SELECT {days} FROM {scan.name} HAVING NOT bool_or({field.name} {one.op} {literal(one.value).sql})"
            say = lambda first, last, one=one: (
                f"{title} has no data for {one}: its {one.column} runs from {first} to {last}."
            )
            yield Guard(query, (field,), say, fatal=False)


def _on_call(stage: Group | Window, field: Field, call: Call) -> Iterator[Guard]:
    rows = stage.input
    groups = (
        tuple(stage.keys.values()) if isinstance(stage, Group) else call.over.partition if call.over else ()
    )
    if order := call.order or (call.over.order if call.over else ()):
        yield from _ranked(rows, order[0].field, groups, call.where, field)
    if not call.value or call.function not in (*_ADDING, "min", "max"):
        return
    counted = call.where.name if call.where else "true"
    used = (*call.fields(), *groups)
    label = (
        field.label.rpartition(" in ")[2]
        if field.label.startswith(("sum in ", "lower middle in "))
        else field.label
    )
    if blank := call.value.traits.blank:
        query = f"SELECT count(*) FROM {rows.name} WHERE {blank.sql} AND {counted} HAVING count(*) > 0"
        say = lambda count: f"{label} leaves out {count:,} row(s) in which the value is blank or unreadable."  # noqa: E731
        yield Guard(query, (*used, *blank.fields()), say, fatal=False, about=field)
    grain = call.value.traits.grain
    if call.function in _ADDING and not call.distinct and grain and not set(rows.ids) <= set(grain):
        known = " OR ".join(f"{id.name} IS NOT NULL" for id in grain)
        query = (
            f"SELECT count(*) FROM {rows.name} WHERE {call.value.name} <> 0 AND {counted} AND ({known}) "
            f"GROUP BY {names((*groups, *grain))} HAVING count(*) > 1 ORDER BY 1 DESC"
        )
        say = lambda times: (  # noqa: E731
            f"A join repeats the same record up to {times:,} times in {label}, so it may be overstated. "
            "Aggregate before joining, or join on a unique key."
        )
        yield Guard(query, (*used, *grain), say, fatal=False, about=field)


def _ranked(
    rows: Stage, key: Field, groups: Sequence[Field], where: Field | None, about: Field | None
) -> Iterator[Guard]:
    code = key.traits.currency
    if code and not code.constant:
        query = (
            f"SELECT min({code.sql}), max({code.sql}) FROM {rows.name} WHERE {key.name} <> 0 AND {where.name if where else 'true'} "
            f"GROUP BY {names(groups) or '()'} HAVING min({code.sql}) <> max({code.sql}) ORDER BY ALL"
        )
        used = (key, *groups, *code.fields(), *([where] if where else []))
        yield Guard(query, used, lambda low, high: _mixed(f"Ranking by {key.label}", low, high), about=about)


def _same_currency(value: Expr, path: Path, rows: str, about: Field | None) -> Iterator[Guard]:
    if value.op in _COMBINING:
        amounts = [(arg, code) for arg in value.args if (code := arg.traits.currency)]
        for (one, its), (other, theirs) in zip(amounts, amounts[1:], strict=False):
            if its.sql != theirs.sql:
                clash = all_of(
                    [*path, condition("is", "{} <> {} AND {} <> 0 AND {} <> 0", its, theirs, one, other)]
                )
                what = f"{one.label or 'an amount'} {value.op} {other.label or 'an amount'}"
                query = f"SELECT {its.sql}, {theirs.sql} FROM {rows} WHERE {clash.sql}"
                yield Guard(
                    query, tuple(clash.fields()), lambda a, b, what=what: _mixed(what, a, b), about=about
                )
    for part, reached, _ in parts(value):
        # A comparison matters only in the rows that the conditions beside it leave undecided.
        if value.op in ("and", "or"):
            others = [other for other in value.args if other is not part]
            reached = tuple(o if value.op == "and" else condition("is", "{} IS NOT TRUE", o) for o in others)
        yield from _same_currency(part, (*path, *reached), rows, about)


def _mixed(what: str, one: str, other: str) -> str:
    return f"{what} mixes currencies: {one or 'a blank currency'} and {other or 'a blank currency'}. {_FIX}"
