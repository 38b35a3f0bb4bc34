from datetime import date
from decimal import Decimal

import pytest

from agent.blueprints import registry
from agent.errors import Refused
from apps.demo import truth
from tests.blueprints.fixtures import answer
from tests.blueprints.key_figures import key_figures
from tests.blueprints.subscribers import WORKED, picked, subscribers
from tests.connectors.billing.chargebee.reading import serving
from tests.servers.chargebee_site import Site

INVOICES = """\
id,customer_id,issue_date,due_date,total,currency,status
1,a,2024-02-10,2024-03-10,500,EUR,paid
2,a,2024-03-31,2024-04-30,200,EUR,open
3,b,2024-03-01,2024-03-31,260,USD,open
4,b,2024-03-02,2024-03-31,9000,USD,Cancelled
5,c,2024-03-03,2024-03-31,-20,USD,paid
6,b,2024-04-01,2024-04-30,9000,USD,open
"""


def test_mrr_is_ranked_with_shares_and_set_against_an_earlier_day(tmp_path):
    lines = (
        "".join(f"c{size},2024-01-01,,{size},USD,X\n" for size in range(1, 13)) + "big,2024-03-01,,22,USD,X\n"
    )
    engine = subscribers(tmp_path, lines)

    shown = answer(engine, "concentration", source="saas", as_of="March 2024", against="prior period")

    assert picked(engine, "concentration", "band", "customers", "share") == {
        "top 1": (1, Decimal("0.22")),
        "top 5": (5, Decimal("0.64")),
        "top 10": (10, Decimal("0.94")),
        "top 20": (13, 1),
        "all": (13, 1),
    }
    assert picked(engine, "largest_customers", "customer", "running_share")["c11"] == Decimal("0.45")
    assert shown.text.startswith("The largest customer, big, made up 22.0% of MRR on 31 March 2024")
    # 75 of 78.
    assert "share fell by 2.2 points: it was 96.2% on 29 February 2024" in shown.text
    assert [check.passed for check in shown.checks] == [True]
    assert not any(figure.warnings for figure in shown.figures)
    assert key_figures(engine, "concentration", measure="mrr") == {
        "The top ten's share of MRR": Decimal("0.94"),
        "The largest customer's share of MRR": Decimal("0.22"),
        "Total MRR": 100,
    }


def test_billings_are_at_each_days_rate_without_voids(tmp_path):
    engine = subscribers(tmp_path, WORKED, invoices=INVOICES)

    shown = answer(engine, "concentration", source="saas", period="Q1 2024")

    assert picked(engine, "concentration_customers", "customer", "amount") == {"a": 760, "b": 260, "c": -20}
    assert shown.text.startswith("The largest customer, a, made up 76.0% of billings in Q1 2024.")
    assert "amounts are negative" in shown.text and "with any tax" in shown.text
    assert [check.passed for check in shown.checks] == [True]


def test_only_credit_notes_that_lower_a_sale_are_deducted(tmp_path):
    site = Site()
    kept, void = site.invoice(50000), site.invoice(9000, status="voided")
    site.credit_note(kept, 2000, on="2026-03-12")
    site.credit_note(kept, 700, on="2026-03-12", reason="write_off", type="adjustment")
    site.credit_note(void, 9000, on="2026-03-12", reason="other", type="adjustment")

    with serving(site) as bench:
        engine = bench.engine(tmp_path)
        registry.get("concentration").run(engine, {"source": "chargebee", "period": "2026-03"})

    assert picked(engine, "concentration", "band", "amount")["all"] == 480


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"period": "2022"}, "no invoices in 2022"),
        ({"as_of": "2022-01-01"}, "start on 1 October 2023"),
        ({"as_of": "2024-01-31", "against": "2024-03-31"}, "must end before"),
        ({"as_of": "2024-01-31", "period": "2024"}, "as_of for MRR"),
    ],
)
def test_shares_of_nothing_are_refused(tmp_path, parameters, cause):
    with pytest.raises(Refused, match=cause):
        answer(subscribers(tmp_path, WORKED, invoices=INVOICES), "concentration", source="saas", **parameters)


def test_the_demos_largest_customers_are_the_generators(demo):
    engine, true = demo.engine(), truth.mrr(demo.company, date(2026, 6, 30))

    registry.get("concentration").run(engine, {"source": "stripe", "as_of": "2026-06-30"})

    assert picked(engine, "concentration_customers", "customer", "amount") == true
    assert picked(engine, "concentration", "band", "amount")["top 10"] == sum(sorted(true.values())[-10:])
