"""Comparisons, and expressions that choose one of several values."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from agent.engine.records import Precision
from agent.engine.sql import caveats, conversion, types, units
from agent.engine.sql.arithmetic import common_type, settled
from agent.engine.sql.expressions import (
    Expr,
    Traits,
    condition,
    derived,
    is_null,
    is_present,
    literal,
    type_of,
    widen,
)
from agent.errors import Refused
from connectors.core.tables import Unit

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARED_PLACES = 6

Path = tuple[Expr, ...]
"""The conditions under which part of an expression is reached."""


def compare(op: str, left: Expr, right: Expr) -> Expr:
    for one, other, facing in ((left, right, op), (right, left, MIRRORED.get(op, op))):
        if _has_a_time(one) and _is_day(other) and facing not in (">=", "<"):
            if one.constant:
                raise Refused("A date cannot be compared with an instant such as now(). Use current_date.")
            name = one.label or "the value"
            raise Refused(
                f"{name} is an instant, and comparing it with a date by {facing} cuts that day at its first "
                f"moment. Use >= the first day and < the day after the last, or CAST({name} AS DATE)."
            )
    args = _as_numbers([left, right])
    sql = comparable(args)
    return Expr(op, f"({sql[0]} {op} {sql[1]})", derived(types.BOOLEAN, args), tuple(args))


def among(value: Expr, options: Sequence[Expr]) -> Expr:
    if _has_a_time(value):
        for option in options:
            compare("=", value, option)
    args = _as_numbers([value, *options])
    first, *rest = comparable(args)
    return Expr("in", f"({first} IN ({', '.join(rest)}))", derived(types.BOOLEAN, args), tuple(args))


def comparable(values: Sequence[Expr]) -> list[str]:
    """SQL for each value, in a form in which equal amounts are equal."""
    if not all(value.numeric for value in values):
        type_of(values, lambda sql: f"{sql[0]} IN ({', '.join(sql[1:])})")
        if any(value.numeric for value in values) and any(value.type == types.TEXT for value in values):
            # DuckDB would read the text in the number's type, and so find '4000.4' equal to 4000.
            wide = types.decimal(max(18, *(value.traits.scale or 0 for value in values)))
            return [f"CAST({value.sql} AS {wide})" for value in values]
        return [value.sql for value in values]
    if any(value.traits.precision >= Precision.DRIFTED for value in values):
        return [f"round({settled(value, _COMPARED_PLACES)}, {_COMPARED_PLACES})" for value in values]
    if len({value.traits.scale for value in values}) == 1:
        return [value.sql for value in values]
    return [widen(value, common_type(*values)).sql for value in values]


def unify(values: Sequence[Expr]) -> list[Expr]:
    """The values in one type that holds them all."""
    values = _as_numbers(values)
    present = [value for value in values if value.type != types.NULL]
    if not present:
        return list(values)
    if all(value.numeric for value in present):
        type = common_type(*present)
    elif len({value.type for value in present}) == 1:
        type = present[0].type
    else:
        type = type_of(present, lambda sql: f"coalesce({', '.join(sql)})")
    return [widen(value, type) for value in values]


def case(branches: Sequence[tuple[Expr, Expr]], otherwise: Expr) -> Expr:
    tests = [test for test, _ in branches]
    values = unify([*(value for _, value in branches), otherwise])
    return _choice(values, lambda chosen, traits: _case(tests, chosen, traits), tests)


def coalesce(options: Sequence[Expr]) -> Expr:
    values = unify(options)
    tests = [is_present(value) for value in values[:-1]]
    chosen = _choice(values, lambda chosen, traits: _case(tests, chosen, traits))
    return Expr("coalesce", f"coalesce({', '.join(v.sql for v in values)})", chosen.traits, tuple(values))


def extreme(function: str, options: Sequence[Expr]) -> Expr:
    """`greatest` or `least`."""
    values = unify(options)
    traits = derived(
        values[0].type,
        values,
        unit=units.shared_unit(values),
        currency=units.shared_currency(values),
        caveat=caveats.of_any(values),
    )
    return Expr(function, f"{function}({', '.join(v.sql for v in values)})", traits, tuple(values))


def nullif(value: Expr, other: Expr) -> Expr:
    same = compare("=", value, other)
    sql = f"(CASE WHEN {same.sql} THEN NULL ELSE {value.sql} END)"
    return Expr("case", sql, value.traits, (same, literal(None), value))


def parts(value: Expr) -> Iterator[tuple[Expr, Path, bool]]:
    """Each argument, when it is reached, and whether it gives the value or only chooses it."""
    passed: Path = ()
    if value.op == "case":
        for test, branch in zip(value.args[:-1:2], value.args[1::2], strict=True):
            yield test, passed, False
            yield branch, (*passed, test), True
            passed += (condition("is", "{} IS NOT TRUE", test),)
        yield value.args[-1], passed, True
    elif value.op == "coalesce":
        for option in value.args:
            yield option, (*passed, is_present(option)), True
            passed += (is_null(option),)
    elif value.op in ("greatest", "least"):
        for option in value.args:
            yield option, (condition("=", "{} = {}", option, value),), True
    else:
        for arg in value.args:
            yield arg, (), True


def _case(tests: Sequence[Expr], values: Sequence[Expr], traits: Traits) -> Expr:
    pairs = list(zip(tests, values, strict=False))
    whens = " ".join(f"WHEN {test.sql} THEN {value.sql}" for test, value in pairs)
    sql = f"(CASE {whens} ELSE {values[-1].sql} END)" if pairs else values[-1].sql
    return Expr("case", sql, traits, (*(part for pair in pairs for part in pair), values[-1]))


def _choice(
    values: Sequence[Expr], choose: Callable[[Sequence[Expr], Traits], Expr], tests: Sequence[Expr] = ()
) -> Expr:
    """Choose a value, and by the same rule its currency and its caveat."""

    def companion(of_each: list[Expr | None]) -> Expr | None:
        if not any(of_each):
            return None
        if all(one and one.sql == (of_each[0] or one).sql for one in of_each):
            return of_each[0]
        return choose([one or widen(literal(None), types.TEXT) for one in of_each], Traits(types.TEXT))

    # A typed default, such as the 0 of coalesce(amount, 0), is in the currency of what it stands in for.
    usual = next((value.traits.currency for value in values if value.traits.currency), None)
    currency = companion([usual if value.constant else value.traits.currency for value in values])
    traits = derived(
        values[0].type,
        values,
        unit=units.of_choice(values),
        currency=currency,
        caveat=companion([value.traits.caveat for value in values]),
        from_evidence=any(part.traits.from_evidence for part in (*values, *tests)),
    )
    if any(test.traits.by_currency for test in tests):
        converts = traits.converted or any(map(conversion.is_typed_conversion, values))
        traits = traits.but(by_currency=traits.unit is not Unit.MONEY, converted=converts)
    return choose(values, traits)


def _as_numbers(values: Sequence[Expr]) -> list[Expr]:
    """Beside a number, '1.25' is the number. DuckDB would round it to the other's places."""
    if not any(value.numeric for value in values):
        return list(values)
    return [
        literal(Decimal(v.value))
        if isinstance(v.value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", v.value)
        else v
        for v in values
    ]


def _has_a_time(value: Expr) -> bool:
    """A date that was parsed as a timestamp has none, but an instant moved to a wall clock has."""
    inside = value.walk() if value.type == types.WALL_CLOCK else [value]
    return any(
        node.type == types.INSTANT or (node.field and node.type == types.WALL_CLOCK) for node in inside
    )


def _is_day(value: Expr) -> bool:
    is_text = isinstance(value.value, str) and re.fullmatch(r"\s*\d{4}[-/]\d\d?[-/]\d\d?\s*", value.value)
    return value.type == types.DATE or bool(is_text)
