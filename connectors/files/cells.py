"""Profiles a grid: what each cell could be, worked out once for each distinct value in a column."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from connectors.files import dates, numbers
from connectors.files.dates import Moment
from connectors.files.grid import Cell, Grid, Stored
from connectors.files.numbers import Number

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Kind(IntEnum):
    BLANK = 0
    MISSING = 1  # NULL, n/a
    DASH = 2  # zero among amounts, nothing among dates
    FAULT = 3  # #DIV/0!, or a formula with no value
    TEXT = 4
    NUMBER = 5
    DATE = 6


_MISSING = {"null", "\\n", "n/a", "n.a.", "na", "nan", "nat", "none", "nil", "<na>", "(null)", "(blank)"}
_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!|NV|WERT!|##+)|Err:\d+")
_INVISIBLE = str.maketrans("\xa0\u202f\u2009\u2007", "    ", "\ufeff\u200b\u200e\u200f")
_DIGIT_OR_DASH = re.compile(r"[-\d−–—‒‑]")

Meaning = Number | Moment | None


@dataclass(frozen=True)
class Cells:
    """One column: its distinct values, and which of them each row holds."""

    codes: Rows
    texts: list[str]
    kinds: list[Kind]
    meanings: list[Meaning]
    stored: bool
    """Whether its numbers come from a workbook's binary values."""

    def take(self, rows: Rows) -> "Cells":
        codes, kept = pd.factorize(self.codes[rows])
        order = kept.tolist()
        return Cells(
            codes,
            [self.texts[n] for n in order],
            [self.kinds[n] for n in order],
            [self.meanings[n] for n in order],
            self.stored,
        )

    def row_kinds(self) -> NDArray[np.int8]:
        return np.array(self.kinds, dtype=np.int8)[self.codes]

    def count(self, *kinds: Kind) -> int:
        return int(np.isin(self.row_kinds(), kinds).sum())

    def where(self, flags: list[bool]) -> Rows:
        """The rows whose value is flagged."""
        return np.flatnonzero(np.array(flags, dtype=bool)[self.codes])

    def of(self, kind: Kind) -> Iterator[str]:
        return (text for text, own in zip(self.texts, self.kinds, strict=True) if own is kind)

    def numbers(self) -> list[Number]:
        return [meaning for meaning in self.meanings if isinstance(meaning, Number)]

    def moments(self) -> list[Moment]:
        return [meaning for meaning in self.meanings if isinstance(meaning, Moment)]

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


class Profile:
    """A grid by columns, without its blank rows."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        frame = pd.DataFrame(grid.rows, dtype=object).fillna("")
        columns = [_profile(frame[position]) for position in frame.columns]
        kinds = pd.DataFrame({n: column.row_kinds() for n, column in enumerate(columns)})
        filled = np.flatnonzero(kinds.ne(Kind.BLANK).any(axis="columns"))
        self.columns = columns if len(filled) == len(frame) else [column.take(filled) for column in columns]
        self.origins = filled
        self.kinds: NDArray[np.int8] = kinds.to_numpy(dtype=np.int8)[filled]
        self.lines: Rows = np.array(grid.lines, dtype=np.intp)[filled]
        self.fields: Rows = np.array([len(row) for row in grid.rows], dtype=np.intp)[filled]
        """How many cells each row was written with."""

    def __len__(self) -> int:
        return len(self.lines)

    def texts(self, row: int) -> list[str]:
        return [column.text(row) for column in self.columns]

    def written(self, row: int) -> list[str]:
        """A row's texts with their spaces."""
        cells = [cell if isinstance(cell, str) else cell.text for cell in self.grid.rows[self.origins[row]]]
        return [cells[n] if text else "" for n, text in enumerate(self.texts(row))]

    def after_gap(self, row: int) -> bool:
        """Whether a blank line comes before the row."""
        if row == 0:
            return False
        breaks = (
            sum(text.count("\n") for text in self.texts(row - 1)) if self.grid.separator is not None else 0
        )
        return bool(self.lines[row] - self.lines[row - 1] - breaks > 1)

    def usual_kinds(self, rows: Rows) -> NDArray[np.int8]:
        """What each column mostly holds in those rows: NUMBER, DATE, TEXT or BLANK."""
        order = (Kind.BLANK, Kind.NUMBER, Kind.DATE, Kind.TEXT)
        kinds = self.kinds[rows]
        kinds = np.where(kinds == Kind.FAULT, Kind.NUMBER, kinds)
        counts = np.stack([(kinds == kind).sum(axis=0) * (kind != Kind.BLANK) for kind in order])
        usual: NDArray[np.int8] = np.array(order, dtype=np.int8)[counts.argmax(axis=0)]
        return usual


def _profile(column: "pd.Series[str]") -> Cells:
    codes, found = pd.factorize(column.to_numpy())
    distinct: list[Cell] = found.tolist()
    read = [_stored(cell) if isinstance(cell, Stored) else _written(cell) for cell in distinct]
    texts, kinds, meanings = map(list, zip(*read, strict=True))
    return Cells(codes, texts, kinds, meanings, any(isinstance(cell, Stored) for cell in distinct))


def _stored(cell: Stored) -> tuple[str, Kind, Meaning]:
    match cell.value:
        case Decimal() as number if number.is_finite():
            return cell.text, Kind.NUMBER, Number(number, number, cell.sign)
        case datetime() as at:
            return cell.text, Kind.DATE, Moment.on(at.date(), at.time() if at.time() != time() else None)
    return cell.text, Kind.FAULT, None


def _written(text: str) -> tuple[str, Kind, Meaning]:
    plain = text = text.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()
        plain = unicodedata.normalize("NFKC", text) if re.search("[！-～￠-￦]", text) else text
    if not text:
        return text, Kind.BLANK, None
    if text.startswith('="') and text.endswith('"'):  # how exports keep an id's leading zeros
        return _written(text[2:-1].lstrip("="))
    if len(text) < 8 and text.lower() in _MISSING:
        return text, Kind.MISSING, None
    if text[0] in "#E" and _ERROR.fullmatch(text):
        return text, Kind.FAULT, None
    if _DIGIT_OR_DASH.search(plain):
        if number := numbers.parse(plain):
            return text, Kind.DASH if number.dash else Kind.NUMBER, number
        if moment := dates.parse(plain):
            return text, Kind.DATE, moment
    return text, Kind.TEXT, None
