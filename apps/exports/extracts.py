"""A sheet for each source table, holding the records beneath the cited results."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.engine.requested import NOT_FETCHED
from agent.refooting.extracts import Extract, doubles
from agent.refooting.grids import Places
from apps.exports.controls import Control, controls
from apps.exports.formulas import Formulas
from apps.exports.listings import (
    Cells,
    Listing,
    as_text,
    has_long,
    key_texts,
    labels,
    largest,
    sheets_for,
    unless_empty,
)
from apps.exports.sheets import INPUT, LONG_NUMBERS, MAX_LINKS, Book, Sheet, number_format, too_long
from connectors.core.pages import LINK, RECORD
from connectors.core.tables import Column, Type

_ONLY_AMOUNTS = "Figures follow the amounts only. A changed date fails a check, and changed text is not seen."


class ExtractSheet:
    def __init__(self, book: Book, extract: Extract, formulas: Formulas, prefix: str = "") -> None:
        self._extract, self.count = extract, int(extract.listed.sum())
        sheets = sheets_for(book, prefix + extract.name, self.count)
        listing = self._listing = formulas.grids[extract] = Listing(sheets, extract.listed)
        self._positions: dict[str | None, int] = {None: listing.column("record")}
        self._link = listing.column("link") if extract.linked else None
        self._amounts = {column.name for column in extract.amounts}
        self._exact: dict[str, int] = {}
        for column in extract.columns.values():
            self._lay_out(column)
        self._went_into = None if "" in extract.beneath else listing.column("went into")
        self._keys = listing.key_columns(extract.keys)
        formulas.columns.update({(extract, name): at for name, at in (self._positions | self._keys).items()})

    def controls(self) -> Iterator[Control]:
        return controls(self._extract, self._listing, self._positions)

    def write(self, part: str = "") -> None:
        extract = self._extract
        about = f"Records beneath the cited results: {self.count:,}. {part}"
        about += "Filter them freely, but sort only a copy, as formulas point at their rows."
        note = f"{_ONLY_AMOUNTS} {LONG_NUMBERS * bool(self._exact)}".strip()
        lines = self._listing.lines(extract.name, about, note, filtered=True)
        start, tried = 0, Counter[Sheet]()
        for places, cells in extract.batches():
            filling = self._listing.fill(lines, start, list(self._cells(places, cells)), len(places))
            for url, sheet in zip(cells[LINK].to_pylist(), filling, strict=True):
                # The first that is one too many has the workbook say that the rest are text.
                if url and self._link and tried[sheet] <= MAX_LINKS:
                    tried[sheet] += 1
                    sheet.link(self._link, url)
            start += len(places)

    def _cells(self, places: Places, cells: dict[str, pa.Array]) -> Iterator[Cells]:
        yield Cells(0, cells[RECORD], {})
        if self._link:
            yield Cells(self._link, unless_empty(cells[LINK]), {})
        for name, column in self._extract.columns.items():
            at, values = self._positions[name], cells[name]
            if name in self._amounts:
                yield Cells(at, values, {**INPUT, "num_format": number_format(column.scale)})
            else:
                yield Cells(at, labels(values), {})
            if name in self._exact:
                whole = [as_text(value) if too_long(value) else None for value in values.to_pylist()]
                yield Cells(self._exact[name], pa.array(whole, pa.string()), {})
            if column.on_request:
                yield Cells(at, pc.if_else(self._extract.fetched(name)[places], None, NOT_FETCHED), {})
        if self._went_into:
            yield Cells(self._went_into, self._results(places), {})
        for keys, at in self._keys.items():
            yield Cells(at, key_texts(keys, places), {})

    def _results(self, places: Places) -> pa.Array:
        """For each record, the results that it went into."""
        names, flags = list(self._extract.beneath), [one[places] for one in self._extract.beneath.values()]
        rows = list(zip(*(one.tolist() for one in flags), strict=True)) if flags else [()] * len(places)
        texts = {row: ", ".join(names[n] for n in np.flatnonzero(row)) or None for row in set(rows)}
        return pa.array([texts[row] for row in rows], pa.string())

    def _lay_out(self, column: Column) -> None:
        listing, extract = self._listing, self._extract
        at = self._positions[column.name] = listing.column(
            column.name + " (UTC)" * (column.type is Type.TIMESTAMP), numeric=column.type.numeric
        )
        if column.type in (Type.DATE, Type.TIMESTAMP):
            listing.fit_dates(at, timed=column.type is Type.TIMESTAMP)
        if column.name in self._amounts:
            cells = extract.cells(column.name).filter(extract.listed)
            listing.fit(at, largest(doubles(cells)), column.scale)
            if has_long(cells, column.scale):
                self._exact[column.name] = listing.column(f"{column.name} (exact)")
