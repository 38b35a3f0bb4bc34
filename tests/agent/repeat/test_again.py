from dataclasses import replace
from decimal import Decimal

import pytest

from agent.answer.document import Check
from agent.engine.mappings import mapping
from agent.errors import Delayed
from connectors.core.errors import RetryAt, SourceError
from tests.agent.repeat.shop import SALES, Shop, changed, moved, words
from tests.engine.fixtures import source, table
from tests.memory import NOW

PAID = "SELECT sum(amount) AS amount FROM shop.sales WHERE status = 'paid'"
TOP = "SELECT customer, sum(amount) AS amount FROM shop.sales GROUP BY 1 ORDER BY 2 DESC"
ALL = "SELECT sum(amount) AS amount FROM shop.sales"
SAID = "Sales fell to {{paid.amount}}."


@pytest.fixture
def shop(tmp_path):
    return Shop.open(tmp_path)


def test_when_nothing_moved_the_words_stand_and_say_whose_they_are(shop):
    first = shop.ask(SAID, paid=PAID)
    shop.write(sales=SALES.replace("40.00", "45.00"))

    again = shop.again(first)

    assert (moved(again), changed(again), words(again)) == ([], [], ["Sales fell to $1,000.00."])
    assert "those of the earlier answer" in again.answer.notices[0]


def test_words_go_once_a_figure_moves_and_do_not_come_back(shop):
    first = shop.ask(SAID + '\n\n{{chart bar top x=customer y=amount title="Ash leads"}}', paid=PAID, top=TOP)
    shop.write(sales=SALES.replace("300.00", "900.50"))

    again = shop.again(first)

    assert moved(again) == [
        ("Amount", "$1,000.00", "$1,600.50", "+$600.50"),
        ("Birch, amount", "$300.00", "$900.50", "+$600.50"),
    ]
    for run in again, shop.again(again):
        assert words(run) == ["Amount (paid): $1,600.50"]
        assert "fell" not in run.answer.text and "leads" not in run.answer.text
        assert "left out" in run.answer.notices[-1]


def test_a_new_leader_is_not_set_against_the_old_one(shop):
    first = shop.ask("{{top[1].customer}} led, with {{top[1].amount}}.", top=TOP)
    shop.write(sales=SALES.replace("300.00", "540.01").replace("500.00", "499.00"))

    assert moved(shop.again(first)) == [
        ("Birch, amount", "$300.00", "$540.01", "+$240.01"),
        ("Ash, amount", "$540.00", "$539.00", "−$1.00"),
    ]


def test_a_name_that_changes_is_told_of_though_it_is_no_figure(shop):
    first = shop.ask("{{top[1].customer}} led.", top=TOP)
    shop.write(sales=SALES.replace("300.00", "900.00"))

    again = shop.again(first)

    assert (again.repeated.others, words(again)) == (("top",), ["Row 1, customer (top): Birch"])


def test_rows_that_come_and_go_have_no_difference_and_ranks_are_not_names(shop):
    ranked = f"SELECT row_number() OVER (ORDER BY amount DESC) AS place, * FROM ({TOP}) ORDER BY 1"
    first = shop.ask("{{table top total=amount}}", top=ranked)
    shop.write(sales=SALES.replace("A3,Cedar,paid,200.00", "A9,Dogwood,paid,700.00"))

    assert moved(shop.again(first)) == [
        ("Dogwood, amount", None, "$700.00", ""),
        ("Amount", "$1,040.00", "$1,540.00", "+$500.00"),
        ("Cedar, amount", "$200.00", None, ""),
    ]


def test_a_difference_between_rows_follows_the_rows_and_not_their_numbers(shop):
    first = shop.ask("It {{top[customer=Cedar].amount|from top[customer=Birch].amount}}.", top=TOP)
    shop.write(sales=SALES.replace("200.00", "800.00"))

    again = shop.again(first)

    assert moved(again) == [("Change", "−$100.00", "$500.00", "+$600.00")]
    assert again.repeated.figures[0].where == "The change from top[Birch].amount to top[Cedar].amount"


def test_a_rate_moves_in_points_and_is_scaled_once(shop):
    share = "sum(amount) FILTER (WHERE customer = 'Birch') / sum(amount)"
    sql = f"SELECT {share} AS share, 100 * {share} AS pct FROM shop.sales WHERE status = 'paid'"
    first = shop.ask("It is {{r.share|percent}}, or {{r.pct|percent}}.", r=sql)
    shop.write(sales=SALES.replace("200.00", "700.00"))

    assert [row[1:] for row in moved(shop.again(first))] == [("30.0%", "20.0%", "−10.0 points")] * 2


def test_each_version_of_a_name_is_repeated_and_an_unused_query_is_not(shop):
    shop.write(notes="a,b\nx,1\n")
    first = shop.ask(
        "{{kept.amount}} of {{r.amount}}.", r=PAID, kept="SELECT * FROM r", spare="FROM shop.notes", r_=ALL
    )
    shop.write(sales=SALES.replace("500.00", "501.00"))
    (shop.folder / "notes.csv").unlink()

    assert [figure.value for figure in shop.again(first).answer.figures] == [1001, 1041]


def test_one_inserted_line_is_one_record_and_a_line_that_left_the_filter_has_changed(shop):
    first = shop.ask(SAID, paid=PAID)
    edited = SALES.replace("A1,", "A0,Elm,paid,0.125,USD\nA1,").replace("Birch,paid", "Birch,open")
    shop.write(sales=edited.replace("A3,Cedar,paid,200.00,USD\n", ""))

    assert changed(shop.again(first)) == [
        ("changed", "sales.csv:4", {"status": ("paid", "open")}),
        ("added", "sales.csv:2", {}),
        ("removed", "sales.csv:4", {}),
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Ash,x,5 Ash,x,5 Ash,x,5 Oak,y,7", [("added", "sales.csv:4", {})]),
        ("Oak,y,7 Ash,x,5", [("removed", "sales.csv:3", {})]),
        ("Oak,y,7 Ash,x,5 Ash,x,5", []),
        ("Ash,x,5 Ash,x,5 Oak,y,8", [("changed", "sales.csv:4", {"amount": ("7", "8")})]),
        ("Ash,x,5 Ash,x,5 Oak,z,7", [("changed", "sales.csv:4", {"memo": ("y", "z")})]),
        ("Ash,x,5 Ash,x,5 Elm,z,7", [("added", "sales.csv:4", {}), ("removed", "sales.csv:4", {})]),
    ],
)
def test_lines_with_no_id_are_matched_by_content_and_twins_are_counted(tmp_path, lines, expected):
    shop = Shop.open(tmp_path, sales="customer,memo,amount\nAsh,x,5\nAsh,x,5\nOak,y,7\n")
    first = shop.ask(SAID, paid=ALL)
    shop.write(sales="\n".join(["customer,memo,amount", *lines.split()]))

    assert changed(shop.again(first)) == expected


def test_a_record_that_another_one_moved_out_is_listed_with_its_cause(shop):
    shop.write(people="customer,region\nAsh,north\nBirch,north\nCedar,south\n")
    first = shop.ask(SAID, paid=f"{ALL} JOIN shop.people USING (customer) WHERE region = 'north'")
    shop.write(people="customer,region\nAsh,north\nBirch,south\nCedar,south\n")

    assert changed(shop.again(first)) == [
        ("changed", "people.csv:3", {"region": ("north", "south")}),
        ("left", "sales.csv:3", {}),
    ]


@pytest.mark.parametrize(("pushdown", "kinds"), [(False, ["changed", "removed"]), (True, ["vanished"] * 2)])
def test_a_vendor_is_read_afresh_and_a_narrow_read_claims_no_deletion(tmp_path, pushdown, kinds):
    invoices = table("invoices", "status:text total:money2", "open 1.00", "open 2.00", "open 4.00")
    shop = Shop.open(tmp_path, source(invoices, pushdown=pushdown))
    first = shop.ask(
        "{{r.owed}} is owed.", r="SELECT sum(total) AS owed FROM s.invoices WHERE status = 'open'"
    )
    invoices[1][0]["status"] = "paid"
    del invoices[1][1]

    again = shop.again(first)

    assert moved(again) == [("Owed", "$7.00", "$4.00", "−$3.00")]
    assert [kind for kind, *_ in changed(again)] == kinds
    assert pushdown == any("status = open" in note for note in again.repeated.tables[0].notes)


def test_the_clock_moves_and_the_reader_is_told(tmp_path):
    shop = Shop.open(tmp_path, sales="id,due,amount\na,2026-06-01,5.00\nb,2026-06-20,7.00\n")
    late = shop.ask("{{r.amount}} is late.", r=f"{ALL} WHERE due < current_date")
    every = shop.ask("{{r.amount}} in all.", r=ALL)

    again = shop.again(late, days=10)

    assert (moved(again), changed(again)) == (
        [("Amount", "5.00", "12.00", "+7.00")],
        [("entered", "sales.csv:3", {})],
    )
    assert "was 2026-06-15 and is now 2026-06-25" in again.answer.notices[0]
    assert "date" not in " ".join(shop.again(every, days=10).answer.notices)


def test_a_changed_mapping_is_used_and_named(shop):
    def mapped(amount):
        sql = f"SELECT invoice invoice_id, DATE '2026-01-01' AS date, {amount} amount, currency FROM sales"
        held = shop.engine.sources["shop"]
        shop.engine.sources["shop"] = replace(held, mappings={"settlements": mapping("settlements", sql)})

    mapped("amount")
    first = shop.ask("{{r.amount}} came in.", r="SELECT sum(amount) AS amount FROM shop.settlements")
    mapped("-amount")

    again = shop.again(first)

    assert moved(again) == [("Amount", "$1,040.00", "−$1,040.00", "−$2,080.00")]
    assert again.answer.notices[0].startswith("The mapping shop.settlements has changed")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SALES.replace("amount", "net"), "amount"),
        (SALES.replace("0,USD", "0,EUR", 1), "EUR"),
        (None, "sales"),
    ],
)
def test_a_query_that_no_longer_runs_gives_no_comparison(shop, text, cause):
    first = shop.ask(SAID, paid=PAID)
    shop.write(sales=text) if text else (shop.folder / "sales.csv").unlink()

    start, _, why = shop.again(first).partition(". ")

    assert start == "The query paid could not be repeated, so nothing is compared" and cause in why


def test_a_source_that_fails_ends_the_repeat_and_one_that_is_busy_puts_it_off(tmp_path, monkeypatch):
    vendor = source(table("t", "total:money2", "1.00"))
    shop = Shop.open(tmp_path, vendor)
    first = shop.ask("{{r.amount}} and {{v.total}}.", r=ALL, v="SELECT total FROM s.t")
    faults = [RetryAt("Busy.", NOW), SourceError("The key was revoked.")]

    def fail(*_):
        raise faults.pop()

    monkeypatch.setattr(vendor.connector, "fetch", fail)

    assert "The key was revoked." in shop.again(first)
    with pytest.raises(Delayed):
        shop.again(first)


def test_a_reference_to_a_row_that_has_gone_is_named_and_is_tried_again_next_time(shop):
    first = shop.ask("{{top[customer=Cedar].amount}} and {{top[customer=Ash].amount}}.", top=TOP)
    shop.write(sales=SALES.replace("Cedar", "Ash"))

    again = shop.again(first)

    assert again.answer.notices[0] == (
        "This can no longer be shown: top[customer=Cedar].amount. No row of top has customer = 'Cedar'."
    )
    assert ("Cedar, amount", "$200.00", None, "") in moved(again)
    shop.write(sales=SALES)
    assert [figure.value for figure in shop.again(again).answer.figures] == [200, 540]


def test_a_check_is_judged_again_and_a_new_warning_shows(shop):
    shop.write(bank="account,total,currency\nmain,1000.50,USD\n")
    sides = "SELECT total AS expected, amount AS found, amount - total AS difference FROM shop.bank, paid"

    def checks(engine):
        return [Check("Agrees to the bank", True, engine.result("tie").id, True, Decimal(1))]

    first = shop.ask(SAID, checks=checks, paid=PAID, tie=sides)
    shop.write(sales=SALES.replace("300.00", ""))

    again = shop.again(first)

    assert [check.passed for check in again.answer.checks] == [False]
    assert again.repeated.checks == ("This check held, and no longer does: Agrees to the bank",)
    assert ["blank" in warning for warning in again.repeated.warnings] == [True]
    shop.write(sales=SALES)
    restored = shop.again(again)
    assert restored.answer.checks[0].passed and "did not hold" not in restored.answer.text


def test_words_go_when_a_check_turns_or_their_day_has_passed_though_no_figure_moved(shop):
    shop.write(bank="account,total,currency\nmain,1000.00,USD\n")
    tie = "SELECT total AS expected, amount AS found, amount - total AS difference FROM shop.bank, paid"

    def checks(engine):
        return [Check("Agrees to the bank", True, engine.result("tie").id)]

    agreed = shop.ask("The bank confirms {{paid.amount}}.", checks=checks, paid=PAID, tie=tie)
    dated = shop.ask("This month has brought {{paid.amount}}.", paid=PAID)
    shop.write(bank="account,total,currency\nmain,900.00,USD\n")

    turned = shop.again(agreed)

    assert words(turned) == words(shop.again(dated, days=30)) == ["Amount (paid): $1,000.00"]
    assert changed(turned) == [("changed", "bank.csv:2", {"total": ("1000.00", "900.00")})]


def test_rows_that_a_number_names_are_matched_by_it(tmp_path):
    seats = table("t", "seats:integer total:money2", "5 10.00", "20 30.00")
    shop = Shop.open(tmp_path, source(seats))
    first = shop.ask("{{table r}}", r="SELECT seats, sum(total) AS total FROM s.t GROUP BY 1 ORDER BY 2")
    seats[1][0]["total"] = Decimal("50.00")

    assert moved(shop.again(first)) == [("seats 5, total", "$10.00", "$50.00", "+$40.00")]


def test_an_answer_that_cites_nothing_is_not_passed_off_as_todays(shop):
    first = shop.ask("No invoice is void.", void="SELECT invoice FROM shop.sales WHERE status = 'void'")
    shop.write(sales=SALES + "A5,Dove,void,9.00,USD\n")

    assert "Ask the question again" in shop.again(first)


@pytest.mark.parametrize("text", ["{{table big}}", "They are {{list big.invoice}}."])
def test_the_record_that_fills_an_empty_result_or_joins_a_list_is_named(shop, text):
    least = 900 if "table" in text else 400
    first = shop.ask(text, big=f"SELECT invoice, amount FROM shop.sales WHERE amount > {least} ORDER BY 1")
    shop.write(sales=SALES + "A5,Dove,paid,950.00,USD\n")

    assert changed(shop.again(first)) == [("added", "sales.csv:6", {})]


def test_a_row_that_a_number_or_a_null_names_says_of_which_column(shop):
    shop.write(sales="day,amount\n2024-01-05,10.00\n2024-04-05,20.00\n")
    sql = "SELECT quarter(day) AS quarter, sum(amount) AS amount FROM shop.sales GROUP BY ROLLUP (quarter)"
    first = shop.ask("{{table r}}", r=f"{sql} ORDER BY 1")
    shop.write(sales="day,amount\n2024-01-05,10.00\n2024-04-05,25.00\n")

    assert [label for label, *_ in moved(shop.again(first))] == ["quarter 2, amount", "quarter n/a, amount"]


def test_without_its_words_a_loss_does_not_read_as_a_gain(shop):
    shop.write(sales="period,net,currency\nQ1,40.00,USD\nQ2,100.00,USD\n")
    text = """Profit {{r[period=Q2].net|from r[period=Q1].net}}, to {{r[period="Q2"].net | abs|places 1}}.

{{table r columns=period:"a|abs",net|places 0:"Profit"|abs}}

{{chart bar r x=period y=net|abs:"Profit"}}"""
    first = shop.ask(text, r="SELECT period, net FROM shop.sales ORDER BY 1")
    shop.write(sales="period,net,currency\nQ1,-40.00,USD\nQ2,-100.00,USD\n")

    again = shop.again(first)

    assert words(again) == [
        "Q2, net (r), against Q1, net (r): rose by $60.00 in size",
        "Q2, net (r): −$100.0",
    ]
    assert [figure.display for figure in again.answer.figures[2:]] == [
        "($40)",
        "($100)",
        "−$40.00",
        "−$100.00",
    ]
    assert again.repeated.figures[0].where == "The change from r[Q1].net to r[Q2].net, in size"
    assert "a|abs" in again.answer.text
    assert "Profit" not in again.answer.text
