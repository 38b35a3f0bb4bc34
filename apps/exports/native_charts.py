"""Excel's own charts, and the sheet of live cells that feeds them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import ceil
from typing import Any

from agent.answer.document import Chart
from agent.answer.formats import rounded, shifted, symbol
from agent.engine.records import QUOTIENT_PLACES
from apps.answers.scales import waterfall_scale
from apps.exports.checks_sheet import Checks
from apps.exports.figures import Figures, Shown
from apps.exports.footings import footings
from apps.exports.pack import Part
from apps.exports.sheets import (
    BOLD,
    MAX_ROW_HEIGHT,
    QUIET,
    TITLE,
    WIDEST,
    Sheet,
    number_format,
    outside_cells,
)

_DARK, _RISE, _FALL, _GREY, _FAINT = "#2B3440", "#3B7DD8", "#D9822B", "#5F6368", "#E4E6E9"
_FONT = {"size": 9, "color": _GREY}
_PIXELS_A_DIGIT = 7
_HEIGHT, _HEIGHT_A_BAR = 320, 22
_MOST_UPRIGHT = 10

# Columns of the sheet. A stacked column grows from zero, so a step that crosses zero is in two pieces.
_AMOUNT, _PLOTTED, _FROM, _TO, _CAPTION, _FIRST_PIECE = 1, 2, 2, 3, 4, 5
_PIECES = (
    ("Unseen base", None),
    ("Total", _DARK),
    ("Rise above zero", _RISE),
    ("Rise below zero", _RISE),
    ("Fall above zero", _FALL),
    ("Fall below zero", _FALL),
)


class Charts:
    def __init__(self, sheet: Sheet | None, figures: Figures, checks: Checks) -> None:
        """A workbook with no chart has no such sheet."""
        self._sheet = sheet
        self.figures = figures
        self.checks = checks
        if sheet:
            sheet.line("Chart data", TITLE)
            sheet.line("Each chart is drawn from these cells.", QUIET)

    @property
    def sheet(self) -> Sheet:
        assert self._sheet
        return self._sheet

    def draw(self, onto: Sheet, width: int, part: Part, chart: Chart, marks: Sequence[Shown]) -> None:
        """In rows of its own, so that it covers nothing."""
        sheet, first = self.sheet, marks[0].figure
        title = outside_cells(chart.title or f"{first.result}: {first.column}".replace("_", " ").capitalize())
        chart = replace(chart, marks=tuple(replace(m, label=outside_cells(m.label)) for m in chart.marks))
        sheet.line()
        name = [sheet.name, sheet.row, 0]
        sheet.line(title, BOLD)
        longest = max(len(word) for mark in chart.marks for word in [*mark.label.split(), ""])
        needed = max(longest + 1, *(shown.width for shown in marks))
        crowded = len(marks) > _MOST_UPRIGHT or needed * len(marks) > width + 10
        wordy = any(len(mark.label) * len(marks) > 2 * width for mark in chart.marks)
        lying = chart.form != "line" and (crowded or wordy)
        plot = self._waterfall if chart.form == "waterfall" else self._series
        drawn, scale = plot(part, chart, marks, lying)

        # A title that starts with = would be taken for a formula, so it is read from its cell.
        font = {"size": 11, "bold": True, "color": _DARK}
        drawn.set_title({"name": name, "data": [title], "name_font": font})
        labels = {"num_font": _FONT, "label_position": "low", "line": {"color": _GREY}, "text_axis": True}
        labels |= {"major_tick_mark": "none", "reverse": lying, "major_gridlines": {"visible": False}}
        if chart.form != "line":
            labels["interval_unit"] = 1
        amounts = {"num_font": _FONT, "num_format": _axis_look(marks), "line": {"none": True}, **scale}
        amounts |= {
            "major_gridlines": {"visible": True, "line": {"color": _FAINT}},
            "major_tick_mark": "none",
        }
        drawn.set_x_axis(amounts if lying else labels)
        drawn.set_y_axis(labels if lying else amounts)
        drawn.set_legend({"none": True})
        drawn.set_chartarea({"border": {"none": True}})
        height = 110 + _HEIGHT_A_BAR * len(marks) if lying else _HEIGHT
        drawn.set_size({"width": width * _PIXELS_A_DIGIT - 10, "height": height})
        onto.page.insert_chart(
            onto.row, 0, drawn, {"description": title, "y_offset": 2, "object_position": 1}
        )
        # As few rows as may be, since a page never breaks within a row.
        points = ceil(height * 3 / 4) + 6
        rows = ceil(points / MAX_ROW_HEIGHT)
        for _ in range(rows):
            onto.page.set_row(onto.row, ceil(points / rows))
            onto.line(" ")  # a row with no cell would lose its height

    def _series(
        self, part: Part, chart: Chart, marks: Sequence[Shown], lying: bool
    ) -> tuple[Any, dict[str, Any]]:
        sheet = self.sheet
        sheet.headings([("Label", False), ("Amount", True), ("Plotted", True)])
        top = sheet.row
        for mark, shown in zip(chart.marks, marks, strict=True):
            sheet.text(0, mark.label)
            self.figures.write(sheet, _AMOUNT, part, shown)
            if shown.value is not None:  # text would be plotted as zero, and a blank is a gap
                sheet.formula(_PLOTTED, f"B{sheet.row + 1}", shown.value, {"num_format": shown.look})
                sheet.widen(_PLOTTED, shown.width)
            sheet.row += 1
        values = ["" if shown.value is None else f"{shown.value:f}" for shown in marks]
        series = self._ranges(top, 0, [mark.label for mark in chart.marks], _PLOTTED, values, "Plotted")
        if chart.form == "line":
            series["line"] = {"color": _RISE, "width": 2}
            if len(marks) <= 40 or "" in values:
                colours = {"fill": {"color": _RISE}, "border": {"color": _RISE}}
                series["marker"] = {"type": "circle", "size": 4, **colours}
        else:
            look = max(marks, key=lambda shown: (bool(shown.value), shown.places)).look
            series |= {"fill": {"color": _RISE}, "gap": 60}
            series["data_labels"] = {"value": True, "num_format": look, "font": _FONT}
        kind = "line" if chart.form == "line" else "bar" if lying else "column"
        drawn = sheet.book.workbook.add_chart({"type": kind})
        drawn.add_series(series)
        # Left to itself, Excel may start bars well above zero.
        signs = {shown.value > 0 for shown in marks if shown.value}
        bound = {} if kind == "line" or len(signs) != 1 else {"min" if True in signs else "max": 0}
        return drawn, bound

    def _waterfall(
        self, part: Part, chart: Chart, marks: Sequence[Shown], lying: bool
    ) -> tuple[Any, dict[str, Any]]:
        sheet = self.sheet
        titles = [("Step", False), ("Amount", True), ("From", True), ("To", True), ("Caption", False)]
        sheet.headings([*titles, *((title, True) for title, _ in _PIECES)])
        top, level = sheet.row, Fraction(0)
        captions, levels, plotted = [], [], []
        for mark, shown in zip(chart.marks, marks, strict=True):
            row, style = sheet.row + 1, {"num_format": shown.look}
            start = Fraction(0) if mark.grounded else level
            level = start + Fraction(shown.value or 0)
            sheet.text(0, mark.label)
            self.figures.write(sheet, _AMOUNT, part, shown)
            sheet.formula(_FROM, "0" if mark.grounded else f"D{row - 1}", _decimal(start), style)
            sheet.formula(_TO, f"C{row}+B{row}", _decimal(level), style)
            formula, caption = _caption(row, mark.label, shown, "   " if lying else "\n")
            sheet.fit_row([(caption, WIDEST)])
            sheet.formula(_CAPTION, formula, caption, {"text_wrap": True})
            sheet.widen(_CAPTION, len(caption))
            pieces = _pieces(row, start, level, grounded=mark.grounded)
            for column, piece in enumerate(pieces, _FIRST_PIECE):
                if piece:
                    sheet.formula(column, piece[0], _decimal(piece[1]), style)
            for column in (_FROM, _TO, *range(_FIRST_PIECE, _FIRST_PIECE + len(_PIECES))):
                sheet.widen(column, shown.width + 1)
            captions.append(caption)
            levels.append(level)
            plotted.append([f"{_decimal(piece[1]):f}" if piece else "" for piece in pieces])
            sheet.row += 1
        pasted = any(self.figures.pasted(shown.figure) for shown in marks)
        for one in footings(chart, {shown.figure.id: shown.figure for shown in marks}):
            self.checks.add(one.name, one.placed(sheet, top, pasted=pasted), "Footing", sheet.name)

        drawn = sheet.book.workbook.add_chart({"type": "bar" if lying else "column", "subtype": "stacked"})
        for at, (title, colour) in enumerate(_PIECES):
            series = self._ranges(
                top, _CAPTION, captions, _FIRST_PIECE + at, [one[at] for one in plotted], title
            )
            fill = {"color": colour} if colour else {"none": True}
            drawn.add_series({**series, "fill": fill, "border": {"none": True}, "gap": 50})
        scale = waterfall_scale(levels)
        if scale.holds_zero:
            return drawn, {}
        bound = {"min": _decimal(scale.low)} if scale.low > 0 else {"max": _decimal(scale.high)}
        return drawn, {
            **bound,
            "name": "The axis does not start at zero",
            "name_font": {**_FONT, "bold": False},
        }

    def _ranges(
        self, top: int, labelled: int, labels: list[str], column: int, values: list[str], title: str
    ) -> dict[str, Any]:
        """A series, with a copy of its cells for a preview that does not calculate."""
        name, last = self.sheet.name, top + len(labels) - 1
        return {
            **{"name": [name, top - 1, column], "name_data": [title]},
            **{"categories": [name, top, labelled, last, labelled], "categories_data": labels},
            **{"values": [name, top, column, last, column], "values_data": [one or None for one in values]},
        }


def _pieces(row: int, start: Fraction, end: Fraction, *, grounded: bool) -> list[tuple[str, Fraction] | None]:
    """A formula and its value for each of `_PIECES` that the bar can have."""
    if grounded:
        return [None, (f"B{row}", end), None, None, None, None]
    ends, low, high, zero = f"C{row}:D{row}", min(start, end), max(start, end), Fraction(0)
    base = f"MAX(MIN({ends}),0)+MIN(MAX({ends}),0)", max(low, zero) + min(high, zero)
    above = f"MAX({ends},0)-MAX(MIN({ends}),0)", max(high, zero) - max(low, zero)
    below = f"MIN({ends},0)-MIN(MAX({ends}),0)", min(low, zero) - min(high, zero)
    steps = [
        (f"IF(B{row}{sign}0,{formula},0)", value if applies else zero)
        for sign, applies in ((">", end > start), ("<", end < start))
        for formula, value in (above, below)
    ]
    return [base, None, *steps]


def _caption(row: int, label: str, shown: Shown, between: str) -> tuple[str, str]:
    """A step's label with its live amount. A stacked piece's own label would show only that piece."""
    value = shifted(shown.value or Decimal(0), 2 * shown.is_fraction)
    before = "" if shown.after else symbol(shown.figure.currency)
    amount = f"{before}{rounded(value.copy_abs(), shown.places):,f}{shown.after}"
    # TEXT's patterns differ by language, and FIXED has none.
    digits = f'"{before}"&' * bool(before) + f"FIXED(ABS(B{row}){'*100' * shown.is_fraction},{shown.places})"
    digits += f'&"{shown.after}"' * bool(shown.after)
    gap = "CHAR(10)" if between == "\n" else f'"{between}"'
    formula = f'A{row}&{gap}&IF(ROUND(B{row},{shown.least_places})<0,"("&{digits}&")",{digits})'
    return formula, label + between + (f"({amount})" if value < 0 else amount)


def _axis_look(marks: Sequence[Shown]) -> str:
    shown = max(marks, key=lambda one: abs(one.value or Decimal(0)))
    if shown.after or abs(shown.value or Decimal(0)) < 100:
        return shown.look.rpartition(";")[0]
    return number_format(0, symbol(shown.figure.currency), dash=False)


def _decimal(number: Fraction) -> Decimal:
    return Decimal(f"{rounded(number, QUOTIENT_PLACES):f}".rstrip("0") + "0")
