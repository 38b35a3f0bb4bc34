"""Random tables. Few customers, days and amounts, so that rows match, tie and repeat."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Chicago")
TABLES = {
    "sales": {"customer": "text", "day": "date", "amount": "money2", "cost": "money11", "seats": "integer"},
    "payments": {"customer": "text", "made": "timestamp", "paid": "money3", "share": "decimal6"},
    "budgets": {"customer": "text", "day": "date", "planned": "money0", "spent": "money2"},
}
CUSTOMERS = ["ash", "birch", "cedar", "elm"]
DAYS = [date(2023, 12, 31), *(date(2024, *day) for day in [(1, 1), (1, 31), (2, 1), (2, 29), (3, 1), (4, 1)])]
PLACES = {"money0": 0, "money2": 2, "money3": 3, "decimal6": 6, "money11": 11}
_COMMON = ["0", "1", "3", "-3", "0.5", "-2.5", "0.125", "100", "100.03"]


def random_books(pick, most_digits=None, **sizes):
    """For each table, its records by name. One set of books in four has amounts of up to 27 digits."""
    most = most_digits or pick.choice([6, 6, 15, 27])
    books = {}
    for name, columns in TABLES.items():
        rows = []
        for _ in range(sizes.get(name) or pick.randint(5, 11)):
            new = {title: _value(pick, type, most) for title, type in columns.items()}
            rows.append(dict(pick.choice(rows)) if rows and pick.random() < 0.15 else new)
        books[name] = {f"{name}:{number}": row for number, row in enumerate(rows, 1)}
    return books


def _value(pick, type, most):
    if pick.random() < 0.1:
        return None
    match type:
        case "text":
            return pick.choice(CUSTOMERS)
        case "date":
            return pick.choice(DAYS)
        case "timestamp":
            midnight = datetime.combine(pick.choice(DAYS), time(), ZONE).astimezone(UTC)
            return midnight + timedelta(seconds=pick.choice([-1, 0, 43_200, 86_399]))
        case "integer":
            return pick.randint(-1, 7)
    places = PLACES[type]
    if pick.random() < 0.35:
        return Decimal(pick.choice([text for text in _COMMON if len(text.partition(".")[2]) <= places]))
    digits = pick.randint(1, places + (most if pick.random() < 0.3 else 4))
    return Decimal(f"{pick.choice('++-')}{pick.randrange(10**digits)}e-{places}")


def nudged(books, cells):
    """The books with each of these (record, column) raised by one in its last place."""
    changed = {name: {record: dict(row) for record, row in rows.items()} for name, rows in books.items()}
    for record, title in cells:
        name = record.partition(":")[0]
        places = PLACES.get(TABLES[name][title])
        held = changed[name][record][title]
        # Through integers, since Decimal's own arithmetic keeps only 28 digits.
        top, bottom = held.as_integer_ratio()
        raised = held + 1 if places is None else Decimal(f"{top * 10**places // bottom + 1}e-{places}")
        changed[name][record][title] = raised
    return changed


def numbers(books):
    """(record, column) for every number in the books."""
    rows = [(record, row) for rows in books.values() for record, row in rows.items()]
    return [(record, t) for record, row in rows for t, held in row.items() if isinstance(held, int | Decimal)]
