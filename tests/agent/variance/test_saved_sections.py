"""Today is 15 June 2026, and each blueprint was saved for March."""

from dataclasses import replace
from datetime import date

import pytest

from agent.answer.compose import compose
from agent.bundle.verify import verify
from agent.errors import Refused
from agent.repeat.earlier import Earlier
from agent.saved.original import Original
from agent.storage import HeldResults
from agent.threads.names import within
from agent.variance.checking import check
from tests.agent.runs import folder
from tests.agent.saved.test_saving import saved
from tests.agent.variance.sections import report, section
from tests.bundle.sample import export
from tests.memory import make_engine

COSTS = """day,vendor,amount,currency
2026-02-10,Nimbus,1,USD
2026-03-10,Nimbus,2,USD
2026-04-10,Nimbus,50000,USD
2026-04-11,Orbit,20000,USD
2026-04-12,Pixel,15000,USD
2026-05-10,Nimbus,21000,USD
2026-05-11,Orbit,20500,USD
2026-05-12,Quill,30,USD
"""
MARCH = "FROM books.costs WHERE day >= '2026-03-01' AND day < '2026-04-01'"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    home = tmp_path_factory.mktemp("books")
    return make_engine(home, folder(home, costs=COSTS))


def saving(books, text, prefix="", **queries):
    engine = replace(books, results=HeldResults())
    for name, sql in queries.items():
        within(prefix, engine).query(name, sql)
    return saved(Original(Earlier(compose(text, engine), engine, list(engine.results.held))))


def test_rows_are_matched_by_label_and_a_missing_one_is_not_zero(books):
    sql = f"SELECT vendor, sum(amount) AS cost {MARCH} GROUP BY 1 ORDER BY cost"
    engine = saving(books, "{{table march_costs total=cost limit=1}}", march_costs=sql)

    found = report(engine, "saved_costs", {})

    assert found.figures == {
        "Quill": (30, ..., None),
        "Orbit": (20_500, 20_000, 500),
        "Nimbus": (21_000, 50_000, -29_000),
        "Pixel": (..., 15_000, None),
        "Total cost": (41_530, 85_000, -43_470),
    }
    assert found.material == {"Nimbus": None, "Pixel": None, "Total cost": None}
    assert sum(found.drivers["Total cost"].values()) == -43_470
    assert "Pixel was not listed, against $15,000.00 for April 2026." in found.text


def test_names_and_dates_that_move_are_matched_from_the_period_and_the_bundle_verifies(books, tmp_path):
    trend = "SELECT date_trunc('month', day) AS month, sum(amount) AS cost FROM books.costs GROUP BY 1"
    engine = saving(
        books,
        "{{t1_total.march}} and {{t1_months[month=2026-03].cost}}",
        "t1_",
        spent=f"SELECT amount {MARCH}",
        total="SELECT sum(amount) AS march FROM spent",
        months=trend,
    )

    found = report(engine, "saved_costs", {})

    assert found.figures == {
        "May (against april)": (41_530, 85_000, -43_470),
        "Month 1 of the period: cost": (41_530, 85_000, -43_470),
    }
    assert not verify(export(found.answer, found.engine, tmp_path / "saved.zip")).faults
    with pytest.raises(Refused, match="takes one month"):
        check(section("saved_costs", {}, period="last quarter"), engine)


def test_a_blank_is_not_zero_and_the_top_row_is_not_matched_by_its_place(books):
    engine = saving(
        books,
        "{{largest.cost}} and {{one.pixel}}",
        largest=f"SELECT vendor, sum(amount) AS cost {MARCH} GROUP BY 1 ORDER BY vendor DESC LIMIT 1",
        one=f"SELECT sum(amount) FILTER (WHERE vendor = 'Pixel') AS pixel {MARCH}",
    )

    found = report(engine, "saved_costs", {})

    assert found.figures == {
        "Quill: cost": (30, ..., None),
        "Pixel: cost": (..., 15_000, None),
        "Pixel": (None, 15_000, None),
    }
    assert set(found.material) == {"Pixel: cost", "Pixel"}


def test_a_top_few_has_no_drivers_and_a_trend_is_judged_only_in_the_period(books):
    engine = saving(
        books,
        "{{table top total=cost}} {{chart bar months x=month y=credit}}",
        top=f"SELECT vendor, amount > 99 AS big, amount AS cost {MARCH} ORDER BY 1 DESC LIMIT 1",
        months="SELECT date_trunc('month', day) AS month, -sum(amount) AS credit FROM books.costs GROUP BY 1",
    )

    found = report(engine, "saved_costs", {})

    assert found.figures["1 month before the period: credit"] == (-85_000, -2, -84_998)
    assert found.figures["1 month after the period: credit"] == (..., -41_530, None)
    assert set(found.material) == {
        "Pixel, Big true: cost",
        "Total cost of those listed",
        "Month 1 of the period: credit",
    }
    assert "credit went from −$85,000.00 to −$41,530.00, a change of $43,470.00." in found.text
    assert "Total cost of those listed. Each period lists its own rows" in found.text


def test_a_month_with_no_rows_is_news_and_rows_that_are_alike_are_named(books):
    engine = saving(
        books,
        "{{monthly.cost}} {{table amounts}}",
        monthly=f"SELECT strftime(day, '%Y-%m') AS month, sum(amount) AS cost {MARCH} GROUP BY 1",
        amounts=f"SELECT currency, amount {MARCH}",
    )

    found = report(replace(engine, asked_on=date(2026, 3, 2)), "saved_costs", {}, amount=1)

    assert found.figures == {"Cost": (1, ..., None), "USD: amount": (1, ..., None)}
    assert set(found.material) == {"Cost", "USD: amount"}
    assert "Not compared, as rows are alike or too many: Amount." in report(engine, "saved_costs", {}).text


def test_one_with_no_date_can_only_be_set_against_nothing(books):
    engine = saving(books, "{{all_time.cost}}", all_time="SELECT sum(amount) AS cost FROM books.costs")

    assert "No date in it moves" in report(engine, "saved_costs", {})
    assert report(engine, "saved_costs", {}, against="nothing").figures == {"Cost": (126_533, ..., None)}
