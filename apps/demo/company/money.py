"""Every amount in the company is a whole number of US cents."""

from fractions import Fraction

DOLLAR = 100


def share(cents: int, part: int, whole: int) -> int:
    """`part / whole` of an amount, rounded half away from zero."""
    size = (2 * abs(cents) * part + whole) // (2 * whole)
    return size if cents >= 0 else -size


def percent(cents: int, rate: Fraction | int) -> int:
    return share(cents, rate.numerator, rate.denominator * 100)
