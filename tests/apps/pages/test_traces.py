import csv
from decimal import Decimal
from io import BytesIO
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from agent.engine.working import Record
from apps.answers.records import record_tables
from apps.sources.services import add_source, save_mapping
from tests.apps.pages.helpers import TOTAL, add_books, ask, number
from tests.servers.messages import call
from tests.shared import shared


@pytest.fixture
def answer(member, visit):
    """The page of an answer that cites one query, named `r`."""

    def page(sql, text):
        run = ask(member, [call("query", name="r", sql=sql), call("answer", text=text)])
        assert run.status == "answered", [event.record for event in run.events.all()[1:]]
        return visit(run.get_absolute_url())

    return page


def test_a_total_is_exact_to_its_last_decimal_and_its_lines_add_up_to_it(workspace, answer, visit):
    file = shared("samples/focus/focus_sample.csv")
    add_source(workspace, "cloud", "folder", {"path": str(file.parent)}, trusted=True)
    with file.open(newline="") as lines:
        azure = [row["BilledCost"] for row in csv.DictReader(lines) if row["ProviderName"] == "Microsoft"]
    sql = "SELECT sum(billedcost) AS cost FROM cloud.focus_sample WHERE providername = 'Microsoft'"

    first = visit(answer(sql, "Microsoft billed {{r.cost}}.").one("a.figure")["href"])

    assert first.one("#exact").text == "1.97651418586"
    listed = [row.all("td")[0].text for row in first.all("#records tbody tr")]
    assert sorted(map(Decimal, listed)) == sorted(map(Decimal, azure))
    assert first.texts("#records thead th")[:2] == ["Record", "billedcost"]
    assert "tags" in first.texts("#records thead th")
    for page in first, visit(first.one("#terms-next")["href"]):
        *terms, total = map(number, page.texts("#working td.number"))
        assert sum(terms) == total == Decimal("1.97651418586")


def test_a_ratio_opens_a_level_at_a_time_down_to_one_record_and_back(books, answer, visit):
    sql = "SELECT sum(amount) FILTER (WHERE region = 'south') / sum(amount) AS share FROM books.sales"
    address = answer(sql, "The south gave {{r.share|percent}} of sales.").one("a.figure")["href"]

    ratio = visit(address)
    total = visit(ratio.all("#working a.figure")[1]["href"])
    record = visit(total.all("#working a.figure")[1]["href"])

    assert ratio.texts("#working a.figure") == ["$75.00", "$1,075.25"]
    assert "the model" in ratio.one("#trace").text and sql in ratio.texts("pre")
    assert total.texts("#working td.number") == ["$1,200.50", "($200.25)", "$75.00", "$1,075.25"]
    assert record.texts("#records dd")[:2] == ["sales.csv:3", "-200.25"]
    assert visit(record.link("Up a level")).link("Up a level") == address


def test_a_trace_reads_as_a_working_with_its_branch_and_its_filters(books, answer, visit):
    sql = """SELECT CASE WHEN net > 0 THEN south / net END AS share FROM (
        SELECT sum(amount) FILTER (WHERE region = 'south') AS south, sum(amount) AS net
        FROM books.sales WHERE customer <> 'Ash' OR amount > 0)"""

    page = visit(answer(sql, "The south gave {{r.share|percent}} of sales.").one("a.figure")["href"])

    assert page.texts(".reasons li") == ["net > 0 is true: net is $1,075.25."]
    assert page.texts(".equation p")[:2] == ["So it takes south ÷ net", "= $75.00 ÷ $1,075.25"]
    assert page.texts("#filters li") == [
        "Kept WHERE customer <> 'Ash' OR amount > 0 On books.sales.",
        "Counted FILTER (WHERE region = 'south') Only for south. On books.sales.",
    ]


def test_exchange_rates_come_after_the_records_that_they_convert(workspace, tmp_path, answer, visit):
    add_books(workspace, tmp_path, exchange_rates="code,rate\nEUR,1.1\n", orders="code,units\nEUR,7\n")
    sql = "SELECT sum(units * rate) AS x FROM books.orders JOIN books.exchange_rates USING (code)"

    page = visit(answer(sql, "It was {{r.x}}.").one("a.figure")["href"])

    assert page.texts("#records .help code") == ["books.orders", "books.exchange_rates"]


def test_a_negative_operand_keeps_its_sign(books, answer, visit):
    sql = "SELECT min(amount) / (max(amount) - 1 * min(amount)) AS x FROM books.sales"

    page = visit(answer(sql, "It was {{r.x}}.").one("a.figure")["href"])

    assert page.texts(".equation p")[1] == "= (−$200.25) ÷ ($1,200.50 − 1 × (−$200.25))"
    assert page.texts(".equation p")[2].startswith("= −0.142959")


def test_records_sort_by_any_column_and_stay_sorted_from_page_to_page(workspace, answer, visit, tmp_path):
    def file(amounts):
        return "name,amount,currency\n" + "".join(f"n{amount},{amount}.00,USD\n" for amount in amounts)

    add_books(workspace, tmp_path, costs=file(range(1, 151)), sales=file(n * 7 % 120 for n in range(120)))
    sql = "SELECT sum(amount) AS total FROM (FROM books.costs UNION ALL FROM books.sales)"

    def amounts(page):
        return [int(number(row.all("td")[0].text)) for row in page.all("#records tbody")[-1].all("tr")]

    def sort(page):
        return visit(page.all("#records thead")[-1].link("amount").removesuffix("#records"))

    first = visit(answer(sql, "In all, {{r.total}}.").one("a.figure")["href"])
    largest = sort(visit(first.one("#records-next")["href"]))
    rest = visit(largest.one("#records-next")["href"])

    assert amounts(largest) + amounts(rest) == list(range(119, -1, -1))
    assert amounts(sort(rest)) == list(range(50))
    assert amounts(visit(first.one("#records-next")["href"] + "&sort=books.none.x"))[:2] == [0, 7]


def test_a_trace_shows_the_mapping_that_a_figure_came_through(books, answer, visit):
    mapped = "SELECT customer AS invoice_id, DATE '2024-01-31' AS date, amount, currency FROM books.sales"
    save_mapping(books, "settlements", mapped)

    page = answer("SELECT sum(amount) AS paid FROM books.settlements", "Customers paid {{r.paid}}.")

    assert mapped in visit(page.one("a.figure")["href"]).one("#sql details").text


def test_a_zero_from_no_rows_shows_what_was_searched(books, answer, visit):
    sql = "SELECT count(*) AS n FROM books.sales WHERE amount > 0 AND customer = 'Birch'"

    page = visit(answer(sql, "Birch had {{r.n}} sales.").one("a.figure")["href"])

    assert page.one("#exact").text == "0"
    assert "No source record went into this value" in page.one("#records").text
    assert "books.sales" in page.one("#fetches").text and "3 rows" in page.one("#fetches").text


def test_a_table_hangs_parentheses_and_links_every_figure(books, answer):
    sql = "SELECT customer, sum(amount) AS amount FROM books.sales GROUP BY 1 ORDER BY 1"

    page = answer(sql, "Sales by customer.\n\n{{table r total=amount}}")

    assert list(map(number, page.texts("td.number a.figure"))) == [1200.5, -200.25, 75, 1075.25]
    assert page.texts(".hung") == [")"]
    assert "1,075.25" in page.one("tr.total").text


def test_an_address_that_names_no_level_is_not_found(member, books, visit):
    run = ask(member, TOTAL)
    figure = visit(run.get_absolute_url()).one("a.figure")["href"]
    result = f"{run.get_absolute_url()}results/{run.results.get().id}/"

    for query in "path=3", "path=0.0.0.0", "path=-1", "path=a", "path=1..2", "terms=2", "records=0":
        visit(f"{figure}?{query}", 404)
    for url in f"{result}2/1/", f"{result}0/1/", f"{result}1/2/", f"{run.get_absolute_url()}figures/none/":
        visit(url, 404)


def test_a_trace_outlives_its_file_but_not_its_evidence(client, member, books, visit, tmp_path):
    run = ask(member, TOTAL)
    page = visit(run.get_absolute_url())
    (tmp_path / "sales.csv").unlink()
    assert visit(page.one("a.figure")["href"]).one("#exact").text == "1075.25"

    for file in member.workspace.folder.rglob("*.parquet"):
        file.write_bytes(b"altered")

    assert "missing or was altered" in visit(page.one("a.figure")["href"]).one("#trace").text
    assert b"No workbook was made" in client.get(page.link("Excel workbook"), follow=True).content


def test_markup_from_a_source_stays_text(workspace, answer, visit, tmp_path):
    name = "<script>alert()</script><b id=x>"
    add_books(workspace, tmp_path, sales=f"customer,amount,currency\n{name},5.00,USD\nAsh,1.00,USD\n")
    sql = "SELECT customer, sum(amount) AS amount FROM books.sales GROUP BY 1 ORDER BY 2 DESC"

    page = answer(sql, "{{r[1].customer}} led.\n\n{{table r}}\n\n{{chart bar r x=customer y=amount}}")

    for shown in page, visit(page.all("a.figure")[0]["href"]), visit(page.one("#results a")["href"]):
        assert name in shown.one("main").text
        assert not shown.all("main script") and not shown.all("#x")


@pytest.mark.parametrize(
    ("link", "kept"),
    [("https://vendor.example/in_1", True), ("javascript:alert()", False), ("http://vendor.example", False)],
)
def test_a_record_links_to_its_vendor_only_by_https(link, kept):
    (table,) = record_tables([Record("s", "t", "in_1", link, {}, ())], ZoneInfo("UTC"))

    assert table.records[0].link == (link if kept else None)


def test_a_column_of_records_keeps_every_digit_and_drops_only_a_shared_tail_of_zeros():
    amounts = "123456789012345678901234567.123400000", "5.000000000"
    records = [Record("s", "t", "r", None, {"note": "a", "n": Decimal(n)}, ("n",)) for n in amounts]

    (table,) = record_tables(records, ZoneInfo("UTC"))

    assert [row.values[0].text for row in table.records] == ["123456789012345678901234567.1234", "5.0000"]


def test_the_button_downloads_the_answer_as_a_workbook(client, member, books, visit):
    page = visit(ask(member, TOTAL).get_absolute_url())

    response = client.get(page.link("Excel workbook"))

    assert response["Content-Disposition"] == 'attachment; filename="what-were-sales.xlsx"'
    book = openpyxl.load_workbook(BytesIO(response.getvalue()), data_only=True)
    assert {1075.25, "sales.csv:3"} <= {value for sheet in book for row in sheet.values for value in row}


def test_a_ratio_opens_as_it_was_shown_and_its_warning_is_not_laid_on_a_part(
    workspace, tmp_path, answer, visit
):
    add_books(workspace, tmp_path, sales="id,amount,cost\na,800.00,310.00\nb,200.00,\n")
    sql = "SELECT sum(cost) / sum(amount) AS share FROM books.sales"
    link = answer(sql, "Costs took {{r.share|percent}}. A blank cost is left out.").one("a.figure")["href"]

    top, sales = visit(link), visit(f"{link}?path=1")

    assert (top.one("h1").text, top.one("#exact").text[:4]) == ("31.0%", "0.31")
    assert top.one(".warning").text.startswith("sum(cost)")
    assert sales.one("h1").text == "1,000.00"
    assert sales.one(".warning").text.startswith("Of the whole figure")
