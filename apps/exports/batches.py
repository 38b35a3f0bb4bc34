"""Makes the XML of many plain cells at once, as XlsxWriter takes several times as long over each."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.worksheet import Worksheet

from agent.refooting.terms import DAY_ZERO

_UNIX_DAY = (date(1970, 1, 1) - DAY_ZERO).days
_FIRST_DAY, _LAST_DAY = ((day - DAY_ZERO).days for day in (date(1902, 1, 1), date(9999, 1, 1)))
_MICROSECONDS_A_DAY = 86_400e6
_LONGEST_TEXT = 10_000
# It would look like a formula, lose a space at either end, or need one of Excel's own escapes.
_ODD_TEXT = r"^[=+\-@\s\pZ\x85]|[\s\pZ\x85]$|[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x[0-9a-fA-F]{4}_"


class Page(Worksheet):  # type: ignore[misc]
    """Also takes a cell as its finished XML. Only this class reaches into XlsxWriter."""

    def put(self, row: int, cells: Iterable[tuple[int, str]]) -> None:
        """By column, under headings that span them. A row's cells go in before any is written over."""
        self._check_dimensions(row, 0)
        if row > self.previous_row:
            self._write_single_row(row)
        self.table[row].update(cells)

    @staticmethod
    def style_of(format: Any) -> str:
        return f' s="{index}"' if (index := format._get_xf_index()) else ""

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if type(cell) is str:
            self.fh.write(cell)
        else:
            super()._write_cell(row, col, cell)


def as_xml(values: pa.Array, letter: str, rows: pa.Array, style: str) -> pa.Array:
    """`rows` are their numbers, as text. It is null for a blank, and for a value that needs more care."""
    kind, opening, closing = values.type, "><v>", "</v></c>"
    if pa.types.is_string(kind):
        odd = pc.or_(
            pc.match_substring_regex(values, _ODD_TEXT), pc.greater(pc.binary_length(values), _LONGEST_TEXT)
        )
        texts, opening, closing = pc.if_else(odd, None, values), ' t="inlineStr"><is><t>', "</t></is></c>"
        for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
            texts = pc.replace_substring(texts, sign, entity)
    elif pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        texts = values.cast(pa.string())
    elif pa.types.is_date32(kind) or pa.types.is_timestamp(kind):
        texts = _serials(values).cast(pa.string())
    elif pa.types.is_boolean(kind):
        texts, opening = pc.if_else(values, "1", "0"), ' t="b"><v>'
    else:
        return pa.nulls(len(values), pa.string())
    return pc.binary_join_element_wise(f'<c r="{letter}', rows, f'"{style}{opening}', texts, closing, "")


def _serials(moments: pa.Array) -> pa.Array:
    """Null outside the years on which all spreadsheets agree."""
    if pa.types.is_date32(moments.type):
        days = moments.cast(pa.int32())
    else:
        microseconds = moments.cast(pa.timestamp("us", moments.type.tz), safe=False).cast(pa.int64())
        days = pc.divide(microseconds.cast(pa.float64(), safe=False), _MICROSECONDS_A_DAY)
    days = pc.add(days, _UNIX_DAY)
    return pc.if_else(pc.and_(pc.greater_equal(days, _FIRST_DAY), pc.less(days, _LAST_DAY)), days, None)
