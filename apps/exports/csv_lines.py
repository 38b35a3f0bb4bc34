"""Writes CSV that a spreadsheet opens safely: text stays text, and a number stays a number."""

import codecs
import re
from collections.abc import Iterable, Iterator

from agent.engine.records import to_json
from connectors.core.tables import Value

CONTENT_TYPE = "text/csv; charset=utf-8"

# Excel and Sheets skip what is blank before a formula's sign, and in East Asia take its wide form too.
_FORMULA = re.compile(r"[\s\x00-\x1f\u200b\ufeff]*[=+\-@＝＋－＠]|[\t\r\n]")
# Where the comma is the decimal mark, they split on semicolons or tabs.
_SPLITS = re.compile(r'[",;\t\r\n]')
# Quotes tell an id such as 00123 from a number, for a reader that heeds them.
_LIKE_A_NUMBER = re.compile(r"[\d.]+(?:[eE]\d+)?")


def csv_lines(rows: Iterable[Iterable[Value]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without it, Excel reads the file in the computer's own code page
    for row in rows:
        yield (",".join(map(_field, row)) + "\r\n").encode(errors="replace")


def _field(value: Value) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case str():
            text = f"'{value}" if _FORMULA.match(value) else value
            quoted = _SPLITS.search(text) or _LIKE_A_NUMBER.fullmatch(text)
            return '"' + text.replace('"', '""') + '"' if quoted else text
    return str(to_json(value))
