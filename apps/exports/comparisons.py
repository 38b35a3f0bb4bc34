"""One check as a row of cells: two amounts, their difference, and whether it is allowed."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from agent.answer.formats import NOT_AVAILABLE, rounded, shifted
from apps.exports.sheets import (
    BAD,
    INPUT,
    LINKED,
    MAX_DIGITS,
    PASTED,
    RIGHT,
    TOP,
    Sheet,
    Style,
    number_format,
)

HOLDS, FAILS = "Holds", "Does not hold"
NO_NUMBER = "No number"
CENTS = 2
RATE_PLACES = 6


@dataclass(frozen=True)
class Side:
    value: Decimal | None
    formula: str = ""
    """With none, the value is typed in."""
    pasted: bool = False


@dataclass(frozen=True)
class Comparison:
    expected: Side
    found: Side
    least_places: int = CENTS
    """The decimals that it is judged to, unless the amounts are too long to have them."""
    allowed: Decimal = Decimal(0)
    difference: Side | None = None
    """Set where it is not simply found less expected."""
    failed: bool = False
    """Whether it failed in Tieout. Nothing that is typed into the workbook makes it hold then."""
    reach: float = 0
    """How large a sum gets on its way, where that may be far more than it comes to."""

    @property
    def places(self) -> int:
        """A spreadsheet's sums are off in their last digits, so the difference leaves those out."""
        amounts = [side.value for side in (self.expected, self.found) if side.value is not None]
        digits = max((one.adjusted() + 1 for one in (*amounts, Decimal(self.reach)) if one), default=0)
        stored = max((-int(amount.as_tuple().exponent) for amount in amounts), default=0)
        # A third decimal is judged only while a long sum's error stays well clear of it.
        fine = min(stored, CENTS + 1, MAX_DIGITS - 4 - digits)
        return min(max(self.least_places, fine), MAX_DIGITS - 1 - digits)

    @property
    def caveat(self) -> str:
        if self.places >= min(self.least_places, CENTS + 1):
            return ""
        return f"Too long to judge more finely than to the nearest {shifted(Decimal(1), -self.places):,f}."

    @property
    def gap(self) -> Decimal | None:
        expected, found = self.expected.value, self.found.value
        if self.difference:
            return None if self.difference.value is None else rounded(self.difference.value, self.places)
        if expected is None or found is None:
            return Decimal(0) if expected == found else None
        return rounded(Fraction(found) - Fraction(expected), self.places)

    @property
    def limit(self) -> Decimal:
        """What is allowed, rounded as the difference is."""
        return rounded(self.allowed, self.places)

    @property
    def holds(self) -> bool:
        return not self.failed and self.gap is not None and self.gap.copy_abs() <= self.limit

    @property
    def _look(self) -> str:
        amounts = [side.value for side in (self.expected, self.found) if side.value is not None]
        if all(amount.as_tuple().exponent == 0 for amount in amounts):
            return number_format(0, dash=False)
        needed = (
            len(f"{rounded(one, self.least_places):f}".partition(".")[2].rstrip("0")) for one in amounts
        )
        return number_format(max(CENTS, *needed), dash=False)

    def write(self, sheet: Sheet, column: int, look: str = "") -> None:
        """Five cells from this column: expected, found, difference, allowed and outcome."""
        expected, found, gap, allowed = (xl_rowcol_to_cell(sheet.row, column + step) for step in range(4))
        # A difference shows a third decimal only when it has one.
        plain = {"num_format": number_format(CENTS, after="#" * (self.places - CENTS), dash=False)}
        plain |= {**RIGHT, **TOP}
        for at, side in enumerate((self.expected, self.found), column):
            _write_side(sheet, at, side, {**plain, "num_format": look or self._look})
        # COUNT passes over text, blanks and errors, so none of them can make a check hold.
        if self.difference:
            test, amount = f"ISNUMBER({self.difference.formula})", self.difference.formula
        elif self.expected.value is None and self.found.value is None:
            test, amount = f'COUNTIF({found},"{NOT_AVAILABLE}")=1', "0"
        else:
            test, amount = f"COUNT({expected}:{found})=2", f"{found}-{expected}"
        formula = f'IF({test},ROUND({amount},{self.places}),"{NO_NUMBER}")'
        sheet.formula(column + 2, formula, NO_NUMBER if self.gap is None else self.gap, plain)
        sheet.value(column + 3, self.limit, {**plain, **INPUT})
        if self.failed:
            sheet.text(column + 4, FAILS, {**BAD, **TOP})
        else:
            within = f'IF(ABS({gap})<={allowed},"{HOLDS}","{FAILS}")'
            outcome = f'IF(COUNT({gap}:{allowed})=2,{within},"{FAILS}")'
            sheet.formula(column + 4, outcome, HOLDS if self.holds else FAILS, TOP)
        sheet.widen(column + 2, len(f"{int(self.gap or 0):,}") + 8)
        sheet.widen(column + 4, len(FAILS))


def titles(expected: str, found: str) -> list[tuple[str, bool]]:
    return [(expected, True), (found, True), ("Difference", True), ("Allowed", True), ("Outcome", False)]


def flag_failures(sheet: Sheet, first_row: int, column: int) -> None:
    """Shade each outcome in the rows so far that does not hold."""
    cells = xl_range(first_row, column, sheet.row - 1, column)
    sheet.highlight(cells, f'COUNTIF({xl_rowcol_to_cell(first_row, column)},"{HOLDS}")=0', BAD)


def _write_side(sheet: Sheet, column: int, side: Side, style: Style) -> None:
    stored = NOT_AVAILABLE if side.value is None else side.value
    if side.formula:
        sheet.formula(column, side.formula, stored, {**style, **LINKED, **(PASTED if side.pasted else {})})
    else:
        sheet.value(column, stored, {**style, **INPUT})
    sheet.widen(column, len(f"{int(side.value or 0):,}") + 9)
