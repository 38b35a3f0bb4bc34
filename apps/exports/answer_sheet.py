"""An answer as it reads, with each figure a formula that points at its cell."""

from collections.abc import Sequence
from dataclasses import dataclass

from xlsxwriter.utility import xl_range

from agent.answer.document import (
    Chart,
    Figure,
    Grid,
    GridRow,
    Heading,
    Prose,
    Span,
    given,
    without_charts_of_tables,
)
from agent.answer.terminal import bullet, plain
from apps.exports.checks_sheet import Checks
from apps.exports.comparisons import HOLDS
from apps.exports.figures import Figures, Shown
from apps.exports.footings import alone, footings
from apps.exports.native_charts import Charts
from apps.exports.pack import Part
from apps.exports.sheets import (
    BAD,
    BOLD,
    HEADING,
    INDENTED,
    LINK,
    RIGHT,
    SMALL,
    TOP,
    WRAPPED,
    Sheet,
    Style,
    as_date,
)
from apps.exports.workpaper import CONSTANT, FOOTED, PASTED_IN, RECOMPUTED, Workpaper

MOVED = "Not as worded"
UNFOOTED = "Does not foot"

_NARROWEST = (42, 18, 15)
_WIDEST = 48
_RULES: dict[str, Style] = {"subtotal": {**BOLD, "top": 1}, "total": {**BOLD, "top": 1, "bottom": 6}}
_TICK: Style = {**SMALL, **RIGHT, "indent": 1}


@dataclass(frozen=True)
class Proof:
    """The sheets that every part adds to."""

    figures: Figures
    checks: Checks
    charts: Charts


class AnswerSheet:
    def __init__(self, sheet: Sheet, part: Part, proof: Proof) -> None:
        self.sheet = sheet
        self.part = part
        self.proof = proof
        answer = part.answer
        self.figures = {figure.id: figure for figure in answer.figures}
        self._untabled = without_charts_of_tables(answer.blocks, answer.figures)
        grids = [b if isinstance(b, Grid) else self._as_grid(b) for b in self._untabled if b.kind != "prose"]
        self.paper = Workpaper(sheet, self._widths(grids))

    def write(self) -> None:
        """What goes between the heading and the legend."""
        sheet, paper, answer = self.sheet, self.paper, self.part.answer
        for block in answer.blocks:
            sheet.line()
            match block:
                case Prose():
                    self._prose(block)
                case Grid():
                    self._grid(block)
                case Chart():
                    self._chart(block)
        if answer.notes:
            paper.section("Notes")
        for note in answer.notes:
            paper.paragraph(note, SMALL)

    def _prose(self, prose: Prose) -> None:
        style = {**BOLD, "font_size": 12} if prose.role == "heading" else {}
        if all(span.style == "strong" for span in prose.spans):
            style = {**style, **BOLD}
        words = self.paper.paragraph(
            (bullet(prose).replace("-", "•") if prose.role == "item" else "") + plain(prose.spans), style
        )
        if flags := self._beneath(prose.spans):
            self.sheet.highlight(words, f'COUNTIF({flags},"{MOVED}")>0', {**BAD, "font_strikeout": True})

    def _beneath(self, spans: Sequence[Span]) -> str:
        """A cell holds one formula, so a sentence's figures are listed under it. Gives their flags' range."""
        sheet, figures, top = self.sheet, self.proof.figures, self.sheet.row
        for span in spans:
            if span.figure:
                figure = self.figures[span.figure]
                name = figures.name(self.part, figure)
                sheet.fit_row([(name, self.paper.widths[0] - 2)], size=9)
                sheet.text(0, name, {**SMALL, **WRAPPED, **INDENTED}, fit=False)
                check = figures.write(sheet, 1, self.part, Shown(figure), {"font_size": 9, **TOP})
                tick = self._tickmark([figure])
                flag = f'IF(COUNTIF({check},"{HOLDS}")=1,"{tick}","{MOVED}")'
                sheet.formula(2, flag, tick, {**SMALL, **TOP, **INDENTED})
                if link := self.part.link(figure):
                    sheet.link(3, link, "Trace", {**LINK, **TOP, "font_size": 9})
                sheet.row += 1
                self.paper.in_full([(sheet.row - 1, 1, Shown(figure))])
            elif span.style == "assumption":
                # Not on yellow, which would invite a change that no formula reads.
                sheet.text(0, given(span.definition).capitalize(), {**SMALL, **INDENTED}, fit=False)
                sheet.text(1, span.text, {**SMALL, **RIGHT})
                sheet.row += 1
        if not any(span.figure for span in spans):
            return ""
        flags = f"$C${top + 1}:$C${sheet.row}"
        sheet.highlight(flags, f'C{top + 1}="{MOVED}"', BAD)
        return flags

    def _grid(self, grid: Grid) -> int:
        """Gives the first row beneath its headings."""
        sheet = self.sheet
        titles = [plain(heading.spans) for heading in grid.headings]
        sheet.fit_row([(title, width - 1) for title, width in zip(titles, self.paper.widths, strict=False)])
        for column, (title, heading) in enumerate(zip(titles, grid.headings, strict=True)):
            style = {**HEADING, "text_wrap": True, **_aligned(column, heading)}
            sheet.text(column, title, style, fit=False)
        sheet.row += 1
        top = sheet.row
        worded = [span for heading in grid.headings for span in heading.spans]
        placed: list[tuple[int, int, Shown]] = []
        for row in grid.rows:
            strong = any(span.style == "strong" for span in row.cells[0])
            rule = {**TOP, **_RULES.get(row.role, BOLD if strong else {})}
            sheet.fit_row([(plain(line), w) for line, w in zip(row.cells, self.paper.widths, strict=False)])
            for column, (line, heading) in enumerate(zip(row.cells, grid.headings, strict=True)):
                if figure := alone(line, self.figures):
                    placed.append((sheet.row, column, Shown.as_worded(figure)))
                    self.proof.figures.write(sheet, column, self.part, placed[-1][2], rule)
                    continue
                worded += line
                style = {**rule, **WRAPPED, **_aligned(column, heading)}
                if day := as_date(plain(line)):
                    sheet.value(column, day, style)
                else:
                    sheet.text(column, plain(line), style, fit=False)
            sheet.row += 1
        self._tick(grid, top, placed)
        self.paper.in_full(placed)
        if grid.note:
            self.paper.paragraph(grid.note, SMALL)
        self._beneath(worded)
        return top

    def _tick(self, grid: Grid, top: int, placed: Sequence[tuple[int, int, Shown]]) -> None:
        """A row of tickmarks, one or two beneath each column of figures."""
        sheet, proof = self.sheet, self.proof
        pasted = {column for _, column, shown in placed if proof.figures.pasted(shown.figure)}
        outcomes: dict[int, list[str]] = {}
        for one in footings(grid, self.figures):
            comparison = one.placed(sheet, top, pasted=one.column in pasted)
            outcome = proof.checks.add(one.name, comparison, "Footing", sheet.name)
            outcomes.setdefault(one.column, []).append(outcome if comparison.holds else "")
        for column in sorted({column for _, column, _ in placed}):
            tick = self._tickmark([shown.figure for _, at, shown in placed if at == column])
            own = outcomes.get(column)
            if not own:
                sheet.text(column, tick, _TICK)
            elif not all(own):
                sheet.text(column, UNFOOTED, {**_TICK, **BAD})
            else:
                self.paper.ticks.add(FOOTED)
                # A column's checks are in consecutive rows.
                held = f'COUNTIF({own[0]}:{own[-1].rpartition("!")[2]},"{HOLDS}")={len(own)}'
                both = f"{FOOTED} {tick}"
                sheet.formula(column, f'IF({held},"{both}","{UNFOOTED}")', both, _TICK)
        if placed:
            cells = xl_range(sheet.row, 0, sheet.row, len(grid.headings) - 1)
            sheet.highlight(cells, f'A{sheet.row + 1}="{UNFOOTED}"', BAD)
            sheet.row += 1

    def _tickmark(self, some: Sequence[Figure]) -> str:
        """The legend is told of it."""
        figures = self.proof.figures
        tick = CONSTANT if all(map(figures.constant, some)) else RECOMPUTED
        tick = PASTED_IN if any(map(figures.pasted, some)) else tick
        self.paper.ticks.add(tick)
        return tick

    def _chart(self, chart: Chart) -> None:
        """With a table of its figures, unless another table shows them."""
        marks = [Shown.as_worded(self.figures[mark.figure]) for mark in chart.marks]
        self.proof.charts.draw(self.sheet, self.paper.width, self.part, chart, marks)
        if any(self.proof.figures.pasted(shown.figure) for shown in marks):
            self.paper.paragraph("The chart rests on pasted values.", SMALL)
        if any(block is chart for block in self._untabled):
            self.sheet.line()
            self._grid(self._as_grid(chart))

    def _as_grid(self, chart: Chart) -> Grid:
        column = self.figures[chart.marks[0].figure].column.replace("_", " ").capitalize()
        rows = []
        for mark in chart.marks:
            label = Span(
                mark.label, style="strong" if chart.form == "waterfall" and mark.grounded else "plain"
            )
            rows.append(GridRow(((label,), (Span("", mark.figure),))))
        return Grid((Heading((Span(chart.title),), False), Heading((Span(column),), True)), tuple(rows))

    def _widths(self, grids: Sequence[Grid]) -> list[int]:
        """They are settled first, as the height of each paragraph depends on them."""
        widths = dict(enumerate(_NARROWEST))
        for grid in grids:
            for column, heading in enumerate(grid.headings):
                needed = [len(word) + 1 for word in plain(heading.spans).split()]
                for line in (row.cells[column] for row in grid.rows):
                    figure = alone(line, self.figures)
                    needed.append(Shown(figure).width if figure else len(plain(line)))
                widths[column] = max(widths.get(column, 13), min(max(needed, default=0) + 2, _WIDEST))
        return list(widths.values())


def _aligned(column: int, heading: Heading) -> Style:
    """Text keeps clear of a number on its left."""
    return RIGHT if heading.numeric else INDENTED if column else {}
