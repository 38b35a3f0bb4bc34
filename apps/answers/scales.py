"""The range of values that a chart spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor


@dataclass(frozen=True)
class Scale:
    low: Fraction
    high: Fraction
    step: Fraction

    @classmethod
    def over(cls, values: Sequence[Fraction], *, whole: bool = False) -> "Scale":
        """The smallest range between round numbers that holds the values. Counts step in `whole` numbers."""
        low, high = min(values, default=Fraction(0)), max(values, default=Fraction(0))
        if low == high:
            low, high = (min(low, Fraction(0)), max(high, Fraction(0))) if low else (low, Fraction(1))
        step = _round_step((high - low) / 5)
        if whole:
            step = max(step, Fraction(1))
        return cls(floor(low / step) * step, ceil(high / step) * step, step)

    @property
    def ticks(self) -> list[Fraction]:
        return [self.low + n * self.step for n in range(int((self.high - self.low) / self.step) + 1)]

    @property
    def holds_zero(self) -> bool:
        return self.low <= 0 <= self.high

    def share(self, value: Fraction) -> Fraction:
        """How far along the scale a value lies, from 0 to 1. One beyond it lies at its edge."""
        return (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)


def waterfall_scale(levels: Sequence[Fraction], *, whole: bool = False) -> Scale:
    """From zero, unless the movements would then be slivers. The totals' bars must then show a break."""
    low, high = min(levels, default=Fraction(0)), max(levels, default=Fraction(0))
    spread = high - low
    if spread and spread * 4 < max(abs(low), abs(high)):
        # Leave each total a stub that is long enough to carry its break.
        return Scale.over([low, high, low - spread / 2 if low > 0 else high + spread / 2], whole=whole)
    return Scale.over([*levels, Fraction(0)], whole=whole)


def _round_step(least: Fraction) -> Fraction:
    power = Fraction(1)
    while power > least:
        power /= 10
    while power * 10 < least:
        power *= 10
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
