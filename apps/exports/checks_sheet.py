"""Every check in the workbook, and the one status that they come to."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from agent.answer.document import Check
from agent.answer.formats import minor_digits, rounded
from apps.exports import comparisons
from apps.exports.calculations import Calculations
from apps.exports.comparisons import CENTS, HOLDS, RATE_PLACES, Comparison, Side
from apps.exports.figures import Figures
from apps.exports.footings import footings
from apps.exports.pack import Pack, Part
from apps.exports.sheets import BAD, BOLD, GOOD, QUIET, TITLE, TOP, WRAPPED, Sheet
from connectors.core.tables import Unit

ALL_HOLD = "All checks hold."
NONE = "There is nothing to check."
_FAILING = "Checks that do not hold: "
_STATUS_ROW, _FIRST_ROW = 1, 5
_OUTCOME = 5
_NAME_WIDTH = 70


@dataclass(frozen=True)
class _Line:
    name: str
    comparison: Comparison
    kind: str
    about: str = ""
    """The sheet that it bears on."""


class Checks:
    """Gathers the checks as the other sheets are written. What they come to is known from the start."""

    def __init__(self, sheet: Sheet, pack: Pack, names: list[str], calculations: Calculations) -> None:
        """`names` are those of the parts' sheets."""
        self.sheet = sheet
        self._lines: list[_Line] = []
        self._mended: list[_Line] = []
        self._unagreed: list[str] = []
        for part, name in zip(pack.parts, names, strict=True):
            for check in part.answer.checks:
                kind = "Tie-out to an independent total" if check.independent else "Tie-out"
                line = _Line(check.name, _tie_out(check, part, calculations), kind, name)
                (self._mended if check.mended and not check.passed else self._lines).append(line)
            if not any(check.passed and check.independent for check in part.answer.checks):
                self._unagreed.append(name)
        self._several = len(names) > 1
        self._controls = calculations.controls
        failing = sum(not line.comparison.holds for line in self._lines)
        failing += sum(map(_unfooted, pack.parts))
        checked = self._lines or self._controls or any(part.answer.figures for part in pack.parts)
        self.status = f"{_FAILING}{failing}" if failing else ALL_HOLD if checked else NONE

    def add(self, name: str, comparison: Comparison, kind: str, about: str = "") -> str:
        """Gives the address of its outcome."""
        self._lines.append(_Line(name, comparison, kind, about))
        return self.sheet.address(_FIRST_ROW + len(self._lines) - 1, _OUTCOME)

    def show_status(self, sheet: Sheet, column: int, formula: str = "") -> None:
        """As a link to this sheet's, unless it is given a formula."""
        address, cell = self.sheet.address(_STATUS_ROW, 0), xl_rowcol_to_cell(sheet.row, column)
        if not formula:
            sheet.jump(column, self.status, address)
        if self.status == NONE:
            sheet.formula(column, formula or address, NONE, BOLD)
            return
        style = {**BOLD, **(GOOD if self.status == ALL_HOLD else BAD)}
        sheet.formula(column, formula or address, self.status, style)
        sheet.highlight(cell, f'COUNTIF({cell},"{ALL_HOLD}")=0', BAD)

    def write(self, figures: Figures) -> None:
        sheet = self.sheet
        if figures.count:
            name = "Every figure is still what was exported, and what the words say"
            self.add(name, figures.comparison(), "Figures", figures.sheet.name)
        for control in self._controls:
            self.add(control.name, control.comparison, control.kind)
        sheet.page.hide_gridlines(2)
        sheet.set_widths([_NAME_WIDTH])
        sheet.line("Checks", TITLE)
        if count := len(self._lines):
            # It counts what holds, so that a check that was deleted or is in error counts as failing.
            held = f'COUNTIF({xl_range(_FIRST_ROW, _OUTCOME, _FIRST_ROW + count - 1, _OUTCOME)},"{HOLDS}")'
            self.show_status(sheet, 0, f'IF({held}={count},"{ALL_HOLD}","{_FAILING}"&({count}-{held}))')
            sheet.row += 1
        else:
            sheet.line(NONE, BOLD)
        which = f": {', '.join(self._unagreed)}" * self._several
        sheet.line(f"Not agreed to an independent total{which}." if self._unagreed else "", QUIET)
        sheet.line()
        titles = comparisons.titles("Expected", "Found")
        sheet.headings([("Check", False), *titles, ("Kind", False), ("Sheet", False)], frozen=True)
        for line in self._lines:
            self._write(line)
        if count:
            comparisons.flag_failures(sheet, _FIRST_ROW, _OUTCOME)
        if self._mended:
            sheet.line()
            sheet.line(
                "Not counted: these failed on a query that was then changed, and held afterwards", BOLD
            )
            for line in self._mended:
                self._write(line)

    def _write(self, line: _Line) -> None:
        sheet = self.sheet
        name = f"{line.name.rstrip('.')}. {caveat}" if (caveat := line.comparison.caveat) else line.name
        sheet.fit_row([(name, _NAME_WIDTH)])
        sheet.text(0, name, WRAPPED, fit=False)
        line.comparison.write(sheet, 1)
        sheet.text(_OUTCOME + 1, line.kind, TOP)
        sheet.text(_OUTCOME + 2, line.about, TOP)
        sheet.row += 1


def _tie_out(check: Check, part: Part, calculations: Calculations) -> Comparison:
    result = part.engine.results.get(check.result_id)
    [row] = part.engine.rows(result, 1)

    def side(name: str) -> Side:
        value, address = row[name].value, calculations.sheets[result.id].address(1, name)
        number = Decimal(value) if isinstance(value, int | Decimal) else None
        return Side(number, address, bool(calculations.pasted(result.id, 1, name)))

    expected, found, difference = map(side, ("expected", "found", "difference"))
    unit = next(column.unit for column in result.columns if column.name == "found")
    places = max(CENTS, minor_digits(row["found"].currency))
    if unit not in (Unit.MONEY, Unit.COUNT, Unit.NUMBER):
        places = RATE_PLACES
    places = max(places, -int(check.tolerance.normalize().as_tuple().exponent))
    if not check.passed and difference.value:  # however small it is, it must not show as zero
        places = max(places, min(-difference.value.adjusted(), RATE_PLACES))
    comparison = Comparison(expected, found, places, check.tolerance, failed=not check.passed)
    amounts = [Fraction(one.value) for one in (expected, found, difference) if one.value is not None]
    if len(amounts) < 3 or rounded(amounts[1] - amounts[0] - amounts[2], RATE_PLACES):
        return replace(comparison, difference=difference)
    return comparison


def _unfooted(part: Part) -> int:
    figures = {figure.id: figure for figure in part.answer.figures}
    return sum(not one.comparison().holds for block in part.answer.blocks for one in footings(block, figures))
