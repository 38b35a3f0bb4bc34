import io
import re
from datetime import datetime
from decimal import Decimal

import openpyxl
import pytest

from agent.answer.compose import compose
from agent.answer.document import Check
from apps.exports import sheets
from apps.exports.pack import Pack, Part
from apps.exports.workbook import write_workbook
from tests.answer.books import QUERIES, open_books
from tests.connectors.billing.stripe.account import Account, Server

MARKDOWN = """\
We billed {{billed.total}}, of which {{late.share|percent}} is over 90 days late.

{{table owed columns=customer,amount group=department total=amount limit=2}}

{{table bridge columns=movement,amount|abs limit=4}}

Legal had a budget of {{variance[key=Legal].budget}}.
"""
INDEPENDENT = "Tie-out to an independent total"
TIE = "SELECT total AS expected, amount AS found, amount - total AS difference FROM billed CROSS JOIN late"


def export(engine, markdown, checks=(), question="What did we bill?", **options):
    answer = compose(markdown, engine, checks=checks)
    target = io.BytesIO()
    write_workbook(Pack(question, (Part(question, answer, engine),), **options), target)
    return answer, target


def values(target, sheet):
    rows = openpyxl.load_workbook(target, data_only=True)[sheet].iter_rows(values_only=True)
    return [[value for value in row if value not in (None, "")] for row in rows]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    engine = open_books(tmp_path_factory.mktemp("workbook"), queries=QUERIES | {"tie": TIE})
    checks = [Check("Billings agree to the ledger", False, engine.result("tie").id, True)]
    return export(engine, MARKDOWN, checks, fictional=True)


def test_every_figure_is_a_formula_that_points_at_its_cell(exported):
    answer, target = exported
    book, stored = openpyxl.load_workbook(target), openpyxl.load_workbook(target, data_only=True)
    formulas = [cell for row in book["Answer"].iter_rows(min_row=3) for cell in row if cell.data_type == "f"]
    shown = [cell for cell in formulas if "COUNTIF" not in cell.value]

    for figure, cell in zip(answer.figures, shown, strict=True):
        sheet, address = re.search(r"'([^']+)'!(\w+)", cell.value).groups()
        assert sheet == figure.result
        held = stored[sheet][address].value
        assert held == ("n/a" if figure.value is None else pytest.approx(float(figure.value), rel=1e-14))
        value = stored["Answer"][cell.coordinate].value
        assert value == (-held if ",-'" in cell.value else pytest.approx(held))
        assert cell.hyperlink.location == f"'{sheet}'!{address}"


def test_the_first_sheet_reads_as_the_answer(exported):
    rows = values(exported[1], "Answer")

    assert rows[:2] == [["What did we bill?"], ["Checks that do not hold: 1"]]
    notices = [row[0] for row in rows[2:] if len(row) == 1][1:3]
    assert "fictional" in notices[0]
    assert "A check did not hold" in notices[1]
    assert ["We billed $7,000.00, of which 62.1% is over 90 days late."] in rows
    assert ["Total Sales", 6000.75] in rows
    assert ["churn", 400] in rows
    assert ["Not agreed to an independent total."] in rows


def test_a_result_has_its_sql_and_that_of_the_uncited_results_beneath_it(tmp_path):
    queries = {"owed": QUERIES["owed"], "most": "SELECT max(amount) AS amount FROM owed"}

    _, target = export(open_books(tmp_path, queries=queries), "{{most.amount}}")

    assert set(queries.values()) <= {row[0] for row in values(target, "most") if row}


def test_an_assumption_is_yellow_only_where_formulas_read_it(tmp_path):
    engine = open_books(tmp_path, queries={"a": "SELECT sum(amount) * 1.05 AS grown FROM books.invoices"})
    answer, target = compose("Assuming 5% more, it is {{a.grown}}.", engine, question="Add 5%"), io.BytesIO()

    write_workbook(Pack("Add 5%", (Part("Add 5%", answer, engine),)), target)

    book, yellow = openpyxl.load_workbook(target), sheets.ASSUMED["bg_color"][1:]
    cells = (cell for name in ("Answer", "Assumptions") for row in book[name] for cell in row)
    assert [cell.value for cell in cells if cell.fill.fgColor.rgb[2:] == yellow] == ["Yellow", 1.05]
    assert ["Assuming 5% (as asked) more, it is $7,350.00."] in values(target, "Answer")


def test_each_record_is_listed_once_with_all_its_columns(exported):
    _, _, _, headings, *records = values(exported[1], "books.invoices")

    assert headings[:9] == [
        *("record", "invoice", "customer", "department", "issued", "days_late", "amount", "currency"),
        "went into",
    ]
    assert records[0][:8] == [
        "invoices.csv:2",
        "INV-1042",
        "3M",
        "Sales",
        datetime.fromisoformat("2026-03-02"),
        95,
        4200,
        "USD",
    ]
    assert sum(Decimal(str(record[6])) for record in records) == Decimal("7000.00")


def test_checks_and_sources_are_set_out(exported):
    checks, sources = values(exported[1], "Checks"), values(exported[1], "Sources")

    assert [
        "Billings agree to the ledger",
        7000,
        4350,
        -2650,
        0,
        "Does not hold",
        INDEPENDENT,
        "Answer",
    ] in checks
    assert [
        "The rows of Amount add up to their total",
        7000,
        7000,
        0,
        0,
        "Holds",
        "Footing",
        "Answer",
    ] in checks
    [invoices] = [row for row in sources if row[:3] == ["books", "folder", "invoices"]]
    assert invoices[6] == 6
    assert re.fullmatch("[0-9a-f]{64}", invoices[-1])


def test_text_stays_text_and_a_long_number_is_given_in_full(tmp_path):
    text = 'account_id,memo,amount\n007,"=HYPERLINK(""https://example.com"")",-1234567890123456.78\n008,<r>&</r>,1\n'
    engine = open_books(tmp_path, {"a.csv": text}, {"a": "FROM books.a ORDER BY amount"})

    _, target = export(engine, "{{table a columns=memo,amount}}", question="=1+1")

    book = openpyxl.load_workbook(target)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" and re.search(r"HYPERLINK|1\+1", cell.value)]
    assert book["Answer"]["A1"].value == "=1+1"
    assert any(str(cell.value).endswith(" is -1,234,567,890,123,456.78.") for cell in cells)
    for sheet in ("a", "books.a"):
        rows = values(target, sheet)
        assert "keeps 15 digits" in rows[2][0]
        assert {"007", '=HYPERLINK("https://example.com")', "-1234567890123456.78"} <= set(rows[4])
        assert {"<r>&</r>", 1} <= set(rows[5])


def test_sheet_names_are_safe_and_distinct(tmp_path):
    names = ["answer", "history", "a" * 40 + "x", "a" * 40 + "y"]
    engine = open_books(tmp_path, queries=dict.fromkeys(names, QUERIES["billed"]))

    _, target = export(engine, " and ".join(f"{{{{{name}.total}}}}" for name in names))

    assert openpyxl.load_workbook(target).sheetnames == [
        *("Answer", "Checks", "Figures", "Sources"),
        *("answer_2", "history_2", "a" * 31, "a" * 29 + "_2", "books.invoices"),
    ]


def test_further_records_go_on_another_sheet_and_cut_text_is_said_on_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 6)
    text = f"memo,amount\n{'x' * 40_000},1.00\nb,2.00\nc,3.00\n"
    engine = open_books(tmp_path, {"a.csv": text}, {"a": "SELECT sum(amount) AS total FROM books.a"})

    _, target = export(engine, "{{a.total}}")

    front = " ".join(str(row[0]) for row in values(target, "Answer") if row)
    assert [row[0] for row in values(target, "books.a p2")[4:]] == ["a.csv:4"]
    assert "text longer than 32,767 characters is cut" in front
    assert values(target, "books.a")[4][1].endswith("[cut: a cell holds no more]")


def test_a_vendors_record_links_to_its_page_and_needs_the_vendor_no_more(tmp_path):
    account = Account(tmp_path)
    invoice = account.invoice(12000, on="2026-03-10")
    account.invoice(5000, on="2026-02-10")
    with Server(account) as server:
        engine = account.engine(server)
        engine.query(
            "march", "SELECT sum(total) AS total FROM stripe.invoices WHERE created_at >= '2026-03-01'"
        )

    _, target = export(engine, "{{march.total}}")

    [(record, link, *_)] = openpyxl.load_workbook(target)["stripe.invoices"].iter_rows(min_row=5)
    assert record.value == invoice["id"]
    assert re.fullmatch(rf"https://dashboard\.stripe\.com/.*{invoice['id']}", link.hyperlink.target)
    assert values(target, "Sources")[4][3].startswith("created_at >= 2026-03-01")


def test_only_a_web_address_becomes_a_link(tmp_path):
    with sheets.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = sheets.Sheet(sheets.Book(workbook), "a")
        for column, url in enumerate(["https://dashboard.example.com/in_1", "file:///x", "external:b.xlsx"]):
            sheet.link(column, url)

    [row] = openpyxl.load_workbook(tmp_path / "a.xlsx")["a"].iter_rows()
    assert [cell.hyperlink and cell.hyperlink.target for cell in row] == [
        *("https://dashboard.example.com/in_1", None, None)
    ]
