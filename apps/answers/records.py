"""Source records as tables, with the columns that went into a figure first."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from zoneinfo import ZoneInfo

from agent.answer.formats import display
from agent.engine.records import Cell, to_json
from agent.engine.working import Record
from connectors.core.tables import Unit, Value


@dataclass(frozen=True)
class RecordValue:
    text: str
    numeric: bool
    used: bool


@dataclass(frozen=True)
class RecordRow:
    id: str
    link: str | None
    values: list[RecordValue]


@dataclass(frozen=True)
class RecordTable:
    name: str
    columns: list[str]
    used: set[str]
    numeric: set[str]
    records: list[RecordRow]


def record_tables(records: Iterable[Record], zone: ZoneInfo) -> list[RecordTable]:
    grouped = groupby(records, key=lambda record: f"{record.source}.{record.table}")
    return [_table(name, list(group), zone) for name, group in grouped]


def _table(name: str, records: list[Record], zone: ZoneInfo) -> RecordTable:
    used = {column for record in records for column in record.used}
    numeric = {column for record in records for column, value in record.values.items() if _is_number(value)}
    every = dict.fromkeys(column for record in records for column in record.values)
    # A column that only repeats the record's id would push the others out of sight.
    telling = [c for c in every if c in used or any(r.values.get(c) != r.record for r in records)]
    columns = sorted(telling, key=lambda column: (column not in used, column not in used & numeric))
    rows = [
        RecordRow(
            record.record,
            # A link comes from a source, and any other scheme could run a script.
            record.link if record.link and record.link.startswith("https://") else None,
            [RecordValue(_text(record.values.get(c), zone), c in numeric, c in record.used) for c in columns],
        )
        for record in records
    ]
    return RecordTable(name, columns, used, numeric, rows)


def _is_number(value: Value) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def _text(value: Value, zone: ZoneInfo) -> str:
    """A number is left as stored, with no separators, so that it can be found in its file."""
    if value is None:
        return ""
    if _is_number(value):
        return str(to_json(value))
    return display(Cell(value.astimezone(zone) if isinstance(value, datetime) else value), Unit.NUMBER)
