"""What must add up in a table or a waterfall. It is worked out before any cell has an address."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from xlsxwriter.utility import xl_range

from agent.answer.document import Block, Chart, Figure, Grid, Line
from agent.answer.formats import rounded
from agent.answer.terminal import plain
from agent.engine.records import QUOTIENT_PLACES
from apps.exports.comparisons import NO_NUMBER, Comparison, Side
from apps.exports.figures import Shown
from apps.exports.sheets import Sheet


@dataclass(frozen=True)
class Footing:
    """Rows that run down to their total. They count from the block's first."""

    name: str
    column: int
    rows: range
    total: Shown
    terms: list[Decimal]
    halved: bool = False
    """Whether the rows include subtotals, and so hold each amount twice."""

    def comparison(self, total: str = "", added: str = "", *, pasted: bool = False) -> Comparison:
        found = rounded(sum(map(Fraction, self.terms), Fraction(0)) / (1 + self.halved), QUOTIENT_PLACES)
        # The sum is given the total's decimals, where it has no more.
        found = self.total.value if found == self.total.value else found
        sides = Side(self.total.value, total, pasted), Side(found, added, pasted)
        return Comparison(*sides, self.total.least_places)

    def placed(self, sheet: Sheet, top: int, *, pasted: bool) -> Comparison:
        first, below = top + self.rows.start, top + self.rows.stop
        cells = f"'{sheet.name}'!{xl_range(first, self.column, below - 1, self.column)}"
        # SUM would pass over text in silence.
        added = f'IF(COUNT({cells})={len(self.terms)},SUM({cells}){"/2" * self.halved},"{NO_NUMBER}")'
        return self.comparison(sheet.address(below, self.column), added, pasted=pasted)


def footings(block: Block, figures: Mapping[str, Figure]) -> list[Footing]:
    if isinstance(block, Grid):
        return list(_of_grid(block, figures))
    if isinstance(block, Chart) and block.form == "waterfall":
        return list(_of_waterfall(block, figures))
    return []


def alone(line: Line, figures: Mapping[str, Figure]) -> Figure | None:
    """The figure that a table's cell holds, if it holds nothing else."""
    return figures[line[0].figure] if len(line) == 1 and line[0].figure else None


def _of_grid(grid: Grid, figures: Mapping[str, Figure]) -> Iterator[Footing]:
    grouped = any(row.role == "subtotal" for row in grid.rows)
    for column, heading in enumerate(grid.headings):
        lines = [row.cells[column] for row in grid.rows]
        if any(span.style == "assumption" for line in lines for span in line):
            continue  # it is written as text, so the column cannot be added up
        shown = [Shown.as_worded(one) if (one := alone(line, figures)) else None for line in lines]
        start = 0
        for at, (row, total) in enumerate(zip(grid.rows, shown, strict=True)):
            if row.role not in ("subtotal", "total"):
                continue
            whole = row.role == "total"
            rows, start = range(0 if whole else start, at), at + 1
            if rows and total and total.value is not None:
                goal = "their total" if whole else plain(row.cells[0])
                name = f"The rows of {plain(heading.spans)} add up to {goal}"
                terms = _values(shown[index] for index in rows)
                yield Footing(name, column, rows, total, terms, halved=whole and grouped)


def _of_waterfall(chart: Chart, figures: Mapping[str, Figure]) -> Iterator[Footing]:
    shown = [Shown.as_worded(figures[mark.figure]) for mark in chart.marks]
    totals = [at for at, mark in enumerate(chart.marks) if mark.grounded]
    for start, end in pairwise(totals):
        name = f"The steps from {chart.marks[start].label} add up to {chart.marks[end].label}"
        yield Footing(name, 1, range(start, end), shown[end], _values(shown[start:end]))


def _values(shown: Iterable[Shown | None]) -> list[Decimal]:
    return [one.value for one in shown if one and one.value is not None]
