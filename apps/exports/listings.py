"""Rows under headings, which go on to further sheets when one is full."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from agent.engine.records import to_json
from agent.refooting.extracts import doubles
from agent.refooting.grids import Flags, Keys, Places
from apps.exports import sheets
from apps.exports.batches import Page, as_xml
from apps.exports.sheets import BOLD, MAX_DIGITS, MAX_NAME, QUIET, TITLE, TRUTH, Book, Sheet, Style, too_long
from connectors.core.tables import Value

ROWS_ABOVE = 4
_MEASURED_ROWS = 200
_DAY: Style = {"num_format": "yyyy-mm-dd", "align": "left"}
_MOMENT: Style = {"num_format": "yyyy-mm-dd hh:mm:ss", "align": "left"}


class Cells(NamedTuple):
    """Some lines of a column. Two may share a column, if no line has a value in both."""

    column: int
    values: pa.Array
    style: Style


def room() -> int:
    return sheets.MAX_ROWS - ROWS_ABOVE


def sheets_for(book: Book, name: str, lines: int, suffix: str = "") -> list[Sheet]:
    endings = (suffix + f" p{page}" * (page > 1) for page in range(1, max(-(-lines // room()), 1) + 1))
    return [Sheet(book, book.name(name[: MAX_NAME - len(end)] + end)) for end in endings]


class Listing:
    """Its cells have addresses before any is written. Lines count from 0."""

    def __init__(self, sheets: Sequence[Sheet], listed: Flags, *, top: int = 0) -> None:
        """`listed` says which rows have a line. With `top`, it is a short block that starts on that row."""
        self.sheets, self.count, self._room, self._top = sheets, int(listed.sum()), room(), top
        self._first = top + ROWS_ABOVE
        self._before = np.insert(np.cumsum(listed, dtype=np.int32), 0, 0)
        self._titles: list[tuple[str, bool]] = []
        self._letters: list[str] = []

    def column(self, title: str, *, numeric: bool = False) -> int:
        self._titles.append((title, numeric))
        self._letters.append(xl_col_to_name(len(self._letters)))
        return len(self._titles) - 1

    def key_columns(self, keys: Sequence[Keys]) -> dict[Keys, int]:
        return {one: self.column(f"key {n} for {one.result}") for n, one in enumerate(keys, 1)}

    def line(self, row: int) -> int:
        """A row's own line, or that of the next row that has one."""
        return int(self._before.item(row))

    def address(self, line: int, column: int, seen_from: Sheet | None = None) -> str:
        page, row = divmod(line, self._room)
        return f"{_prefix(self.sheets[page], seen_from)}{self._letters[column]}{row + self._first + 1}"

    def ranges(self, first: int, end: int, column: int, seen_from: Sheet | None = None) -> list[str]:
        """One for each sheet that those lines are on."""
        letter, found = self._letters[column], []
        for page in range(first // self._room, (end - 1) // self._room + 1):
            top, start = self._first + 1, page * self._room
            low, high = max(first - start, 0) + top, min(end - start, self._room) - 1 + top
            found.append(f"{_prefix(self.sheets[page], seen_from)}${letter}${low}:${letter}${high}")
        return found

    def lines(self, title: str, about: str, note: str = "", *, filtered: bool = False) -> Iterator[Sheet]:
        """Writes the headings, and then gives the sheet, standing at each line in turn."""
        for page, sheet in enumerate(self.sheets):
            sheet.row = self._top
            continued = f", sheet {page + 1} of {len(self.sheets)}" * (len(self.sheets) > 1)
            sheet.line(title + continued, BOLD if self._top else TITLE)
            sheet.line(about, QUIET)
            sheet.line(note, QUIET)
            sheet.headings(self._titles, frozen=not self._top)
            if filtered:
                rows = min(self.count - page * self._room, self._room)
                sheet.page.autofilter(ROWS_ABOVE - 1, 0, ROWS_ABOVE - 1 + rows, len(self._titles) - 1)
        return self._lines()

    def fill(
        self, lines: Iterator[Sheet], start: int, columns: Sequence[Cells], count: int
    ) -> Iterator[Sheet]:
        """Writes the next `count` of the `lines`, from `start`, and gives each for its other cells."""
        places = np.arange(start, start + count) % self._room
        rows, measured = pa.array(places + self._first + 1).cast(pa.string()), places < _MEASURED_ROWS
        made: list[list[str | None]] = []
        singly: dict[int, list[tuple[int, Value, Style]]] = {}
        for at, values, style in columns:
            xml = as_xml(values, self._letters[at], rows, self._style(values.type, style))
            # The first rows set the width.
            odd = np.asarray(values.is_valid()) & (measured | np.asarray(xml.is_null()))
            for n, value in zip(np.flatnonzero(odd).tolist(), values.filter(odd).to_pylist(), strict=True):
                singly.setdefault(n, []).append((at, value, style))
            made.append(xml.to_pylist())
        ats, filled = [one.column for one in columns], itemgetter(1)
        for n, sheet in zip(range(count), lines, strict=False):
            sheet.page.put(sheet.row, filter(filled, zip(ats, map(itemgetter(n), made), strict=True)))
            for at, value, style in singly.get(n, ()):
                sheet.value(at, value, style)
            yield sheet

    def fit(self, column: int, largest: float, places: int) -> None:
        self._widen(column, len(f"{largest:,.0f}") + places + 3)

    def fit_dates(self, column: int, *, timed: bool) -> None:
        self._widen(column, len((_MOMENT if timed else _DAY)["num_format"]))

    def _style(self, kind: pa.DataType, style: Style) -> str:
        if pa.types.is_temporal(kind):
            style = _MOMENT if pa.types.is_timestamp(kind) else _DAY
        return Page.style_of(self.sheets[0].book.format(TRUTH if pa.types.is_boolean(kind) else style))

    def _widen(self, column: int, characters: int) -> None:
        """A number or a date that is too wide for its column shows as ####."""
        for sheet in self.sheets:
            sheet.widen(column, characters)

    def _lines(self) -> Iterator[Sheet]:
        for sheet in self.sheets:
            for sheet.row in range(self._first, self._first + self._room):
                yield sheet


def largest(values: np.ndarray) -> float:
    return float(np.nanmax(np.abs(values), initial=0))


def has_long(cells: pa.ChunkedArray, scale: int) -> bool:
    """Whether a spreadsheet would lose some digit of these numbers."""
    suspects = cells.filter(np.abs(doubles(cells)) >= 10.0 ** (MAX_DIGITS - scale))
    return any(too_long(cell.as_py()) for cell in suspects)


def as_text(value: Value) -> str | None:
    return None if value is None else str(to_json(value))


def labels(values: pa.Array) -> pa.Array:
    """A number that only tells rows apart is text, so that it is not taken for an input."""
    if pa.types.is_decimal(values.type):
        return pa.array(map(as_text, values.to_pylist()), pa.string())
    return values.cast(pa.string()) if pa.types.is_integer(values.type) else values


def key_texts(keys: Keys, rows: Places) -> pa.Array:
    return pa.array([keys.texts[n] or None for n in keys.of_rows[rows].tolist()], pa.string())


def unless_empty(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _prefix(sheet: Sheet, seen_from: Sheet | None) -> str:
    return "" if sheet is seen_from else f"'{sheet.name}'!"
