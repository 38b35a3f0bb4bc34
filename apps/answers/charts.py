"""Places a chart's marks. Heights are in pixels, and places across the page are percentages.

A bar is placed twice: upright, and lying in a row for narrow screens and long labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from math import ceil

from agent.answer.document import Chart, Figure
from agent.answer.formats import MINUS, compact, display, rounded, shifted
from agent.engine.records import Cell
from apps.answers.scales import Scale, waterfall_scale
from connectors.core.tables import Unit

TOP, PLOT, FOOT = 24, 220, 44
NARROWEST_UPRIGHT = 660  # the plot's width at which the stylesheet turns columns into rows
LETTER = 7  # the width of a label's letter, on the generous side


@dataclass(frozen=True)
class Tick:
    y: int
    text: str
    zero: bool


@dataclass(frozen=True)
class Bar:
    """One mark. `start`, `end` and `cut` are shares of the scale."""

    index: int
    count: int
    label: str
    figure: Figure
    text: str
    role: str
    start: Fraction
    end: Fraction
    joined: bool
    """Whether a line leads from its end to the next bar."""
    cut: Fraction | None
    """Where it is broken, if it stands on a zero that is off the scale."""

    @property
    def slot(self) -> Decimal:
        return self._across(1 - self.index)

    @property
    def slot_x(self) -> Decimal:
        return self._across(0)

    @property
    def centre(self) -> Decimal:
        return self._across(Fraction(1, 2))

    @property
    def next_x(self) -> Decimal:
        return self.x + self.slot

    @property
    def width(self) -> Decimal:
        return min(self.slot * Decimal("0.6"), Decimal(10))

    @property
    def x(self) -> Decimal:
        return self.centre - self.width / 2

    @property
    def x_end(self) -> Decimal:
        return self.x + self.width

    @property
    def y(self) -> int:
        return _y(max(self.start, self.end))

    @property
    def end_y(self) -> int:
        return _y(self.end)

    @property
    def height(self) -> int:
        """At least a hairline, so that a small amount is not taken for none."""
        return max(1, _y(min(self.start, self.end)) - self.y)

    @property
    def text_y(self) -> int:
        return self.y + self.height + 16 if self.end < self.start else self.y - 7

    @property
    def cut_y(self) -> int:
        return _y(self.cut or Fraction(0))

    @property
    def left(self) -> Decimal:
        return _percent(min(self.start, self.end))

    @property
    def length(self) -> Decimal:
        return max(Decimal("0.4"), _percent(abs(self.end - self.start)))

    @property
    def end_left(self) -> Decimal:
        return _percent(self.end)

    @property
    def cut_left(self) -> Decimal:
        return _percent(self.cut or Fraction(0))

    def _across(self, slots: Fraction | int) -> Decimal:
        return _percent(Fraction(self.index + slots) / self.count)


@dataclass(frozen=True)
class Drawing:
    form: str
    title: str
    units: str
    caveat: str
    sources: Sequence[str]
    bars: list[Bar]
    ticks: list[Tick]
    zero_left: Decimal | None
    kind = "drawing"
    height = TOP + PLOT + FOOT

    @property
    def upright(self) -> bool:
        """Whether every label and value fits under a column."""
        longest = max((len(text) for bar in self.bars for text in (bar.label, bar.text)), default=0)
        return self.form != "line" and longest * LETTER * len(self.bars) <= NARROWEST_UPRIGHT + 20

    @property
    def axis_width(self) -> int:
        return max(len(tick.text) for tick in self.ticks) * (LETTER + 1) + 8

    @property
    def segments(self) -> list[tuple[Bar, Bar]]:
        """A line leaves a gap where a value is missing."""
        return [pair for pair in pairwise(self.bars) if all(bar.figure.value is not None for bar in pair)]

    @property
    def named(self) -> range:
        """The points of a line that have their label under them."""
        return range(len(self.bars) - 1, -1, -max(1, ceil(len(self.bars) / 6)))

    @property
    def named_when_narrow(self) -> range:
        return self.named[::2]


def draw(chart: Chart, figures: Sequence[Figure], sources: Sequence[str]) -> Drawing:
    figures = [_as_shown(figure) for figure in figures]
    floats = [chart.form == "waterfall" and not mark.grounded for mark in chart.marks]
    spans = _spans(figures, floats)
    scale = _scale(chart.form, figures, floats, spans)
    unit = figures[0].unit
    currency = next((figure.currency for figure in figures if figure.currency), None)
    whole = unit is Unit.MONEY and any(abs(end - start) >= 10_000 for start, end in spans)

    bars = []
    for index, (mark, figure, (start, end)) in enumerate(zip(chart.marks, figures, spans, strict=True)):
        floating = floats[index]
        text = display(Cell(figure.value, figure.currency), unit, places=0) if whole else figure.display
        # A total that the movements do not reach is not joined to them.
        joined = chart.form == "waterfall" and index + 1 < len(spans)
        joined = joined and (floats[index + 1] or abs(spans[index + 1][1] - end) * 1000 < scale.step)
        broken = chart.form == "waterfall" and not floating and not scale.holds_zero
        bars.append(
            Bar(
                index,
                len(spans),
                mark.label,
                figure,
                text=f"+{text}" if floating and end > start else text,
                role="total"
                if chart.form == "waterfall" and not floating
                else "down"
                if end < start
                else "up",
                start=scale.share(start),
                end=scale.share(end),
                joined=joined,
                cut=Fraction(1 if end > 0 else 9, 10) if broken else None,
            )
        )

    texts = _tick_texts(scale, unit, currency)
    caveat = ""
    if not scale.holds_zero:
        caveat = f"The scale starts at {texts[0 if scale.low > 0 else -1]}, not zero"
        caveat += ", so the totals are cut short. The movements are to scale." if any(floats) else "."
    units = (currency or "Currency not stated") if unit is Unit.MONEY else ""
    return Drawing(
        chart.form,
        chart.title,
        f"{units}, rounded" if whole else units,
        caveat,
        sources,
        bars,
        [Tick(_y(scale.share(tick)), text, not tick) for tick, text in zip(scale.ticks, texts, strict=True)],
        _percent(scale.share(Fraction(0))) if scale.holds_zero else None,
    )


def _as_shown(figure: Figure) -> Figure:
    """A figure keeps its cell's own value, but a mark must match its label after `abs` or `percent`."""
    if figure.value is None:
        return figure
    value = figure.value if figure.display.startswith(MINUS) else figure.value.copy_abs()
    if figure.display.endswith("%") and figure.unit is not Unit.PERCENT:
        return replace(figure, value=shifted(value, 2), unit=Unit.PERCENT)
    return replace(figure, value=value)


def _spans(figures: Sequence[Figure], floats: Sequence[bool]) -> list[tuple[Fraction, Fraction]]:
    """Where each bar starts and ends. A floating one starts where the last one ended."""
    spans, level = [], Fraction(0)
    for figure, floating in zip(figures, floats, strict=True):
        start = level if floating else Fraction(0)
        level = start + Fraction(figure.value or 0)
        spans.append((start, level))
    return spans


def _scale(
    form: str, figures: Sequence[Figure], floats: Sequence[bool], spans: Sequence[tuple[Fraction, Fraction]]
) -> Scale:
    whole = all(
        figure.unit is Unit.COUNT and (figure.value or 0) == int(figure.value or 0) for figure in figures
    )
    if form == "line":
        return Scale.over([Fraction(f.value) for f in figures if f.value is not None], whole=whole)
    ends = [end for _, end in spans]
    if not any(floats):
        return Scale.over([*ends, Fraction(0)], whole=whole)
    starts = [start for (start, _), floating in zip(spans, floats, strict=True) if floating]
    return waterfall_scale(ends + starts, whole=whole)


def _tick_texts(scale: Scale, unit: Unit, currency: str | None) -> list[str]:
    """As short as they can be without rounding, since a rounded tick would misplace every mark."""
    places = 0
    while (scale.step * 10**places).denominator > 1:
        places += 1
    cells = [Cell(rounded(tick, places), currency) for tick in scale.ticks]
    if not places and all(len(str(abs(tick)).rstrip("0")) <= 3 for tick in scale.ticks):
        return [
            compact(c, unit) if abs(t) >= 1000 else display(c, unit, places=0)
            for c, t in zip(cells, scale.ticks, strict=True)
        ]
    return [display(cell, unit, places=places) for cell in cells]


def _y(share: Fraction) -> int:
    return TOP + round((1 - share) * PLOT)


def _percent(share: Fraction) -> Decimal:
    return rounded(share * 100, 2)
