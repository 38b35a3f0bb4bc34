from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

import agent.blueprints
from agent.blueprints import registry
from agent.conventions.conventions import Conventions
from agent.errors import Refused
from agent.variance.checking import check, comparisons, filled
from agent.variance.key_figure import OF_COVERAGE
from agent.variance.periods import span_of
from agent.variance.section import BLUEPRINT
from tests.agent.variance.sections import section
from tests.memory import make_engine

PERIOD, YEAR = "prior period", "prior year"
FROM_JULY, WEEKS = {"first_month": 7}, {"pattern": "4-4-5"}


@pytest.mark.parametrize(
    ("calendar", "due", "period", "against", "days"),
    [
        ({}, "2028-03-03", "last closed month", PERIOD, "2028-02-01 2028-02-29 2028-01-01 2028-01-31"),
        ({}, "2029-03-03", "last closed month", YEAR, "2029-02-01 2029-02-28 2028-02-01 2028-02-29"),
        ({}, "2026-03-10", "month to date", PERIOD, "2026-03-01 2026-03-10 2026-02-01 2026-02-10"),
        ({}, "2026-03-30", "this month", PERIOD, "2026-03-01 2026-03-30 2026-02-01 2026-02-28"),
        ({}, "2026-05-10", "quarter to date", PERIOD, "2026-04-01 2026-05-10 2026-01-01 2026-02-09"),
        ({}, "2028-03-31", "year to date", YEAR, "2028-01-01 2028-03-31 2027-01-01 2027-03-31"),
        ({}, "2026-06-15", "last week", PERIOD, "2026-06-08 2026-06-14 2026-06-01 2026-06-07"),
        ({}, "2026-06-15", "last week", YEAR, "2026-06-08 2026-06-14 2025-06-09 2025-06-15"),
        ({}, "2026-06-17", "this week", YEAR, "2026-06-15 2026-06-17 2025-06-16 2025-06-18"),
        # February 2027 is four weeks from a Monday, and still a month.
        ({}, "2027-03-02", "last month", YEAR, "2027-02-01 2027-02-28 2026-02-01 2026-02-28"),
        ({}, "2026-03-03", "end of last month", PERIOD, "2026-02-28 2026-02-28 2026-01-31 2026-01-31"),
        ({}, "2026-03-03", "yesterday", PERIOD, "2026-03-02 2026-03-02 2026-03-01 2026-03-01"),
        ({}, "2026-06-03", "ytd to last month", YEAR, "2026-01-01 2026-05-31 2025-01-01 2025-05-31"),
        (FROM_JULY, "2026-08-03", "last year", PERIOD, "2025-07-01 2026-06-30 2024-07-01 2025-06-30"),
        (FROM_JULY, "2026-08-03", "year to date", YEAR, "2026-07-01 2026-08-03 2025-07-01 2025-08-03"),
        # The year ends on the Saturday nearest 31 December: 28 December 2024, and 3 January 2026.
        (WEEKS, "2026-04-08", "last month", PERIOD, "2026-03-01 2026-04-04 2026-02-01 2026-02-28"),
        (WEEKS, "2026-04-08", "last month", YEAR, "2026-03-01 2026-04-04 2025-02-23 2025-03-29"),
        (WEEKS, "2026-01-05", "last month", YEAR, "2025-11-23 2026-01-03 2024-11-24 2024-12-28"),
        # Days and weeks that happen to make a month are still days and weeks.
        (WEEKS, "2026-02-01", "last 4 weeks", PERIOD, "2026-01-04 2026-01-31 2025-12-07 2026-01-03"),
        ({}, "2027-03-01", "last 4 weeks", YEAR, "2027-02-01 2027-02-28 2026-02-02 2026-03-01"),
        ({}, "2026-05-01", "last 30 days", PERIOD, "2026-04-01 2026-04-30 2026-03-02 2026-03-31"),
        (WEEKS, "2026-03-31", "month to date", YEAR, "2026-03-01 2026-03-31 2025-02-23 2025-03-25"),
        ({}, "2026-03-05", "mtd to yesterday", PERIOD, "2026-03-01 2026-03-04 2026-02-01 2026-02-04"),
        ({}, "2026-03-05", "qtd to last month", PERIOD, "2026-01-01 2026-02-28 2025-10-01 2025-11-30"),
    ],
)
def test_a_period_rolls_from_the_day_that_it_was_due(calendar, due, period, against, days):
    settings = Conventions.model_validate({"calendar": calendar})
    late = SimpleNamespace(conventions=settings, asked_on=date.fromisoformat(due), today=date(2031, 1, 1))

    span = span_of(section(period=period, against=against), late)

    assert f"{span.now.start} {span.now.end} {span.then.start} {span.then.end}" == days


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        *(
            ({"period": fixed}, "does not move on")
            for fixed in ("March 2026", "March", "end of March", "2026-01-01 to 2026-03-31", "FY26 ytd")
        ),
        ({"period": "next month"}, "does not move on|will not have begun"),
        ({"period": "whenever"}, "not understood as a period"),
        ({"blueprint": "nothing_such"}, "no blueprint named"),
        ({"blueprint": BLUEPRINT}, "no blueprint named"),
        ({"parameters": {}}, "source"),
        ({"parameters": {"source": "books", "period": "March"}}, "cannot be given period"),
        ({"blueprint": "mrr_bridge", "against": "budget"}, "cannot be set against a budget"),
        ({"blueprint": "flux", "against": "nothing"}, "cannot be set against nothing"),
        ({"against": "budget", "period": "this month"}, "part of a period"),
        ({"against": "budget", "parameters": {"source": "books", "basis": "cash"}}, "accrual basis"),
        (
            {
                "blueprint": "explain_change",
                "against": "budget",
                "parameters": {"source": "b", "measure": "mrr"},
            },
            "only income and costs",
        ),
        ({"blueprint": "burn_runway", "period": "last week"}, "whole months"),
        ({"blueprint": "late_postings", "period": "this month"}, "a period that is over"),
        ({"amount": -1}, "threshold is not valid"),
        ({"points": -1}, "in points"),
    ],
)
def test_a_section_that_could_never_run_is_refused_before_anything_is_read(tmp_path, asked, refusal):
    with pytest.raises(Refused, match=refusal):
        check(section(**asked), make_engine(tmp_path))


def test_each_blueprint_declares_its_key_figures_and_what_it_can_be_set_against():
    blueprints = registry.built_in()
    budgeted = {name for name, one in blueprints.items() if "budget" in comparisons(one)}

    assert all(one.watch.groups for one in blueprints.values())
    assert budgeted == {"profit_and_loss", "flux", "budget_vs_actual", "explain_change"}
    assert comparisons(blueprints["budget_vs_actual"]) == ("budget",)
    assert comparisons(blueprints["ar_ageing"]) == (PERIOD, YEAR, "nothing")
    assert filled(blueprints["flux"]) == {"period", "against", "min_amount", "min_percent", "needs"}


def test_only_a_run_can_name_a_section():
    assert registry.get(BLUEPRINT).name == BLUEPRINT
    assert BLUEPRINT not in {*registry.offered(), *(one.name for one in registry.search("report section"))}
    with pytest.raises(Refused, match="no blueprint named"):
        registry.listed(BLUEPRINT)


def test_no_blueprint_has_reworded_a_caution_that_holds_an_edition_back():
    wording = "".join(path.read_text() for path in Path(agent.blueprints.__file__).parent.rglob("*.py"))

    assert [words for words in OF_COVERAGE if words not in wording] == []
