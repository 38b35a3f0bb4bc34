"""Rows as CSV. The bytes follow from the values alone, and are part of the format: never change them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal

from agent.bundle.contents import CHECK_COLUMNS, StatedColumn
from agent.engine.records import Row
from connectors.core.tables import Unit, Value

# A spreadsheet would run the first of these as formulas. Empty text must differ from NULL.
_NEEDS_APOSTROPHE = re.compile(r"\s*[=+\-@]|['\t\r]|\Z")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


class Digits(str):
    """A number that is already written out."""


def number(value: int | Decimal, places: int = 0) -> str:
    """With at least `places` decimals and no idle zeros beyond them, so that the stored scale never shows."""
    whole, _, part = format(Decimal(value or 0), "f").partition(".")
    part = part.rstrip("0").ljust(places, "0")
    return f"{whole}.{part}" if part else whole


def field(value: Value, places: int = 0) -> str:
    match value:
        case None:
            return ""
        case Digits():
            return value
        case str():
            text = f"'{value}" if _NEEDS_APOSTROPHE.match(value) else value
            return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        case bool():
            return "true" if value else "false"
        case datetime():
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case date():
            return value.isoformat()
    return number(value, places)


def places_of(unit: Unit) -> int:
    return 2 if unit is Unit.MONEY else 0


def line(values: Iterable[Value]) -> str:
    return ",".join(map(field, values)) + "\n"


def result_lines(columns: Sequence[StatedColumn], rows: Iterable[Row]) -> Iterator[bytes]:
    """The heading, then each row. An amount is followed by its currency."""
    shape = [(column.name, places_of(column.unit), column.unit is Unit.MONEY) for column in columns]
    yield line(
        title for name, _, money in shape for title in [name, *[f"{name} (currency)"] * money]
    ).encode()
    for row in rows:
        fields = []
        for name, places, money in shape:
            fields.append(field(row[name].value, places))
            if money:
                fields.append(field(row[name].currency))
        yield (",".join(fields) + "\n").encode()


def check_amounts(row: Row) -> dict[str, str]:
    cells = {name: row[name] for name in CHECK_COLUMNS}
    return {
        name: f"{field(cell.value, 2 if cell.currency else 0) or 'NULL'} {cell.currency or ''}".rstrip()
        for name, cell in cells.items()
    }
