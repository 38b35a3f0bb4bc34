"""Notices an amount that is converted by hand, and not with `convert`.

An amount times a rate is in another currency, and the SQL does not say which. So it is given none, and a
warning that points to `convert`: no symbol is better than the wrong one. Any other product keeps its
currency, and its guard.
"""

import re
from collections import defaultdict

from iso4217 import Currency

from agent.engine.sql import types
from agent.engine.sql.expressions import Expr, Field
from agent.engine.sql.scope import Scope
from connectors.core.tables import Unit

_CODE = "|".join(currency.code.lower() for currency in Currency)
_RATE_NAME = re.compile(
    rf"rate|(.*_)?(fx|exchange|conversion|currency_?rate)(_?rate)?(_.*)?|(.*_)?(to|per)_({_CODE})"
    rf"|rate_({_CODE})|({_CODE})(_rate|_per_.*)?"
)


def is_rate(value: Expr) -> bool:
    known = value.traits
    if known.unit not in (Unit.NUMBER, Unit.RATIO):
        return False
    # A CASE on the currency that gives only 1 or 0 is a filter.
    if known.by_currency and (known.scale or known.constants):
        return True
    read = [node for node in value.walk() if node.field and node.numeric and node.traits.from_evidence]
    return any(_RATE_NAME.fullmatch(node.label.lower().rpartition(".")[2]) for node in read)


def is_typed_conversion(value: Expr) -> bool:
    """Whether a branch of a CASE on the currency scales an amount by a typed rate, such as 1.1."""
    while value.op == "widen":
        value = value.args[0]
    scales = value.op in ("*", "/") and any(arg.constant and arg.traits.scale for arg in value.args)
    return scales and value.traits.unit is Unit.MONEY


def note_rates(scope: Scope, test: Expr) -> None:
    """The numbers of a table that holds no amounts, and is joined by currency, are rates."""
    keys = {
        field
        for node in test.walk()
        if node.op == "="
        and node.traits.by_currency
        and all(a.type == types.TEXT and not a.constant for a in node.args)
        for field in node.fields()
    }
    tables: dict[str, list[Field]] = defaultdict(list)
    for column in scope.columns if keys else ():
        tables[column.table].append(column.field)
    for fields in tables.values():
        if keys & set(fields) and not any(field.traits.unit is Unit.MONEY for field in fields):
            for field in fields:
                if field.traits.scale:
                    field.traits = field.traits.but(by_currency=True)
