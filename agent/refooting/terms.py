"""What a formula is made of. NULL is None, and is settled here, so no formula has to test for it.

A term's `value` is what a spreadsheet will make of it, which is why it is a double. It serves to check the
formula against the exact result, and is never a figure.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent.refooting.grids import Grid

DIGITS = 15
_REMNANT = 1e-14
_HAIR_PLACES = 6
_WIDE = Context(prec=400)
DAY_ZERO = date(1899, 12, 30)


@dataclass(slots=True, eq=False)
class Term:
    value: float
    pasted: str = ""
    """Why it is, or rests on, a value that no formula gives."""
    fragile: bool = False
    """Whether a changed input can leave it with no value, as a divisor of zero does."""
    size: int = 1


@dataclass(slots=True, unsafe_hash=True, kw_only=True)
class Number(Term):
    text: str


class Day(Number):
    __slots__ = ()


@dataclass(slots=True, unsafe_hash=True, kw_only=True)
class Cell(Term):
    """With no `column`, it is the row itself, which counts as one."""

    grid: "Grid"
    column: str | None
    row: int


@dataclass(slots=True, unsafe_hash=True, kw_only=True)
class Operation(Term):
    op: str
    """An operator, `neg`, or a function's name in a spreadsheet."""
    args: tuple[Term, ...]


@dataclass(slots=True, unsafe_hash=True, kw_only=True)
class Given(Term):
    """A number with a cell of its own: an assumption, or with `pasted` one that no formula gives."""

    exact: Decimal
    about: str
    result: str


@dataclass(slots=True, eq=False, kw_only=True)
class Step(Term):
    """Part of a long formula, in a cell of its own."""

    term: Term
    about: str
    result: str


Maker = Callable[[int], Term | None]
"""Gives the term for a row."""


ZERO, ONE = Number(0.0, text="0"), Number(1.0, text="1")


def number(value: Decimal | int) -> Number:
    if value in (0, 1):
        return ONE if value else ZERO
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    return Number(float(value), text=text.rstrip("0").rstrip(".") if "." in text else text)


def day(value: date) -> Day:
    serial = (value - DAY_ZERO).days
    # Spreadsheets have no dates before 1900, and disagree about its first two months.
    text = f"DATE({value.year},{value.month},{value.day})" if value.year > 1900 else str(serial)
    return Day(float(serial), text=text)


def is_constant(term: Term) -> bool:
    return all(map(is_constant, term.args)) if isinstance(term, Operation) else isinstance(term, Number)


def added(values: Sequence[float]) -> float:
    return without_remnant(math.fsum(values), max(map(abs, values)))


def without_remnant(total: float, largest: float) -> float:
    """What is left of 0.3 less 0.1 less 0.2 is zero, and must not pass for a divisor."""
    return 0.0 if abs(total) < largest * _REMNANT else total


_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": lambda a, b: added((a, b)),
    "-": lambda a, b: added((a, -b)),
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "neg": lambda a: -a,
    "ABS": abs,
    "SIGN": lambda a: float((a > 0) - (a < 0)),
    "SQRT": math.sqrt,
    "LN": math.log,
    "EXP": math.exp,
    "POWER": math.pow,
    "SUM": lambda *values: added(values),
    "MIN": min,
    "MAX": max,
}
_FRAGILE = ("/", "SQRT", "LN", "EXP", "POWER")


def apply(op: str, *args: Term) -> Term | None:
    """None where SQL gives NULL, as for a division by zero."""
    first, last = args[0], args[-1]
    if (op in ("+", "-") and last is ZERO) or (op in ("*", "/") and last is ONE):
        return first
    if (op == "+" and first is ZERO) or (op == "*" and first is ONE):
        return last
    if (op == "*" and (first is ZERO or last is ZERO)) or (op in ("neg", "ABS") and first is ZERO):
        return ZERO
    if op in ("MIN", "MAX"):
        args = tuple(dict.fromkeys(args))
        if all(isinstance(arg, Number) for arg in args):
            return (min if op == "MIN" else max)(args, key=lambda arg: arg.value)
    if op in ("SUM", "MIN", "MAX") and len(args) == 1:
        return first
    if op == "-" and first is ZERO:
        return apply("neg", last)
    if op == "neg" and isinstance(first, Operation) and first.op == "neg":
        return first.args[0]
    try:
        value = _FUNCTIONS[op](*[arg.value for arg in args])
    except (ZeroDivisionError, ValueError, OverflowError):
        return None
    if op == "/" and first is ZERO:
        return ZERO
    return _operation(op, args, value, fragile=op in _FRAGILE and not (op == "/" and is_constant(last)))


def rounded(function: str, term: Term, places: int) -> Term:
    """`round`, `trunc`, `floor` or `ceil`."""
    if term is ZERO:
        return term
    # A double may fall a hair to the wrong side of a half or a whole, so near one it is first settled.
    halves = abs(term.value) * 10.0**places * 2
    if abs(halves - round(halves)) < 1e-4 and (round(halves) % 2 == 1) == (function == "round"):
        term = settled(term, places)
    modes = {"round": ROUND_HALF_UP, "trunc": ROUND_DOWN, "floor": ROUND_FLOOR, "ceil": ROUND_CEILING}
    value = _cut(term.value, places, modes[function])
    if function == "ceil":
        turned = _operation("INT", (_operation("neg", (term,), -term.value),), -value)
        return _operation("neg", (turned,), value)
    if function == "floor":
        return _operation("INT", (term,), value)
    return _operation("ROUND" if function == "round" else "ROUNDDOWN", (term, number(places)), value)


def settled(term: Term, places: int = 0) -> Term:
    """Without the error in a double's last digits, for a use in which a hair makes all the difference."""
    kept = min(places + _HAIR_PLACES, DIGITS - 1 - len(str(int(abs(term.value)))))
    if kept <= places:
        return term
    return _operation("ROUND", (term, number(kept)), _cut(term.value, kept, ROUND_HALF_UP))


def _cut(value: float, places: int, mode: str) -> float:
    return float(Decimal(f"{value:.{DIGITS}g}").quantize(Decimal(1).scaleb(-places), mode, _WIDE))


def _operation(op: str, args: tuple[Term, ...], value: float, *, fragile: bool = False) -> Operation:
    pasted, size = "", 1
    for arg in args:
        pasted, fragile, size = pasted or arg.pasted, fragile or arg.fragile, size + arg.size
    return Operation(value, pasted, fragile, size, op=op, args=args)
