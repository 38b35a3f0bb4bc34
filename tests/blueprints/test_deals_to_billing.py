from dataclasses import replace

import pytest

from agent.customers.link import Key, Link
from agent.errors import Refused
from agent.judgements import Judgements
from agent.storage import Source
from tests.blueprints.fixtures import answer, by_key, folder
from tests.blueprints.key_figures import key_figures
from tests.engine.fixtures import Listed, table
from tests.memory import make_engine

DEALS = "id,company_id,company_name,status,close_date,amount,currency,type\n"
PERIODS = "customer_id,customer_name,subscription_id,start_date,end_date,mrr,currency\n"


def files(home, name, **tables):
    (path := home / name).mkdir()
    for title, text in tables.items():
        (path / f"{title}.csv").write_text(text)
    return folder(name, path)


def won(*deals):
    """Each is the company, the day, the amount and the type."""
    rows = (deal.split() for deal in deals)
    return DEALS + "".join(
        f"d{n},{name},{name},won,{day},{amount},USD,{type}\n"
        for n, (name, day, amount, type) in enumerate(rows)
    )


def subscribed(*periods):
    """Each is the customer, the subscription, the first day, the end and the MRR."""
    rows = (period.split() for period in periods)
    return PERIODS + "".join(
        f"{c},{c},{id},{start},{end.strip('-')},{mrr},USD\n" for c, id, start, end, mrr in rows
    )


def run(engine, **given):
    return answer(
        engine, "deals_to_billing", **{"crm": "crm", "billing": "billing", "period": "2026-03"} | given
    )


def findings(engine):
    rows = engine.rows(engine.result("deals_to_billing_exceptions"))
    return sorted((row["party"].value, row["finding"].value, row["difference"].value) for row in rows)


def totals(engine, *columns):
    [row] = engine.rows(engine.result("deal_totals"))
    return tuple(row[column].value for column in columns)


def test_each_way_in_which_a_deal_and_billing_can_differ_is_named_and_the_rest_agree(tmp_path):
    deals = won(
        "Agrees 2026-03-02 1200 new",
        "Unbilled 2026-03-03 500 new",
        "Short 2026-03-04 2400 new",
        "Over 2026-03-04 2400 new",
        "Later 2026-03-05 3600 new",
        "Twice 2026-03-06 600 new",
        "Twice 2026-03-07 600 new",
        "Upsold 2026-03-10 240 existing",
        "Renewed 2026-03-01 960 existing",
        "Stayed 2026-03-02 480 existing",
        "Services 2026-03-11 750 new",
        "Bundle 2026-03-12 360 new",
        "Bluebird 2026-03-13 120 new",
    )
    periods = subscribed(
        "Agrees a 2026-03-02 - 100",
        "Short b 2026-03-09 - 190",
        "Over c 2026-03-09 - 210",
        "Later d 2026-06-01 - 300",
        "Twice e 2026-03-06 2026-04-06 50",
        "Twice e 2026-04-06 - 50",
        "Upsold f 2024-01-01 2026-03-15 70",
        "Upsold f 2026-03-15 - 90",
        "Renewed g 2024-03-01 2026-03-01 80",
        "Renewed g 2026-03-01 - 80",
        "Stayed n 2024-01-01 2026-03-01 80",
        "Stayed n 2026-03-01 - 80",
        "Bundle h 2026-03-12 - 10",
        "Bundle i 2026-03-12 - 20",
        "Walkin j 2026-03-20 - 5",
        "Moved k 2024-01-01 2026-03-21 5",
        "Moved l 2026-03-21 - 6",
        "Bluebrid m 2026-03-13 - 10",
    )
    invoices = "id,customer_id,customer_name,issue_date,due_date,total,currency\n"
    invoices += (
        "i1,Services,Services,2026-03-20,2026-04-20,750,USD\ni2,Agrees,Agrees,2026-03-02,2026-04-02,100,USD\n"
    )
    lost = "x,Lost,Lost,lost,2026-03-01,9999,USD,new\n"
    crm, billing = (
        files(tmp_path, "crm", deals=deals + lost),
        files(tmp_path, "billing", subscription_periods=periods, invoices=invoices),
    )
    engine = make_engine(tmp_path, crm, billing)

    shown = run(engine)

    assert findings(engine) == [
        ("Bluebird", "Won, with no subscription or invoice", -120),
        ("Bluebrid", "New subscription with no deal", 120),
        ("Later", "Signed, to start later", 0),
        ("Over", "Billed at a different amount", 120),
        ("Short", "Billed at a different amount", -120),
        ("Stayed", "Won, with no subscription or invoice", -480),
        ("Twice", "A second deal for the same billing", -600),
        ("Unbilled", "Won, with no subscription or invoice", -500),
        ("Walkin", "New subscription with no deal", 60),
    ]
    assert totals(engine, "booked", "not_live", "unbilled", "invoiced") == (14210, 4700, 1100, 850)
    assert totals(engine, "unlinked_deals", "unlinked_subscriptions") == (620, 180)
    assert "Bluebrid in billing" in shown.text
    assert [check.passed for check in shown.checks] == [True]
    assert key_figures(engine, "deals_to_billing") == {
        "Unreconciled, USD": 2120,
        "Timing differences, USD": 3600,
        "Total in the CRM, USD": 14210,
        "Total in billing, USD": 14210 - 3600 - 1520,
        "Open exceptions": 8,
    }


def test_three_years_for_360k_is_10k_a_month_and_one_folder_needs_no_links(tmp_path):
    both = files(
        tmp_path,
        "crm",
        deals=won("Ash 2026-03-02 360000 new"),
        subscription_periods=subscribed("Ash a 2026-03-02 - 10000"),
    )
    engine = make_engine(tmp_path, both)

    assert "billing agree in March" in run(engine, billing="crm", amount_is="contract", term="36").text
    with pytest.raises(Refused, match="give term"):
        run(engine, amount_is="contract")


def test_a_rejected_pair_does_not_match_by_its_name_and_a_trial_is_not_live_yet(tmp_path):
    vendor = Listed(
        [
            table("customers", "id:text name:text", "a Ash", "b Birch"),
            table("subscriptions", "customer_id:text status:text", "b trialing"),
            table(
                "subscription_periods",
                "customer_id:text start_date:date end_date:date mrr:money2 currency:text",
                "a 2026-03-02 - 100 USD",
            ),
        ]
    )
    crm = files(tmp_path, "crm", deals=won("Ash 2026-03-02 100 new", "Birch 2026-03-30 70 new"))
    apart = Link(Key("crm", "Ash"), Key("billing", "a"), False, ("Ash", "Ash"))
    engine = replace(
        make_engine(tmp_path, crm, Source("billing", vendor)), judgements=Judgements(lambda: [apart])
    )

    run(engine, amount_is="month")

    assert findings(engine) == [
        ("Ash (billing:a)", "New subscription with no deal", 100),
        ("Ash (crm:Ash)", "Won, with no subscription or invoice", -100),
        ("Birch", "Signed, to start later", -70),
    ]
    assert totals(engine, "not_live", "unbilled", "invoiced") == (170, 100, None)


def test_the_demo_has_its_forgotten_deal_and_nothing_else(demo):
    engine, deal = demo.engine(), demo.company.planted.deal_never_billed

    run(engine, crm="hubspot", billing="stripe, stripe_eu", period="last 36 months to today")

    [(party, finding, difference)] = findings(engine)
    assert (party, finding) == (deal.lead.name, "Won, with no subscription or invoice")
    assert difference * -100 == by_key(engine, "deal_totals")["USD"][1] * 100 == deal.states[-1].amount


def test_a_deal_is_unbilled_though_billing_has_nothing_that_any_deal_fits(tmp_path):
    (tmp_path / "deals.csv").write_text(DEALS + "d,b,Birch,won,2026-03-09,500,USD,\n")
    (tmp_path / "invoices.csv").write_text(
        "id,customer_id,issue_date,due_date,total,currency\n1,a,2026-03-05,,70,USD\n2,a,2026-03-20,,9,USD\n"
    )
    engine = make_engine(tmp_path, folder("files", tmp_path))

    shown = answer(engine, "deals_to_billing", crm="files", billing="files", period="2026-03")

    assert "Signed but not live at the end of the period: $500.00" in shown.text
    assert "beyond the data" not in shown.text
