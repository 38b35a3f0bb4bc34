from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from agent.engine.records import Result
from agent.errors import Refused
from agent.storage import dump, load
from tests.engine.fixtures import records, source, table
from tests.memory import make_engine

SALES = table(
    "sales",
    "customer:text day:date amount:money2 cost:money2",
    "a 2024-01-10 10 4",
    "a 2024-02-10 -50 1",
    "b 2024-02-11 30 5",
    "c 2024-03-12 20 -",
)
REGIONS = table("regions", "customer:text region:text share:decimal1", "a east 0.5", "b west 1")


@pytest.fixture
def engine(tmp_path):
    return make_engine(tmp_path, source(SALES, REGIONS))


@pytest.mark.parametrize(
    ("sql", "row", "expected"),
    [
        ("SELECT sum(amount) FILTER (WHERE customer = 'a') AS x FROM s.sales", 1, "sales:1 sales:2"),
        ("SELECT sum(CASE WHEN amount > 15 THEN amount ELSE 0 END) AS x FROM s.sales", 1, "sales:3 sales:4"),
        ("SELECT sum(CASE WHEN amount < 0 THEN 1 ELSE 0 END) AS x FROM s.sales", 1, "sales:2"),
        ("SELECT sum(cost) AS x FROM s.sales", 1, "sales:1 sales:2 sales:3"),
        ("SELECT sum(coalesce(cost, 1)) AS x FROM s.sales WHERE amount > 15", 1, "sales:3 sales:4"),
        ("SELECT avg(if(amount > 25, 1, 0)) AS x FROM s.sales WHERE amount > 15", 1, "sales:3 sales:4"),
        ("SELECT sum(if(amount < 0, 1, 0) * 100.0) AS x FROM s.sales", 1, "sales:2"),
        ("SELECT max(amount) AS x FROM s.sales", 1, "sales:3"),
        ("SELECT arg_max(amount, day) AS x FROM s.sales", 1, "sales:4"),
        ("SELECT sum(amount) AS x FROM s.sales GROUP BY customer ORDER BY x LIMIT 1", 1, "sales:1 sales:2"),
        (
            "SELECT sum(amount) AS x FROM s.sales JOIN s.regions USING (customer) WHERE region = 'west'",
            1,
            "sales:3",
        ),
        ("SELECT amount * share AS x FROM s.sales JOIN s.regions USING (customer)", 2, "regions:1 sales:2"),
        ("SELECT count(*) AS x FROM s.sales ANTI JOIN s.regions USING (customer)", 1, "sales:4"),
        ("SELECT sum(amount) OVER (ORDER BY day) AS x FROM s.sales", 2, "sales:1 sales:2"),
        ("SELECT lag(amount) OVER (ORDER BY day) AS x FROM s.sales", 4, "sales:3"),
        ("SELECT amount AS x FROM s.sales UNION ALL SELECT share FROM s.regions", 6, "regions:2"),
        (
            "SELECT (SELECT sum(amount) FROM s.sales WHERE customer = r.customer) AS x FROM s.regions r",
            2,
            "sales:3",
        ),
        (
            "SELECT count(amount) AS x FROM range(1, 5) r(m) LEFT JOIN s.sales ON month(day) = m GROUP BY m",
            4,
            "",
        ),
    ],
)
def test_a_trace_holds_only_the_records_that_went_into_the_cell(engine, sql, row, expected):
    engine.query("r", sql)

    assert records(engine, "r", row, "x") == expected.split()


def test_a_ratio_opens_to_its_operands_and_a_sum_to_terms_that_foot(engine):
    engine.query("margins", "SELECT customer, sum(amount - cost) AS margin FROM s.sales GROUP BY 1")
    result = engine.query("r", "SELECT sum(margin) / (SELECT sum(amount) FROM s.sales) AS rate FROM margins")

    with engine.trace(result, 1, "rate") as trace:
        ratio, total, term = trace.working(), trace.open(0).working(), trace.open(0).open(0).working()
        cell = trace.open(0).open(0).open(0).open(0).working()
        inputs = [(one.result, one.row, one.column, one.cell.value) for one in trace.inputs()]
        count = trace.record_count()

    assert (ratio.kind, ratio.cell.value) == ("formula", -2)
    assert [part.cell.value for part in ratio.parts] == [-20, 10]
    assert (total.kind, total.formula) == ("sum", "sum(margin)")
    assert [(part.label, part.cell.value) for part in total.parts] == [("a", -45), ("b", 25)]
    assert (term.result.name, [part.cell.value for part in term.parts]) == ("margins", [-51, 6])
    assert (cell.kind, cell.formula, cell.cell.value) == ("record", "amount of sales:2", -50)
    assert inputs == [("margins", 1, "margin", -45), ("margins", 2, "margin", 25)]
    assert count == 4


def test_a_default_that_was_taken_is_shown_as_the_constant_that_it_is(engine):
    result = engine.query("r", "SELECT coalesce(cost, 7) AS x FROM s.sales")

    with engine.trace(result, 4, "x") as trace:
        working = trace.working()

    assert (working.kind, working.cell.value, working.formula) == ("constant", 7, "coalesce(cost, 7)")


def test_records_and_terms_come_in_pages(engine):
    result = engine.query("r", "SELECT sum(amount * share) AS x FROM s.sales JOIN s.regions USING (customer)")

    with engine.trace(result, 1, "x") as trace:
        assert [(r.record, r.used) for r in trace.records(1, 2)] == [
            ("regions:2", ("share",)),
            ("sales:1", ("amount",)),
        ]
        assert [(p.index, p.cell.value) for p in trace.working(1, 1).parts] == [(1, Decimal("-25"))]
        with pytest.raises(Refused, match="no such part"):
            trace.open(3)


def test_a_stored_result_traces_with_no_source_and_to_the_version_that_it_read(engine):
    engine.query("part", "SELECT amount FROM s.sales WHERE day < $end", parameters={"end": date(2024, 2, 1)})
    result = load(Result, dump(engine.query("r", "SELECT sum(amount) AS x FROM part")))
    engine.query("part", "SELECT amount FROM s.sales")

    with replace(engine, sources={}).trace(result, 1, "x") as trace:
        assert [record.values["amount"] for record in trace.records()] == [10]


def test_a_trace_that_does_not_give_the_stored_value_is_an_error(engine):
    result = engine.query("r", "SELECT sum(amount) AS x FROM s.sales")
    other = engine.query("other", "SELECT sum(amount) + 1 AS x FROM s.sales")

    with pytest.raises(Refused, match="does not give the stored values"):
        engine.trace(replace(result, data=other.data), 1, "x")
