"""Writes terms as formulas, in functions that Excel, Google Sheets and LibreOffice all have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from agent.answer.formats import NOT_AVAILABLE
from agent.refooting.grids import Grid, Keys
from agent.refooting.terms import Cell, Given, Number, Operation, Step, Term
from agent.refooting.totals import Contributions, KeyedTotal, Total
from apps.exports.listings import Listing
from apps.exports.sheets import LINKED, PASTED, Sheet, Style

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_TIGHTEST = 3


@dataclass
class Formulas:
    """Each sheet says here where its cells are, before any is written."""

    grids: dict[Grid, Listing] = field(default_factory=dict)
    columns: dict[tuple[Grid, str | Keys | None], int] = field(default_factory=dict)
    """With no name, a column that is never blank, if there is one."""
    contributions: dict[Contributions, tuple[Listing, int]] = field(default_factory=dict)
    asides: dict[Term, str] = field(default_factory=dict)

    def write(
        self,
        sheet: Sheet,
        column: int,
        term: Term,
        style: Style,
        beside: Mapping[Term, str],
        exact: Decimal | None = None,
    ) -> None:
        """`beside` has the cells of the same row. `exact` is the value to store, if the engine has one."""
        if isinstance(term, Given) and term.pasted:
            sheet.value(column, term.exact, {**style, **PASTED})
            return
        text = self._whole(term, sheet, beside)
        if term.fragile and isinstance(term, Operation):
            text = f'IFERROR({text},"{NOT_AVAILABLE}")'
        if term.pasted:
            style = {**style, **PASTED}
        elif isinstance(term, Cell | Given | Step):
            style = {**style, **LINKED}
        sheet.formula(column, text, Decimal(repr(term.value)) if exact is None else exact, style)

    def _whole(self, term: Term, sheet: Sheet, beside: Mapping[Term, str]) -> str:
        match term:
            case Number():
                return term.text
            case Cell():
                listing = self.grids[term.grid]
                at = self.columns.get((term.grid, term.column))
                address = listing.address(listing.line(term.row), at or 0, sheet)
                return address if term.column else f"{'ROWS' if at is None else 'COUNTA'}({address})"
            case Operation(op="neg"):
                return "-" + self._part(term.args[0], _TIGHTEST, sheet, beside)
            case Operation() if binding := _BINDING.get(term.op):
                left = self._part(term.args[0], binding, sheet, beside)
                return left + term.op + self._part(term.args[1], binding + 1, sheet, beside, signed=False)
            case Operation():
                return f"{term.op}({','.join(self._part(arg, 0, sheet, beside) for arg in term.args)})"
            case Total():
                listing, at = self.contributions[term.column]
                ranges = listing.ranges(listing.line(term.low), listing.line(term.high), at, sheet)
                return f"{term.function}({','.join(ranges)}{f',{term.rank}' if term.rank else ''})"
            case KeyedTotal():
                return self._keyed(term, sheet)
        return self.asides[term]

    def _part(
        self, term: Term, binding: int, sheet: Sheet, beside: Mapping[Term, str], *, signed: bool = True
    ) -> str:
        if beside and term in beside:
            return beside[term]
        text = self._whole(term, sheet, beside)
        loose = isinstance(term, Operation) and _BINDING.get(term.op, _TIGHTEST) < binding
        negative = text.startswith("-") and (binding == _TIGHTEST or not signed)
        return f"({text})" if loose or negative else text

    def _keyed(self, term: KeyedTotal, sheet: Sheet) -> str:
        listing, (keys, key) = self.grids[term.grid], term.key()

        def ranges(column: str | Keys) -> list[str]:
            return listing.ranges(0, listing.count, self.columns[term.grid, column], sheet)

        if term.column:
            pairs = zip(ranges(term.column), ranges(keys), strict=True)
            each = [f'SUMIFS({amounts},{keyed},"{key}")' for amounts, keyed in pairs]
        else:
            each = [f'COUNTIFS({keyed},"{key}")' for keyed in ranges(keys)]
        return each[0] if len(each) == 1 else f"SUM({','.join(each)})"


def in_row(terms: Mapping[int, Term | None], listing: Listing, line: int, sheet: Sheet) -> dict[Term, str]:
    """Where one row's terms stand, so that a variance can say C5-B5 and not repeat both sums."""
    if len(terms) == 1:
        return {}
    return {
        term: listing.address(line, at, sheet)
        for at, term in reversed([*terms.items()])
        if term and not isinstance(term, Number | Given)
    }
