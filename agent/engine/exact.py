"""Evaluates a formula in fractions and rounds it once. DuckDB would divide in floating point."""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Context, Decimal, DecimalException, Overflow
from fractions import Fraction

import pyarrow as pa

from agent.engine import ratios
from agent.engine.records import QUOTIENT_PLACES, last_places

# A power that would be longer than this is taken to 60 digits, which is far more than are kept.
_MOST_BITS = 100_000
# Not the thread's own context, which keeps 28 digits and rounds in silence.
_WIDE = Context(prec=60, Emax=100, Emin=-100)
# How far an operand may be from its true value: `q` is a rounded quotient, `s` anything made of those.
_DOUBT = {"q": Fraction(1, 2 * 10**QUOTIENT_PLACES), "s": Fraction(100, 10**QUOTIENT_PLACES)}
# Less than this goes when a value is settled at 12 places.
_HARMLESS = Fraction(1, 10**13)


def _near(value: Fraction) -> Decimal:
    return _WIDE.divide(value.numerator, value.denominator)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = (base.numerator * base.denominator).bit_length()
    if exponent.denominator == 1 and abs(exponent) * bits <= _MOST_BITS:
        return base ** int(exponent)
    return Fraction(_WIDE.power(_near(base), _near(exponent)))


_BINARY: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": lambda a, b: a - b * math.trunc(a / b),
    "pow": _power,
}
_UNARY: dict[str, Callable[[Fraction], Fraction]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqrt": lambda a: Fraction(_WIDE.sqrt(_near(a))),
    "ln": lambda a: Fraction(_WIDE.ln(_near(a))),
    "exp": lambda a: Fraction(_WIDE.exp(_near(a))),
}
OPERATORS = frozenset(_BINARY) | frozenset(_UNARY)


def exact(formulas: pa.ChunkedArray, operands: pa.ChunkedArray) -> pa.Array:
    """The SQL function. A formula is in postfix, with `x`, `q` or `s` for each operand: `x x x / *`."""
    steps = formulas[0].as_py().split() if len(formulas) else []
    if steps and ratios.STEPS.issuperset(steps) and (found := ratios.evaluate(steps, operands)) is not None:
        return found
    return pa.array([_evaluate(steps, row) for row in operands.to_pylist()], pa.string())


def _evaluate(steps: Sequence[str], operands: Sequence[str | None]) -> str | None:
    numbers = [Fraction(text) for text in operands if text is not None]
    if len(numbers) < len(operands):
        return None
    try:
        value = _value(steps, numbers)
        if "q" in steps or "s" in steps:
            value = _restored(value, steps, numbers)
    except ZeroDivisionError:
        return None
    except Overflow:
        return "too large"
    except (DecimalException, OverflowError):  # The logarithm of zero is an infinity, which no fraction is.
        return "undefined"
    return _rounded(value)


def _value(steps: Sequence[str], numbers: Sequence[Fraction]) -> Fraction:
    stack: list[Fraction] = []
    following = iter(numbers)
    for step in steps:
        if step in _UNARY:
            stack.append(_UNARY[step](stack.pop()))
        elif step in _BINARY:
            right = stack.pop()
            stack.append(_BINARY[step](stack.pop(), right))
        else:
            stack.append(next(following))
    return stack.pop()


def _restored(value: Fraction, steps: Sequence[str], numbers: list[Fraction]) -> Fraction:
    """A third, kept to 18 places, times 3,000,000 is 999,999.999999999999, whose floor is wrong.

    So a value is taken for a far shorter number if the rounding of its operands explains the gap.
    """
    doubt = Fraction(0)
    for n, kind in enumerate(step for step in steps if step not in OPERATORS):
        # One that ends well before the last place, like a quarter, lost nothing.
        if kind in _DOUBT and 10 ** (QUOTIENT_PLACES - 3) % numbers[n].denominator:
            with suppress(ZeroDivisionError):
                doubt += abs(
                    _value(steps, [*numbers[:n], numbers[n] + _DOUBT[kind], *numbers[n + 1 :]]) - value
                )
    if doubt < _HARMLESS:
        return value
    short = round(value, -_near(doubt).adjusted() - 5)
    return short if abs(short - value) <= doubt else value


def _rounded(value: Fraction) -> str:
    """Half away from zero. Words in place of digits fail the cast that follows, and so the query."""
    units = last_places(abs(value), QUOTIENT_PLACES)
    if units >= ratios.LIMIT:
        return "too large"
    whole, part = divmod(units, 10**QUOTIENT_PLACES)
    return f"{'-' if value < 0 else ''}{whole}.{part:0{QUOTIENT_PLACES}}"
