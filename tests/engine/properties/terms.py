"""Expressions. Each has its SQL, and works out its own value for a row."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

from tests.engine.properties.oracle import (
    COMPARED,
    HALF_A_PLACE,
    LONGEST_PRODUCT,
    NULL,
    QUOTIENT_PLACES,
    SETTLED,
    Undecided,
    Value,
    sources_of,
)

NUMBER, TEXT, DATE, TEST = "number", "text", "date", "test"
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
CUTS = {
    "round": lambda x: math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1),
    "trunc": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
}


@dataclass(frozen=True, eq=False)
class Term:
    sql: str
    kind: str
    unrounded: Callable
    places: int = 0
    rounded: bool = False
    """Whether a quotient lies beneath it."""
    formula: bool = False
    """Whether it is rounded to 18 places when anything but more arithmetic takes its value."""

    def __call__(self, row):
        value = self.unrounded(row)
        if self.formula and value.true is not None and (value.slack or value.true % (2 * HALF_A_PLACE)):
            value = Value(value.true, value.slack + HALF_A_PLACE, value.sources)
        return row.run.hold(value, self.places)

    def operand(self, row):
        return self.unrounded(row) if self.formula else self(row)


@dataclass(frozen=True)
class Key:
    term: Term
    descending: bool = False
    nulls_first: bool = False

    @property
    def sql(self):
        return self.term.sql + " DESC" * self.descending + " NULLS FIRST" * self.nulls_first


def listed(parts):
    return ", ".join(part.sql for part in parts)


def one_of(sql, options, evaluate):
    """A term whose value is that of one of the options, in the places of the finest."""
    places, rounded = max(o.places for o in options), any(o.rounded for o in options)
    return Term(sql, options[0].kind, evaluate, places, rounded)


def quotient(sql, evaluate):
    return Term(sql, NUMBER, evaluate, QUOTIENT_PLACES, rounded=True, formula=True)


def column(name, like):
    return one_of(name, [like], lambda row: row.cells.get(name, NULL))


def constant(value):
    if isinstance(value, Decimal):
        sql, places = f"({value:f})" if value < 0 else f"{value:f}", max(0, -value.as_tuple().exponent)
        return Term(sql, NUMBER, lambda _: Value(Fraction(value)), places)
    if isinstance(value, date):
        return Term(f"DATE '{value}'", DATE, lambda _: Value(value))
    return Term(f"'{value}'", TEXT, lambda _: Value(value))


def calculate(op, run, a, b):
    sources = a.sources | b.sources
    if a.true is None or b.true is None:
        return Value(None, sources=sources)
    x, y = a.true, b.true
    if op in "+-":
        return Value(x + y if op == "+" else x - y, a.slack + b.slack, sources)
    if op == "*":
        return Value(x * y, abs(x) * b.slack + abs(y) * a.slack + a.slack * b.slack, sources)
    if run.order(b, Value(Fraction(0))) == 0:
        return Value(None, sources=sources)
    if op == "%":
        return Value(x - y * math.trunc(x / y), sources=sources)
    return Value(x / y, (a.slack + abs(x / y) * b.slack) / (abs(y) - b.slack), sources)


def arithmetic(op, left, right):
    """+, -, *, / or, of terms with no quotient beneath them, %."""
    sql, rounded = f"({left.sql} {op} {right.sql})", left.rounded or right.rounded
    places = left.places + right.places if op == "*" else max(left.places, right.places)

    def evaluate(row):
        a, b = left.operand(row), right.operand(row)
        if op in "+-" and not (left.formula or right.formula):
            a, b = row.run.hold(a, places), row.run.hold(b, places)
        if op == "/" and right.rounded and b.true:
            # Such a divisor is looked at by itself, since what is left of one that should be zero is zero.
            row.run.hold(b, right.places)
            if abs(b.true) <= SETTLED + b.slack:
                raise Undecided
        return calculate(op, row.run, a, b)

    too_fine = op == "*" and (rounded or places > LONGEST_PRODUCT)
    if op == "/" or (op == "%" and places) or too_fine or left.formula or right.formula:
        return quotient(sql, evaluate)
    return Term(sql, NUMBER, evaluate, places, rounded)


def signed(function, term):
    """`abs` or `-`."""

    def evaluate(row):
        value = term.operand(row)
        if value.true is None:
            return value
        return Value(abs(value.true) if function == "abs" else -value.true, value.slack, value.sources)

    return Term(f"({function}({term.sql}))", NUMBER, evaluate, term.places, term.rounded, term.formula)


def cut(function, term, places=0):
    """One of CUTS, or `cast`, which rounds."""
    sql = {
        "cast": f"CAST({term.sql} AS DECIMAL(38, {places}))",
        "floor": f"floor({term.sql})",
        "ceil": f"ceil({term.sql})",
    }.get(function, f"{function}({term.sql}, {places})")
    whole, step = CUTS.get(function, CUTS["round"]), Fraction(10) ** -places

    def evaluate(row):
        value = term(row)
        if value.true is None:
            return value
        # A true half must round as one, though it was reached through rounded quotients.
        is_settled = value.true % SETTLED == 0 and value.slack < SETTLED / 2
        blur = 0 if is_settled or not term.rounded else SETTLED + value.slack
        low, high = (whole((value.true + side) / step) * step for side in (-blur, blur))
        if low != high:
            raise Undecided
        return row.run.hold(Value(low, sources=value.sources), term.places)

    return Term(sql, NUMBER, evaluate, places if function == "cast" else min(term.places, max(places, 0)))


def of_date(function, term):
    """`year`, `month`, `quarter` (the first days of those two) or `label`."""
    sql, kind, of = {
        "year": (f"year({term.sql})", NUMBER, lambda day: Fraction(day.year)),
        "month": (f"date_trunc('month', {term.sql})", DATE, lambda day: day.replace(day=1)),
        "quarter": (
            f"date_trunc('quarter', {term.sql})",
            DATE,
            lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        ),
        "label": (f"strftime({term.sql}, '%Y-%m')", TEXT, lambda day: day.isoformat()[:7]),
    }[function]
    return Term(sql, kind, lambda row: Value(of(day)) if (day := term(row).true) else NULL)


def case(test, then, otherwise=None):
    options = [then, otherwise] if otherwise else [then]
    ending = f" ELSE {otherwise.sql}" if otherwise else ""

    def evaluate(row):
        values = [*(option(row) for option in options), NULL]
        return values[0] if test(row).true else values[1]

    return one_of(f"CASE WHEN {test.sql} THEN {then.sql}{ending} END", options, evaluate)


def coalesce(*options):
    def evaluate(row):
        values = [option(row) for option in options]
        return next((value for value in values if value.true is not None), NULL)

    return one_of(f"coalesce({listed(options)})", options, evaluate)


def nullif(term, other):
    same = compare("=", term, other)
    return one_of(
        f"nullif({term.sql}, {other.sql})", [term], lambda row: NULL if same(row).true else term(row)
    )


def furthest(run, values, side):
    """The greatest (1) or the least (-1), which rests on all that tie for it."""
    best = []
    for value in values:
        if value.true is not None:
            ahead = run.order(value, best[0]) * side if best else 1
            best = [value] if ahead > 0 else [*best, value] if ahead == 0 else best
    return Value(best[0].true, max(value.slack for value in best), sources_of(best)) if best else NULL


def extreme(function, *options):
    places = max(option.places for option in options)

    def evaluate(row):
        values = [row.run.hold(option(row), places) for option in options]
        return furthest(row.run, values, 1 if function == "greatest" else -1)

    return one_of(f"{function}({listed(options)})", options, evaluate)


def holds(op, run, a, b, terms):
    """A comparison of the values of two terms: True, False or None."""
    a, b = (run.hold(value, max(term.places for term in terms)) for value in (a, b))
    if a.true is None or b.true is None:
        return None
    return COMPARISONS[op](run.order(a, b, COMPARED * any(term.rounded for term in terms)), 0)


def condition(sql, evaluate):
    return Term(f"({sql})", TEST, lambda row: Value(evaluate(row)))


def compare(op, left, right):
    return condition(
        f"{left.sql} {op} {right.sql}", lambda row: holds(op, row.run, left(row), right(row), (left, right))
    )


def either(outcomes):
    return True if True in outcomes else None if None in outcomes else False


def opposite(outcome):
    return None if outcome is None else not outcome


def among(term, options):
    terms = (term, *options)
    return condition(
        f"{term.sql} IN ({listed(options)})",
        lambda row: either([holds("=", row.run, term(row), option(row), terms) for option in options]),
    )


def any_of(*tests):
    return condition(" OR ".join(t.sql for t in tests), lambda row: either([t(row).true for t in tests]))


def all_of(*tests):
    return condition(
        " AND ".join(test.sql for test in tests),
        lambda row: opposite(either([opposite(test(row).true) for test in tests])),
    )


def negated(test):
    return condition(f"NOT {test.sql}", lambda row: opposite(test(row).true))


def is_null(term):
    return condition(f"{term.sql} IS NULL", lambda row: term(row).true is None)
