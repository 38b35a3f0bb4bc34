from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from agent.blueprints import registry
from agent.conventions.calendar import Calendar
from agent.errors import Refused
from apps.demo import truth
from tests.blueprints.fixtures import answer, by_key
from tests.blueprints.key_figures import key_figures
from tests.blueprints.subscribers import (
    RATES,
    WORKED,
    as_lines,
    at_random,
    held,
    picked,
    rows_of,
    subscribers,
)


def near(value, expected):
    return abs(Fraction(value) - expected) < Fraction(1, 10**15)


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    # The pound has no rate for the opening day, and its one customer joined after it.
    lines, rates = WORKED + "Z,2024-03-09,,9,GBP,Team\n", RATES + "2024-03-01,2024-04-01,GBP,USD,1.3\n"
    engine = subscribers(tmp_path_factory.mktemp("worked"), lines, exchange_rates=rates)
    return engine, answer(
        engine, "retention", source="saas", period="2024-03", by="plan", against="prior period"
    )


def test_retention_is_at_the_opening_rates_and_leaves_out_those_who_joined(worked):
    engine, shown = worked

    assert shown.text.startswith(
        "Net revenue retention was 92.5% in March 2024, and gross revenue retention 82.8%."
    )
    assert "With FX left in, NRR was 90.8%." in shown.text
    assert "Logo retention was 80.0%: 4 of 5 still paid." in shown.text
    assert "These rates are not for a year" in shown.text
    assert "NRR fell by 7.5 points" in shown.text
    assert list(by_key(engine, "retention_bridge").values()) == [3200, 310, -150, -400, 2960]
    assert [check.passed for check in shown.checks] == [True]
    assert not any(figure.warnings for figure in shown.figures)
    assert key_figures(engine, "retention") == {
        "Net revenue retention": Decimal("0.925"),
        "Gross revenue retention": Decimal("0.8281"),
        "Logo retention": Decimal("0.8"),
        "Expansion MRR": 310,
        "Contraction MRR": 150,
        "Churned MRR": 400,
    }


def test_the_largest_customer_can_be_left_out(worked):
    # 1,750 and 1,550 of 2,100.
    assert "Without F, the largest at the start, NRR was 83.3% and GRR 73.8%." in worked[1].text


def test_a_customer_who_changes_plan_stays_in_its_opening_group(worked):
    assert picked(worked[0], "retention_by_segment", "segment", "customers", "opening", "closing") == {
        "Team": (4, 2100, 1750),
        "Business": (1, 1100, 1210),
    }


def test_cohorts_are_compared_at_the_same_age_and_an_age_not_reached_is_blank(tmp_path):
    rows = at_random(11)
    engine = subscribers(tmp_path, as_lines(rows), now=datetime(2024, 11, 20, tzinfo=UTC))
    ends = [Calendar().months(number, 1).end for number in range(2023 * 12 + 5, 2024 * 12 + 10)]
    balances = [held(rows, day, date(2024, 10, 31)) for day in ends]
    firsts = {customer: month for month in reversed(range(len(ends))) for customer in balances[month]}

    def total(quarter, age):
        members = {
            c: first for c, first in firsts.items() if Calendar().of(ends[first], "quarter").name == quarter
        }
        return sum(balances[first + age].get(customer, 0) for customer, first in members.items())

    shown = answer(engine, "retention", source="saas", by="quarter")

    cells = rows_of(engine, "cohorts")
    assert len(cells) > 15
    assert all(
        near(cell["nrr"], total(cell["cohort"], cell["age"]) / total(cell["cohort"], 0)) for cell in cells
    )
    # Those who started in June 2024 were four months old at the end of October.
    grid = picked(engine, "cohort_grid", "cohort", "month_3", "month_6")
    assert grid["Q2 2024"][0] is not None and grid["Q2 2024"][1] is None and grid["Q1 2024"][1] is not None
    newer = total("Q3 2023", 12) / total("Q3 2023", 0)
    verdict = "more" if newer > total("Q2 2023", 12) / total("Q2 2023", 0) else "less"
    assert shown.text.startswith(
        f"Newer cohorts retain {verdict} than older ones at the same age. In month 12"
    )
    assert [check.passed for check in shown.checks] == [True]
    assert not any(figure.warnings for figure in shown.figures)
    assert key_figures(engine, "retention", by="quarter") == {
        "Starting MRR": round(sum(balances[first][one] for one, first in firsts.items()), 4),
        "Customers who started": len(firsts),
    }


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"period": "2023"}, "No customer of saas was paying on 31 December 2022"),
        ({"period": "2025", "by": "month"}, "no cohort"),
        ({"period": "2024-01-15 to 2024-06-30", "by": "month"}, "whole months"),
        ({"by": "year", "against": "prior year"}, "Leave out against"),
    ],
)
def test_retention_of_nobody_is_refused(tmp_path, parameters, cause):
    with pytest.raises(Refused, match=cause):
        answer(subscribers(tmp_path, WORKED), "retention", source="saas", **parameters)


def test_the_demos_retention_is_the_generators(demo):
    engine = demo.engine()
    opening, closing = (truth.mrr(demo.company, date(year, 12, 31)) for year in (2025, 2026))
    opening = {name: amount for name, amount in opening.items() if amount}

    registry.get("retention").run(engine, {"source": "stripe"})

    [found], total = rows_of(engine, "retention"), sum(opening.values())
    assert near(found["nrr"], sum(closing.get(name, 0) for name in opening) / total)
    assert near(found["grr"], sum(min(closing.get(name, 0), was) for name, was in opening.items()) / total)
    assert found["customers_kept"] == len(opening.keys() & closing.keys())


def test_with_no_period_an_old_file_is_measured_to_its_own_last_month(tmp_path):
    engine = subscribers(
        tmp_path,
        "a,2022-01-01,,30,USD,X\nb,2022-01-01,2024-04-01,10,USD,X\nc,2022-01-01,2023-09-01,10,USD,X\n",
    )

    outcome = registry.get("retention").run(engine, {"source": "saas"})

    assert "from 1 April 2023 to 31 March 2024" in outcome.text
    assert near(rows_of(engine, "retention")[0]["nrr"], Fraction(40, 50))
