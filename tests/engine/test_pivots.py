"""PIVOT and subtotals give what DuckDB gives, under the same guards as any other grouping."""

# ruff: noqa: E501

import pytest

from agent.engine.records import Concern
from agent.engine.session import tuples
from agent.errors import Refused
from tests.engine.fixtures import source, table, values
from tests.engine.queries import company
from tests.engine.test_against_duckdb import bare, near  # noqa: F401
from tests.memory import make_engine

FEW = "(SELECT customer, status, amount FROM s.invoices)"
PIVOTS = [
    "PIVOT s.invoices ON status IN ('paid', 'open', 'lost') USING sum(amount) GROUP BY customer",
    f"PIVOT {FEW} ON status IN (paid, open) USING sum(amount) AS total",
    f"PIVOT {FEW} ON customer IN ('a', NULL, 'A', 'status') USING max(amount)",
    "PIVOT (SELECT customer, status FROM s.invoices) ON status IN ('paid', 'void')",
    "PIVOT s.invoices ON status IN ('paid'), year(day) IN (2023, 2024) USING sum(amount), count(*), round(avg(seats * 2), 1), count(DISTINCT seats) AS sizes GROUP BY customer",
    "PIVOT s.invoices ON status IN ('paid') USING sum(amount) FILTER (WHERE seats < 3 OR seats > 6) GROUP BY customer",
    "PIVOT s.invoices ON status IN ('paid') USING sum(amount) GROUP BY customer ORDER BY paid DESC LIMIT 2 OFFSET 1",
    "PIVOT s.invoices USING sum(amount) GROUP BY status",
    "PIVOT (SELECT status, seats FROM s.invoices) ON status IN ('paid', 'open') USING sum(seats)",
    "WITH m AS (SELECT date_trunc('month', day)::DATE AS m, status, amount FROM s.invoices) PIVOT m ON m IN (DATE '2024-01-01', '2024-02-01') USING sum(amount)",
    f"SELECT * FROM {FEW} PIVOT (sum(amount) AS total, count(*) AS n FOR status IN ('paid' AS settled, 'open'))",
    "SELECT p.customer, p.paid_1 FROM s.invoices PIVOT (sum(amount) FOR status IN ('paid') seats IN (1, -1) GROUP BY customer) AS p",
    f"FROM {FEW} PIVOT (sum(amount) FOR (status, customer) IN (('paid', 'a'), ('open', 'b')))",
    f"SELECT region, paid FROM (PIVOT {FEW} ON status IN ('paid') USING sum(amount)) JOIN s.customers USING (customer)",
    "FROM (SELECT seats::VARCHAR AS seats, amount FROM s.invoices) PIVOT (sum(amount) FOR seats IN (1, 2))",
]
SUBTOTALS = [
    "SELECT customer, status, sum(amount) AS total, avg(seats) AS mean FROM s.invoices GROUP BY ROLLUP (customer, status)",
    "SELECT i.customer, status, grouping(customer, i.status) AS level, count(DISTINCT seats) AS n FROM s.invoices i GROUP BY CUBE (1, 2) ORDER BY level, 1, 2",
    "SELECT year(day) AS y, status, max(day) AS last, median(seats) AS mid FROM s.invoices GROUP BY y, ROLLUP (status) HAVING count(*) > 3",
    "SELECT CASE WHEN grouping(status) = 1 THEN 'Total' ELSE upper(status) END AS line, count(status) AS n FROM s.invoices GROUP BY ROLLUP (status) ORDER BY grouping(status), sum(amount) DESC",
    "SELECT customer, status, seats, sum(seats) AS n FROM s.invoices GROUP BY GROUPING SETS ((customer, status), seats, (), ())",
    "SELECT customer, status, sum(amount) / count(*) AS each FROM s.invoices GROUP BY ROLLUP ((customer, status))",
    "SELECT status, sum(seats) / sum(sum(seats)) OVER (PARTITION BY grouping(status)) AS share FROM s.invoices GROUP BY ROLLUP (status)",
    "SELECT status, count(*) AS n, sum(amount) AS total FROM s.invoices WHERE seats > 99 GROUP BY ROLLUP (status)",
    "SELECT * FROM (SELECT status, sum(amount) AS total FROM s.invoices GROUP BY ROLLUP (status)) WHERE status = 'paid' OR status IS NULL",
    "SELECT coalesce(status, 'All') AS status, sum(amount) AS total FROM s.invoices GROUP BY ROLLUP (status) HAVING total > 0",
    "SELECT status, sum(amount) AS total FROM s.invoices GROUP BY (status, customer)",
]
SALES = table(
    "sales",
    "region:text product:text amount:money2 currency:text",
    "east x 10 USD",
    "east y 20 USD",
    "west x 40 USD",
    "west y 80 EUR",
)
ROLLED = (
    "SELECT region, grouping(region) AS level, sum(amount) AS amount FROM s.sales "
    "WHERE currency = 'USD' GROUP BY ROLLUP (region)"
)


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, source(SALES, *company()))


@pytest.mark.parametrize("sql", PIVOTS + SUBTOTALS)
def test_names_and_rows_equal_duckdbs(engine, bare, sql):  # noqa: F811
    found, expected = values(engine, sql), bare.sql(sql).to_arrow_table()
    result = engine.result("r")

    assert [column.name for column in result.columns] == expected.column_names
    assert near(found, ordered=result.ordered) == near(tuples(expected), ordered=result.ordered)
    assert Concern.REPEATED not in result.concerns.values()


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT s.sales ON product IN ('y') USING sum(amount) GROUP BY product",
        "SELECT currency, sum(amount) FROM s.sales GROUP BY ROLLUP (currency)",
    ],
)
def test_a_pivoted_cell_or_a_subtotal_cannot_mix_currencies(engine, sql):
    with pytest.raises(Refused, match="EUR"):
        engine.query("r", sql)


@pytest.mark.parametrize(
    ("sql", "total", "twice"),
    [
        ("SELECT sum(amount) FROM rolled", 140, True),
        ("SELECT sum(amount * 2) FROM copied", 280, True),
        (f"WITH r AS ({ROLLED}) SELECT sum(amount) FROM r", 140, True),
        ("SELECT sum(amount) OVER () FROM rolled LIMIT 1", 140, True),
        ("SELECT sum(amount) FROM rolled WHERE level = 0", 70, False),
        ("SELECT sum(amount) FILTER (WHERE region IS NULL) FROM rolled", 70, False),
        ("SELECT sum(amount) FROM rolled GROUP BY level LIMIT 1", 70, False),
    ],
)
def test_a_sum_of_rows_with_their_own_subtotal_is_warned_of(engine, sql, total, twice):
    engine.query("rolled", ROLLED)
    engine.query("copied", "SELECT amount FROM rolled")

    assert values(engine, sql) == [(total,)]
    assert ["twice" in warning for warning in engine.result("r").warnings] == [True] * twice
