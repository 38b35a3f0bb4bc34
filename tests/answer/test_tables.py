from decimal import Decimal

import pytest

from agent.answer.compose import compose
from agent.answer.tables import MAX_TABLE_ROWS
from agent.answer.terminal import plain
from agent.errors import Refused
from tests.answer.books import QUERIES, open_books

MORE = {
    "receipts": "SELECT currency, payer, amount FROM books.receipts ORDER BY payer",
    "rates": "SELECT line, actual / budget AS used FROM books.plan ORDER BY line",
    "shares": "SELECT customer, amount / sum(amount) OVER () AS share FROM books.invoices ORDER BY customer",
    "days": "SELECT customer, amount / 7 AS daily FROM books.invoices ORDER BY customer",
    "unordered": "SELECT customer, amount FROM books.invoices",
    "gapped": "SELECT * FROM books.movements WHERE movement <> 'new' ORDER BY position",
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return open_books(tmp_path_factory.mktemp("tables"), queries=QUERIES | MORE)


def rows(markdown, engine):
    [grid] = compose(markdown, engine).blocks
    return [[plain(cell) for cell in row.cells] for row in grid.rows]


def records(engine, figure):
    with engine.trace(engine.results.get(figure.result_id), figure.row, figure.column) as trace:
        return sorted(record.values["customer"] for record in trace.records())


def test_a_table_says_when_rounding_may_keep_it_from_adding_up(engine):
    assert "rounded" in compose("{{table days total=daily}}", engine).blocks[0].note
    assert compose("{{table owed total=amount}}", engine).blocks[0].note == ""


def test_rows_past_the_limit_are_folded_and_the_total_covers_them(engine):
    answer = compose('{{table owed columns=customer,amount:"Owed" total=amount limit=2}}', engine)

    assert answer.text.split("\n\n")[0].splitlines() == [
        "Customer         Owed",
        "─────────────────────",
        "3M          $4,200.00",
        "Five Guys   $1,500.50",
        "All others  $1,299.50",
        "─────────────────────",
        "Total       $7,000.00",
    ]
    assert records(engine, answer.figures[2]) == ["Acme", "Globex", "Initech", "Studio 54"]
    assert len(records(engine, answer.figures[3])) == 6


def test_each_group_has_its_own_limit_and_a_subtotal_of_all_its_rows(engine):
    assert rows("{{table owed columns=customer,amount group=department total=amount limit=1}}", engine) == [
        ["Sales", "3M", "$4,200.00"],
        ["All others", "", "$1,800.75"],
        ["Total Sales", "", "$6,000.75"],
        ["Support", "Studio 54", "$800.00"],
        ["All others", "", "$199.25"],
        ["Total Support", "", "$999.25"],
        ["Total", "", "$7,000.00"],
    ]


def test_several_columns_can_be_totalled_and_negatives_are_bracketed(engine):
    shown = rows("{{table variance total=budget,actual,variance}}", engine)

    assert shown[1] == ["Legal", "n/a", "$40.00", "($40.00)"]
    assert shown[-1] == ["Total", "$2,050.00", "$1,855.00", "($45.00)"]


def test_a_table_of_amounts_alone_still_labels_its_total(engine):
    assert rows("{{table owed columns=amount total=amount limit=1}}", engine) == [
        ["", "$4,200.00"],
        ["All others", "$2,800.00"],
        ["Total", "$7,000.00"],
    ]


def test_currencies_get_subtotals_and_no_grand_total(engine):
    [grid] = compose("{{table receipts group=currency total=amount}}", engine).blocks

    assert [plain(row.cells[2]) for row in grid.rows if row.role != "body"] == ["$120.00", "¥500"]
    assert "currencies differ" in grid.note


def test_shares_add_up_to_the_whole(engine):
    shown = rows('{{table shares columns=customer,share|percent:"Share" total=share}}', engine)

    assert [shown[0], shown[-1]] == [["3M", "60.0%"], ["Total", "100.0%"]]


def test_a_cut_table_without_a_total_says_what_it_left_out(engine):
    assert compose("{{table owed limit=2}}", engine).blocks[0].note == "2 of 6 rows are shown."


def test_a_total_takes_no_name_that_is_in_use_and_follows_a_new_version(tmp_path):
    engine = open_books(tmp_path, queries={"owed": QUERIES["owed"], "owed_total": QUERIES["late"]})
    markdown = "{{table owed total=amount}} {{owed_total.amount}}"
    compose(markdown, engine)
    engine.query("owed", "SELECT customer, amount FROM books.invoices WHERE department = 'Support'")

    *_, total, late = compose(markdown, engine).figures

    assert (total.value, late.value) == (Decimal("999.25"), Decimal("4350.00"))


def test_a_long_result_is_folded_at_the_most_rows_that_a_table_shows(tmp_path):
    lines = "".join(f"item {chr(0x4E00 + n)}x,1.00,USD\n" for n in range(MAX_TABLE_ROWS + 50))
    engine = open_books(tmp_path, {"a.csv": "name,amount,currency\n" + lines}, {"a": "FROM books.a"})

    shown = rows("{{table a columns=name,amount total=amount}}", engine)

    assert shown[MAX_TABLE_ROWS:] == [["All others", "$50.00"], ["Total", "$250.00"]]


def test_a_column_has_one_precision_and_a_title_in_words(tmp_path):
    text = "CustomerID,UnitCost,late_pct,currency\na,12.5,40,USD\nb,0.004,0.03,USD\nc,0.0000007,2,USD\n"
    engine = open_books(
        tmp_path, {"a.csv": text}, {"a": "SELECT customerid, unitcost, late_pct FROM books.a"}
    )

    [grid] = compose("{{table a}}", engine).blocks

    assert [plain(heading.spans) for heading in grid.headings] == ["Customer ID", "Unit cost", "Late %"]
    assert [[plain(cell) for cell in row.cells[1:]] for row in grid.rows] == [
        ["$12.500", "40.00%"],
        ["$0.004", "0.03%"],
        ["$0.0000007", "2.00%"],
    ]


def test_a_waterfall_stands_on_its_first_and_last_rows(engine):
    answer = compose("{{chart waterfall bridge x=movement y=amount}}", engine)

    marks = [(m.label, answer.figure(m.figure).display, m.grounded) for m in answer.blocks[0].marks]
    assert marks == [
        ("opening", "$3,200.00", True),
        ("new", "$250.00", False),
        ("contraction", "−$150.00", False),
        ("churn", "−$400.00", False),
        ("fx", "$0.00", False),
        ("closing", "$2,900.00", True),
    ]


@pytest.mark.parametrize(
    ("steps", "grounded"),
    [
        ([100, -40, 60, -10, 50], [True, False, True, False, True]),
        ([100, 100, -50, 150], [True, False, False, True]),
    ],
)
def test_a_subtotal_is_told_from_a_movement_of_the_same_size(tmp_path, steps, grounded):
    text = "n,step,amount\n" + "".join(f"{n},{'abcde'[n]},{amount}.00\n" for n, amount in enumerate(steps))
    engine = open_books(tmp_path, {"a.csv": text}, {"a": "FROM books.a ORDER BY n"})

    [chart] = compose("{{chart waterfall a x=step y=amount}}", engine).blocks

    assert [mark.grounded for mark in chart.marks] == grounded


@pytest.mark.parametrize(
    ("markdown", "advice"),
    [
        ("{{table receipts total=amount}}", "cannot be added up"),
        ("{{table rates total=used}}", "rates do not add up"),
        ("{{table bridge total=amount}}", "'closing' already sums the others"),
        ("{{table owed total=customer}}", "is not an amount"),
        ("{{table owed columns=customer total=amount}}", "must be in columns="),
        ("{{table variance columns=key,variance|abs total=variance}}", "both signs"),
        ("{{table unordered limit=2}}", "no ORDER BY"),
        ("{{table owed limit=201}}", "at most 200 rows"),
        ("{{table owed sort=amount}}", "one of columns=, total=, group=, limit="),
        ("{{chart waterfall gapped x=movement y=amount}}", "does not foot.*by \\$250.00"),
        ("{{chart bar receipts x=payer y=amount}}", "JPY and USD"),
        ("{{chart line unordered x=customer y=amount}}", "no ORDER BY"),
        ("{{chart pie owed x=customer y=amount}}", "waterfall, bar or line"),
        ("{{chart bar owed x=customer}}", "both x= and y="),
    ],
)
def test_a_table_or_chart_that_would_mislead_is_refused(engine, markdown, advice):
    with pytest.raises(Refused, match=advice):
        compose(markdown, engine)
