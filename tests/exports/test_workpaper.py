"""The face of a workbook: a report's sheets, its charts, and checks that LibreOffice can make fail."""

import io
import re
import zipfile
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from agent.answer.compose import compose
from agent.answer.document import Check, Figure
from agent.engine.records import Definition
from agent.variance.key_figure import Findings, KeyFigure
from apps.exports import calculations, sheets
from apps.exports.comparisons import Comparison, Side
from apps.exports.figures import Shown
from apps.exports.pack import Annex, Entry, Pack, Part
from apps.exports.workbook import write_workbook
from connectors.core.tables import Unit
from tests.answer.books import FILES, QUERIES, open_books
from tests.exports.libreoffice import cells, changed, differences, errors, recalculate

CASH = """\
position,step,amount,currency
1,opening,100.00,USD
2,payroll,-250.00,USD
3,rent,-50.00,USD
4,overdrawn,-200.00,USD
5,refund,30.00,USD
6,loan,470.00,USD
7,closing,300.00,USD
"""
ODD = """\
day,amount,currency,fee,rate
2026-03-02,1234567890123456.78,USD,123456789.125,1.095000
2026-03-09,-1234567890123456.01,USD,2.001,0.790000
1899-03-09,5.00,USD,,0.006400
"""
SQL = QUERIES | {
    "odd": """
        SELECT sum(amount) AS rest, sum(CASE WHEN rate > 2 THEN fee ELSE 0 END) AS nil, count(*) AS n,
            avg(DATE '2026-03-31' - day) AS age, sum(fee) - nil AS fees, max(amount) AS most
        FROM books.odd""",
    "cash": "SELECT step, amount FROM books.cash ORDER BY position",
    "tie": """
        SELECT total AS expected, owed AS found, owed - total AS difference
        FROM billed CROSS JOIN (SELECT sum(amount) AS owed FROM owed)""",
    "apart": "SELECT total AS expected, amount AS found, found - total AS difference FROM billed, late",
}
BILLING = """\
We billed {{billed.total}}, of which {{late.share|percent}} is over 90 days late.

{{table owed columns=customer,amount group=department total=amount}}

Legal had a budget of {{variance[key=Legal].budget}}.
"""
CHARTS = """\
{{chart waterfall cash x=step y=amount}}

{{table cash columns=step,amount|abs}}

{{chart line variance x=key y=budget}}

{{chart bar variance x=key y=variance}}
"""
LATE = Annex(
    "Changed: February?",
    "Records that changed an earlier period.",
    ("Record", "Date", "Amount", "Share"),
    (
        (
            *(Entry("=007", link="https://example.com/007"), Entry("2026-02-27")),
            *(Entry("($12.50)", Decimal("-12.50")), Entry("2.5%", Decimal("0.025"))),
        ),
        (Entry("8"), Entry("2026-02-30"), Entry("", Decimal("1234567890123456.78")), Entry("")),
    ),
    note="One more is left out.",
)


class Online(Part):
    address = "https://tieout.example.com/runs/1/"

    def link(self, figure):
        return f"{self.address}figures/{figure.id}/"


def written(pack):
    target = io.BytesIO()
    write_workbook(pack, target)
    return target


def rows(sheet):
    """Of `cells`, by the row's number."""
    found = {}
    for address, value in sheet.items():
        found.setdefault(int(re.sub(r"\D", "", address)), []).append(value)
    return found


def beside(sheet, label, column="B"):
    """The address of a cell in the first row that starts with this label."""
    return next(f"{column}{number}" for number, row in rows(sheet).items() if row[0] == label)


def failing(book):
    return [row[0] for row in rows(book["Checks"]).values() if "Does not hold" in row]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return open_books(tmp_path_factory.mktemp("workpaper"), FILES | {"cash.csv": CASH, "odd.csv": ODD}, SQL)


@pytest.fixture(scope="module")
def pack(engine):
    checks = [
        Check("Billings agree to what is owed", True, engine.result("tie").id, independent=True),
        Check("Most is late", True, engine.result("apart").id, tolerance=Decimal("2650.00")),
        Check("All is late", False, engine.result("apart").id, mended=True),
    ]
    billing = compose(BILLING, engine, checks=checks)
    billing = replace(billing, definitions=(Definition("late", "Past its due date.", version=3),))
    key = KeyFigure("billed", "Billed", billing.figures[0], percent=billing.figures[1], material=True)
    march = Findings("March 2026", date(2026, 3, 1), date(2026, 3, 31), "February 2026", "$100", (key,))
    parts = (
        Online("Billing", billing, engine, findings=march),
        Part("Cash/plan", compose(CHARTS, engine), engine),
    )
    made = datetime(2026, 4, 3, 23, 30, tzinfo=ZoneInfo("America/New_York"))
    return Pack("Month end", parts, "Acme & Co", "Ana", made, notices=("This ran late.",), annexes=(LATE,))


@pytest.fixture(scope="module")
def report(pack):
    return written(pack)


@pytest.fixture(scope="module")
def stored(report):
    return cells(report)


@pytest.fixture(scope="module")
def opened(report):
    return openpyxl.load_workbook(report)


@pytest.fixture(scope="module")
def failed(engine):
    """An answer whose check failed, though its sides are the same to the cent."""
    check = Check("Billings agree", False, engine.result("tie").id)
    return written(
        Pack("Billed?", (Part("Billed?", compose("{{billed.total}}", engine, checks=[check]), engine),))
    )


@pytest.fixture(scope="module")
def odd(engine):
    answer = compose("{{odd.rest}}, {{odd.nil}}, {{odd.n}}, {{odd.age}}, {{odd.fees}}, {{odd.most}}", engine)
    key = KeyFigure("most", "Most", answer.figures[-1])
    march = Findings("March 2026", date(2026, 3, 1), date(2026, 3, 31), "", "", (key,))
    return written(Pack("Odd?", (Part("Odd", answer, engine, findings=march),)))


@pytest.fixture(scope="module")
def again(report, stored, opened, failed, odd, tmp_path_factory):
    def source(sheet, label):
        """The cell that a figure points at."""
        location = opened[sheet][beside(stored[sheet], label)].hyperlink.location
        return location.replace("'", "").split("!")

    total, rent = source("Billing", "billed · total"), source("Cash plan", "rent")
    extract = "1 books.invoices"
    [amount] = [address for address, value in stored[extract].items() if value == 4200]
    # Each is too small to move a figure, or cancels out, or is of what no formula reads.
    unseen = changed(odd, "books.odd", "A8", "odd.csv:5")
    for cell, value in {"B5": 46084, "F5": 123456789.124, "F6": 2.002, "G7": 0.006401}.items():
        unseen = changed(unseen, "books.odd", cell, value)
    books = {
        "odd": odd,
        "unseen": unseen,
        "same": report,
        "failed": failed,
        "a cent": changed(report, extract, amount, 4200.01),
        "text": changed(report, *total, "7000"),
        "error": changed(report, *total, "=1/0"),
        "typed over": changed(report, "Billing", beside(stored["Billing"], "Support", "C"), 800.01),
        "sign": changed(report, *rent, 50),
    }
    return recalculate(books, tmp_path_factory.mktemp("libreoffice"))


def test_libreoffice_finds_every_stored_value_from_scratch(report, failed, again):
    for name, book in (("same", report), ("failed", failed)):
        assert not errors(again[name])
        assert not differences(book, again[name])
    assert again["same"]["Summary"]["A2"] == "All checks hold."
    # The stored values are all still those of the export, so they were not what LibreOffice gave.
    assert ("Summary", "A2") in [one[:2] for one in differences(report, again["a cent"])]


@pytest.mark.parametrize("fault", ["a cent", "text", "error"])
def test_a_wrong_cell_fails_its_checks_and_flags_the_words(again, stored, fault):
    book = again[fault]

    assert book["Summary"]["A2"] == f"Checks that do not hold: {len(failing(book)) - 1}"  # one is not counted
    assert any(name.startswith("Every figure") for name in failing(book))
    assert book["Billing"][beside(stored["Billing"], "billed · total", "C")] == "Not as worded"
    assert book["Billing"][beside(stored["Billing"], "variance · Legal · budget", "C")] == "C"  # it is blank


def test_a_cent_in_an_extract_moves_the_total_and_fails_its_control(again, stored):
    book = again["a cent"]

    assert book["Billing"][beside(stored["Billing"], "billed · total")] == pytest.approx(7000.01, abs=1e-9)
    assert [name for name in failing(book) if "books.invoices" in name and "amount" in name]


def test_a_change_that_moves_no_figure_still_fails_a_control(again):
    # Its amounts cancel out in digits that a spreadsheet does not keep, which is no cause for alarm.
    assert again["odd"]["Summary"]["A2"] == "All checks hold."
    assert [name.removeprefix("books.odd: ") for name in failing(again["unseen"])] == [
        "number of records",
        "total of day, as day numbers",
        "total of fee × place in the list",
        "total of rate",
        "total of rate × place in the list",
    ]


def test_a_figure_that_no_amount_goes_into_is_not_called_live(again):
    book, names = again["odd"], ("rest", "nil", "n", "age", "fees")

    ticks = [book["Odd"][beside(book["Odd"], f"odd · {name}", "C")] for name in names]
    assert ticks == ["P", "C", "✓R", "C", "✓R"]
    kinds = [row[-1].partition(".")[0] for row in rows(book["Figures"]).values()][3:8]
    assert kinds == ["Pasted", "Constant", "Live", "Constant", "Live"]


def test_a_key_figure_that_is_too_long_for_its_cell_is_given_in_full(again):
    sheet = again["odd"]["Summary"]

    said = f"A spreadsheet keeps 15 digits. In full, {beside(sheet, 'Most')} is 1,234,567,890,123,456.78."
    assert said in sheet.values()


def test_a_figure_that_is_typed_over_no_longer_foots(again):
    book = again["typed over"]

    assert [name for name in failing(book) if name.startswith("The rows")] == [
        "The rows of Amount add up to Total Support",
        "The rows of Amount add up to their total",
    ]
    assert "Does not foot" in book["Billing"].values()


def test_a_change_of_sign_is_caught_where_the_table_drops_signs(again, stored):
    book, rent = again["sign"], beside(stored["Cash plan"], "rent")

    assert (stored["Cash plan"][rent], book["Cash plan"][rent]) == (50, -50)
    assert "The steps from opening add up to overdrawn" in failing(book)


def test_a_check_that_failed_in_tieout_stays_failed(again):
    assert again["failed"]["Answer"]["A2"] == "Checks that do not hold: 1"
    assert failing(again["failed"]) == ["Billings agree"]


def test_a_check_shows_what_it_allows_and_a_mended_one_is_not_counted(stored):
    lines = [row[:6] for row in rows(stored["Checks"]).values()]

    assert ["Billings agree to what is owed", 7000, 7000, 0, 0, "Holds"] in lines
    assert ["Most is late", 7000, 4350, -2650, 2650, "Holds"] in lines
    assert ["Not agreed to an independent total: Cash plan."] in lines
    assert lines[-2][0].startswith("Not counted")
    assert lines[-1] == ["All is late", 7000, 4350, -2650, 0, "Does not hold"]


@pytest.mark.parametrize(
    ("amount", "places", "warned"),
    [
        ("0.00", 2, False),
        ("10.125", 3, False),
        ("123456789.333333333333333333", 2, False),
        ("999999999999.99", 2, False),
        ("1234567890123456.78", -2, True),
    ],
)
def test_a_difference_is_judged_to_the_cent_or_says_that_it_cannot_be(amount, places, warned):
    comparison = Comparison(Side(Decimal(amount)), Side(Decimal(amount)))

    assert (comparison.places, bool(comparison.caveat)) == (places, warned)


def test_a_report_opens_on_its_heading_and_key_figures(stored, opened):
    lines = list(rows(stored["Summary"]).values())

    assert opened.sheetnames[:7] == [
        *("Summary", "Billing", "Cash plan", "Changed February", "Checks", "Figures", "Sources")
    ]
    assert lines[:3] == [["Month end"], ["All checks hold."], ["Entity", "Acme & Co"]]
    assert lines[3] == ["Period or basis", "March 2026 (1 to 31 March 2026)."]
    assert ["March 2026 (1 to 31 March 2026), against February 2026. Material: $100."] in lines
    assert ["Prepared by", "Ana"] in lines
    assert ["Date", datetime.fromisoformat("2026-04-03")] in lines
    assert ["This ran late."] in lines
    assert ["Billed", 7000, "no data", pytest.approx(4350 / 7000), "Material"] in lines
    links = {cell.hyperlink.location for row in opened["Summary"] for cell in row if cell.hyperlink}
    assert {f"'{name}'!A1" for name in opened.sheetnames[1:]} <= links


def test_each_figure_links_to_its_trace_where_there_is_an_address(pack, opened):
    def targets(sheet):
        return {cell.hyperlink.target for row in opened[sheet] for cell in row if cell.hyperlink} - {None}

    traces = [f"{Online.address}figures/f{n + 1}/" for n in range(len(pack.parts[0].answer.figures))]
    assert targets("Figures") == set(traces)
    assert targets("Billing") == {Online.address, *traces[:2], traces[-1]}
    assert not targets("Cash plan")


def test_only_what_is_pasted_is_marked_and_the_legend_has_only_the_ticks_used(engine, monkeypatch):
    monkeypatch.setattr(calculations.Calculations, "pasted", lambda *cell: "A rank." * (cell[3] == "share"))
    answer = compose("{{billed.total}} and {{late.share|percent}}", engine)

    target = written(Pack("Late?", (Part("Late?", answer, engine),)))

    book, sheet = cells(target), openpyxl.load_workbook(target)["Answer"]
    for label, tick in (("billed · total", "✓R"), ("late · share", "P")):
        cell = sheet[beside(book["Answer"], label)]
        assert (bool(cell.font.italic), bool(cell.fill.fill_type)) == (tick == "P",) * 2
        assert book["Answer"][cell.offset(column=1).coordinate] == tick
    assert [row[0] for row in rows(book["Answer"]).values() if len(row[0]) <= 2] == ["✓R", "P"]
    assert [row[-1] for row in rows(book["Figures"]).values()][-2:] == ["Live.", "Pasted. A rank."]


def test_a_waterfall_is_stacked_from_zero_on_either_side(again):
    def pieces(book):
        sheet = again[book]["Chart data"]
        return [[sheet.get(f"{column}{row}", 0) for column in "FGHIJK"] for row in range(6, 13)]

    # The unseen base, a total, then a rise and a fall, each above and below zero.
    assert pieces("same") == [
        [0, 100, 0, 0, 0, 0],
        [0, 0, 0, 0, 100, -150],
        [-150, 0, 0, 0, 0, -50],
        [0, -200, 0, 0, 0, 0],
        [-170, 0, 0, -30, 0, 0],
        [0, 0, 300, -170, 0, 0],
        [0, 300, 0, 0, 0, 0],
    ]
    assert pieces("sign")[2] == [-100, 0, 0, -50, 0, 0]
    assert [again[book]["Chart data"]["E8"] for book in ("same", "sign")] == [
        "rent\n($50.00)",
        "rent\n$50.00",
    ]


def test_charts_are_native_cover_nothing_and_plot_no_missing_value(opened, stored):
    waterfall, line, bar = charts = opened["Cash plan"]._charts

    assert (waterfall.grouping, line.tagname, bar.tagname) == ("stacked", "lineChart", "barChart")
    for chart in charts:
        covered = range(chart.anchor._from.row + 1, chart.anchor.to.row + 2)
        assert not [v for row in covered for v in rows(stored["Cash plan"]).get(row, []) if str(v).strip()]
        assert all(series.val.numRef.f.startswith("'Chart data'!") for series in chart.series)
    # Legal, the second, has no budget.
    points = {point.idx: float(point.v) for point in line.series[0].val.numRef.numCache.pt}
    assert points == {0: 700, 2: 300, 3: 900, 4: 50, 5: 100}
    assert beside(stored["Chart data"], "Legal", "C") not in stored["Chart data"]


def test_an_annex_is_typed_and_marked_as_pasted(opened):
    sheet = opened["Changed February"]
    (record, day, amount, share), second = sheet.iter_rows(min_row=5)

    assert re.search("pasted.*One more is left out", sheet["A3"].value)
    assert (record.value, record.data_type, record.hyperlink.target) == (
        "=007",
        "s",
        "https://example.com/007",
    )
    assert day.value == datetime.fromisoformat("2026-02-27")
    assert (amount.value, amount.font.italic) == (-12.5, True)
    assert amount.number_format.startswith('"$"#,##0.00_)')
    assert (share.value, share.number_format[:8]) == (0.025, "#,##0.0%")
    assert [cell.value for cell in second[:3]] == ["8", "2026-02-30", "1234567890123456.78"]


def test_sources_give_definitions_and_label_what_a_model_wrote(stored):
    lines = list(rows(stored["Sources"]).values())

    assert lines[lines.index(["late, version 3"]) + 1] == ["Past its due date."]
    assert ["billed", "A model."] in lines
    assert [row[2] for row in lines if row[:2] == ["books", "folder"]] == ["invoices", "plan", "cash"]


@pytest.mark.parametrize(
    ("value", "display", "unit", "currency", "held", "look"),
    [
        ("-1234.5", "($1,234.50)", Unit.MONEY, "USD", "-1234.5", '"$"#,##0.00'),
        ("-1234.5", "$1,234.50", Unit.MONEY, "USD", "1234.5", '"$"#,##0.00'),
        ("1240000", "¥1.24M", Unit.MONEY, "JPY", "1240000", '"¥"#,##0'),
        ("1.5", "KWD 1.500", Unit.MONEY, "KWD", "1.5", '"KWD "#,##0.000'),
        ("0.004", "$0.004", Unit.MONEY, "USD", "0.004", '"$"#,##0.000'),
        ("0", "did not change", Unit.MONEY, "EUR", "0", '"€"#,##0.00'),
        ("0.125", "12.5%", Unit.RATIO, None, "0.125", "#,##0.0%"),
        ("12.5", "12.5%", Unit.PERCENT, None, "12.5", '#,##0.0"%"'),
        ("0.025", "2.5 points", Unit.RATIO, None, "2.5", '#,##0.0" points"'),
        ("2.5", "2.5 points", Unit.PERCENT, None, "2.5", '#,##0.0" points"'),
    ],
)
def test_a_figure_looks_as_the_answer_words_it(value, display, unit, currency, held, look):
    shown = Shown.as_worded(Figure("f1", Decimal(value), display, unit, currency, "a", "id", 1, "amount"))

    assert (shown.value, shown.look) == (Decimal(held), f'{look}_);({look});"–"_)')


def test_odd_text_leaves_a_file_within_excels_limits(pack):
    odd = "+a\x00\x1b_x0041_<&\ud800\uffff" + "𝒜" * 40
    long = Entry("x", link="https://example.com/" + "[" * 1000)
    answer, label = pack.parts[1].answer, "\ufffe"
    waterfall = answer.blocks[0]
    marks = tuple(replace(mark, label=label) for mark in waterfall.marks)
    answer = replace(answer, blocks=(replace(waterfall, title=label, marks=marks), *answer.blocks[1:]))
    part = replace(pack.parts[1], title=odd, answer=answer)
    annex = Annex(odd, odd, (odd, "link"), ((Entry(odd), long),))

    with zipfile.ZipFile(written(Pack(odd * 700, (part, part), odd, odd, annexes=(annex,)))) as archive:
        parts = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist()]

    def all_of(tag):
        return [element for part in parts for element in part.findall(f".//{{*}}{tag}")]

    names = [sheet.get("name") for sheet in all_of("sheet")]
    assert len(set(names)) == len(names)
    assert max(len(name.encode("utf-16-le")) for name in names) <= 2 * 31
    assert max(float(row.get("ht", 0)) for row in all_of("row")) <= 409
    assert max(len(one.get("Target")) for one in all_of("Relationship")) <= sheets.MAX_LINK_LENGTH
    assert not [row for row in all_of("row") if row.get("hidden")]
    assert "+a_x0000__x001B__x005F_x0041_<&?_xFFFF_" + "𝒜" * 40 in [text.text for text in all_of("t")]
