"""The staged engine gives what DuckDB gives for the SQL as typed, and its traces are complete."""

import copy
import random
from decimal import Decimal

import duckdb
import pytest

from agent.engine.session import tuples
from connectors.core.pages import LINK, RECORD, to_arrow
from tests.engine.fixtures import source, values
from tests.engine.queries import QUERIES, company
from tests.memory import make_engine

ZONE = "America/Chicago"


@pytest.fixture(scope="module")
def bare():
    with duckdb.connect() as db:
        db.execute(f"SET TimeZone = '{ZONE}'; CREATE SCHEMA s")
        for table, rows in company():
            arrow = db.from_arrow(to_arrow(table, rows).drop_columns([RECORD, LINK]))
            # Narrower than the engine's types, where DuckDB's own arithmetic keeps every place.
            narrow = [
                f"{c.name}::DECIMAL(12,{c.scale}) AS {c.name}" if c.scale else c.name for c in table.columns
            ]
            arrow.project(", ".join(narrow)).create(f"s.{table.name}")
        yield db


def near(rows, *, ordered):
    """DuckDB divides in floating point, so numbers are compared at 8 places."""
    rows = [
        tuple(f"{Decimal(v) + 0:.8f}" if type(v) in (int, float, Decimal) else str(v) for v in row)
        for row in rows
    ]
    return rows if ordered else sorted(rows)


@pytest.mark.parametrize("sql", QUERIES)
def test_rows_equal_duckdbs_even_when_every_filter_is_pushed_down(tmp_path, bare, sql):
    engine = make_engine(tmp_path, source(*company()), time_zone=ZONE)
    found = values(engine, sql)
    ordered = engine.result("r").ordered
    expected = tuples(bare.sql(sql).to_arrow_table())
    expected = [
        [v.astimezone(found[0][3].tzinfo) if hasattr(v, "hour") else v for v in row] for row in expected
    ]

    assert expected
    assert near(found, ordered=ordered) == near(expected, ordered=ordered)


@pytest.mark.parametrize("sql", QUERIES)
def test_amounts_outside_a_trace_cannot_move_its_cell(tmp_path, sql):
    tables = company()
    engine = make_engine(tmp_path, source(*tables), time_zone=ZONE)
    result = engine.query("r", sql)
    rows = engine.rows(result)
    number = (len(rows) + 1) // 2
    for column in [column.name for column in result.columns if column.type.numeric][:2]:
        with engine.trace(result, number, column) as trace:
            assert trace.working().cell.value == rows[number - 1][column].value
            traced = {(record.record, name) for record in trace.records() for name in record.used}
        nudged = copy.deepcopy(tables)
        for table, records in nudged:
            for record in records:
                for name in (c.name for c in table.columns if c.scale):
                    if record[name] is not None and (record[RECORD], name) not in traced:
                        record[name] += Decimal("0.01")
        again = make_engine(tmp_path, source(*nudged), time_zone=ZONE)
        assert again.rows(again.query("r", sql))[number - 1][column] == rows[number - 1][column]


CONDITIONS = {
    "i": [
        "i.status = 'paid'",
        "i.customer IN ('a', 'b')",
        "i.amount > 300.005",
        "i.day >= '2024-02-01'",
        "i.made::DATE <= '2024-01-31'",
        "date_trunc('month', i.made) > DATE '2024-01-15'",
        "year(i.made) < 2024",
        "i.customer IS NULL",
        "coalesce(i.seats, 0) < 3",
    ],
    "p": ["p.day < '2024-02-15'", "p.paid >= 200", "p.invoice IS NULL", "NOT p.day > '2024-03-01'"],
}
PAYMENTS = [
    "s.payments",
    "(SELECT invoice, max(day) AS day, sum(paid) AS paid FROM s.payments GROUP BY invoice)",
    "(SELECT invoice, day, sum(paid) OVER (ORDER BY day) AS paid FROM s.payments)",
    "(SELECT * FROM s.payments ORDER BY paid LIMIT 12)",
    "(SELECT * FROM s.payments UNION ALL SELECT id, day, amount FROM s.invoices WHERE status = 'open')",
]


@pytest.mark.parametrize("seed", range(36))
def test_no_filter_that_is_pushed_through_a_random_join_loses_a_row(tmp_path, bare, seed):
    pick = random.Random(seed)

    def conditions():
        chosen = pick.sample([*CONDITIONS["i"], *CONDITIONS["p"]], pick.randrange(3))
        return pick.choice([" AND ", " AND ", " OR "]).join(chosen) or "true"

    sql = (
        f"SELECT i.id, i.amount, p.day, p.paid FROM s.invoices AS i "
        f"{pick.choice(['INNER', 'LEFT', 'RIGHT', 'FULL'])} JOIN {pick.choice(PAYMENTS)} AS p "
        f"ON p.invoice = i.id AND ({conditions()}) WHERE {conditions()}"
    )
    found = values(make_engine(tmp_path, source(*company()), time_zone=ZONE), sql)

    assert near(found, ordered=False) == near(tuples(bare.sql(sql).to_arrow_table()), ordered=False), sql
