import random
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from agent.engine.records import Precision, to_json
from agent.errors import Refused
from connectors.core.tables import Unit
from tests.engine.fixtures import source, table, values
from tests.memory import make_engine

SALES = table(
    "sales", "amount:money2 cost:money11 seats:integer day:date", "100.03 0.00000080001 3 2024-01-31"
)


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, source(SALES))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("0.1 + 0.2", "0.3"),
        ("amount + cost", "100.03000080001"),
        ("amount / 3", "33.343333333333333333"),
        ("-2 / seats", "-0.666666666666666667"),
        ("amount / 3 * 3", "100.03"),
        ("1e15 * (1 / seats)", "333333333333333.333333333333333333"),
        ("amount::DOUBLE / 7", "14.29"),
        ("CAST(cost AS DECIMAL)", "0.00000080001"),
        ("CAST('0.00012345' AS NUMERIC)", "0.00012345"),
        ("cost * cost", "0.0000000000006400160001"),
        ("seats * 4000000000 * 4000000000", "48000000000000000000"),
        ("CASE WHEN seats = 3 THEN 0.125 ELSE sum(amount) OVER () END", "0.125"),
        ("coalesce(NULL, 0.125, amount)", "0.125"),
        ("least(0.125, amount)", "0.125"),
        ("lag(amount, 1, 0.125) OVER ()", "0.125"),
        ("amount % 0.25", "0.03"),
        ("pow(1.1, seats)", "1.331"),
        ("round(amount * 50, 0)", "5002"),
        ("sign(sum(1 / seats) OVER () * 3 - 1)", "0"),
        ("1 / (sum(1 / seats) OVER () * 3 - 1)", None),
        ("(seats / 2)::VARCHAR = '1.5'", True),
        ("floor(coalesce(1 / seats, 0) * 3000000)", "1000000"),
        ("floor(avg(1 / seats) OVER () * 3000000)", "1000000"),
        ("round((SELECT 1 / seats FROM s.sales) * 3000000000.015, 2)", "1000000000.01"),
        ("coalesce(amount / 70000000.07, 0) * 70000000.07", "100.03"),
        ("coalesce(seats / 12, 0) * 100000000000000000.04", "25000000000000000.01"),
        ("amount / 0", None),
        ("seats // 0", None),
        ("1 / (coalesce(seats / 12, 0) / 7e13)", "280000000000000"),
        ("1 / ((sum(1 / seats) OVER () * 3 - 1) * 12)", None),
        ("(1e30 + seats) % 7", "4"),
        ("sum(1 / seats) OVER () * 3 % 1", "0"),
        ("(sum(1 / seats) OVER () * 3)::VARCHAR = '1'", True),
        ("amount = '100.031'", False),
    ],
)
def test_no_decimal_is_lost(engine, formula, expected):
    [(value,)] = values(engine, f"SELECT {formula} FROM s.sales")

    assert value == (Decimal(expected) if isinstance(expected, str) else expected)


def test_a_union_keeps_the_places_of_its_finest_side(engine):
    rows = values(engine, "SELECT sum(amount) FROM s.sales UNION ALL SELECT cost FROM s.sales")

    assert rows == [(Decimal("100.03"),), (Decimal("0.00000080001"),)]


def test_a_sum_of_quotients_rounds_and_compares_as_the_true_sum_does(engine):
    total = "sum(amount / 12)"

    rows = values(engine, f"SELECT round({total}, 2), {total} = 50.015 FROM s.sales, range(6)")

    assert rows == [(Decimal("50.02"), True)]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FROM totals GROUP BY total", [2]),
        ("SELECT count(DISTINCT total) FROM totals", [1]),
        ("SELECT count(*) OVER (PARTITION BY total) FROM totals", [2, 2]),
        ("SELECT count(*) FROM (SELECT total FROM totals UNION SELECT 1)", [1]),
        ("SELECT count(*) FROM (SELECT DISTINCT ON (total) team FROM totals)", [1]),
    ],
)
def test_three_thirds_are_grouped_with_one(tmp_path, sql, expected):
    shares = table("t", "team:text x:money2 ways:integer", *["a 1.00 3"] * 3, "b 1.00 1")
    engine = make_engine(tmp_path, source(shares))
    engine.query("totals", "SELECT team, sum(x / ways) AS total FROM s.t GROUP BY team")

    assert [value for (value,) in values(engine, sql)] == expected


def test_the_median_of_two_amounts_gains_a_place(tmp_path):
    engine = make_engine(
        tmp_path, source(table("t", "x:money2", "1000000000000000.01", "1000000000000000.02"))
    )

    assert values(engine, "SELECT median(x), avg(x) FROM s.t") == [(Decimal("1000000000000000.015"),) * 2]


@pytest.mark.parametrize(
    "formula", ["1e20 / 1 * seats", "amount * 1e30 * 1e30", "pow(pow(amount, 900), 900)"]
)
def test_overflow_is_an_error_that_says_so(engine, formula):
    with pytest.raises(Refused, match="too large"):
        values(engine, f"SELECT {formula} FROM s.sales")


def test_the_logarithm_of_zero_is_refused_for_what_it_is(engine):
    with pytest.raises(Refused, match="has no value"):
        values(engine, "SELECT ln(amount - amount) FROM s.sales")


def test_a_root_is_marked_approximate(engine):
    columns = engine.query(
        "r", "SELECT sqrt(amount) + 1, pow(amount, 1 / 3), amount / 3 FROM s.sales"
    ).columns

    assert [c.precision for c in columns] == [Precision.APPROXIMATE, Precision.APPROXIMATE, Precision.ROUNDED]


def test_random_formulas_equal_fractions_rounded_once(tmp_path):
    pick = random.Random(3)
    rows = [
        [
            Decimal(pick.randrange(-(10**digits), 10**digits) or 1).scaleb(-places)
            for digits, places in ((9, 2), (12, 11), (4, 0))
        ]
        for _ in range(30)
    ]
    lines = [" ".join(format(value, "f") for value in row) for row in rows]
    engine = make_engine(tmp_path, source(table("t", "a:money2 b:decimal11 c:integer", *lines)))

    def formula(depth):
        if depth == 0:
            return pick.choice("abc")
        return f"({formula(depth - 1)} {pick.choice('+-*/')} {formula(pick.randrange(depth))})"

    formulas = [f"{formula(2)} / a / c" for _ in range(40)]
    found = values(engine, f"SELECT {', '.join(formulas)} FROM s.t")

    for row, cells in zip(rows, found, strict=True):
        for text, cell in zip(formulas, cells, strict=True):
            try:
                true = eval(text, dict(zip("abc", map(Fraction, row), strict=True)))
            except ZeroDivisionError:
                assert cell is None
            else:
                assert abs(Fraction(cell) - true) <= Fraction(1, 2 * 10**18), text


@pytest.mark.parametrize(
    ("formula", "unit", "currency"),
    [
        ("sum(amount)", Unit.MONEY, "USD"),
        ("avg(amount * seats)", Unit.MONEY, "USD"),
        ("coalesce(sum(amount) FILTER (WHERE false), 0)", Unit.MONEY, "USD"),
        ("count(*)", Unit.COUNT, None),
        ("sum(cost) / sum(amount) - 1", Unit.RATIO, None),
        ("100.0 * sum(cost) / sum(amount)", Unit.PERCENT, None),
        ("round((sum(cost) / sum(amount) - 1) * 100, 1)", Unit.PERCENT, None),
        ("sum(cost) / sum(amount) * 90", Unit.NUMBER, None),
        ("max(year(day))", Unit.LABEL, None),
    ],
)
def test_a_column_takes_its_unit_from_its_formula(engine, formula, unit, currency):
    result = engine.query("r", f"SELECT {formula} AS x FROM s.sales")

    assert (result.columns[0].unit, engine.rows(result)[0]["x"].currency) == (unit, currency)


@pytest.mark.parametrize(
    ("formula", "from_evidence", "constants"),
    [
        ("sum(amount) * 12 / 365 * 100", True, []),
        ("sum(CASE WHEN amount > 4200 THEN 1 ELSE 0 END)", True, []),
        ("sum(amount) * 1.15", True, ["1.15"]),
        ("sum(amount) + 12", True, ["12"]),
        ("sum(amount) * (12 + 100)", True, ["12", "100"]),
        ("sum(amount) * 0 + CAST('4200' AS INTEGER)", True, ["4200"]),
        ("max(4200)", False, ["4200"]),
    ],
)
def test_a_column_knows_which_numbers_were_typed_into_it(engine, formula, from_evidence, constants):
    engine.query("first", f"SELECT {formula} AS x FROM s.sales")

    [column] = engine.query("second", "SELECT x FROM first").columns

    assert (column.from_evidence, column.constants) == (from_evidence, tuple(map(Decimal, constants)))


def test_plain_dates_stay_dates_and_the_clock_is_the_runs(tmp_path):
    engine = make_engine(tmp_path, source(SALES), time_zone="Pacific/Auckland")

    rows = values(
        engine, "SELECT date_trunc('month', day), day + INTERVAL 1 MONTH, current_date FROM s.sales"
    )

    assert rows == [(date(2024, 1, 1), date(2024, 2, 29), date(2026, 6, 16))]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal("8E-7"), "0.0000008"),
        (Decimal("0.500000000000000000"), "0.5"),
        (Decimal("0E-18"), "0"),
        (7, "7"),
    ],
)
def test_numbers_are_printed_with_no_exponent(value, text):
    assert to_json(value) == text
