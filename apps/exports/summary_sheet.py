"""The first sheet of a report: its sections, each with its key figures."""

from agent.variance.key_figure import Findings, KeyFigure
from apps.exports.figures import Figures, Shown
from apps.exports.pack import Part
from apps.exports.sheets import BOLD, HEADING, INDENTED, LINK, RIGHT, SMALL, TOP, WRAPPED, Sheet, Style
from apps.exports.workpaper import Workpaper, period

_WIDTHS = (38, 18, 18, 17, 12, 24)
_VERDICTS = {True: "favourable", False: "unfavourable", None: ""}


class SummarySheet:
    def __init__(self, sheet: Sheet, figures: Figures) -> None:
        self.sheet = sheet
        self.figures = figures
        self.paper = Workpaper(sheet, _WIDTHS)

    def add(self, title: str, part: Part, name: str) -> None:
        """`name` is that of the part's own sheet."""
        sheet, findings = self.sheet, part.findings
        sheet.line()
        sheet.jump(0, title, f"'{name}'!A1", {**LINK, **BOLD, "font_size": 12})
        sheet.row += 1
        threshold = f" Material: {findings.threshold.rstrip('.')}." if findings and findings.threshold else ""
        self.paper.paragraph(period(part) + threshold, SMALL)
        for notice in part.answer.notices:
            self.paper.paragraph(notice, BOLD)
        if findings and findings.figures:
            self._headings(findings)
            has_lines = not all(key.total for key in findings.figures)
            placed = []
            for key in findings.figures:
                placed += self._row(part, key, BOLD if key.lead or (key.total and has_lines) else {})
            self.paper.in_full(placed)

    def _headings(self, findings: Findings) -> None:
        sheet = self.sheet
        titles = ["Key figure", findings.period]
        titles += [findings.against, "Change", "Change %", "Verdict, as exported"] * bool(findings.against)
        sheet.fit_row([(title, width - 2) for title, width in zip(titles, _WIDTHS, strict=False)])
        for column, title in enumerate(titles):
            placing = RIGHT if 0 < column < 5 else INDENTED if column else {}
            sheet.text(column, title, {**HEADING, "text_wrap": True, **placing}, fit=False)
        sheet.row += 1

    def _row(self, part: Part, key: KeyFigure, weight: Style) -> list[tuple[int, int, Shown]]:
        """Gives its figures, each after its row and column."""
        sheet, style, placed = self.sheet, {**TOP, **weight}, []
        sheet.fit_row([(key.label, _WIDTHS[0])])
        sheet.text(0, key.label, {**style, **WRAPPED}, fit=False)
        compared = bool(part.findings and part.findings.against)
        for column, figure in enumerate((key.now, key.then, key.change, key.percent), 1):
            if figure:
                placed.append((sheet.row, column, Shown(figure)))
                self.figures.write(sheet, column, part, placed[-1][2], style)
            elif column == 1 or (column == 2 and compared):
                sheet.text(column, "no data", {**SMALL, **RIGHT, **TOP})
        verdict = ", ".join(filter(None, ["material" * key.material, _VERDICTS[key.favourable]]))
        sheet.text(5, verdict.capitalize(), {**TOP, **INDENTED, "bold": key.material}, fit=False)
        sheet.row += 1
        return placed
