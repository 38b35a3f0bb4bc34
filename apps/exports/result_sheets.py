"""A sheet for each result that is cited or pointed at: its rows, then the SQL that made them."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.answer.formats import NOT_AVAILABLE, minor_digits
from agent.engine.engine import Engine
from agent.engine.records import BY_MODEL, BY_PERSON, Precision, Result, ResultColumn
from agent.engine.sql.scans import stored_name
from agent.refooting.extracts import doubles
from agent.refooting.grids import Places
from agent.refooting.query import Query
from agent.refooting.terms import Term
from apps.exports.formulas import Formulas, in_row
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
from apps.exports.sheets import (
    BOLD,
    CODE,
    LONG_NUMBERS,
    QUIET,
    RIGHT,
    Book,
    Sheet,
    Style,
    number_format,
    too_long,
)
from apps.exports.working_sheets import FIXED, PASTED
from connectors.core.tables import Type, Unit

_BATCH = 5_000
_AS_NUMBER: Style = {**RIGHT, "indent": 1}

Line = tuple[str, Style]


class ResultSheet:
    """Where a result's cells are. Rows count from 1."""

    def __init__(self, listing: Listing, result: Result) -> None:
        self.sheet = listing.sheets[0]
        self.result = result
        self.positions: dict[str, int] = {}
        self.reasons: dict[str, dict[int, str]] = {}
        """By column and then by row from 0, why a cell is, or rests on, a pasted value."""
        self.constants: set[tuple[int, str]] = set()
        self._listing = listing

    def address(self, row: int, column: str) -> str:
        return self._listing.address(self._listing.line(row - 1), self.positions[column])


class ResultWriter:
    def __init__(
        self,
        book: Book,
        query: Query,
        engine: Engine,
        formulas: Formulas,
        listed: Iterable[str],
        prefix: str = "",
    ) -> None:
        """`listed` are the ids of all the results that have a sheet."""
        self._query, self._formulas, self._engine, result = query, formulas, engine, query.result
        self._sql = list(self._told(result, "SQL", set(listed)))
        sheets = sheets_for(book, prefix + result.name, int(query.listed.sum()) + len(self._sql))
        self._listing = listing = Listing(sheets, query.listed)
        self.sheet = ResultSheet(listing, result)
        with pq.ParquetFile(engine.files.path(result.data)) as file:
            stored = file.read(use_threads=False)
        self._stored = stored if query.listed.all() else stored.filter(query.listed)
        self._live = {amounts.column.name: amounts for amounts in query.live}
        self._columns = {
            column: self._stored[stored_name(place)]
            for place, column in enumerate(result.columns)
            if column.name in self._live or column.name not in query.amounts
        }
        self._styles: dict[str, Style] = {}
        for column, cells in self._columns.items():
            self._lay_out(column, cells)
        self._codes = {listing.column(title): cells for title, cells in self._currencies().items()}
        self._keys = listing.key_columns(query.keys)
        self._long = {c.name: listing.column(f"{c.name} (exact)") for c in self._columns if self._is_long(c)}
        self.sheet.reasons = {name: amounts.reasons for name, amounts in self._live.items()}
        pasted = any(query.listed[list(reasons)].any() for reasons in self.sheet.reasons.values())
        self._why = listing.column(PASTED) if pasted else None
        formulas.grids[query] = listing
        formulas.columns.update(
            {(query, name): at for name, at in (self.sheet.positions | self._keys).items()}
        )

    def write(self, part: str = "") -> None:
        query, result, listing = self._query, self._query.result, self._listing
        shown = "" if query.cited else " Only the rows and amounts that other sheets use are shown."
        about = f"{part}{_about(result)}{shown} The SQL is below the rows."
        lines = listing.lines(result.name, about, f"{LONG_NUMBERS} {FIXED}" if self._long else FIXED)
        rows = np.flatnonzero(query.listed)
        for start in range(0, listing.count, _BATCH):
            batch = slice(start, start + _BATCH)
            some = rows[batch]
            filling = listing.fill(lines, start, list(self._plain(batch, some)), len(some))
            amounts = {
                c.name: cells[batch].to_pylist() for c, cells in self._columns.items() if c.name in self._live
            }
            for n, (row, sheet) in enumerate(zip(some.tolist(), filling, strict=True)):
                self._write_amounts(sheet, row, {name: values[n] for name, values in amounts.items()})
        for (text, style), sheet in zip(self._sql, lines, strict=False):
            sheet.line(text, style)

    def _plain(self, batch: slice, rows: Places) -> Iterator[Cells]:
        """The cells that hold no formula."""
        for column, cells in self._columns.items():
            if column.name not in self._live:
                at, values = self.sheet.positions[column.name], labels(cells[batch].combine_chunks())
                numeric = column.type.numeric
                yield (
                    Cells(at, values.fill_null(NOT_AVAILABLE), _AS_NUMBER)
                    if numeric
                    else Cells(at, values, {})
                )
        for at, codes in self._codes.items():
            yield Cells(at, unless_empty(codes[batch].combine_chunks()), {})
        for keys, at in self._keys.items():
            yield Cells(at, key_texts(keys, rows), {})

    def _write_amounts(self, sheet: Sheet, row: int, values: dict[str, int | Decimal | None]) -> None:
        positions = self.sheet.positions
        terms: dict[int, Term | None] = {positions[name]: one.term(row) for name, one in self._live.items()}
        beside = in_row(terms, self._listing, self._listing.line(row), sheet)
        for name, value in values.items():
            if term := terms[at := positions[name]]:
                assert value is not None
                self._formulas.write(sheet, at, term, self._styles[name], beside, Decimal(value))
                if name in self._long and too_long(value):
                    sheet.value(self._long[name], as_text(value))
            else:
                # A formula that points at an empty cell would show a zero.
                sheet.text(at, as_text(value) or NOT_AVAILABLE, _AS_NUMBER)
        if self._why is not None:
            reasons = (f"{name}: {why[row]}" for name, why in self.sheet.reasons.items() if row in why)
            sheet.value(self._why, " ".join(reasons) or None)

    def _lay_out(self, column: ResultColumn, cells: pa.ChunkedArray) -> None:
        listing, name = self._listing, column.name
        title = name + " (UTC)" * (column.type is Type.TIMESTAMP)
        at = self.sheet.positions[name] = listing.column(title, numeric=column.type.numeric)
        if name in self._live:
            places = _places(column, cells, self._codes_of(column))
            self._styles[name] = {"num_format": number_format(places)}
            listing.fit(at, largest(doubles(cells)), places)

    def _is_long(self, column: ResultColumn) -> bool:
        """The 18 places of a quotient are given only where a figure may show it."""
        wanted = column.name in self._live and (self._query.cited or column.precision is Precision.EXACT)
        return wanted and has_long(self._columns[column], column.scale)

    def _codes_of(self, column: ResultColumn) -> pa.ChunkedArray | None:
        name = stored_name(self._query.result.columns.index(column), "currency")
        return self._stored[name] if name in self._stored.column_names else None

    def _currencies(self) -> dict[str, pa.ChunkedArray]:
        """Columns of currency codes, for the amounts whose currency the result does not show."""
        shown = [cells for column, cells in self._columns.items() if column.type is Type.TEXT]
        added: dict[str, pa.ChunkedArray] = {}
        for column in self._columns:
            codes = self._codes_of(column)
            stated = codes is not None and pc.any(pc.not_equal(codes, "")).as_py()
            if stated and not any(other.equals(codes) for other in (*shown, *added.values())):
                added[f"currency of {column.name}"] = codes
        if len(added) == 1 and not self._query.result.column("currency"):
            return {"currency": next(iter(added.values()))}
        return added

    def _told(self, result: Result, title: str, told: set[str]) -> Iterator[Line]:
        """Its SQL, then that of what it reads, as far as the results that have a sheet of their own."""
        recipe = result.recipe
        yield from _code(title, recipe.sql, "" if result is self._query.result else _about(result))
        texts = " ".join(recipe.all_sql)
        for name, parameter in recipe.parameters.items():
            if f"${name}" in texts:
                yield f"${name} is {'NULL' if parameter.text is None else parameter.text}", QUIET
        for warning in result.warnings:
            yield f"Warning: {warning}", QUIET
        for name, view in recipe.views.items():
            if name not in told:
                told.add(name)
                yield from _code(f"SQL of {name}", view.sql, view.about)
        for one in recipe.definitions.values():
            if (title := f"SQL of the definition {one}") not in told:
                told.add(title)
                yield from _code(title, one.sql, one.text)
        for name, id in recipe.results.items():
            earlier = self._engine.results.get(id)
            if earlier.name != name:
                yield f"{name} is {earlier.name}", QUIET
            if id not in told:
                told.add(id)
                yield from self._told(earlier, f"SQL of {earlier.name}", told)


def _code(title: str, sql: str, about: str) -> Iterator[Line]:
    yield "", {}
    yield title, BOLD
    if about:
        yield about, QUIET
    yield from ((line, CODE) for line in sql.strip().expandtabs(4).splitlines())


def _about(result: Result) -> str:
    makers = {BY_MODEL: "SQL that a model wrote", BY_PERSON: "SQL that a person wrote"}
    made = f"Made by {makers.get(result.made_by, f'the {result.made_by} blueprint')}."
    return f"{result.purpose.rstrip('.')}. {made}" if result.purpose else made


def _places(column: ResultColumn, cells: pa.ChunkedArray, codes: pa.ChunkedArray | None) -> int:
    if column.unit is not Unit.MONEY or codes is None:
        return column.scale if column.precision is Precision.EXACT else 4
    minor = max((minor_digits(code or None) for code in codes.unique().to_pylist()), default=2)
    if column.precision is not Precision.EXACT or column.scale <= minor:
        return minor
    needed = (len((as_text(cell.as_py()) or "").partition(".")[2].rstrip("0")) for cell in cells.unique())
    return max(minor, max(needed, default=0))
