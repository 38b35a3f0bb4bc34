"""What a value is made of: records, typed numbers, or both; and how each operation combines that."""

import hashlib
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from agent.answer.numerals import Numeral

Asked = Callable[[Fraction], Numeral | None]
"""Finds the number in the question of which a constant is a form."""

CALENDAR = frozenset((3, 4, 7, 12, 13, 24, 28, 29, 30, 31, 52, 53, 90, 91, 92, 360, 365, 366))
HARMLESS = (0, 1, -1)

_PRIME = 2**127 - 1
# Past any DECIMAL. Without a bound, a number squared in each of thirty CTEs would never be worked out.
_LARGEST = Fraction(10**80)
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

Probe = tuple[int, ...]
"""A value under two arbitrary sets of records, modulo a prime. If the two agree, the records do not matter:
that is how `x * 0`, `x / x` and `(x + 5) - x` are found, however they are spread over a query."""


@dataclass(frozen=True)
class Constant:
    value: Fraction | None
    """Its size. None if it takes running the query to know."""
    how: str = ""
    """How it was made, unless it was simply typed."""
    may: Literal["as typed", "scale", "divide"] = "as typed"
    """The length of a period may scale data, and the number of rows under a LIMIT may divide it."""

    def scales(self, power: int) -> bool:
        """Whether it passes as a factor (1) or a divisor (-1) of data."""
        if self.may == "scale" or (self.may == "divide" and power < 0):
            return True
        return self.value in CALENDAR or _is_power_of_ten(self.value)

    def __str__(self) -> str:
        if self.value is None:
            return self.how
        number = f"the constant {Decimal(self.value.numerator) / self.value.denominator:f}"
        return f"{number} ({self.how})" if self.how else number


@dataclass(frozen=True)
class Spine:
    """Rows that the SQL made up, such as a series or a list of VALUES."""

    name: str
    size: Constant


@dataclass(frozen=True)
class Makeup:
    probe: Probe
    fixed: Fraction | None = None
    """Its one value, if it has only one besides NULL. A date is its number of days."""
    evidence: bool = False
    """Whether it changes with the records, if only because they choose among typed numbers."""
    measured: bool = False
    """Whether its size is taken from the records."""
    factors: frozenset[Constant] = frozenset()
    """Typed numbers that it is a multiple of. Scaling data may yet excuse them."""
    terms: frozenset[Constant] = frozenset()
    """Typed numbers in any other place."""
    offset: Fraction = Fraction(0)
    """The ones that were added to it."""
    verbatim: frozenset[Fraction | str] = frozenset()
    """What it may be just as it was typed. Numbers are without their sign, as in the next two."""
    pins: frozenset[Fraction] = frozenset()
    """Typed numbers that the rows were chosen to equal."""
    typed_rows: frozenset[tuple[str, Fraction | str]] = frozenset()
    """What it holds in each row that a UNION added without a record."""
    spines: frozenset[Spine] = frozenset()
    """The made-up rows that it varies with."""
    multiplier: Fraction | None = Fraction(1)
    """The power of ten by which it was scaled: 100 for a percentage. None if that differs by row."""
    amounts: int = 0
    """-1 if it was divided by an amount from the question, which makes a ratio of money."""

    @property
    def constants(self) -> frozenset[Constant]:
        return self.factors | self.terms


def arbitrary(*name: object) -> Probe:
    """The probe of a value of which only the name is known."""
    digest = hashlib.sha256(repr(name).encode(errors="replace")).digest()
    return int.from_bytes(digest[:15]) + 1, int.from_bytes(digest[15:30]) + 1


NULL = Makeup(arbitrary(None))


def recorded(name: str, *, evidence: bool = True, percentage: bool = False) -> Makeup:
    """A source's value, or one for which a mapping or a blueprint vouches."""
    return Makeup(arbitrary(name), None, evidence, True, multiplier=Fraction(100 if percentage else 1))


def number(value: Fraction, how: str = "") -> Makeup:
    probe = value.numerator * pow(value.denominator, -1, _PRIME) % _PRIME
    factors = frozenset(() if value in HARMLESS else [Constant(abs(value), how)])
    return Makeup((probe, probe), value, factors=factors, verbatim=frozenset([abs(value)]))


def made_up(name: str, constants: Iterable[Constant]) -> Makeup:
    return Makeup(arbitrary(name), factors=frozenset(constants))


def mixed(name: str, parts: Sequence[Makeup], deciding: Sequence[Makeup] = ()) -> Makeup:
    """Any function of the parts. `deciding` are the conditions that choose among them."""
    sized = [part for part in parts if part.measured]
    multipliers = {part.multiplier for part in sized} or {Fraction(1)}
    return Makeup(
        arbitrary(name),
        evidence=any(part.evidence for part in (*parts, *deciding)),
        measured=bool(sized),
        factors=frozenset().union(*(part.factors for part in parts)),
        terms=frozenset().union(*(part.terms for part in parts)),
        verbatim=frozenset().union(*(part.verbatim for part in sized)),
        pins=frozenset().union(*(part.pins for part in parts)),
        typed_rows=frozenset().union(*(part.typed_rows for part in parts)),
        spines=frozenset().union(*(part.spines for part in (*parts, *deciding))),
        multiplier=multipliers.pop() if len(multipliers) == 1 else None,
        amounts=min((part.amounts for part in sized), default=0),
    )


def settled(value: Makeup) -> Makeup:
    """The value where its typed numbers can no longer be factors."""
    return replace(value, factors=frozenset(), terms=value.constants)


def choice(name: str, options: Sequence[Makeup], deciding: Sequence[Makeup] = ()) -> Makeup:
    options = [option for option in options if option is not NULL]
    if not options:
        return NULL
    if any(option.measured for option in options):
        # Beside data, a typed number is a default or a clamp.
        options = [option if option.measured else settled(option) for option in options]
    verbatim = frozenset().union(*(option.verbatim for option in options))
    chosen = replace(mixed(name, options, deciding), verbatim=verbatim)
    first = options[0]
    if len(options) == 1:
        return replace(chosen, probe=first.probe, fixed=first.fixed, offset=first.offset)
    if first.fixed is not None and all(option.fixed == first.fixed for option in options):
        return replace(chosen, probe=first.probe, fixed=first.fixed, evidence=False)
    return chosen


def copied(name: str, value: Makeup) -> Makeup:
    """The value in another reading of its rows, as each side of a self-join is."""
    if value is NULL or value.fixed is not None:
        return value
    return replace(value, probe=_probe("*", value.probe, arbitrary(name)))


def in_bulk(value: Makeup) -> Makeup:
    """The value where its rows can no longer be told apart, so that a typed one taints them all."""
    sizes = (size for _, size in value.typed_rows if isinstance(size, Fraction) and size)
    added = {Constant(size, "a typed row among the records") for size in sizes}
    return replace(value, terms=value.terms | added)


def calculated(name: str, op: str, left: Makeup, right: Makeup, asked: Asked) -> Makeup:
    """One of + - * /."""
    if left is NULL or right is NULL or (op == "/" and 0 in right.probe):
        return NULL
    combine = _sum if op in "+-" else _product
    value = combine(name, op, in_bulk(left), in_bulk(right), asked)
    probe = _probe(op, left.probe, right.probe)
    if left.fixed is not None and right.fixed is not None:
        return _folded(value, op, _OPERATORS[op](left.fixed, right.fixed), asked)
    if probe[0] != probe[1]:
        return replace(value, probe=probe)
    for harmless in map(number, map(Fraction, HARMLESS)):
        if harmless.probe == probe:
            return harmless
    return Makeup(probe, terms=frozenset([Constant(None, "a formula in which the records cancel out")]))


def scaling(value: Makeup, power: int, other: Makeup, asked: Asked) -> Makeup:
    """The value as a factor or a divisor of another, which excuses it if that is data or an assumption."""
    if not other.measured and not any(one.value and asked(one.value) for one in other.constants):
        return value
    return replace(value, factors=frozenset(one for one in value.factors if not one.scales(power)))


def _product(name: str, op: str, left: Makeup, right: Makeup, asked: Asked) -> Makeup:
    power = -1 if op == "/" else 1
    left_scale, right_scale = _scale(left, asked), _scale(right, asked)
    # A rate from the question stays an assumption, even where it is a power of ten.
    if not _is_rate(right, asked):
        right = scaling(right, power, left, asked)
    if not _is_rate(left, asked):
        left = scaling(left, 1, right, asked)
    multiplier = left_scale[0] and right_scale[0] and left_scale[0] * right_scale[0] ** power
    return replace(
        mixed(name, [left, right]),
        # Cents that were divided by 100 are plain amounts.
        multiplier=multiplier and min(max(multiplier, Fraction(1)), _LARGEST),
        amounts=left_scale[1] + power * right_scale[1],
    )


def _scale(value: Makeup, asked: Asked) -> tuple[Fraction | None, int]:
    """What a factor does to a product's `multiplier` and `amounts`."""
    if not value.fixed:
        return value.multiplier, value.amounts
    if (given := asked(value.fixed)) and given.kind == "money" and abs(value.fixed) != 100:
        return Fraction(1), 1
    is_scale = _is_power_of_ten(abs(value.fixed)) and not _is_rate(value, asked)
    return (abs(value.fixed) if is_scale else Fraction(1)), 0


def _is_rate(value: Makeup, asked: Asked) -> bool:
    given = asked(value.fixed) if value.fixed and abs(value.fixed) < 1 else None
    return given is not None and given.kind == "percent"


def _sum(name: str, op: str, left: Makeup, right: Makeup, asked: Asked) -> Makeup:
    # What 1 is to a ratio, 100 is to a percentage.
    if left.fixed == 100 and right.measured and right.multiplier == 100:
        left = number(Fraction(1))
    if right.fixed == 100 and left.measured and left.multiplier == 100:
        right = number(Fraction(1))
    value = mixed(name, [left, right])
    if left.fixed is None and right.fixed is None:
        return settled(value) if value.measured or not _only_periods(value) else value
    offset = _OPERATORS[op](_ones(left), _ones(right))
    value = replace(value if _only_periods(value) and not value.measured else settled(value), offset=offset)
    if offset in HARMLESS or None not in (left.fixed, right.fixed):
        return value
    return replace(value, terms=value.terms | {Constant(abs(offset), "ones added together")})


def _ones(value: Makeup) -> Fraction:
    if value.fixed is None:
        return value.offset
    return value.fixed if value.fixed in HARMLESS else Fraction(0)


def _only_periods(value: Makeup) -> bool:
    return bool(value.factors) and all(one.may == "scale" for one in value.factors)


def _folded(value: Makeup, op: str, result: Fraction, asked: Asked) -> Makeup:
    """Arithmetic on typed numbers alone. A sum is judged by what it comes to, so 1 + 1 + 1 is 3."""
    if max(map(abs, result.as_integer_ratio())) > _LARGEST:
        return made_up(str(value.probe), [Constant(None, "a typed number that is too long to hold")])
    typed = number(result, "worked out from typed numbers")
    assumed = any(one.value and asked(one.value) for one in value.constants)
    by_its_parts = assumed or _only_periods(value) or (op in "*/" and value.constants)
    if by_its_parts and not (result not in HARMLESS and asked(result)):
        typed = replace(typed, factors=value.factors, terms=value.terms)
    return replace(typed, evidence=value.evidence, spines=value.spines)


def _probe(op: str, left: Probe, right: Probe) -> Probe:
    if op == "/":
        op, right = "*", tuple(pow(each, -1, _PRIME) for each in right)
    return tuple(_OPERATORS[op](a, b) % _PRIME for a, b in zip(left, right, strict=True))


def _is_power_of_ten(value: Fraction | None) -> bool:
    return value is not None and all(str(part).rstrip("0") == "1" for part in value.as_integer_ratio())
