"""Places the points of a small line chart. Heights are in pixels, and places across it are percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise

from agent.answer.document import Figure
from agent.answer.formats import rounded
from apps.answers.cells import Shown

MARGIN, PLOT = 6, 44


@dataclass(frozen=True)
class Point:
    shown: Shown
    figure: Figure | None
    period: str
    after_gap: bool = False
    new_method: bool = False
    new_currency: bool = False
    restated: str = ""
    """What it had been, if it has been restated."""


@dataclass(frozen=True)
class Dot:
    point: Point
    slot: int
    left: Decimal
    width: Decimal
    x: Decimal
    y: int


@dataclass(frozen=True)
class Sparkline:
    points: Sequence[Point]
    height = PLOT + 2 * MARGIN

    @property
    def latest(self) -> Point:
        return self.points[-1]

    @cached_property
    def dots(self) -> list[Dot]:
        """A missing period keeps an empty slot. Amounts in an earlier currency cannot share the scale."""
        slots = list(accumulate(1 + point.after_gap for point in self.points))
        since = max((n for n, point in enumerate(self.points) if point.new_currency), default=0)
        drawn = [
            (point, slot, Fraction(point.figure.value))
            for point, slot in zip(self.points[since:], slots[since:], strict=True)
            if point.figure and point.figure.value is not None
        ]
        values = [value for *_, value in drawn]
        low, high = min(values, default=Fraction(0)), max(values, default=Fraction(0))

        def across(slot: Fraction | int) -> Decimal:
            return rounded(Fraction(slot) * 100 / slots[-1], 2)

        def down(value: Fraction) -> int:
            return MARGIN + round(PLOT * ((high - value) / (high - low) if high > low else Fraction(1, 2)))

        return [
            Dot(point, slot, across(slot - 1), across(1), across(slot - Fraction(1, 2)), down(value))
            for point, slot, value in drawn
        ]

    @property
    def segments(self) -> list[tuple[Dot, Dot]]:
        """Only neighbours are joined."""
        return [(one, other) for one, other in pairwise(self.dots) if other.slot == one.slot + 1]
