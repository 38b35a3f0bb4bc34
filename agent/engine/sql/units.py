"""What arithmetic does to units and currencies."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from agent.engine.sql import conversion, types
from agent.engine.sql.expressions import Expr, Field, Traits
from connectors.core.tables import Unit

_CALENDAR = frozenset(map(Decimal, (3, 4, 7, 12, 13, 24, 28, 29, 30, 31, 52, 53, 90, 91, 92, 360, 365, 366)))
_MOST_GRAINS = 8


def shared_unit(values: Sequence[Expr]) -> Unit:
    """The unit of a sum, or of a choice between values. One that has none takes that of the others."""
    units = {value.traits.unit for value in values} - {Unit.NUMBER}
    if Unit.MONEY in units:
        return Unit.MONEY
    return units.pop() if len(units) == 1 else Unit.NUMBER


def shared_currency(values: Sequence[Expr]) -> Expr | None:
    """The currency of a sum. That the terms agree is a guard's concern."""
    codes = {code.sql: code for value in values if (code := value.traits.currency)}
    if len(codes) < 2:
        return next(iter(codes.values()), None)
    # A zero may be in any currency, so the first term that is not zero decides.
    stated = [(value, code) for value in values if (code := value.traits.currency)]
    choices = [f"CASE WHEN {value.sql} <> 0 THEN {code.sql} END" for value, code in stated]
    sql = f"coalesce({', '.join([*choices, *codes])})"
    return Expr("currency", sql, Traits(types.TEXT), tuple(part for pair in stated for part in pair))


def of_product(traits: Traits, op: str, left: Expr, right: Expr) -> Traits:
    """The traits of `left * right` or `left / right`, judged over the whole product."""
    factors = _factors(left, 1) + _factors(right, -1 if op == "/" else 1)
    traits = traits.but(unit=_unit(factors), constants=_typed_factors([value for value, _ in factors]))
    if traits.unit is not Unit.MONEY:
        return traits.but(grains=_together(left, right), converted=False)
    amount = next(value for value, power in factors if power > 0 and value.traits.unit is Unit.MONEY)
    if any(conversion.is_rate(value) for value, _ in factors):
        # Two rates for one amount count it twice.
        return traits.but(grains=amount.traits.grains, converted=True, by_currency=False)
    return traits.but(grains=_together(left, right), currency=amount.traits.currency)


def _together(left: Expr, right: Expr) -> tuple[tuple[Field, ...], ...]:
    """A product is repeated only if all its factors are: one price may well meet many quantities."""
    ones, others = left.traits.grains or ((),), right.traits.grains or ((),)
    pairs = (tuple(dict.fromkeys(one + other)) for one in ones for other in others)
    return tuple(grain for grain in dict.fromkeys(pairs) if grain)[:_MOST_GRAINS]


def _unit(factors: Sequence[tuple[Expr, int]]) -> Unit:
    data = [(value, power) for value, power in factors if value.op != "literal"]
    powers = {unit: sum(power for value, power in data if value.traits.unit is unit) for unit in Unit}

    if powers[Unit.MONEY] == 1:
        return Unit.MONEY

    multiplier = Fraction(100) ** powers[Unit.PERCENT]
    for value, power in factors:
        if isinstance(value.value, Decimal) and value.value:
            multiplier *= abs(Fraction(value.value)) ** power
    divides = any(power < 0 for _, power in data)
    cancels = not (powers[Unit.MONEY] or powers[Unit.COUNT] or powers[Unit.NUMBER] or powers[Unit.LABEL])
    if data and multiplier == 100 and (cancels or divides):
        return Unit.PERCENT
    if data and multiplier == 1 and cancels:
        return Unit.RATIO
    if len(data) == 1 and powers[Unit.COUNT] == 1 and all(power > 0 for _, power in factors):
        return Unit.COUNT
    return Unit.NUMBER


def _typed_factors(factors: Sequence[Expr]) -> frozenset[Decimal]:
    """The typed numbers of a product, less the calendar counts and powers of ten that scale data."""
    scales_data = any(value.traits.from_evidence for value in factors)
    return frozenset(
        number
        for value in factors
        for number in value.traits.constants
        if not (scales_data and value.op not in ("+", "-") and not value.traits.from_evidence)
        or not (number in _CALENDAR or number.normalize().as_tuple().digits == (1,))
    )


def _factors(value: Expr, power: int) -> list[tuple[Expr, int]]:
    if value.op == "widen" and value.args[0].numeric:
        return _factors(value.args[0], power)
    if value.op in ("*", "/") and value.numeric:
        return _factors(value.args[0], power) + _factors(value.args[1], -power if value.op == "/" else power)
    return [(value, power)]
