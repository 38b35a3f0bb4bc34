import contextlib
import csv
import io
import random
from decimal import Decimal

from connectors.core.errors import SourceError
from tests.connectors.files.reading import Read, workbook

PIECES = [
    *("", "", "a", "Total", "Total a", "amount", "date", "id", "year", "currency", "USD", "EUR", "NULL", "-"),
    *(
        "1",
        "2",
        "3",
        "2025",
        "2026",
        "1.234",
        "1,5",
        "(7)",
        "$5",
        "€6",
        "5%",
        "1E+999",
        "007",
        "9" * 30,
        "Q1",
    ),
    *("2026-01-05", "03/04/2026", "9999-12-31 23:59", "0001-01-01 00:00", "#REF!", "a:", '"', "\n", "٣", "²"),
]


def scramble(chance):
    width = chance.randint(1, 4)
    return [[chance.choice(PIECES) for _ in range(width)] for _ in range(chance.randint(1, 7))]


def test_any_text_is_read_or_refused_and_no_row_is_listed_twice():
    chance = random.Random(1)
    for _ in range(250):
        text = "\n".join(chance.choice(",,,;").join(row) for row in scramble(chance))
        with contextlib.suppress(SourceError):
            read = Read(text.encode(), zone=chance.choice(["Asia/Tokyo", "America/Chicago"]))
            seen = [int(record.split(":")[1]) for record in read["_record"]] + list(read.skipped)
            assert len(seen) == len(set(seen)), text


def test_a_damaged_workbook_is_refused_or_read_right():
    chance, whole = random.Random(2), workbook(Q1=[["item", "amount"], ["a", 5]])
    for _ in range(60):
        data = bytearray(whole)
        data[chance.randrange(len(data))] ^= 0xFF
        with contextlib.suppress(SourceError):
            assert Read(bytes(data), "a.xlsx", "Q1")["amount"] == [5]


def test_a_ledger_keeps_its_amounts_however_it_is_saved():
    chance = random.Random(3)
    for _ in range(100):
        amounts = [Decimal(chance.randint(-(10**8), 10**8)).scaleb(-2) for _ in range(chance.randint(2, 12))]
        marks = str.maketrans(",.", chance.choice([",.", ".,", " ,", "'."]))
        negative, sign = chance.choice(["-{}", "({})", "{}-"]), chance.choice(["{}", "£{}", "{} €"])
        *cells, total = [
            (negative if amount < 0 else "{}").format(sign.format(f"{abs(amount):,}".translate(marks)))
            for amount in (*amounts, sum(amounts))
        ]
        rows = chance.choice([[], [["Ledger, March"], []], [["Period:", "2026-03-01"]]])
        rows.append(["Date", "Payee", "Amount"])
        rows += [
            ["2026-03-05", chance.choice(["Acme, Inc.", "Total Energies", "Rent"]), cell] for cell in cells
        ]
        rows += chance.choice([[], [["Total", "", total]], [[], ["", "", total]], [[], ["Printed by Al"]]])
        csv.writer(text := io.StringIO(), delimiter=chance.choice(",;\t|")).writerows(rows)
        data = text.getvalue().encode(chance.choice(["utf-8", "utf-16", "cp1252"]))
        assert Read(data)["amount"] == amounts, text.getvalue()
