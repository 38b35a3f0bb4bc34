"""Today is 15 June 2026, so the last closed month is May."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from agent.blueprints.across import explain_change
from agent.errors import Refused
from agent.repeat.earlier import Earlier
from agent.repeat.step import repeat
from agent.storage import HeldResults
from agent.variance import excerpts
from agent.variance.reading import findings_of
from connectors.core.errors import SourceError
from tests.agent.variance.sections import RATES, near, report, section
from tests.blueprints.files import books
from tests.blueprints.ledgers import ledger
from tests.memory import MemoryFetches

LINES = """2026-04-10,Sales,income,-100000,USD,Acme,revenue
2026-05-10,Sales,income,-100000,USD,Acme,revenue
2026-05-11,Sales,income,-9999.99,USD,Bolt,revenue
2026-04-12,Hosting,expense,20000,USD,Nimbus,cost_of_sales
2026-05-12,Hosting,expense,28000,USD,Nimbus,cost_of_sales
2026-05-13,Hosting,expense,2000,USD,Orbit,cost_of_sales
2026-04-14,Hosting:Backup,expense,500,USD,Nimbus,cost_of_sales
2026-05-14,Hosting:Backup,expense,900,USD,Nimbus,cost_of_sales
2026-04-15,Salaries,expense,200000,USD,Payroll,operating_expense
2026-05-15,Salaries,expense,212000,USD,Payroll,operating_expense
2026-04-16,Events | {{fair}},expense,11000,USD,Expo,operating_expense
2026-04-17,Rebates,expense,-300,USD,Expo,operating_expense
2026-05-17,Rebates,expense,200,USD,Expo,operating_expense
2026-03-17,Support,expense,70,USD,Helpers,cost_of_sales
"""
BUDGET = """start_date,end_date,account,account_type,amount,currency,version
2026-05-01,2026-06-01,Sales,income,-130000,USD,Board
2026-05-01,2026-06-01,Hosting,expense,29000,USD,Board
2026-05-01,2026-06-01,Support,income,4000,USD,Board
2026-05-01,2026-06-01,Rebates,income,-700,USD,Board
2026-05-01,2026-06-01,Rebates,expense,700,USD,Board
2026-05-01,2026-06-01,Hosting:Backup,expense,,USD,Board
2026-05-01,2026-06-01,Salaries,expense,190000,USD,Board
2026-05-01,2026-06-01,Sales,income,-1,USD,Stretch
"""
MORE = "counterparty,account_category"
QUIET = {"amount": 10**9, "points": 1000}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return ledger(tmp_path_factory.mktemp("books"), LINES, MORE, others={"budget_lines": BUDGET})


@pytest.fixture(scope="module")
def may(engine):
    return report(engine)


def test_each_account_and_total_is_set_against_the_month_before(may):
    assert (may.found.period, may.found.against) == ("May 2026", "April 2026")
    assert {
        label: tuple(map(str, values)) for label, values in may.figures.items() if label != "Gross margin"
    } == {
        "Sales": ("109999.99", "100000.00", "9999.99"),
        "Revenue": ("109999.99", "100000.00", "9999.99"),
        "Hosting": ("30000.00", "20000.00", "10000.00"),
        "Hosting:Backup": ("900.00", "500.00", "400.00"),
        "Cost of sales": ("30900.00", "20500.00", "10400.00"),
        "Gross profit": ("79099.99", "79500.00", "-400.01"),
        "Salaries": ("212000.00", "200000.00", "12000.00"),
        "Rebates": ("200.00", "-300.00", "500.00"),
        "Events | {{fair}}": ("Ellipsis", "11000.00", "-11000.00"),
        "Operating costs": ("212200.00", "210700.00", "1500.00"),
        "Net profit": ("-133100.01", "-131200.00", "-1900.01"),
    }
    assert [may.percent(one) for one in ("Hosting", "Net profit", "Rebates")] == [50, Decimal("-1.4"), None]
    assert all(may.answer.figure(one.now.id) == one.now for one in may.found.figures if one.now)
    assert [one.label for one in may.found.figures if one.lead] == ["Net profit"]


def test_a_move_that_equals_the_threshold_is_material_and_a_rate_moves_in_points(may):
    assert may.material == {
        "Hosting": False,
        "Cost of sales": False,
        "Events | {{fair}}": True,
        "Gross margin": False,
    }
    assert may.text.startswith("4 key figures are material in May 2026, against April 2026. Net profit fell")
    assert "Gross margin fell by 7.6 points, to 71.9%, which is unfavourable." in may.text


def test_drivers_are_of_that_account_alone_and_its_total_is_not_told_again(may):
    drivers = may.drivers

    assert near(sum(drivers.pop("Gross margin").values())) == near(
        Decimal("79099.99") / Decimal("109999.99") - Decimal("0.795")
    )
    assert drivers == {"Hosting": {"Nimbus": 8000, "Orbit": 2000}, "Events | {{fair}}": {"Expo": -11000}}
    assert "Material too, through those lines: Cost of sales." in may.text
    assert [one.split("”")[0] for one in may.found.questions] == [
        "Why was “Events | {{fair}}",
        "Why was “Hosting",
        "Why was “Gross margin",
    ]
    assert "higher in May 2026 (1 to 31 May 2026) than for April 2026" in may.found.questions[1]
    assert not any(amount in one for one in may.found.questions for amount in ("000", "$"))


def test_the_notes_and_checks_say_which_period_each_is_of(may):
    assert [one for one in may.answer.notes if one.startswith(("Period", "Against", "Only"))] == [
        "Period: May 2026 (1 to 31 May 2026).",
        "Against: April 2026 (1 to 30 April 2026).",
    ]
    assert may.answer.checks[1].name.endswith("income less costs, for April 2026")
    assert "By account" not in may.text and "From revenue to net profit" in may.text


def test_a_variance_opens_to_the_records_of_both_periods(may):
    [change] = [one.change for one in may.found.figures if one.label == "Hosting"]

    with may.engine.trace(may.engine.results.get(change.result_id), change.row, change.column) as trace:
        assert {one.record for one in trace.records()} == {f"ledger_lines.csv:{line}" for line in (5, 6, 7)}


def test_a_repeat_months_later_has_the_same_days_and_keys_and_shows_what_was_restated(tmp_path):
    engine = ledger(tmp_path, LINES, MORE)
    then = report(engine, **QUIET)
    with (tmp_path / "books" / "ledger_lines.csv").open("a") as file:
        file.write("2026-05-20,Audit,expense,999999,USD,Tally,operating_expense\n")
    later = replace(
        engine,
        results=HeldResults(),
        fetches=MemoryFetches(),
        now=engine.now + timedelta(90),
        asked_on=engine.today,
    )

    *_, repeated, answered = repeat(
        then.contract, Earlier(then.answer, then.engine, list(then.engine.results.held)), [], later
    )

    was, now = (
        {one.key: one.now and one.now.value for one in found.figures}
        for found in (then.found, findings_of(section(**QUIET), answered.answer, later))
    )
    assert then.text.startswith("Nothing is material in May 2026, against April 2026.")
    assert {key: now[key] - (was.get(key) or 0) for key in now if now[key] != was.get(key)} == {
        "amounts/Operating costs account/Audit": 999_999,
        "amounts/Operating costs": 999_999,
        "amounts/Net profit": -999_999,
    }
    assert not any(one.moved for one in repeated.figures if one.label.startswith(("Salaries", "Hosting")))


def test_either_threshold_will_do_and_drivers_that_fail_or_do_not_foot_are_left_out(engine, monkeypatch):
    def misplaced(_, line):
        if "Salaries" in line["row"]:
            raise Refused("Too many records.")
        return "account LIKE 'Hosting%'"

    monkeypatch.setattr("agent.variance.drivers.fill", misplaced)
    monkeypatch.setattr("agent.variance.report_section.MOST_EXPLAINED", 2)
    found = report(engine, needs="either", amount=11_500, percent=60, points=8)

    assert set(found.material) == {"Salaries", "Events | {{fair}}", "Rebates", "Hosting:Backup"}
    assert "Salaries. No drivers could be found. Too many records." in found.text
    assert "Events | {{fair}}. No drivers are shown, as those that were found do not add up" in found.text
    assert "Rebates and Hosting:Backup. No drivers were sought" in found.text
    assert found.drivers == {}


def test_a_source_that_fails_under_an_explanation_fails_the_section(engine, monkeypatch):
    def fail(*_, **__):
        raise SourceError("books is down.")

    monkeypatch.setattr(explain_change, "drivers_of", fail)

    assert report(engine) == "books is down."


def test_a_period_with_no_data_fails_the_section(engine):
    assert "books has no income or costs for May 2025" in report(engine, against="prior year")


def test_a_budget_is_placed_as_the_statement_is_even_where_nothing_was_posted(engine):
    found = report(engine, against="budget", budget_version="Board", points=100)

    assert found.found.against == "Budget Board"
    assert found.figures["Support"] == (..., 4000, -4000)
    assert found.figures["Cost of sales"] == (30_900, 33_000, -2100)
    assert found.figures["Rebates (revenue account)"] == (..., 700, -700)
    assert found.figures["Rebates (operating costs account)"] == (200, 700, -500)
    assert "Some budget lines have no amount that can be read, for Hosting:Backup." in found.text
    assert found.figures["Net profit"] == (Decimal("-133100.01"), -93_000, Decimal("-40100.01"))
    assert set(found.material) == {
        "Sales",
        "Revenue",
        "Gross profit",
        "Salaries",
        "Operating costs",
        "Net profit",
    }
    assert not any(found.material.values())
    assert "Salaries came to $212,000.00, $22,000.00 (11.6%) above budget" in found.text
    assert "They do not add up to its variance. Line Counterparty Actual" in found.text
    assert found.drivers == {}


def test_a_measure_against_the_budget_shows_no_more_than_that_measure(engine):
    asked = {"source": "books", "measure": "revenue"}

    found = report(engine, "explain_change", asked, against="budget", budget_version="Board")

    assert list(found.figures) == ["Sales", "Rebates", "Revenue"]
    assert "Salaries" not in found.text


def test_a_missing_version_names_those_that_exist(engine):
    refusal = report(engine, "budget_vs_actual", against="budget", budget_version="board 2")

    assert (
        refusal == "The budget in books has no version named 'board 2'. Its versions are 'Board', 'Stretch'."
    )


def test_the_other_periods_cautions_are_kept_and_smaller_lines_give_way(tmp_path):
    lines = "".join(f"2026-05-10,Cost {n:03},expense,{n},USD\n" for n in range(1, 301))
    engine = ledger(
        tmp_path, f"2025-11-10,Cost 001,expense,5,USD\n2026-01-10,Cost 001,expense,1,USD\n{lines}"
    )

    found = report(engine, period="last 5 months", **QUIET)

    assert "For 1 August to 31 December 2025: The ledger has no income or costs for August 2025" in found.text
    assert found.found.of_coverage
    assert "There are 302 key figures. Smaller lines are left out, none of them material." in found.text
    assert len(found.found.figures) + len(found.found.unshown) == 302
    assert "Cost 300" in found.figures
    assert [(one.now.value, one.then.value) for one in found.found.unshown if one.label == "Cost 001"] == [
        (2, 5)
    ]


def test_a_balances_drivers_are_what_was_posted_between_the_two_days(tmp_path):
    lines = """2026-03-01,Bank,asset,90000,USD,Founder
2026-03-01,Capital,equity,-90000,USD,Founder
2026-04-05,Bank,asset,-40000,USD,Nimbus
2026-04-05,Hosting,expense,40000,USD,Nimbus
2026-03-01,Safe,asset,40000,EUR,Founder
2026-03-01,Capital,equity,-40000,EUR,Founder
2026-05-01,Till,asset,1,USD,
2026-05-01,Float,asset,-1,USD,
2026-05-05,Bank,asset,-15000,USD,Nimbus
2026-05-05,Hosting,expense,15000,USD,Nimbus
"""

    engine = ledger(
        tmp_path, lines, "counterparty", others={"exchange_rates": RATES}, settings={"currency": "USD"}
    )

    found = report(engine, "balance_sheet")

    assert found.figures["Bank"] == (35_000, 50_000, -15_000)
    assert found.material["Bank"] is None
    assert found.drivers == {
        "Bank": {"Nimbus": -15_000},
        "Safe": {"Founder, EUR with exchange differences": 20_000},
    }
    assert (found.found.period, found.found.against) == ("31 May 2026", "30 April 2026")
    assert "leaves out" not in found.text
    assert not found.found.of_coverage


def test_a_movement_from_nothing_is_explained_in_arr_and_a_count_goes_by_percent(tmp_path):
    periods = """customer_id,start_date,end_date,mrr,currency
Acme,2026-01-01,,10000,USD
Bolt,2026-01-01,2026-05-15,900,USD
"""
    engine = books(tmp_path, subscription_periods=periods)

    found = report(engine, "mrr_bridge", {"source": "books", "measure": "arr"})

    assert found.figures["Churned ARR"] == (10_800, 0, 10_800)
    assert found.material == {"Churned ARR": False, "Net new ARR": False, "Paying customers": False}
    assert found.drivers == {"Churned ARR": {"Bolt": 10_800}}


def test_what_is_unreconciled_is_material_though_it_did_not_move_or_nets_to_nothing(tmp_path):
    both = "id,date,amount,currency\nA,2026-01-05,1,USD\nE,2026-04-05,1,EUR\nF,2026-05-05,1,USD\n"
    left, right = "B,2026-02-05,6000,USD\nD,2026-02-06,9000,EUR\n", "C,2026-03-05,6000,USD\n"
    asked = {"left": "books.ours", "right": "books.theirs", "left_key": "id"}

    found = report(books(tmp_path, ours=both + left, theirs=both + right), "reconcile", asked)

    assert found.figures["Unreconciled, USD"] == (12_000, 12_000, 0)
    assert found.figures["Unreconciled, EUR"] == (9000, 9000, 0)
    assert list(found.material) == ["Unreconciled, USD"]
    assert "own currency, and is not converted" in found.text
    assert found.found.questions[0].startswith("What makes up “Unreconciled, USD” in May 2026")


def test_a_small_duplicate_is_material_with_nothing_to_compare(tmp_path):
    bills = """id,number,supplier_id,issue_date,due_date,total,currency
1,77,Nimbus,2026-05-02,2026-06-02,45.10,USD
2,77,Nimbus,2026-05-04,2026-06-04,45.10,USD
3,88,Orbit,2026-04-02,2026-06-02,9,EUR
4,88,Orbit,2026-04-04,2026-06-04,9,EUR
"""
    engine = books(tmp_path, bills=bills)

    found = report(engine, "duplicate_payments", against="nothing")

    assert found.figures["Strong or likely duplicates"] == (Decimal("45.10"), ..., None)
    assert list(found.material) == ["Strong or likely duplicates"]
    assert "Set a reporting currency in Settings" in report(engine, "duplicate_payments")


def test_references_take_a_prefix_and_nothing_else_does():
    text = r'\{\{a.b\}\} {{a[k="x|from y"].b|from c.d}} {{list e.f}} {{table.g}} {{chart bar h x=i y=j}}'

    assert excerpts.prefixed(text, "t1_") == (
        r'\{\{a.b\}\} {{t1_a[k="x|from y"].b|from t1_c.d}} {{list t1_e.f}} {{t1_table.g}} '
        "{{chart bar t1_h x=i y=j}}"
    )
