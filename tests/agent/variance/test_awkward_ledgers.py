"""Ledgers and budgets on which a true number could come with a false sentence. The period is May 2026."""

import pytest

from agent.blueprints import registry
from tests.agent.variance.sections import RATES, report
from tests.blueprints.ledgers import ledger

LINES = """2026-04-10,Revenue,income,-100000,EUR,Acme,revenue
2026-05-10,Revenue,income,-100000,EUR,Acme,revenue
2026-04-10,Consulting,income,-1000,USD,,revenue
2026-05-10,Consulting,income,-21000,USD,,revenue
2026-04-10,Consulting,expense,1000,USD,Zed,operating_expense
2026-05-10,Consulting,expense,3000,USD,Zed,operating_expense
2026-04-10,Refunds,income,1000,USD,Acme,revenue
2026-05-10,Refunds,income,15000,USD,Acme,revenue
"""
BUDGET = """start_date,end_date,account,account_type,amount,currency
2026-05-01,2026-06-01,Consulting,expense,2500,USD
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    home, others = tmp_path_factory.mktemp("books"), {"budget_lines": BUDGET, "exchange_rates": RATES}
    return ledger(home, LINES, "counterparty,account_category", others=others, settings={"currency": "USD"})


@pytest.fixture(scope="module")
def may(engine):
    return report(engine)


def test_accounts_that_share_a_name_with_each_other_or_a_total_are_told_apart(may):
    assert may.figures["Revenue (revenue account)"] == (150_000, 100_000, 50_000)
    assert may.figures["Revenue"] == (156_000, 100_000, 56_000)
    assert may.figures["Consulting (revenue account)"] == (21_000, 1000, 20_000)
    assert may.figures["Consulting (operating costs account)"] == (3000, 1000, 2000)
    assert may.drivers["Revenue (revenue account)"] == {"Acme": 50_000}


def test_refunds_that_grow_are_not_said_to_fall(may):
    assert "Refunds went from −$1,000.00 to −$15,000.00, a change of −$14,000.00, which is unfav" in may.text
    assert may.found.questions[-1].startswith("Why did “Refunds” differ")


def test_a_customer_who_paid_the_same_in_euros_is_not_left_to_take_the_credit(may):
    assert "All of the change is Acme. Exchange rates added $50,000.00" in may.text


def test_an_account_is_not_its_own_driver(may):
    assert "Consulting (revenue account). No part of it stands out." in may.text
    assert "All of the change is Consulting" not in may.text


def test_net_profit_is_not_explained_again_where_there_is_no_gross_or_operating_profit(may):
    assert "Material too, through those lines: Revenue and Net profit." in may.text


def test_a_budget_of_costs_alone_opens_with_costs_and_says_that_it_has_no_income(engine):
    found = report(engine, "budget_vs_actual", against="budget")

    opening = found.text.partition("Key figures")[0]
    assert "Costs came to $3,000.00, $500.00 (20.0%) above budget." in opening
    assert "The budget has no income for the period" in opening
    assert "Refunds came to −$15,000.00, against a budget of $0.00, which is unfavourable." in opening
    assert "Consulting: costs Zed $3,000.00 Consulting: income (no counterparty)" in found.text


def test_balances_that_stand_still_because_the_ledger_stopped_say_so_and_keep_their_groups(tmp_path):
    lines = "2026-03-10,Bank,asset,500,USD\n2026-03-10,Capital,equity,-500,USD\n"
    engine = ledger(tmp_path, lines, settings={"account_groups": [{"name": "Money", "accounts": ["Bank"]}]})

    found = report(engine, "balance_sheet", {"source": "books", "by": "group"}, against="nothing")

    assert found.found.of_coverage
    assert "Money $500.00" in found.text


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"account": "Bank"}, "The net posting to Bank"),
        ({"measure": "revenue", "where": "department = 'EU'"}, "Revenue where department = 'EU'"),
        ({"table": "orders", "amount": "total", "per": "count"}, "The total per count of orders"),
    ],
)
def test_a_measure_is_named_for_what_it_counts(given, name):
    blueprint = registry.get("explain_change")

    [group] = blueprint.watch.groups(blueprint.parse({"source": "books", **given}))

    assert [one.name for one in group.figures] == [name]
