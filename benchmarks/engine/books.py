"""A generated company, untidy enough that every guard has work: three currencies, voids and blanks."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb

from agent.engine.engine import Engine
from agent.engine.files import FolderFiles
from agent.engine.records import Fetch
from agent.storage import HeldResults, Source, dump, load
from connectors.core.connector import Connector, Context, Kind, Settings
from connectors.core.filters import Filter
from connectors.core.pages import Page, schema
from connectors.core.tables import Column, Listing, Table, Type, Unit

CUSTOMERS = 20_000
_PAGE = 100_000


def _pick(salt: int, *choices: str) -> str:
    return f"{list(choices)}[1 + CAST(hash(n * 64 + {salt}) % {len(choices)} AS INTEGER)]"


def _below(salt: int, limit: int) -> str:
    return f"CAST(hash(n * 64 + {salt}) % {limit} AS INTEGER)"


def _money(salt: int, limit: int) -> str:
    return f"CAST({_below(salt, limit * 100)} AS DECIMAL(18,0)) * 0.01"


_DAY = f"DATE '2022-01-01' + {_below(1, 1096)}"
_CUSTOMER = f"'C' || {_below(2, CUSTOMERS)}"
_CURRENCY = f"['USD', 'USD', 'USD', 'EUR', 'GBP'][1 + {_below(2, CUSTOMERS)} % 5]"
# One invoice in ten is paid in two parts, and one in ten is not paid.
_PAID = "(n - CAST(n % 10 = 9 AS INTEGER))"
_DEPARTMENT = _pick(3, "Sales", "Marketing", "Support", "Product", "Finance", "People")

# For each table, each column's kind and the SQL that makes row n's value.
_TABLES = {
    "invoices": {
        "id": ("text", "'INV-' || n"),
        "customer_id": ("text", _CUSTOMER),
        "issue_date": ("date", _DAY),
        "due_date": ("date", f"{_DAY} + 30"),
        "created_at": ("timestamp", f"CAST({_DAY} AS TIMESTAMPTZ) + to_seconds({_below(4, 86_400)})"),
        "status": ("text", _pick(5, *["paid"] * 15, "open", "open", "open", "void", "draft")),
        "plan": ("text", _pick(6, "Starter", "Team", "Business", "Enterprise")),
        "seats": ("integer", f"1 + {_below(7, 50)}"),
        "unit_price": ("money", _money(8, 200)),
        "total": ("money", f"CASE WHEN n % 100003 <> 7 THEN {_money(9, 10_000)} END"),
        "discount": ("money", _money(10, 100)),
        "fx_rate": ("decimal", f"1 + {_below(1, 1096)} % 250 * 0.001"),
        "currency": ("text", _CURRENCY),
    },
    "payments": {
        "invoice_id": ("text", f"'INV-' || {_PAID}"),
        "date": ("date", f"{_DAY} + {_below(11, 90)}"),
        "amount": ("money", _money(12, 10_000)),
        "currency": ("text", _CURRENCY.replace("hash(n", f"hash({_PAID}")),
    },
    "ledger": {
        "date": ("date", _DAY),
        "account": ("text", f"CAST(4000 + {_below(13, 200)} * 10 AS VARCHAR)"),
        "account_type": ("text", f"CASE WHEN {_below(13, 200)} < 80 THEN 'income' ELSE 'expense' END"),
        "department": ("text", _DEPARTMENT),
        "counterparty": ("text", _CUSTOMER),
        "amount": ("money", f"{_money(14, 5_000)} * CASE WHEN {_below(13, 200)} < 80 THEN -2 ELSE 1 END"),
        "currency": ("text", "'USD'"),
    },
    "customers": {
        "id": ("text", "'C' || n"),
        "name": ("text", "'Customer ' || n"),
        "segment": ("text", _pick(15, "Small", "Mid-market", "Enterprise")),
    },
}
TABLES = tuple(_TABLES)


class Books(Connector[Settings]):
    name = title = "books"
    kind = Kind.ACCOUNTING
    settings_type = Settings

    def __init__(self, rows: int) -> None:
        super().__init__(Settings(), Context())
        self.rows = rows

    def tables(self) -> Sequence[Listing]:
        return [Listing(name, "") for name in _TABLES]

    def table(self, name: str) -> Table | None:
        columns = tuple(_column(column, kind) for column, (kind, _) in _TABLES[name].items())
        return Table(name, "", columns, version=f"{self.rows} {_TABLES[name]}")

    def fetch(self, table: Table, filters: Sequence[Filter], cursor: str | None = None) -> Iterator[Page]:
        count = CUSTOMERS if table.name == "customers" else self.rows
        values = ", ".join(f'{sql} AS "{name}"' for name, (_, sql) in _TABLES[table.name].items())
        record = f"'{table.name}:' || n AS _record, 'https://books.example/' || n AS _link"
        with duckdb.connect() as db:
            db.execute("SET TimeZone = 'UTC'")
            for start in range(0, count, _PAGE):
                end = min(start + _PAGE, count)
                rows = db.sql(f"SELECT {values}, {record} FROM range({start}, {end}) AS rows(n)")
                yield Page(rows.to_arrow_table().cast(schema(table)), str(end) if end < count else None)


def _column(name: str, kind: str) -> Column:
    if kind == "money":
        return Column(name, Type.DECIMAL, scale=2, unit=Unit.MONEY, currency_column="currency")
    return Column(name, Type(kind), scale=3 if kind == "decimal" else 0)


class KeptFetches:
    """Notes its fetches in a file, so that a second run over the same folder makes no data."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held = [load(Fetch, one) for one in json.loads(path.read_text())] if path.exists() else []

    def recent(self, source: str, table: str, shape: str) -> Sequence[Fetch]:
        return [one for one in self.held if (one.table, one.shape) == (table, shape)]

    used = recent

    def use(self, fetch: Fetch) -> None:
        if fetch not in self.held:
            self.held.append(fetch)
            self.path.write_text(json.dumps([dump(one) for one in self.held]))


def open_engine(folder: Path, rows: int) -> Engine:
    folder.mkdir(parents=True, exist_ok=True)
    return Engine(
        sources={"books": Source("books", Books(rows))},
        files=FolderFiles(folder / "evidence"),
        fetches=KeptFetches(folder / "fetches.json"),
        results=HeldResults(),
        time_zone=ZoneInfo("UTC"),
        now=datetime(2025, 6, 1, tzinfo=UTC),
    )
