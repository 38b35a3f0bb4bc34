"""A sheet for each source table, holding the records beneath the cited results."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from agent.refooting.extracts import Extract
from agent.refooting.grids import Places
from apps.exports.formulas import Formulas
from apps.exports.listings import Listing, Writer, as_text, has_long, largest, sheets_for
from apps.exports.sheets import INPUT, LONG_NUMBERS, MAX_LINKS, Book, Sheet, number_format, too_long
from connectors.core.pages import LINK, RECORD
from connectors.core.tables import Column, Type, Value


@dataclass(frozen=True)
class Control:
    """A total that the workbook computes, and what it was when the workbook was made."""

    name: str
    formula: str
    """With no leading =."""
    exported: Decimal


class ExtractSheet:
    def __init__(self, book: Book, extract: Extract, formulas: Formulas, prefix: str = "") -> None:
        self._extract, self._long, self.count = extract, False, int(extract.listed.sum())
        sheets = sheets_for(book, prefix + extract.name, self.count)
        listing = self._listing = formulas.grids[extract] = Listing(sheets, extract.listed)
        self._positions: dict[str | None, int] = {None: listing.column("record")}
        self._writers: list[tuple[str, Writer]] = [(RECORD, listing.writer(0, {}))]
        if extract.linked:
            self._writers.append((LINK, _link_writer(listing, listing.column("link"))))
        for column in extract.columns.values():
            self._writers += [(column.name, write) for write in self._lay_out(column)]
        self._went_into = listing.writer(listing.column("went into"), {})
        keys = listing.key_columns(extract.keys)
        formulas.columns.update({(extract, name): at for name, at in (self._positions | keys).items()})
        self._keys = [(one, listing.writer(at, {})) for one, at in keys.items()]

    def controls(self) -> Iterator[Control]:
        listing, extract = self._listing, self._extract
        name = listing.sheets[0].name

        def whole(column: str | None) -> str:
            return ",".join(listing.ranges(0, listing.count, self._positions[column]))

        yield Control(f"{name}: number of records", f"COUNTA({whole(None)})", Decimal(listing.count))
        for column in extract.amounts:
            yield Control(
                f"{name}: total of {column.name}", f"SUM({whole(column.name)})", extract.total(column)
            )

    def write(self, part: str = "") -> None:
        extract = self._extract
        about = f"Records beneath the cited results: {self.count:,}. {part}"
        about += "Filter them freely, but sort only a copy, as formulas point at their rows."
        lines = self._listing.lines(extract.name, about, LONG_NUMBERS * self._long, filtered=True)
        writers = [write for _, write in self._writers] + [self._went_into] + [w for _, w in self._keys]
        for places, cells in extract.batches():
            columns = [cells[name] for name, _ in self._writers] + [self._results(places)]
            columns += [[one.texts[n] or None for n in one.of_rows[places].tolist()] for one, _ in self._keys]
            for values, sheet in zip(zip(*columns, strict=True), lines, strict=False):
                for write, value in zip(writers, values, strict=False):
                    write(sheet, value)

    def _results(self, places: Places) -> list[Value]:
        """For each record, the results that it went into."""
        names, flags = list(self._extract.beneath), [one[places] for one in self._extract.beneath.values()]
        rows = list(zip(*(one.tolist() for one in flags), strict=True)) if flags else [()] * len(places)
        texts = {row: ", ".join(names[n] for n in np.flatnonzero(row)) or None for row in set(rows)}
        return [texts[row] for row in rows]

    def _lay_out(self, column: Column) -> Iterator[Writer]:
        listing, extract = self._listing, self._extract
        at = listing.column(
            column.name + " (UTC)" * (column.type is Type.TIMESTAMP), numeric=column.type.numeric
        )
        plain = listing.writer(at, {})
        if column.type in (Type.DATE, Type.TIMESTAMP):
            listing.fit_dates(at, timed=column.type is Type.TIMESTAMP)
        if column not in extract.amounts:
            # A number that is an id is text.
            yield (lambda sheet, value: plain(sheet, as_text(value))) if column.type.numeric else plain
            return
        self._positions[column.name] = at
        listing.fit(at, largest(extract.numbers(column.name)[extract.listed]), column.scale)
        yield listing.writer(at, {**INPUT, "num_format": number_format(column.scale)})
        if has_long(extract.cells(column.name).filter(extract.listed), column.scale):
            self._long, beside = True, listing.column(f"{column.name} (exact)")

            def exact(sheet: Sheet, value: Value) -> None:
                if too_long(value):
                    sheet.value(beside, as_text(value))

            yield exact


def _link_writer(listing: Listing, column: int) -> Writer:
    plain, tried = listing.writer(column, {}), Counter[Sheet]()

    def write(sheet: Sheet, url: Value) -> None:
        # The first that is one too many has the workbook say that the rest are text.
        if tried[sheet] > MAX_LINKS:
            plain(sheet, url or None)
        elif url:
            tried[sheet] += 1
            sheet.link(column, str(url))

    return write
