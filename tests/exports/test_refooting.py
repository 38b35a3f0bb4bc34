"""LibreOffice must get the engine's values from the formulas, both as exported and after amounts change."""

import io
import random
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from xlsxwriter import Workbook

from agent.engine.requested import NOT_FETCHED
from agent.refooting import arithmetic, query, terms, totals
from apps.exports import listings, sheets
from apps.exports.calculations import Wanted, write_calculations
from tests.engine.fixtures import source, table
from tests.engine.paged import Paged, Workspace, deals
from tests.engine.queries import company
from tests.exports.libreoffice import changed, errors, recalculate
from tests.memory import make_engine

# Each query takes many shapes at once, as the time goes by the query.
SHAPES = {
    "totals": """
        SELECT sum(amount) AS total, count(*) AS n, count(amount) AS filled, count(DISTINCT customer) AS who,
            sum(amount) FILTER (WHERE status = 'open') AS open, sum(DISTINCT seats) AS sizes,
            sum(CASE status WHEN 'paid' THEN amount WHEN 'open' THEN -amount ELSE 0 END) AS net,
            sum(amount) FILTER (WHERE status = 'lost') AS nothing, sum(status = 'void') AS voids,
            median(amount) AS middle, stddev(amount) AS spread
        FROM s.invoices""",
    "grouped": """
        SELECT customer, sum(amount * seats) AS worth, avg(amount) AS mean, min(amount) AS low,
            max(amount) AS high, high - low AS span, first(amount ORDER BY made, id) AS opening,
            sum(amount) / (SELECT sum(amount) FROM s.invoices) AS share
        FROM s.invoices GROUP BY ROLLUP (customer) ORDER BY grouping(customer), customer""",
    "by_row": """
        SELECT id, greatest(amount, 100) AS most, least(amount, 0) AS least, coalesce(amount, -1) AS filled,
            round(amount / 8, 2) AS eighth, round(amount, -1) AS tens, trunc(amount / 7, 1) AS cut,
            floor(amount) AS down, ceil(amount) AS up, abs(amount) * sign(amount) AS same,
            amount % 7 AS rest, -(amount - seats) - (seats - amount / -2) AS signs,
            amount / nullif(seats - 3, 0) AS each, amount / (seats / (seats + amount)) AS nested,
            pow(seats, 2) + seats // 2 AS squared, amount * (DATE '2024-06-01' - day) / 365 AS accrued
        FROM s.invoices ORDER BY made, id LIMIT 14""",
    "joined": """
        WITH p AS (SELECT invoice, sum(paid) AS paid, 2 AS fee FROM s.payments GROUP BY 1)
        SELECT region, sum(amount - coalesce(paid, 0)) AS owed, sum(fee) AS fees, sum(q1) AS repeated,
            count(*) AS n
        FROM s.invoices LEFT JOIN p ON invoice = id FULL JOIN s.customers USING (customer)
        GROUP BY region ORDER BY region""",
    "windows": """
        SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY day) AS running,
            avg(amount) OVER (ORDER BY made, id ROWS BETWEEN 5 PRECEDING AND 1 PRECEDING) AS moving,
            sum(amount) OVER w AS balance, max(amount) OVER w AS peak,
            amount - lag(amount, 1, 0) OVER w AS rise,
            lead(amount IGNORE NULLS) OVER w AS next, amount / sum(amount) OVER (PARTITION BY status) AS share
        FROM s.invoices WINDOW w AS (ORDER BY made, id) ORDER BY made, id""",
    "stacked": """
        SELECT kind, sum(v) AS v FROM (
            SELECT 'billed' AS kind, amount AS v FROM s.invoices WHERE day >= DATE '2024-02-01'
            UNION ALL SELECT 'paid', -paid FROM s.payments
            UNION ALL SELECT name, value FROM s.customers UNPIVOT (value FOR name IN (q1, q2))
            UNION ALL SELECT 'paid', amount FROM (VALUES (12.5)) AS typed(amount)
        ) GROUP BY kind ORDER BY kind""",
    "correlated": """
        SELECT customer, (SELECT sum(amount) FROM s.invoices i WHERE i.customer = c.customer) - q1 AS over
        FROM s.customers c ORDER BY customer""",
    "converted": """
        SELECT sum(convert(amount, 'USD', day, rates := 's.rates')) AS dollars FROM s.abroad""",
    "keyed": "SELECT name, sum(amount) AS total FROM s.names GROUP BY name ORDER BY name",
    "chained": "SELECT sum(worth * 1.05) - sum(mean) AS grown FROM hidden WHERE customer <> 'a'",
    "long": f"SELECT {' + '.join(f'q1 * q2 / {n}' for n in range(1, 60))} AS v FROM s.customers",
}
HIDDEN = "SELECT customer, sum(amount * seats) AS worth, avg(amount) AS mean FROM s.invoices GROUP BY 1"
AWKWARD = ["a*", "ab", "AB", "a?", "~", ">1", "=", "1", "01", "1e0", "TRUE", "-", 'a"b', "é", "É"]


def tables():
    return [
        *company(size=24),
        table("names", "name:text amount:money2", *(f"{name} {n}.25" for n, name in enumerate(AWKWARD * 2))),
        table(
            "abroad",
            "day:date amount:money2 currency:text",
            *("2024-01-02 100.00 EUR", "2024-01-03 50.10 GBP", "2024-01-03 9.99 USD", "2024-01-04 7000 JPY"),
        ),
        table(
            "rates",
            "date:date from_currency:text to_currency:text rate:decimal4",
            *("2024-01-02 EUR USD 1.0950", "2024-01-02 USD GBP 0.7900", "2024-01-02 EUR JPY 156.3100"),
        ),
    ]


def engine_of(folder, held, queries):
    engine = make_engine(folder, source(*held))
    return engine, [engine.query(name, sql) for name, sql in queries.items()]


def export(*parts):
    """Each part is an engine and its cited results."""
    target = io.BytesIO()
    with Workbook(target, {"constant_memory": True}) as workbook:
        book = sheets.Book(workbook)
        wanted = [
            Wanted(engine, results, {(one.id, 1, "") for one in results}, f"Section {n}")
            for n, (engine, results) in enumerate(parts)
        ]
        calculations = write_calculations(book, wanted)
        page = workbook.add_worksheet("Controls")
        for row, control in enumerate(calculations.controls):
            page.write_formula(row, 0, f"=ROUND({control.formula}-({control.exported}),6)")
    return calculations, target


def at(book, address):
    sheet, cell = re.fullmatch(r"'(.+)'!(\w+)", address).groups()
    return book[sheet][cell]


def assert_same(book, calculations, cited, engine):
    for result in cited:
        for number, row in enumerate(engine.rows(engine.result(result.name)), 1):
            for column in (column.name for column in result.columns if column.type.numeric):
                value = row[column].value
                found = at(book, calculations.sheets[result.id].address(number, column))
                expected = "n/a" if value is None else pytest.approx(float(value), abs=1e-7, rel=1e-12)
                assert found == expected, (result.name, number, column)


def nudged(held, workbook):
    """The tables, and a copy of the workbook, with the same small change typed into many amounts."""
    pick, book = random.Random(8), openpyxl.load_workbook(workbook)
    for declared, rows in held:
        records = {row["_record"]: row for row in rows}
        for sheet in (sheet for sheet in book if sheet.title.startswith(f"s.{declared.name}")):
            headings = [cell.value for cell in sheet[4]]
            for line in sheet.iter_rows(min_row=5):
                for name in (column.name for column in declared.columns if column.scale):
                    if (record := records[line[0].value])[name] is not None:
                        record[name] += Decimal(pick.randrange(1, 60)).scaleb(-2)
                        line[headings.index(name)].value = record[name]
    book.save(target := io.BytesIO())
    return held, target


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Its sheets hold 16 rows, so that extracts, workings and results all go on to further ones."""
    folder = tmp_path_factory.mktemp("shapes")
    engine, (_, *cited) = engine_of(folder / "before", tables(), {"hidden": HIDDEN} | SHAPES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(totals, "_CARRIED", 7)
        calculations, whole = export((engine, cited))
        patch.setattr(sheets, "MAX_ROWS", 20)
        # As for a large export: tables go to disk, and cells are made in batches.
        patch.setattr("apps.exports.calculations._LARGE", 0)
        patch.setattr("apps.exports.controls._BATCH", 7)
        patch.setattr(listings, "_MEASURED_ROWS", 0)
        few = [result for result in cited if result.name in ("totals", "windows", "keyed")]
        paged, split = export((engine, few))
    held, edited = nudged(tables(), whole)
    after, _ = engine_of(folder / "after", held, {"hidden": HIDDEN} | SHAPES)
    stored = openpyxl.load_workbook(whole)
    [growth] = [row[2] for row in stored["Assumptions"].iter_rows() if row[0].value == "chained"]
    books = {
        "whole": whole,
        "split": split,
        "edited": edited,
        "assumed": changed(whole, "Assumptions", growth.coordinate, 2),
        "zeroed": changed(whole, "s.invoices", "G5", 0),
    }
    again = recalculate(books, folder)
    return SimpleNamespace(**locals())


def test_libreoffice_gets_every_value_from_the_extracts(shapes):
    assert not errors(shapes.again["whole"])
    assert_same(shapes.again["whole"], shapes.calculations, shapes.cited, shapes.engine)
    assert set(shapes.again["whole"]["Controls"].values()) == {0}


def test_changed_amounts_give_what_the_engine_makes_of_them(shapes):
    assert_same(shapes.again["edited"], shapes.calculations, shapes.cited, shapes.after)


def test_nothing_that_a_spreadsheet_can_say_is_pasted(shapes):
    reasons = (sheet.reasons for sheet in shapes.calculations.sheets.values())

    assert {why for columns in reasons for rows in columns.values() for why in rows.values()} <= {
        query.CONSTANT
    }


def test_sums_span_the_sheets_of_a_long_extract(shapes):
    book = shapes.again["split"]

    assert {"s.invoices p2", "s.names p2", "windows p2", "windows rows p2"} <= book.keys()
    assert max(int(cell[1:]) for name, cells in book.items() if name != "Controls" for cell in cells) == 20
    assert_same(book, shapes.paged, shapes.few, shapes.engine)
    assert set(book["Controls"].values()) == {0}


def test_one_changed_amount_trips_its_control_and_makes_no_error(shapes):
    book, controls = shapes.again["zeroed"], shapes.calculations.controls

    tripped = [one.name for n, one in enumerate(controls, 1) if book["Controls"][f"A{n}"]]
    assert tripped == ["s.invoices: total of amount", "s.invoices: total of amount × place in the list"]
    assert not errors(book)


def test_a_typed_number_has_a_yellow_cell_that_drives_the_figure(shapes):
    rows = [row for row in shapes.engine.rows(shapes.engine.result("hidden")) if row["customer"].value]
    expected = sum(2 * row["worth"].value - row["mean"].value for row in rows if row["customer"].value != "a")

    address = shapes.calculations.sheets[shapes.engine.result("chained").id].address(1, "grown")
    assert at(shapes.again["assumed"], address) == pytest.approx(float(expected))
    controls = enumerate(shapes.calculations.controls, 1)
    assert [one.name for n, one in controls if shapes.again["assumed"]["Controls"][f"A{n}"]] == [
        "chained: worth * 1.05 has the number that was typed"
    ]
    assert (shapes.growth.value, shapes.growth.fill.fgColor.rgb[2:]) == (1.05, sheets.ASSUMED["bg_color"][1:])


def test_a_plain_sum_reads_the_extract_itself_and_a_difference_its_own_row(shapes):
    def formula(name, column):
        return at(
            shapes.stored, shapes.calculations.sheets[shapes.engine.result(name).id].address(1, column)
        ).value

    assert re.fullmatch(
        r"=SUMIFS\('s.invoices'!\$G\$5:\$G\$28,'s.invoices'!\S+,\"T\d+\"\)", formula("totals", "total")
    )
    assert formula("grouped", "span") == "=E5-D5"
    formulas = [
        c.value for sheet in shapes.stored for row in sheet.iter_rows() for c in row if c.data_type == "f"
    ]
    assert max(map(len, formulas)) < 2000
    assert {text for one in formulas for text in re.findall(r'"([^"]*?)\d*"', one)} == {"T", "n/a"}


def test_what_no_formula_gives_is_pasted_and_says_why(tmp_path):
    held = [table("t", "text:text big:money2", "12.5 1234567890123456.78", "x -1234567890123456.01")]
    sql = """
        SELECT sum(big) AS rest, sum(CASE WHEN text <> 'x' THEN CAST(text AS DECIMAL(9, 1)) * 2 END) AS read,
            max(big) AS most
        FROM s.t"""
    engine, [result] = engine_of(tmp_path, held, {"r": sql})

    calculations, target = export((engine, [result]))

    book, reasons = (
        openpyxl.load_workbook(target),
        [calculations.pasted(result.id, 1, c.name) for c in result.columns],
    )
    assert reasons == [query.DIFFERS, arithmetic.FROM_TEXT, ""]
    rest, read, _, _, exact, why = book["r"][5]
    assert (rest.value, exact.value) == (0.77, "1234567890123456.78")
    assert rest.fill.fgColor.rgb[2:] == read.fill.fgColor.rgb[2:] == sheets.PASTED["bg_color"][1:]
    assert why.value == f"rest: {query.DIFFERS} read: {arithmetic.FROM_TEXT}"
    assert [cell.value for cell in book["Pasted values"][5]][2:] == [12.5, arithmetic.FROM_TEXT]


def test_a_wrong_formula_is_never_written(tmp_path, monkeypatch):
    monkeypatch.setitem(arithmetic._OPERATORS, "-", "+")
    engine, [result] = engine_of(
        tmp_path, [table("t", "a:money2 b:money2", "5 3")], {"r": "SELECT a - b AS v FROM s.t"}
    )

    calculations, target = export((engine, [result]))

    assert openpyxl.load_workbook(target)["r"]["A5"].value == 2
    assert calculations.pasted(result.id, 1, "v") == query.DIFFERS


def test_parts_keep_their_own_sheets_and_late_rows_keep_their_types(tmp_path, monkeypatch):
    monkeypatch.setattr(listings, "_MEASURED_ROWS", -1)
    parts = [
        engine_of(
            tmp_path / name,
            [table("t", "memo:text a:money2 on:date at:timestamp", f"{line} 2026-03-31 2026-03-31T18:30")],
            {"r": "SELECT sum(a) AS v FROM s.t"},
        )
        for name, line in [("one", "=1+1 -5"), ("two", "007 7")]
    ]

    calculations, target = export(*parts)

    book = openpyxl.load_workbook(target)
    assert book.sheetnames == ["1 r", "1 s.t", "2 r", "2 s.t", "Controls"]
    assert book["2 r"]["A5"].value.startswith("=SUMIFS('2 s.t'!")
    assert "Part 2, Section 1." in book["2 s.t"]["A2"].value
    assert [(c.value, c.data_type) for n in "12" for c in book[f"{n} s.t"][5][1:3]] == [
        *[("=1+1", "s"), (-5, "n"), ("007", "s"), (7, "n")]
    ]
    assert book["1 s.t"]["B5"].quotePrefix
    assert [cell.value.isoformat() for cell in book["1 s.t"][5][3:5]] == [
        "2026-03-31T00:00:00",
        "2026-03-31T18:30:00",
    ]
    days = [46112, Decimal("46112.770833")]
    assert [one.exported for one in calculations.controls] == [1, -5, *days, 1, 7, *days]


def test_cells_made_in_a_batch_are_those_that_xlsxwriter_makes_one_by_one(monkeypatch):
    texts = [
        "a & <b>",
        "<r>x</r>",
        " a",
        "a\u00a0",
        "a\nb",
        "a\r\x01",
        "_x0041_",
        "-1",
        "@a",
        "",
        "é😀",
        None,
    ]
    days = [date(1899, 1, 1), date(1900, 2, 1), date(1969, 12, 31), date(2026, 3, 31), date(9999, 12, 31)]
    columns = [
        pa.array([*texts, "x" * 40_000]),
        pa.array([Decimal("-0.00000001"), Decimal(0), Decimal("1234567.5"), None], pa.decimal128(20, 8)),
        pa.array([True, False, None]),
        pa.array([*days, None]),
        pa.array([datetime.combine(day, time(23, 59, 59), UTC) for day in days]),
    ]

    def written(measured):
        monkeypatch.setattr(listings, "_MEASURED_ROWS", measured)
        with Workbook(target := io.BytesIO(), {"constant_memory": True}) as workbook:
            book = sheets.Book(workbook)
            for values in columns:
                listing = listings.Listing(listings.sheets_for(book, "t", 1), np.ones(len(values), bool))
                cells = listings.Cells(listing.column("c"), values, {})
                assert len(list(listing.fill(listing.lines("", ""), 0, [cells], len(values)))) == len(values)
        found = (cell for page in openpyxl.load_workbook(target) for cell in page["A"][4:])
        return [(c.coordinate, c.value, c.data_type, c.number_format, c.quotePrefix) for c in found]

    assert written(0) == written(100)


@pytest.mark.parametrize(
    ("function", "value", "places", "expected"),
    [
        ("round", 1.005, 2, 1.01),
        ("round", -2.6749999999999, 2, -2.68),
        ("floor", 2.9999999999999, 0, 3),
        ("ceil", 3.0000000000001, 0, 3),
        ("trunc", -0.29999999999999, 1, -0.3),
    ],
)
def test_a_double_that_is_a_hair_off_is_rounded_as_the_exact_value_is(function, value, places, expected):
    assert terms.rounded(function, terms.Number(value, text=""), places).value == expected


def test_a_record_of_several_fetches_is_listed_once_with_the_custom_fields_that_were_read(tmp_path):
    engine = Workspace(tmp_path, Paged([deals()])).run()
    results = [
        engine.query("fees", "SELECT sum(fee) AS v FROM s.deals WHERE stage = 'won'"),
        engine.query("every", "SELECT sum(amount) AS v FROM s.deals"),
        engine.query("none", "SELECT amount FROM s.deals WHERE stage = 'open'"),
    ]

    calculations, target = export((engine, results))

    headings, *rows = openpyxl.load_workbook(target)["s.deals"].iter_rows(min_row=4, values_only=True)
    assert headings[3:] == ("amount", "fee", "went into", "key 1 for every", "key 2 for fees")
    assert [row[3:6] for row in rows] == [
        (10, 1, "fees, every"),
        (20, 2, "fees, every"),
        (40, NOT_FETCHED, "every"),
    ]
    assert [one.exported for one in calculations.controls] == [3, 70, 10 + 2 * 20 + 3 * 40, 3, 1 + 2 * 2]
    assert not any(calculations.pasted(one.id, 1, "v") for one in results)
