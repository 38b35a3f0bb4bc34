"""What arithmetic does to units and currencies."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from iso4217 import Currency

from agent.engine.sql import types
from agent.engine.sql.expressions import Expr, Traits
from connectors.core.tables import Unit

_CALENDAR = frozenset(map(Decimal, (3, 4, 7, 12, 13, 24, 28, 29, 30, 31, 52, 53, 90, 91, 92, 360, 365, 366)))
_CODES = frozenset(currency.code.lower() for currency in Currency)
_EXCHANGE = re.compile(r"rate|fx|exchange|conversion")
_NOT_EXCHANGE = re.compile(r"tax|vat|discount|fee|commission|interest|churn|growth|retention|win")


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


def of_product(op: str, left: Expr, right: Expr) -> tuple[Unit, Expr | None]:
    """The unit and currency of `left * right` or `left / right`, judged over the whole product."""
    factors = _factors(left, 1) + _factors(right, -1 if op == "/" else 1)
    data = [(value, power) for value, power in factors if value.op != "literal"]
    powers = {unit: sum(power for value, power in data if value.traits.unit is unit) for unit in Unit}

    if powers[Unit.MONEY] == 1:
        if any(_is_exchange_rate(value) for value, _ in data):
            # Converted, and into what the SQL does not say. No symbol is better than the wrong one.
            return Unit.MONEY, None
        amounts = [value for value, power in data if power > 0 and value.traits.unit is Unit.MONEY]
        return Unit.MONEY, amounts[0].traits.currency

    multiplier = Fraction(100) ** powers[Unit.PERCENT]
    for value, power in factors:
        if isinstance(value.value, Decimal) and value.value:
            multiplier *= abs(Fraction(value.value)) ** power
    divides = any(power < 0 for _, power in data)
    cancels = not (powers[Unit.MONEY] or powers[Unit.COUNT] or powers[Unit.NUMBER] or powers[Unit.LABEL])
    if data and multiplier == 100 and (cancels or divides):
        return Unit.PERCENT, None
    if data and multiplier == 1 and cancels:
        return Unit.RATIO, None
    if len(data) == 1 and powers[Unit.COUNT] == 1 and all(power > 0 for _, power in factors):
        return Unit.COUNT, None
    return Unit.NUMBER, None


def typed_factors(left: Expr, right: Expr) -> frozenset[Decimal]:
    """The typed numbers of a product, less the calendar counts and powers of ten that scale data."""
    factors = [value for value, _ in _factors(left, 1) + _factors(right, 1)]
    scales_data = any(value.traits.from_evidence for value in factors)
    return frozenset(
        number
        for value in factors
        for number in value.traits.constants
        if not (scales_data and value.op not in ("+", "-") and not value.traits.from_evidence)
        or not (number in _CALENDAR or number.normalize().as_tuple().digits == (1,))
    )


def _factors(value: Expr, power: int) -> list[tuple[Expr, int]]:
    if value.op in ("*", "/") and value.numeric:
        return _factors(value.args[0], power) + _factors(value.args[1], -power if value.op == "/" else power)
    return [(value, power)]


def _is_exchange_rate(value: Expr) -> bool:
    if value.traits.unit in (Unit.MONEY, Unit.COUNT, Unit.PERCENT):
        return False
    names = {name.lower() for node in value.walk() if node.field for name in (node.label, node.field.label)}
    return any(
        name in _CODES or (_EXCHANGE.search(name) and not _NOT_EXCHANGE.search(name)) for name in names
    )
