"""What shows whether the extracts and the assumptions are still as they were exported."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from agent.refooting.extracts import Extract, doubles
from agent.refooting.terms import DAY_ZERO, Given
from apps.exports.comparisons import CENTS, RATE_PLACES, Comparison, Side
from apps.exports.listings import ROWS_ABOVE, Listing, largest, room
from apps.exports.sheets import MAX_DIGITS, MAX_ROWS
from connectors.core.tables import Type

_BATCH = 20_000
_EXACT = Context(prec=100)
_FIRST_DAY = np.datetime64(date(1901, 1, 1))  # an earlier one is written as text


@dataclass(frozen=True)
class Control:
    """A total that the workbook computes, and what it was when the workbook was made."""

    name: str
    formula: str
    """With no leading =."""
    exported: Decimal
    places: int = 0
    reach: float = 0
    kind: str = "Control total"

    @property
    def comparison(self) -> Comparison:
        sides = Side(self.exported), Side(self.exported, self.formula)
        return Comparison(*sides, self.places, reach=self.reach)


def controls(extract: Extract, listing: Listing, positions: dict[str | None, int]) -> Iterator[Control]:
    """`positions` says where the columns are."""
    name, count = listing.sheets[0].name, Decimal(listing.count)
    # From the heading to the foot of the sheet, so that a record that is added at either end is counted.
    counts = (f"COUNTA('{sheet.name}'!$A${ROWS_ABOVE}:$A${MAX_ROWS})-1" for sheet in listing.sheets)
    yield Control(f"{name}: number of records", "+".join(counts), count)
    for column in extract.columns.values():
        if column not in extract.amounts and column.type not in (Type.DATE, Type.TIMESTAMP):
            continue
        cells = extract.cells(column.name).filter(extract.listed)
        ranges = listing.ranges(0, listing.count, positions[column.name])
        title, added = f"{name}: total of {column.name}", f"SUM({','.join(ranges)})"
        if not column.type.numeric:
            days, places = _days(cells), CENTS * (column.type is Type.TIMESTAMP)
            total = Decimal(f"{math.fsum(days):.{3 * places}f}")
            yield _control(f"{title}, as day numbers", added, total, days, places)
            continue
        amounts = np.nan_to_num(doubles(cells), copy=False)
        yield _control(title, added, _total(cells, column.scale), amounts, column.scale)
        if listing.count > 1:
            # Two changes that cancel out, or a sort, leave the plain total as it was.
            lines = np.arange(listing.count) % room() + 1
            total = _total(cells, column.scale, lines)
            weighed = "+".join(map(_weighed, ranges))
            yield _control(f"{title} × place in the list", weighed, total, amounts * lines, column.scale)


def of_assumption(term: Given, address: str) -> Control:
    """No figure need rest on it: a person's query has none."""
    where = ": ".join(filter(None, [term.result, textwrap.shorten(term.about, 100, placeholder=" …")]))
    places = max(RATE_PLACES, -int(term.exact.as_tuple().exponent))
    return Control(f"{where} has the number that was typed", address, term.exact, places, kind="Assumption")


def _weighed(cells: str) -> str:
    return f"SUMPRODUCT({cells},ROW({cells})-ROW({cells.partition('!')[0]}!$A${ROWS_ABOVE}))"


def _total(cells: pa.ChunkedArray, scale: int, weights: NDArray[np.int64] | None = None) -> Decimal:
    """A batch at a time, as each number takes 32 bytes."""
    total = Decimal(0)
    for start in range(0, len(cells), _BATCH):
        exact = cells[start : start + _BATCH].cast(pa.decimal256(40, scale))
        if weights is not None:
            exact = pc.multiply(exact, pa.array(weights[start : start + _BATCH]).cast(pa.decimal256(19, 0)))
        total = _EXACT.add(total, pc.sum(exact).as_py() or 0)
    return total


def _days(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    """As a spreadsheet holds them."""
    moments = cells.drop_null().to_numpy()
    return np.asarray((moments[moments >= _FIRST_DAY] - np.datetime64(DAY_ZERO)) / np.timedelta64(1, "D"))


def _control(name: str, formula: str, total: Decimal, terms: NDArray[np.float64], places: int) -> Control:
    """A sum's error goes by its largest part and its length, and a ledger's total of zero shows neither."""
    running = np.cumsum(np.append(0, terms))
    likely = max(largest(running), largest(terms)) * max(1, math.sqrt(len(terms)) / 20)
    seen = abs(running[-1] - float(total)) * 10.0**MAX_DIGITS
    return Control(name, formula, total, places, max(likely, seen))
