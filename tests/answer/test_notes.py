"""The filters and tolerances that code adds under an answer."""

# ruff: noqa: E501

from dataclasses import replace
from decimal import Decimal

import pytest

from agent.answer.compose import compose
from agent.answer.document import Check
from tests.engine.test_lineage import open_company


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return open_company(tmp_path_factory.mktemp("notes"))


def filters(markdown, engine):
    return [note for note in compose(markdown, engine).notes if note.startswith("Filters")]


@pytest.mark.parametrize(
    ("sql", "markdown", "expected"),
    [
        ("SELECT sum(amount) AS x FROM s.sales WHERE status = 'paid' /* audited */ AND cost > 1 -- and agreed", "{{r.x}}",
         ["Filters on s.sales, as SQL: WHERE status = 'paid' AND cost > 1"]),
        ("SELECT sum(amount) FILTER (WHERE cost > 1) AS x, sum(cost) AS y, sum(amount) FILTER (WHERE cost > 2) AS z FROM s.sales WHERE amount > 0", "{{r.x}} and {{r.y}}",
         ["Filters on s.sales, as SQL: WHERE amount > 0; FILTER (WHERE cost > 1) for x"]),
        ("SELECT 'in' AS kind, sum(amount) AS x FROM s.sales WHERE cost > 1 UNION ALL SELECT 'out', sum(paid) FROM s.cash WHERE paid > 4", "{{r[kind=out].x}}",
         ["Filters on s.cash, as SQL: WHERE paid > 4"]),
        ("SELECT amount AS x FROM (SELECT *, rank() OVER (ORDER BY day) AS place FROM s.sales) WHERE place = 1", "{{r.x}}",
         ["Filters on s.sales, as SQL: WHERE (rank() OVER (ORDER BY day)) = 1"]),
        ("SELECT customer FROM s.sales ANTI JOIN s.cash USING (customer)", "{{list r.customer}}",
         ["Filters on s.sales, as SQL: ANTI JOIN s.cash USING (customer)"]),
        ("SELECT day, amount FROM s.sales WHERE cost > 0 ORDER BY day", "{{table r total=amount limit=2}}\n\nIt {{r[2].amount|from r[1].amount}}.",
         ["Filters on s.sales, as SQL: WHERE cost > 0"]),
        ("SELECT sum(owed) AS x FROM owing", "{{r.x}}", []),
        ("SELECT sum(amount) AS x FROM s.settlements", "{{r.x}}", []),
    ],
)  # fmt: skip
def test_an_answer_notes_the_models_filters_behind_its_figures(engine, sql, markdown, expected):
    engine.query("r", sql)

    assert filters(markdown, replace(engine, sources={})) == expected


def test_a_filter_that_two_results_share_is_noted_once(engine):
    for name, month in ("feb", 2), ("apr", 4):
        engine.query(name, f"SELECT sum(amount) AS x FROM s.sales WHERE cost > 0 AND month(day) = {month}")

    assert filters("{{feb.x}} and {{apr.x}}", engine) == [
        "Filters on s.sales in feb, apr, as SQL: WHERE cost > 0",
        "Filters on s.sales in feb, as SQL: WHERE month(day) = 2",
        "Filters on s.sales in apr, as SQL: WHERE month(day) = 4",
    ]


def test_over_a_blueprints_result_only_the_models_own_filters_are_noted(engine):
    engine.query("method", "SELECT customer, amount FROM s.sales WHERE cost > 0", made_by="margins")
    engine.query("r", "SELECT sum(amount) AS x FROM method WHERE customer = 'b'")

    assert filters("{{r.x}}\n\n{{table method}}", engine) == [
        "Filters on method, as SQL: WHERE customer = 'b'"
    ]


@pytest.mark.parametrize(("passed", "start"), [(True, "Checked: "), (False, "A check did not hold: ")])
def test_a_check_that_allows_a_difference_says_how_much(engine, passed, start):
    sql = "SELECT sum(amount) AS expected, sum(cost) AS found, found - expected AS difference FROM s.sales"
    check = Check("Sales agree", passed, engine.query("r", sql).id, tolerance=Decimal("0.005"))

    assert f"{start}Sales agree, within $0.005." in compose("{{r.expected}}", engine, checks=[check]).text
