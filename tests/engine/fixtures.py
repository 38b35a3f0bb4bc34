"""A source whose tables are written out in the test."""

from datetime import UTC, date, datetime
from decimal import Decimal

from agent.storage import Source
from connectors.core.connector import Connector, Context, Kind, Settings
from connectors.core.pages import RECORD, Page, to_arrow
from connectors.core.tables import Column, Listing, Table, Type, Unit
from tests.memory import NOW


class Listed(Connector[Settings]):
    """Applies every filter that it is given, as the strictest vendor would, unless told to ignore them."""

    name = title = "listed"
    kind = Kind.BILLING
    settings_type = Settings

    def __init__(self, tables, *, pushdown=True, views=()):
        super().__init__(Settings(), Context(now=lambda: self.clock))
        self.clock = NOW
        self.held = {table.name: (table, rows) for table, rows in tables}
        self.views = {view.name: view for view in views}
        self.pushdown = pushdown
        self.asked = []

    def tables(self):
        return [Listing(name, "") for name in (*self.held, *self.views)]

    def table(self, name):
        return self.held[name][0] if name in self.held else self.views.get(name)

    def narrow(self, table, filters):
        return tuple(filters) if self.pushdown else ()

    def fetch(self, table, filters, cursor=None):
        self.asked.append((table.name, sorted(map(str, filters))))
        rows = [row for row in self.held[table.name][1] if all(f.admits(row[f.column]) for f in filters)]
        yield Page(to_arrow(table, rows), None, "all rows")


def table(name, heading, *lines):
    """`heading` is like "id:text amount:money2 on:date"; a line is values and spaces, - for NULL."""
    names = [part.split(":")[0] for part in heading.split()]
    columns = tuple(_column(*part.split(":"), names) for part in heading.split())
    rows = [
        {RECORD: f"{name}:{number}"}
        | {column.name: _value(text, column.type) for column, text in zip(columns, line.split(), strict=True)}
        for number, line in enumerate(lines, 1)
    ]
    return Table(name, "", columns), rows


def source(*tables, name="s", **options):
    return Source(name, Listed(tables, **options))


def values(engine, sql, name="r", **options):
    result = engine.query(name, sql, **options)
    return [tuple(cell.value for cell in row.values()) for row in engine.rows(result)]


def records(engine, name, row, column):
    with engine.trace(engine.result(name), row, column) as trace:
        return [record.record for record in trace.records()]


def _column(name, kind, names):
    if kind.startswith("money"):
        currency = {"currency_column": "currency"} if "currency" in names else {"currency": "USD"}
        return Column(name, Type.DECIMAL, scale=int(kind[5:]), unit=Unit.MONEY, **currency)
    if kind.startswith("decimal"):
        return Column(name, Type.DECIMAL, scale=int(kind[7:]))
    return Column(name, Type(kind))


def _value(text, type):
    if text == "-":
        return None
    return {
        Type.TEXT: str,
        Type.INTEGER: int,
        Type.DECIMAL: Decimal,
        Type.DATE: date.fromisoformat,
        Type.TIMESTAMP: lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
        Type.BOOLEAN: lambda text: text == "true",
    }[type](text)
