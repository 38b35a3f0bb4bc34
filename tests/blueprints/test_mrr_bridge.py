import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from agent.answer.compose import compose
from agent.blueprints import registry
from agent.engine.mappings import check_mapping
from agent.errors import Refused
from tests.blueprints.fixtures import RAVENSTACK, answer, by_key, folder
from tests.blueprints.key_figures import key_figures
from tests.blueprints.subscribers import rows_of
from tests.memory import make_engine
from tests.shared import shared

HEADING = "customer_id,start_date,end_date,mrr,currency\n"
MOVES = """\
grows,2024-01-05,2024-03-10,1000,USD
grows,2024-03-10,,1200,USD
shrinks,2024-01-05,,350,USD
shrinks,2024-01-05,2024-03-31,150,USD
leaves,2024-01-05,2024-03-01,400,USD
joins,2024-03-31,,250,USD
returns,2023-11-01,2024-01-01,80,USD
returns,2024-03-15,,100,USD
swaps,2024-01-05,2024-03-20,20,USD
swaps,2024-03-20,2024-04-01,20,USD
trial,2024-03-02,,0,USD
fleeting,2024-03-02,2024-03-20,999,USD
"""


def company(tmp_path, lines, sql="SELECT * FROM saas.subs", **options):
    (tmp_path / "files").mkdir(exist_ok=True)
    (tmp_path / "files" / "subs.csv").write_text(HEADING + lines)
    saas = folder("saas", tmp_path / "files", subscription_periods=sql)
    return make_engine(tmp_path, saas, **options)


@pytest.fixture(scope="module")
def march(tmp_path_factory):
    engine = company(tmp_path_factory.mktemp("march"), MOVES)
    return engine, answer(engine, "mrr_bridge", source="saas", month="2024-03")


def test_customers_are_classed_by_their_total_at_each_month_end(march):
    engine, shown = march

    assert list(by_key(engine, "bridge").items()) == [
        ("opening", 1920),
        ("new", 250),
        ("reactivation", 100),
        ("expansion", 200),
        ("contraction", -150),
        ("churn", -400),
        ("fx", 0),
        ("closing", 1920),
    ]
    named = {movement: row[0] for movement, row in by_key(engine, "movements").items()}
    assert named == {
        "new": "joins",
        "reactivation": "returns",
        "expansion": "grows",
        "contraction": "shrinks",
        "churn": "leaves",
    }
    assert shown.text.startswith("MRR did not change in March 2024, and closed at $1,920.00.")
    assert [check.passed for check in shown.checks] == [True]
    assert not any(figure.warnings for figure in shown.figures)
    assert key_figures(engine, "mrr_bridge") == {
        "Closing MRR": 1920,
        "New MRR": 250,
        "Reactivation MRR": 100,
        "Expansion MRR": 200,
        "Contraction MRR": 150,
        "Churned MRR": 400,
        "Paying customers": 5,
    }


def test_a_movement_opens_to_its_customers_and_their_lines(march):
    engine, _ = march

    with engine.trace(engine.result("bridge"), 4, "amount") as trace:
        assert [(part.label, part.cell.value) for part in trace.working().parts] == [
            ("grows, expansion", 200)
        ]
        assert [record.record for record in trace.records()] == ["subs.csv:2", "subs.csv:3"]


def test_the_current_month_is_measured_today_and_says_so(tmp_path):
    engine = company(tmp_path, MOVES, now=datetime(2024, 3, 12, tzinfo=UTC))

    shown = answer(engine, "mrr_bridge", source="saas", month="2024-03")

    assert shown.text.startswith("MRR rose by $799.00 so far in March 2024, and stands at $2,719.00.")


def test_one_currency_can_be_chosen_from_several(tmp_path):
    engine = company(tmp_path, MOVES + "berlin,2024-03-01,,70,EUR\n")

    shown = answer(engine, "mrr_bridge", source="saas", month="2024-03", currency="eur")

    assert shown.text.startswith("MRR in EUR rose by €70.00")


@pytest.mark.parametrize(
    ("more", "month", "cause"),
    [
        ("berlin,2024-03-01,,70,EUR\n", "2024-03", r"several currencies \(EUR, USD\)"),
        (",2024-03-01,,70,USD\n", "2024-03", "no customer_id"),
        ("undated,,,70,USD\n", "2024-03", "start_date must be a date"),
        ("backwards,2024-03-01,2024-02-01,70,USD\n", "2024-03", "not before start_date"),
        ("", "2023-10", "start on 1 November 2023"),
        ("", "2031-01", "has not begun"),
        ("", "March", "such as 2024-03"),
    ],
)
def test_a_bridge_that_would_mislead_is_refused(tmp_path, more, month, cause):
    with pytest.raises(Refused, match=cause):
        answer(company(tmp_path, MOVES + more), "mrr_bridge", source="saas", month=month)


def test_a_blank_amount_a_repeating_join_and_an_early_end_are_warned_of(tmp_path):
    sql = "SELECT subs.* REPLACE (end_date + 1 AS end_date) FROM saas.subs, range(2)"
    lines = "lasting,2024-01-01,9999-12-31,70,USD\nblank,2024-01-01,,,USD\n"
    engine = company(tmp_path, lines, sql)

    shown = answer(engine, "mrr_bridge", source="saas", month="2024-09")

    warned = " ".join(shown.figures[0].warnings)
    assert "blank" in warned and "repeats the same record" in warned
    assert "No subscription starts or ends after 1 January 2024" in shown.text
    assert "may be in the file more than once" in shown.text
    assert "have no amount that can be read. They count as nothing" in shown.text
    assert by_key(engine, "bridge")["closing"] == 140


def test_end_dates_that_are_the_last_day_of_service_give_no_table_of_zeros(tmp_path):
    ends = ("2023-01-31", "2023-02-28", "2023-03-31")
    engine = company(tmp_path, "".join(f"a,{end[:8]}01,{end},10,USD\n" for end in ends))

    shown = answer(engine, "mrr_bridge", source="saas")

    assert "bridge" in shown.results
    assert shown.text.startswith("No customer was paying at the end of 28 February 2023 or of 31 March 2023.")
    assert "end a day short of whole months" in shown.text and "Movement" not in shown.text


def test_a_mapping_that_lacks_a_column_is_refused_by_name(tmp_path):
    with pytest.raises(Refused, match="needs end_date, currency"):
        sql = "SELECT customer_id, start_date, mrr FROM saas.subs"
        check_mapping(company(tmp_path, MOVES), "saas", "subscription_periods", sql)


def test_ravenstack_gives_its_worked_bridge_in_every_month(tmp_path):
    samples = shared("samples/saas-subscriptions")
    engine = make_engine(tmp_path, folder("saas", samples, subscription_periods=RAVENSTACK))
    months = list(csv.DictReader((samples / "expected_mrr_bridge.csv").read_text().splitlines()))
    headings = ["opening_mrr", "new", "reactivation", "upgrade", "downgrade", "churn", "fx", "closing_mrr"]

    expected = {month["month"]: [Decimal(month.get(name, 0)) for name in headings] for month in months}

    registry.get("mrr_bridge").run(engine, {"source": "saas", "period": "2023 to 2024", "by": "month"})
    found = [
        [
            row[name]
            for name in (
                "opening",
                "new",
                "reactivation",
                "expansion",
                "contraction",
                "churn",
                "fx",
                "closing",
            )
        ]
        for row in rows_of(engine, "mrr_by_period")
    ]
    registry.get("mrr_bridge").run(engine, {"source": "saas", "month": "2024-10"})

    assert len(months) == 24 and found == list(expected.values())
    assert list(by_key(engine, "bridge").values()) == expected["2024-10"]


def test_a_check_that_held_is_not_shown_under_an_answer_that_does_not_rest_on_the_bridge(march):
    engine, checks = march[0], march[1].checks
    engine.query("other", "SELECT count(*) AS n FROM saas.subs")
    engine.query("copy", "SELECT amount FROM bridge WHERE movement = 'new'")

    assert compose("There are {{other.n}} rows.", engine, checks=checks).checks == ()
    assert compose("New MRR was {{copy.amount}}.", engine, checks=checks).checks == checks


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Why did MRR fall in March?", "mrr_bridge"),
        ("Give me the ARR bridge for five fiscal quarters", "mrr_bridge"),
        ("What are NRR and GRR by segment, and without our largest customer?", "retention"),
        ("Are newer cohorts worse at the same age?", "retention"),
        ("How concentrated is revenue in our top ten customers?", "concentration"),
    ],
)
def test_a_question_finds_the_blueprint_that_fits_it(question, name):
    assert registry.search(question)[0].name == name
