from datetime import date
from fractions import Fraction
from random import Random

import pytest

from agent.errors import Refused
from tests.blueprints.fixtures import answer
from tests.blueprints.key_figures import key_figures
from tests.blueprints.ledgers import ledger, picked, posted, run

COLUMNS = "document_id,document_type,created_at"
LINES = """\
2026-03-10,Sales,income,-900,USD,I1,Invoice,2026-03-10T15:00:00Z
2026-03-31,Rent,expense,100,USD,B1,Bill,2026-04-04T02:00:00Z
2026-03-31,Sales,income,-2000,USD,J1,Journal,2026-04-04T15:00:00Z
2026-03-31,Accrued income,asset,2000,USD,J1,Journal,2026-04-04T15:00:00Z
2026-03-20,Rent,expense,30,USD,B2,Bill,2026-04-09T15:00:00Z
2026-03-20,Rent,expense,1,USD,B3,Bill,
2026-01-20,Rent,expense,8,USD,B4,Bill,2026-04-09T15:00:00Z
2026-02-20,Rent,expense,4,USD,B5,Bill,2026-03-02T15:00:00Z
2026-04-01,Rent,expense,2,USD,B6,Bill,2026-04-09T15:00:00Z
"""


def test_late_is_after_the_closes_last_moment_in_the_workspaces_zone(tmp_path):
    engine = ledger(tmp_path, LINES, COLUMNS, time_zone="America/Chicago")

    shown = answer(engine, "late_postings", source="books", period="March", closed="3 April")

    assert picked(engine, "late_profit", "step", "amount") == {
        "As it stood": 799,
        "Sales": 2000,
        "Rent": -30,
        "As it stands": 2769,
    }
    assert picked(engine, "late_entries", "entry", "profit", "days") == {
        "Journal J1": (2000, 4),
        "Bill B2": (-30, 20),
    }
    assert picked(engine, "backdated_entries", "entry", "profit") == {"Bill B4": -8}
    assert picked(engine, "income_journals", "entry", "marks") == {
        "Journal J1": "journal, entered at a weekend, round sum"
    }
    assert "Some lines do not say when they were entered" in shown.text
    assert shown.checks[0].passed
    assert key_figures(engine, "late_postings") == {
        "Late entries' effect on profit": 1970,
        "Value of late entries": 2030,
        "Value of backdated entries": 8,
        "Number of late entries": 2,
    }


def test_the_bridge_adds_up_for_any_lines_even_with_no_documents(tmp_path):
    random, lines, profit = Random(3), "", {False: 0, True: 0}
    for _ in range(200):
        kind, late, amount = (
            random.choice(["income", "expense"]),
            random.random() < 0.4,
            random.randint(-99, 99),
        )
        lines += f"2026-05-09,{kind} {random.randint(1, 15)},{kind},{amount},USD,2026-0{5 + late}-10 09:00\n"
        profit[late] -= amount
    engine = ledger(tmp_path, lines, "created_at")

    outcome = run(engine, "late_postings", source="books")

    stood, *steps, stands = picked(engine, "late_profit", "step", "amount").values()
    assert (stood, sum(steps), stands, len(steps)) == (profit[False], profit[True], sum(profit.values()), 21)
    assert outcome.checks[0].passed


@pytest.mark.parametrize(
    ("columns", "asked", "cause"),
    [
        ("a,b,c", {}, "does not say when each line was entered"),
        (COLUMNS, {"closed": "20 March"}, "comes before the end"),
        (COLUMNS, {"period": "this month"}, "Nothing can have been entered"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, columns, asked, cause):
    with pytest.raises(Refused, match=cause):
        run(
            ledger(tmp_path, LINES, columns),
            "late_postings",
            **{"source": "books", "period": "March"} | asked,
        )


def test_the_demos_travel_is_entered_late(demo):
    engine = demo.engine()

    outcome = run(engine, "late_postings", source="quickbooks", period="April 2026")

    april, march = (
        posted(demo.company, date(2026, month, 1), date(2026, month, 30), ("expense",))["Travel"]
        for month in (4, 3)
    )
    [found] = engine.rows(engine.result("late_summary"))
    assert [Fraction(found[name].value) for name in ("profit", "backdated_profit")] == [-april, -march]
    assert [check.passed for check in outcome.checks] == [True, True]
