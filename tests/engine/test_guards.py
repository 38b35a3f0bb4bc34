from decimal import Decimal

import pytest

from agent.errors import Refused
from tests.engine.fixtures import source, table, values
from tests.memory import make_engine

INVOICES = table(
    "invoices",
    "id:text currency:text amount:money2 rate:decimal2 status:text made:timestamp day:date",
    "a usd 100 1 paid 2024-03-01T10:00 2024-03-01",
    "b EUR 100 1.10 paid 2024-03-31T10:00 2024-03-31",
    "c USD 40 1 void 2024-03-02T10:00 2024-03-02",
    "d USD - 1 open 2024-03-03T10:00 2024-03-03",
)
PAYMENTS = table(
    "payments",
    "invoice:text currency:text paid:money2 fee:decimal2",
    "a USD 60 0",
    "a USD 40 0",
    "b USD 110 0.02",
    "- USD 0 0",
)
RATES = table("fx", "code:text multiplier:decimal2", "USD 1", "EUR 1.10")


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, source(INVOICES, PAYMENTS, RATES, pushdown=False))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(amount) FROM s.invoices",
        "SELECT avg(amount) FROM s.invoices",
        "SELECT max(amount) FROM s.invoices",
        "SELECT sum(x) FROM (SELECT amount * 2 AS x FROM s.invoices)",
        "SELECT sum(total) FROM (SELECT sum(amount) AS total FROM s.invoices GROUP BY currency)",
        "SELECT sum(x) FROM (SELECT amount AS x FROM s.invoices WHERE id = 'b' "
        "UNION ALL SELECT paid FROM s.payments)",
        "SELECT sum(amount) OVER (ORDER BY day) FROM s.invoices",
        "SELECT status FROM s.invoices GROUP BY status HAVING sum(amount) > 0",
        "SELECT id FROM s.invoices ORDER BY amount DESC LIMIT 1",
        "SELECT rank() OVER (ORDER BY amount) FROM s.invoices",
        "SELECT arg_max(id, amount) FROM s.invoices",
        "SELECT amount - paid FROM s.invoices JOIN s.payments ON invoice = id",
        "SELECT id FROM s.invoices JOIN s.payments ON invoice = id AND paid > amount",
        "SELECT amount - lag(amount) OVER (ORDER BY day) FROM s.invoices WHERE status = 'paid'",
        "SELECT sum(amount) FROM held",
        "SELECT sum(amount * loss_rate) FROM (SELECT amount, rate AS loss_rate FROM s.invoices)",
        "SELECT sum(amount * (SELECT 0.03 AS rate)) FROM s.invoices",
        "SELECT id FROM s.invoices WHERE id = 'b' AND amount IN (SELECT paid - 10 FROM s.payments)",
    ],
)
def test_amounts_in_different_currencies_are_never_combined(engine, sql):
    engine.query("held", "SELECT amount FROM s.invoices")

    with pytest.raises(Refused, match=r"mixes currencies: (EUR and USD|USD and EUR)"):
        engine.query("r", sql)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT sum(amount) FROM s.invoices GROUP BY upper(currency)", [(100, "EUR"), (140, "USD")]),
        ("SELECT sum(amount) FILTER (WHERE id = 'b') FROM s.invoices", [(100, "EUR")]),
        ("SELECT sum(CASE WHEN id = 'b' THEN amount ELSE 0 END) FROM s.invoices", [(100, "EUR")]),
        ("SELECT sum(amount * rate) FROM s.invoices WHERE status = 'paid'", [(210, None)]),
        (
            "SELECT paid FROM s.invoices i JOIN s.payments p "
            "ON paid < amount AND p.currency = upper(i.currency) AND invoice = id",
            [(60, "USD"), (40, "USD")],
        ),
    ],
)
def test_an_amount_keeps_its_own_currency(engine, sql, expected):
    rows = engine.rows(engine.query("r", sql))

    assert [(cell.value, cell.currency) for row in rows for cell in row.values()] == expected


@pytest.mark.parametrize(
    "test",
    [
        "made <= DATE '2024-03-31'",
        "made = '2024-03-31'",
        "made > '2024-03-31'",
        "made BETWEEN '2024-03-01' AND '2024-03-31'",
        "last_day(day) >= made",
        "made AT TIME ZONE 'Europe/Paris' <= DATE '2024-03-31'",
    ],
)
def test_a_comparison_that_would_cut_a_day_at_midnight_is_refused(engine, test):
    with pytest.raises(Refused, match="the day after the last"):
        engine.query("r", f"SELECT count(*) FROM s.invoices WHERE {test}")


@pytest.mark.parametrize("members", ["SELECT invoice FROM s.payments", "'a', NULL"])
def test_not_in_over_a_null_is_refused(engine, members):
    with pytest.raises(Refused, match="NULL"):
        engine.query("r", f"SELECT id FROM s.invoices WHERE id NOT IN ({members})")


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        ("SELECT sum(amount) AS x FROM s.invoices WHERE id IN ('a', 'd')", "leaves out 1 row(s)"),
        ("SELECT sum(amount * 2) AS x FROM s.invoices WHERE id IN ('a', 'c')", "1 record(s) that are void"),
        (
            "SELECT sum(amount) AS x FROM s.invoices JOIN s.payments ON invoice = id AND id = 'a'",
            "up to 2 times",
        ),
        ("SELECT count(*) AS x FROM s.invoices WHERE status = 'Paid'", "'Paid' occurs nowhere in s.invoices"),
        ("SELECT count(*) AS x FROM s.invoices WHERE year(day) = 2025", "runs from 2024-03-01 to 2024-03-31"),
        (
            "SELECT sum(amount - paid) AS x FROM s.invoices LEFT JOIN s.payments ON invoice = id "
            "WHERE id = 'a'",
            "2 times",
        ),
        ("SELECT sum(amount) AS x FROM paired WHERE id = 'a'", "up to 2 times"),
        ("SELECT sum(greatest(amount, 0)) AS x FROM paired WHERE id = 'c'", "that are void"),
        ("SELECT sum(amount - paid) AS x FROM paired WHERE id = 'c'", "a join finds no match"),
        ("SELECT sum(if(lower(status) = 'payed', amount, 0)) AS x FROM s.invoices", "'payed' occurs nowhere"),
        (
            "SELECT count(*) AS x FROM paired WHERE day < '2024-03-01'",
            "no data for day < 2024-03-01 in paired",
        ),
        ("SELECT paid / amount AS x FROM s.invoices JOIN s.payments ON invoice = id", "mixes currencies"),
    ],
)
def test_a_warning_stays_on_the_figure_through_later_results(engine, sql, warning):
    engine.query(
        "paired", "SELECT id, day, amount, paid FROM s.invoices LEFT JOIN s.payments ON invoice = id"
    )
    engine.query("first", sql)

    [found] = engine.query("second", "SELECT x * 12 FROM first").columns[0].warnings

    assert warning in found


def test_honest_joins_and_filters_raise_no_warning(engine):
    sql = """
        SELECT sum(paid) AS paid, sum(paid * (1 + fee)) AS charged, sum(amount) FILTER (WHERE paid = 60)
        FROM s.invoices JOIN s.payments ON invoice = id WHERE status = 'paid' AND day >= '2024-01-01'"""

    assert values(engine, sql) == [(210, Decimal("212.2"), 100)]
    assert engine.result("r").warnings == ()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(amount) FROM s.invoices WHERE status = 'void'",
        "SELECT count(*) FROM s.invoices a JOIN s.invoices b ON a.amount = b.amount "
        "WHERE a.currency = b.currency AND a.status <> 'void'",
        "SELECT sum(paid) FROM (SELECT paid FROM s.invoices LEFT JOIN s.payments ON invoice = id)",
        "SELECT sum(paid - (SELECT avg(paid) FROM s.payments)) FROM s.payments",
        "SELECT count(*) FROM (SELECT id FROM s.invoices UNION ALL SELECT code FROM s.fx) WHERE id = 'a'",
    ],
)
def test_what_is_plainly_meant_raises_no_alarm(engine, sql):
    assert engine.query("r", sql).warnings == ()


@pytest.mark.parametrize(
    "converted",
    [
        "amount * rate",
        "amount * multiplier",
        "amount * (SELECT multiplier FROM s.fx WHERE code = upper(currency))",
        "amount * CASE currency WHEN 'EUR' THEN 1.1 ELSE 1 END",
        "CASE WHEN currency = 'EUR' THEN amount * 1.1 ELSE amount END",
    ],
)
def test_a_converted_amount_loses_its_symbol_and_says_why(engine, converted):
    rows = "s.invoices JOIN s.fx ON code = upper(currency) WHERE status = 'paid'"
    engine.query("each", f"SELECT {converted} AS x, amount FROM {rows}")

    total = engine.query("r", "SELECT sum(x) AS x, sum(x - amount) FILTER (WHERE x > 100) AS gain FROM each")

    assert [(cell.value, cell.currency) for cell in engine.rows(total)[0].values()] == [
        (210, None),
        (10, None),
    ]
    assert ["Converted by a rate" in warning for warning in total.warnings] == [True]


def test_an_amount_with_no_rate_or_with_two_is_warned_of(engine):
    sql = """
        SELECT sum(amount * multiplier) FROM s.invoices
        LEFT JOIN (SELECT s.fx.* FROM s.fx, range(2) WHERE code = 'USD') ON code = upper(currency)
        WHERE status = 'paid'"""

    missing, doubled, _ = engine.query("r", sql).warnings

    assert "leaves out 1 row(s)" in missing
    assert "up to 2 times" in doubled


def test_dates_that_were_left_as_text_are_not_compared_letter_by_letter(tmp_path):
    plan = table("plan", "day:text month:text x:money2", "02/01/2024 2024-02 1", "04/01/2024 2024-04 2")
    engine = make_engine(tmp_path, source(plan, pushdown=False))

    assert values(engine, "SELECT sum(x) FROM s.plan WHERE month < '2024-03'") == [(1,)]
    with pytest.raises(Refused, match="day is text, such as 02/01/2024"):
        engine.query("r", "SELECT sum(x) FROM s.plan WHERE day < '2024-03-01'")


def test_a_warning_is_only_on_the_column_that_it_concerns(engine):
    result = engine.query("r", "SELECT sum(amount), sum(rate) FROM s.invoices WHERE id IN ('a', 'd')")

    assert [len(column.warnings) for column in result.columns] == [1, 0]


def test_a_sum_of_no_rows_is_not_zero(engine):
    assert values(engine, "SELECT sum(amount) FROM s.invoices WHERE id = 'z'") == [(None,)]


@pytest.mark.parametrize(
    ("test", "warning"),
    [
        ("status <> 'VOID'", "status = 'VOID' occurs nowhere in s.invoices, so 'void' is not left out."),
        ("status NOT IN ('Void', 'draft')", "so 'void' is not left out."),
        ("status ILIKE '%payed%'", "Nothing in s.invoices matches status ILIKE '%payed%'."),
        ("contains(lower(id), 'z') OR lower(id) LIKE 'y%'", "Nothing in s.invoices matches"),
        ("status NOT IN ('VOID', 'void', 'draft')", None),
        ("status NOT LIKE 'x%' AND (id LIKE 'a%' OR id LIKE 'z%')", None),
    ],
)
def test_a_misspelt_exclusion_or_a_pattern_that_finds_nothing_is_warned_of(engine, test, warning):
    found = engine.query("r", f"SELECT count(id) FROM s.invoices WHERE {test}").warnings

    assert [warning in text for text in found if "includes" not in text] == ([True] if warning else [])


def test_a_value_that_occurs_nowhere_is_warned_of_in_its_own_column(engine):
    sql = "PIVOT (SELECT invoice, paid FROM s.payments) ON invoice IN ('a', 'z') USING sum(paid)"

    assert [len(column.warnings) for column in engine.query("r", sql).columns] == [0, 1]


def test_a_void_record_is_still_known_after_distinct(engine):
    sql = "SELECT sum(amount) FROM (SELECT DISTINCT id, amount FROM s.invoices WHERE id IN ('a', 'c'))"

    [warning] = engine.query("r", sql).warnings

    assert "1 record(s) that are void" in warning


@pytest.mark.parametrize(
    ("sql", "voids"),
    [
        ("SELECT count(*) FROM s.bills", 1),
        ("SELECT count(DISTINCT id) FROM s.bills", 1),
        ("SELECT sum(x) FROM s.lines JOIN s.bills ON bill = id", 2),
        ("SELECT sum(x) FROM s.flat", 1),
        ("SELECT count(*) FROM s.bills WHERE status <> 'void'", 0),
        ("SELECT count(*) FROM s.bills WHERE status = 'paid'", 0),
        ("SELECT status, count(*) FROM s.bills GROUP BY 1", 0),
    ],
)
def test_void_records_are_warned_of_in_a_count_and_through_their_lines(tmp_path, sql, voids):
    bills = table("bills", "id:text status:text", "a paid", "b void")
    lines = table("lines", "bill:text x:money2", "a 1", "b 2", "b 3")
    flat = table("flat", "bill_status:text x:money2", "paid 1", "void 2")

    found = make_engine(tmp_path, source(bills, lines, flat, pushdown=False)).query("r", sql).warnings

    assert [f"includes {voids} record(s) that are void" in text for text in found] == [True] * bool(voids)


def test_a_whole_number_that_overflows_says_how_to_widen_it(tmp_path):
    engine = make_engine(tmp_path, source(table("big", "n:integer", "9000000000000000000")))

    with pytest.raises(Refused, match="more than 18 digits"):
        engine.query("r", "SELECT n + n FROM s.big")


@pytest.mark.parametrize(
    "rows",
    [
        "SELECT amount FROM s.home UNION ALL SELECT amount FROM s.abroad",
        "SELECT amount FROM s.invoices WHERE currency = 'EUR' UNION ALL SELECT amount FROM s.home",
        "SELECT if(n = 0, h.amount, a.amount) AS amount FROM s.home h, s.abroad a, range(2) AS r(n)",
    ],
)
def test_tables_that_each_hold_one_currency_are_still_not_added_to_each_other(tmp_path, rows):
    home = table("home", "amount:money2 currency:text", "1 USD")
    abroad = table("abroad", "amount:money2 currency:text", "1 EUR")
    engine = make_engine(tmp_path, source(home, abroad, INVOICES, pushdown=False))

    with pytest.raises(Refused, match="mixes currencies: EUR and USD"):
        engine.query("r", f"SELECT sum(amount) FROM ({rows})")
