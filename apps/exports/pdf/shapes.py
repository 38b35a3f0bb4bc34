"""A chart's marks as lines, boxes and words on a canvas of a fixed width, for chart.typ to draw."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import count

from django.utils.text import Truncator

from apps.answers.charts import LETTER, Bar, Drawing
from apps.exports.pdf.tables import runs
from apps.exports.pdf.typesetting import Data

_ROW, _BAR = 30, 18
_CITATION = 22  # the room beside a value for its number
_MOST_DOTS = 60
_TALLEST = 840

Point = tuple[float, float]


def shapes_of(drawing: Drawing, width: int, notes: Mapping[str, Data] | None = None) -> list[Data]:
    """`notes` has the citation of each figure. Rows that would pass a page's height go on in a next chart."""
    canvas = _Canvas(drawing, width, notes or {})
    sources = f"Source: {', '.join(drawing.sources)}." if drawing.sources else ""
    about = {"title": drawing.title, "units": drawing.units, "width": width}
    about["footer"] = f"{drawing.caveat} {sources}".strip()
    if drawing.form == "line":
        if notes:  # only its ends have room for a value
            points = [notes[bar.figure.id] for bar in drawing.bars]
            cited = f"Its points are figures {runs(point['number'] for point in points)}."
            if warned := runs(point["number"] for point in points if point["warned"]):
                cited += f" A warning bears on {warned}."
            about["footer"] = f"{cited} {about['footer']}".strip()
        return [about | {"height": drawing.height, "shapes": [*canvas.axis(), *canvas.line()]}]
    if drawing.upright and canvas.columns_fit:
        return [about | {"height": drawing.height, "shapes": [*canvas.axis(), *canvas.columns()]}]
    most = _TALLEST // _ROW if notes else len(drawing.bars)
    pages = [drawing.bars[start : start + most] for start in range(0, len(drawing.bars), most)]
    return [about | {"height": _ROW * len(bars), "shapes": list(canvas.rows(bars))} for bars in pages]


class _Canvas:
    def __init__(self, drawing: Drawing, width: int, notes: Mapping[str, Data]) -> None:
        self.drawing, self.width, self.notes = drawing, width, notes
        self.value_width = max(len(bar.text) for bar in drawing.bars) * (LETTER + 1)
        self.value_width += _CITATION if notes else 0

    @property
    def columns_fit(self) -> bool:
        """The canvas may be narrower than the page's."""
        label = max(len(bar.label) for bar in self.drawing.bars) * (LETTER - 1)
        return max(label, self.value_width) * len(self.drawing.bars) <= self.width - self.drawing.axis_width

    def axis(self) -> Iterator[Data]:
        left = self.drawing.axis_width
        for tick in self.drawing.ticks:
            yield _line((left, tick.y), (self.width, tick.y), "muted" if tick.zero else "hairline")
            yield _words(tick.text, (left - 8, tick.y), "end", colour="muted")

    def columns(self) -> Iterator[Data]:
        for bar in self.drawing.bars:
            left, right, centre = map(self._x, (bar.x, bar.x_end, bar.centre))
            if bar.joined:
                start = right if bar.figure.value else left
                yield _line((start, bar.end_y), (self._x(bar.next_x), bar.end_y), "muted")
            if bar.figure.value:
                yield _box((left, bar.y), right - left, bar.height, bar.role)
            if bar.cut is not None:
                yield _line((left - 2, bar.cut_y + 4), (right + 2, bar.cut_y - 4), "paper", 5)
            yield self._value(bar, (centre, bar.text_y - 4), "middle")
            yield _words(bar.label, (centre, self.drawing.height - 14), "middle", colour="muted")

    def line(self) -> Iterator[Data]:
        bars = self.drawing.bars
        for pair in self.drawing.segments:
            start, end = ((self._x(bar.centre), bar.end_y) for bar in pair)
            yield _line(start, end, "accent", 2)
        joined = {bar.index for pair in self.drawing.segments for bar in pair}
        for bar in bars:
            x = self._x(bar.centre)
            if bar.figure.value is not None and (len(bars) <= _MOST_DOTS or bar.index not in joined):
                yield _box((x - 3, bar.end_y - 3), 6, 6, "accent", radius=3)
            if bar.index in self.drawing.named:
                label = Truncator(bar.label).chars(12)
                inside = min(x, self.width - len(label) * LETTER / 2)
                yield _words(label, (inside, self.drawing.height - 14), "middle", colour="muted")
        for bar, anchor in {0: (bars[0], "start"), len(bars) - 1: (bars[-1], "end")}.values():
            # On the side that the line leaves free.
            beside = bars[min(1, len(bars) - 1) if anchor == "start" else max(0, len(bars) - 2)]
            y = bar.end_y + (14 if beside.end_y < bar.end_y else -14)
            yield self._value(bar, (self._x(bar.centre), y), anchor)

    def rows(self, bars: list[Bar]) -> Iterator[Data]:
        longest = max(len(bar.label) for bar in self.drawing.bars)
        labels = min(longest * LETTER, self.width * 34 // 100)
        left, span = labels + 12, self.width - labels - self.value_width - 24

        def x(percent: Decimal) -> float:
            return left + span * float(percent) / 100

        if (zero := self.drawing.zero_left) is not None:
            yield _line((x(zero), 0), (x(zero), _ROW * len(bars)), "muted")
        for bar, middle in zip(bars, count(_ROW // 2, _ROW), strict=False):
            top, bottom = middle - _BAR // 2, middle + _BAR // 2
            label = _cut(bar.label, max(labels // LETTER, 2 * (labels // LETTER) - 8))
            yield _words(label, (0, middle), "start", width=labels + 8)
            yield _line((0, middle + _ROW // 2), (self.width, middle + _ROW // 2), "wash")
            if bar.joined:
                start = bottom if bar.figure.value else top
                yield _line((x(bar.end_left), start), (x(bar.end_left), top + _ROW), "muted")
            if bar.figure.value:
                yield _box((x(bar.left), top), x(bar.length) - left, _BAR, bar.role)
            if bar.cut is not None:
                yield _line((x(bar.cut_left) - 4, bottom + 2), (x(bar.cut_left) + 4, top - 2), "paper", 5)
            yield self._value(bar, (self.width - (_CITATION if self.notes else 0), middle), "end")

    def _value(self, bar: Bar, at: Point, anchor: str) -> Data:
        note = self.notes.get(bar.figure.id)
        return _words(bar.text, at, anchor) | {"bold": bar.role == "total", "backed": True, "note": note}

    def _x(self, percent: Decimal) -> float:
        return self.drawing.axis_width + (self.width - self.drawing.axis_width) * float(percent) / 100


def _cut(label: str, most: int) -> str:
    """In the middle, as long names often differ only at their ends."""
    end = most // 3
    return label if len(label) <= most else f"{label[: most - end - 1]}…{label[len(label) - end :]}"


def _line(start: Point, end: Point, colour: str, weight: int = 1) -> Data:
    return {"kind": "line", "from": start, "to": end, "colour": colour, "weight": weight}


def _box(at: Point, width: float, height: float, colour: str, radius: int = 0) -> Data:
    size = {"width": width, "height": height, "radius": radius}
    return {"kind": "box", "x": at[0], "y": at[1], "colour": colour, **size}


def _words(text: str, at: Point, anchor: str, *, colour: str = "ink", width: int = 400) -> Data:
    """`at` is halfway up them. They wrap within `width`."""
    left = at[0] - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
    place = {"x": left, "y": at[1], "width": width, "anchor": anchor}
    look = {"colour": colour, "bold": False, "backed": False, "note": None}
    return {"kind": "words", "text": " ".join(text.split()), **place, **look}
