"""Arithmetic that loses nothing.

Sums and products that fit 38 digits run in DuckDB. Any formula with a quotient in it becomes one call of
`exact`, so that it is rounded once however it was bracketed.
"""

from dataclasses import replace
from decimal import Decimal

from agent.engine.exact import OPERATORS
from agent.engine.records import QUOTIENT_PLACES, Precision
from agent.engine.sql import caveats, types, units
from agent.engine.sql.expressions import Expr, Traits, derived, literal, widen
from agent.errors import Refused
from connectors.core.tables import Unit

# Leaves twelve digits before the point.
_WIDEST_PRODUCT = 26
# A sum of quotients can fall a hair short of a half: six times 100.03/12 is 50.01499…98.
_SETTLED_PLACES = 12
_APPROXIMATE = ("sqrt", "ln", "exp")
_OPERAND = {Precision.ROUNDED: "q", Precision.DRIFTED: "s"}


def calculate(op: str, *operands: Expr) -> Expr:
    """One of `exact.OPERATORS`, or `//`, on numbers."""
    args = tuple(number(operand, op) for operand in operands)
    if op == "neg" and isinstance(args[0].value, Decimal):
        return literal(args[0].value.copy_negate())
    traits = _traits(op, args)
    scales = [arg.traits.scale or 0 for arg in args]

    if op in ("//", "%") and not any(scales):
        left, right = (f"CAST({arg.sql} AS HUGEINT)" for arg in args)
        type = common_type(*args)
        return Expr(op, f"CAST({left} {op} nullif({right}, 0) AS {type})", traits.but(type=type), args)
    if op == "//":
        raise Refused("// divides whole numbers only. Write floor(a / b).")
    if op == "/":
        args = (args[0], _zeroed(args[1]))
    if op == "%":
        args = tuple(map(without_drift, args))
    if any(_is_formula(arg) for arg in args):
        return _formula(op, args, traits)
    if op in ("neg", "abs"):
        sql = f"{'-' if op == 'neg' else 'abs'}({args[0].sql})"
        return Expr(op, f"({sql})", traits.but(type=args[0].type), args)
    if op in ("+", "-"):
        type = common_type(*args)
        sql = f"({widen(args[0], type).sql} {op} {widen(args[1], type).sql})"
        return Expr(op, sql, traits.but(type=type, precision=drift(traits.precision)), args)
    if op == "*" and traits.precision is Precision.EXACT and sum(scales) <= _WIDEST_PRODUCT:
        left, right = (
            widen(arg, types.decimal(places)).sql for arg, places in zip(args, scales, strict=True)
        )
        return Expr(op, f"({left} * {right})", traits.but(type=types.decimal(sum(scales))), args)
    return _formula(op, args, traits)


def round_to(function: str, operand: Expr, places: int = 0) -> Expr:
    """`round`, `trunc`, `floor` or `ceil`."""
    value = number(operand, function)
    if not value.traits.scale and places >= 0:
        return value
    held = min(value.traits.scale or 0, max(places, 0))
    sql = settled(value, places)
    sql = f"{function}({sql}, {places})" if function in ("round", "trunc") else f"{function}({sql})"
    precision = value.traits.precision if value.traits.precision is Precision.APPROXIMATE else Precision.EXACT
    traits = value.traits.but(type=types.decimal(held), precision=precision)
    return Expr(function, f"CAST({sql} AS {traits.type})", traits, (value,))


def settled(value: Expr, places: int) -> str:
    """SQL for a number that is about to be cut to fewer places, with the drift taken out first."""
    sql = widen(value, types.decimal(value.traits.scale or 0)).sql
    if value.traits.precision >= Precision.DRIFTED and places < _SETTLED_PLACES:
        return f"round({sql}, {_SETTLED_PLACES})"
    return sql


def without_drift(value: Expr) -> Expr:
    """For a use in which a hair makes all the difference: three thirds leave no remainder."""
    if value.traits.precision is not Precision.DRIFTED:
        return value
    return Expr("widen", f"CAST({settled(value, 0)} AS {value.type})", value.traits, (value,))


def common_type(*numbers: Expr) -> str:
    """A type that holds all of them. DuckDB's own choice drops places beside a DECIMAL(38, 2)."""
    if any(value.type.startswith("DECIMAL") for value in numbers):
        return types.decimal(max(value.traits.scale or 0 for value in numbers))
    return types.WHOLE


def drift(precision: Precision) -> Precision:
    """The precision of anything that is computed from a value of this precision."""
    return Precision.DRIFTED if precision is Precision.ROUNDED else precision


def number(value: Expr, purpose: str) -> Expr:
    if value.type == types.NULL:
        return widen(value, types.WHOLE)
    if not value.numeric:
        name = value.label or "this value"
        kind = types.to_column(value.type)[0] if value.type != types.INTERVAL else "an interval"
        raise Refused(
            f"{purpose} needs a number, but {name} is {kind}. If it is text that holds numbers, "
            "look at its column's warnings, then CAST it to DECIMAL."
        )
    return value


def _traits(op: str, args: tuple[Expr, ...]) -> Traits:
    traits = derived(types.decimal(QUOTIENT_PLACES), args, caveat=caveats.of_arithmetic(args))
    if op in ("*", "/"):
        return units.of_product(traits, op, *args)
    if op in ("+", "-", "neg", "abs"):
        unit = units.of_sum(op, args)
        if unit is Unit.LABEL and not any(arg.constant for arg in args):
            unit = Unit.NUMBER
        return traits.but(unit=unit, currency=units.shared_currency(args))
    return traits.but(unit=Unit.RATIO) if op == "pow" and args[0].traits.unit is Unit.RATIO else traits


def _zeroed(divisor: Expr) -> Expr:
    """What is left of three thirds less one is zero, not a very small divisor."""
    if divisor.traits.precision < Precision.DRIFTED:
        return divisor
    if divisor.op in ("*", "/", "neg", "abs") and all(arg.numeric for arg in divisor.args):
        # Only its factors can be such a remnant. Taken whole, it would be rounded before it divides.
        factors = divisor.args if divisor.op == "*" else divisor.args[:1]
        return replace(divisor, args=(*map(_zeroed, factors), *divisor.args[len(factors) :]))
    sql = f"(CASE WHEN {settled(divisor, 0)} <> 0 THEN {divisor.sql} END)"
    return Expr("widen", sql, divisor.traits, (divisor,))


def _is_formula(value: Expr) -> bool:
    return value.op in OPERATORS and value.sql.startswith("CAST(exact(")


def _formula(op: str, args: tuple[Expr, ...], traits: Traits) -> Expr:
    steps: list[str] = []
    leaves: list[Expr] = []

    def flatten(op: str, args: tuple[Expr, ...]) -> None:
        for arg in args:
            if arg.op in OPERATORS and arg.numeric and all(part.numeric for part in arg.args):
                flatten(arg.op, arg.args)
            else:
                steps.append(_OPERAND.get(arg.traits.precision, "x"))
                leaves.append(arg)
        steps.append(op)

    flatten(op, args)
    precision = max(Precision.ROUNDED, *(drift(leaf.traits.precision) for leaf in leaves))
    if (
        op in _APPROXIMATE
        or (op == "pow" and args[1].traits.scale)
        or traits.precision is Precision.APPROXIMATE
    ):
        precision = Precision.APPROXIMATE
    if any(step in ("%", "pow", *_APPROXIMATE) for step in steps):
        steps = [step if step in OPERATORS else "x" for step in steps]
    operands = ", ".join(f"CAST({leaf.sql} AS VARCHAR)" for leaf in leaves)
    sql = f"CAST(exact('{' '.join(steps)}', [{operands}]) AS {traits.type})"
    return Expr(op, sql, traits.but(precision=precision), args)
