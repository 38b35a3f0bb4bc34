"""Source records as tables, with the columns that went into a figure first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from zoneinfo import ZoneInfo

from agent.answer.formats import display
from agent.engine.records import Cell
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
    uses = Counter(column for record in records for column in record.used)
    places = _places(records)
    every = dict.fromkeys(column for record in records for column in record.values)
    # A column that only repeats the record's id would push the others out of sight.
    telling = [c for c in every if uses[c] or any(r.values.get(c) != r.record for r in records)]
    columns = sorted(telling, key=lambda c: (not uses[c], bool(uses[c]) and c not in places, -uses[c]))
    rows = [
        RecordRow(
            record.record,
            # A link comes from a source, and any other scheme could run a script.
            record.link if record.link and record.link.startswith("https://") else None,
            [
                RecordValue(
                    _text(record.values.get(c), places.get(c, 0), zone), c in places, c in record.used
                )
                for c in columns
            ],
        )
        for record in records
    ]
    return RecordTable(name, columns, set(uses), set(places), rows)


def _places(records: list[Record]) -> dict[str, int]:
    """For each numeric column, the decimals that keep every digit and the cents, without a tail of zeros."""
    places: dict[str, int] = {}
    for record in records:
        for column, value in record.values.items():
            if isinstance(value, int | Decimal) and not isinstance(value, bool):
                stored = format(Decimal(value), "f").partition(".")[2]
                places[column] = max(places.get(column, 0), len(stored.rstrip("0")), len(stored[:2]))
    return places


def _text(value: Value, places: int, zone: ZoneInfo) -> str:
    """A number has no separators or symbol, so that it can be searched for in its file."""
    match value:
        case None:
            return ""
        case int() | Decimal() if not isinstance(value, bool):
            return f"{Decimal(value):.{places}f}"
        case datetime():
            value = value.astimezone(zone)
    return display(Cell(value), Unit.NUMBER)
