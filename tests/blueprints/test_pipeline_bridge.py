from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest

from agent.errors import Refused
from apps.demo.company.pipeline import Stage
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer, by_key
from tests.blueprints.key_figures import key_figures

HISTORY = "deal_id,start_date,end_date,status,close_date,amount,currency,probability\n"
RATES = """date,from_currency,to_currency,rate
2025-12-31,EUR,USD,1.1
2026-03-31,EUR,USD,1.05
2026-06-15,EUR,USD,1
"""


def test_each_deal_lands_on_its_own_line_and_the_target_is_judged_at_the_win_rate(tmp_path):
    engine = books(
        tmp_path,
        "USD",
        deal_history=HISTORY
        + """wins,2025-12-01,2026-02-01,open,2026-02-28,1000,USD,0.5
wins,2026-02-01,,won,2026-02-01,1200,USD,1
loses,2025-12-01,2026-03-31,open,2026-03-31,2400,USD,0.5
loses,2026-03-31,,lost,2026-03-31,2400,USD,0
slips,2025-12-01,2026-03-20,open,2026-03-31,3000,USD,0.5
slips,2026-03-20,,open,2026-06-30,3000,USD,0.2
euro,2025-12-31,,open,2026-03-15,1000,EUR,0.1
pulled,2025-12-01,2026-01-10,open,2026-06-30,400,USD,0.5
pulled,2026-01-10,,won,2026-01-10,400,USD,1
back,2025-10-01,2026-01-10,lost,2025-10-01,50,USD,0
back,2026-01-10,2026-04-01,open,2026-03-31,60,USD,0.5
new,2026-01-01,2026-04-02,open,2026-03-31,700,USD,0.5
new,2026-04-02,,won,2026-04-02,800,USD,1
fleeting,2026-01-10,2026-02-10,open,2026-02-28,20000,USD,0.5
fleeting,2026-02-10,,open,2026-09-30,20000,USD,0.5
deleted,2025-12-01,2026-01-05,open,2026-01-31,9,USD,0.5
later,2025-12-01,,open,2026-12-31,77777,USD,0.5
undated,2025-12-01,,open,,5,USD,0.5
renews,2026-01-01,,won,2026-01-01,88888,USD,1
""",
        deals="id,name,type,company_id,status,close_date,amount,currency\n"
        "renews,Acme,Renewal,a,won,2026-01-01,88888,USD\nwins,Globex,New,g,won,2026-02-01,1200,USD\n",
        exchange_rates=RATES,
    )

    shown = answer(engine, "pipeline_bridge", source="books", period="Q1 2026", target="4000")

    assert by_key(engine, "pipeline") == {
        **{"opening": 7509, "created": 20700, "pulled in": 400, "reopened": 60, "resized": 200, "fx": -50},
        **{"slipped": -23000, "removed": -9, "lost": -2400, "won": -1600, "closing": 1810},
    }
    assert rows(engine, "pipeline_outcomes", "outcome", "opening") == [
        *(("won", 1000), ("lost", 2400), ("slipped", 3000), ("still open", 1100), ("removed", 9))
    ]
    [(by_count, by_value)] = rows(engine, "win_rate", "by_count", "by_value")
    assert (round(by_count * 3, 12), by_value) == (2, Decimal("0.4"))
    figures = ("pipeline", "weighted", "won", "win_rate", "coverage", "surplus")
    assert rows(engine, "pipeline_coverage", *figures) == [
        (4000, 700, 800, Decimal("0.5"), Decimal("1.25"), -1200)
    ]
    assert "falls $1,200.00 short of the target" in shown.text
    assert "The largest win was Globex" in shown.text
    assert "no close date are outside the pipeline" in shown.text
    assert by_key(engine, "pipeline_steps")["Exchange rates"] == -50
    assert key_figures(engine, "pipeline_bridge") == {
        "Won": 1600,
        "Lost": 2400,
        "Slipped": 23000,
        "Created and due in the period": 20700,
        "Opening pipeline due in the period": 7509,
        "Due and still open": 1810,
        "Win rate by value": Decimal("0.4"),
    }


def test_any_history_adds_up_with_no_plug(tmp_path):
    random, first, last, lines, closing = Random(3), date(2025, 10, 1), date(2026, 3, 31), [], 0
    for deal in range(400):
        days = sorted(first + timedelta(random.randrange(240)) for _ in range(random.randint(2, 5)))
        for start, end in pairwise(days + [""] * (deal % 9 > 0)):
            status, currency = random.choice(["open", "open", "won", "lost"]), random.choice(["USD", "EUR"])
            due, amount = first + timedelta(random.randrange(270)), random.randint(-5, 999)
            lines.append(f"{deal},{start},{end},{status},{due},{amount},{currency},0.5\n")
            if status == "open" and max(start, due) <= last < (end or date.max):
                closing += amount * (Decimal("1.05") if currency == "EUR" else 1)
    engine = books(tmp_path, "USD", deal_history=HISTORY + "".join(lines), exchange_rates=RATES)

    compute(engine, "pipeline_bridge", period="Q1 2026")

    bridge = by_key(engine, "pipeline")
    assert all(bridge.values())
    assert bridge.pop("closing") == sum(bridge.values()) == closing


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"deals": "id,amount\na,1\n"}, "has no deal_history"),
        ({"deal_history": HISTORY + "a,2026-01-01,,open,2026-03-01,1,USD,0.5\n"}, "only its latest state"),
        (
            {"deal_history": HISTORY + "a,2026-01-01,2026-05-01,open,2026-03-01,1,USD,0.5\n" * 2},
            "two states at once",
        ),
    ],
)
def test_deals_without_a_sound_history_are_refused(tmp_path, tables, cause):
    with pytest.raises(Refused, match=cause):
        compute(books(tmp_path, **tables), "pipeline_bridge")


def test_the_demos_wins_are_those_of_its_sellers(demo):
    engine = demo.engine()
    ends = [(deal.name, deal.states[-1]) for deal in demo.company.deals]
    won = [
        name
        for name, end in ends
        if end.stage is Stage.WON and date(2026, 10, 1) <= end.day <= date(2026, 12, 31)
    ]

    outcome = compute(engine, "pipeline_bridge", source="hubspot")

    found = [
        deal for movement, deal in rows(engine, "pipeline_deals", "movement", "deal") if movement == "won"
    ]
    assert sorted(found) == sorted(won)
    assert [check.passed for check in outcome.checks] == [True, True]
