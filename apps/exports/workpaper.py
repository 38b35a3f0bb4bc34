"""A sheet that is meant to be read: its heading, its paragraphs and the legend of its marks."""

import re
import textwrap
from collections.abc import Sequence
from datetime import date
from importlib import metadata
from itertools import accumulate

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from agent.conventions.period import Period, spoken
from apps.exports.checks_sheet import Checks
from apps.exports.figures import Shown
from apps.exports.pack import Pack, Part
from apps.exports.sheets import (
    ASSUMED,
    BOLD,
    HEADING,
    INPUT,
    LINK,
    LINKED,
    MAX_DIGITS,
    PASTED,
    QUIET,
    SMALL,
    TITLE,
    WRAPPED,
    Sheet,
    Style,
    wrapped,
)
from connectors.core.tables import Unit

FOOTED, RECOMPUTED, CONSTANT, PASTED_IN = "✓F", "✓R", "C", "P"  # a bare F would read as favourable

_TICKMARKS = {
    FOOTED: "Footed: the column adds up to its total.",
    RECOMPUTED: "Recomputed: formulas work it out from the extracts.",
    CONSTANT: "Constant: no record's amount goes into it, so it does not follow the extracts.",
    PASTED_IN: "Pasted: it is, or rests on, a value that Tieout computed and this workbook does not.",
}
_COLOURS: tuple[tuple[str, Style, str], ...] = (
    ("Blue", INPUT, "An input: a source's number, or a value as it was exported."),
    ("Black", {}, "A formula."),
    ("Green", LINKED, "A link to another sheet. Click a figure to go to its cell."),
    ("Shaded italics", PASTED, "A pasted value, or one that rests on a pasted value."),
    ("Yellow", ASSUMED, "An assumption that formulas use. It can be changed on the sheet Assumptions."),
)
_NOTICE: Style = {**BOLD, "bg_color": "#F1F3F4"}
_LINE_WIDTH = 105
_SPARE_WIDTH = 16
_LINES_A_ROW = 20  # a row cannot be much taller
_WIDEST_UPRIGHT = 140
_PERIOD = re.compile(r"As at |(?!Settings)[\w ]{1,30}: [^:]*\b(?:FY ?\d\d|\d{4}\b)")


class Workpaper:
    def __init__(self, sheet: Sheet, widths: Sequence[int], line_width: int = _LINE_WIDTH) -> None:
        self.sheet = sheet
        self.widths = list(widths)
        while sum(self.widths) < line_width or len(self.widths) < 4:
            self.widths.append(_SPARE_WIDTH)
        self.ticks: set[str] = set()
        """The tickmarks that were used."""
        self._last = max(
            2, next(at for at, so_far in enumerate(accumulate(self.widths)) if so_far >= line_width)
        )
        if sum(self.widths) <= _WIDEST_UPRIGHT:
            self._last = len(self.widths) - 1
            sheet.page.set_portrait()
        sheet.set_widths(self.widths)
        sheet.page.hide_gridlines(2)

    @property
    def width(self) -> int:
        """Of a paragraph."""
        return sum(self.widths[: self._last + 1])

    def paragraph(self, text: str, style: Style | None = None, column: int = 0) -> str:
        """Gives the range that it fills."""
        sheet, style, top = self.sheet, style or {}, self.sheet.row
        size = style.get("font_size", 11)
        room = sum(self.widths[column : self._last + 1]) - 2 * style.get("indent", 0)
        lines = wrapped(text, room, size) or [""]
        for start in range(0, len(lines), _LINES_A_ROW):
            some = lines[start : start + _LINES_A_ROW]
            # A merged cell does not grow to fit its text.
            sheet.page.set_row(sheet.row, len(some) * (size + 4) + 1)
            sheet.page.merge_range(sheet.row, column, sheet.row, self._last, "", sheet.book.format(WRAPPED))
            sheet.text(column, "".join(some), {**WRAPPED, **style}, fit=False)
            sheet.row += 1
        return str(xl_range(top, column, sheet.row - 1, self._last))

    def heading(self, title: str, pack: Pack, parts: Sequence[Part], checks: Checks) -> None:
        """What an auditor looks for first: whose it is, of what and when, and whether it holds."""
        sheet = self.sheet
        self.paragraph(title, TITLE)
        checks.show_status(sheet, 0)
        sheet.row += 1
        if len(parts) == 1 and (said := _also_said(parts[0])):
            self.paragraph(said, QUIET)
        sheet.line()
        engine = pack.parts[0].engine if pack.parts else None
        made = pack.made_at or (engine and engine.now.astimezone(engine.time_zone))
        dated = [part for part in parts if part.findings] or parts
        by_model = any(part.answer.by_model for part in parts)
        facts: dict[str, str | date | None] = {
            "Entity": pack.entity,
            "Report": pack.title if title != pack.title else "",
            "Period or basis": " ".join(
                dict.fromkeys(period(part, against=len(parts) == 1) for part in dated)
            ),
            "Currency": _currencies(parts),
            "Prepared by": pack.preparer,
            "Worded by": "A model. Sources says who wrote each query." * (len(parts) == 1 and by_model),
            "Date": made.date() if made else None,
            "Software": f"Tieout {metadata.version('tieout')}",
        }
        for label, fact in facts.items():
            if not fact:
                continue
            sheet.text(0, label, {**QUIET, "valign": "top"}, fit=False)
            if isinstance(fact, str):
                self.paragraph(fact, column=1)
            else:
                sheet.value(1, fact)
                sheet.row += 1
        sheet.text(0, "Reviewed by, and date", QUIET)
        for column in (1, 2):
            sheet.text(column, "", {"bottom": 4})
        sheet.row += 1
        if address := pack.address if title == pack.title else parts[0].address:
            sheet.text(0, "Online", QUIET)
            sheet.link(1, address, "Open in Tieout")
            sheet.row += 1

    def notices(self, notices: Sequence[str]) -> None:
        if notices:
            self.sheet.line()
        for notice in dict.fromkeys(notices):
            self.paragraph(notice, _NOTICE)

    def in_full(self, placed: Sequence[tuple[int, int, Shown]]) -> None:
        """Of the figures at those rows and columns, each that has more digits than its cell can show."""
        for row, column, shown in placed:
            if shown.in_full:
                said = (
                    f"A spreadsheet keeps {MAX_DIGITS} digits. In full, {xl_rowcol_to_cell(row, column)} is"
                )
                self.paragraph(f"{said} {shown.in_full}.", SMALL)

    def section(self, title: str) -> None:
        self.sheet.line()
        for column in range(self._last + 1):
            self.sheet.text(column, "" if column else title, HEADING, fit=False)
        self.sheet.row += 1

    def legend(self) -> None:
        self.section("Legend")
        ticks = [(tick, BOLD, meaning) for tick, meaning in _TICKMARKS.items() if tick in self.ticks]
        for mark, style, meaning in (*ticks, *_COLOURS):
            self.sheet.text(0, mark, {"font_size": 9, "valign": "top", **style})
            self.paragraph(meaning, SMALL, column=1)

    def contents(self) -> None:
        """A link to each other sheet, which is of no use in print."""
        sheet = self.sheet
        sheet.page.print_area(0, 0, sheet.row - 1, len(self.widths) - 1)
        self.section("Sheets")
        for name in (page.name for page in sheet.book.workbook.worksheets() if page is not sheet.page):
            sheet.jump(0, name, f"'{name}'!A1", {**LINK, "font_size": 9, "valign": "top"})
            about = textwrap.shorten(
                sheet.book.about.get(name, ""), self.width - self.widths[0], placeholder=" …"
            )
            self.paragraph(about, SMALL, column=1)


def period(part: Part, *, against: bool = True) -> str:
    if findings := part.findings:
        days = str(Period(findings.start, findings.end))
        named = days if days == findings.period else f"{findings.period} ({days})"
        return f"{named}, against {findings.against}." if against and findings.against else f"{named}."
    engine = part.engine
    results = engine.with_inputs(map(engine.results.get, part.answer.results.values()))
    basis = dict.fromkeys(line for result in results for line in result.recipe.basis)
    lines = [line.removeprefix("Period: ") for line in basis if _PERIOD.match(line)]
    filters = " The notes give its filters." * bool(part.answer.notes)
    return " ".join(lines) or f"As asked on {spoken(engine.today)}.{filters}"


def _also_said(part: Part) -> str:
    """A message or a reply may have changed what was asked, and a follow-up means little alone."""
    answer = part.answer
    return "" if part.findings or answer.question in part.title else answer.also_said(part.title)


def _currencies(parts: Sequence[Part]) -> str:
    amounts = [figure for part in parts for figure in part.answer.figures if figure.unit is Unit.MONEY]
    codes = sorted({figure.currency for figure in amounts if figure.currency})
    unknown = any(figure.value and not figure.currency for figure in amounts)
    return ", ".join([*codes, *["not stated where there is no symbol"] * unknown])
