from fractions import Fraction
from random import Random

import pytest

from agent.errors import Refused
from apps.demo.company.money import HOME
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer, by_key
from tests.blueprints.key_figures import key_figures
from tests.connectors.billing.chargebee.reading import serving
from tests.servers.chargebee_site import Site

SALES = "date,product,quantity,amount,currency\n"
RATES = """\
date,end_date,from_currency,to_currency,rate
2024-02-01,2024-03-01,EUR,USD,1.10
2024-03-01,2024-04-01,EUR,USD,1.00
2024-02-01,2024-03-01,GBP,USD,1.25
2024-03-01,2024-04-01,GBP,USD,1.30
"""
MARCH = {"source": "books", "table": "sales", "period": "2024-03"}


def settled(engine):
    return {effect: round(amount, 9) for effect, amount in by_key(engine, "pvm_bridge").items()}


def test_the_three_effects_leave_out_new_dropped_and_unpriced_products(tmp_path):
    engine = books(
        tmp_path,
        sales=f"""{SALES}\
2024-02-15,Basic,100,1000,USD
2024-02-15,Pro,100,3000,USD
2024-02-15,Old,5,70,USD
2024-03-15,Basic,180,1800,USD
2024-03-15,Pro,70,2240,USD
2024-03-15,Fresh,2,500,USD
2024-03-15,Pro,,25,USD
""",
    )

    text = answer(engine, "price_volume_mix", **MARCH).text

    assert list(settled(engine).items()) == [
        *{"opening": 4070, "volume": 1000, "mix": -1100, "price": 140}.items(),
        *{"new": 500, "dropped": -70, "unpriced": 25, "fx": 0, "closing": 4565}.items(),
    ]
    assert "Price added $140.00, all in Pro." in text
    assert key_figures(engine, "price_volume_mix", side="after") == {
        "Basic": 1800,
        "Pro": 2265,
        "Fresh": 500,
        "All products": 4565,
    }


def test_constant_currency_restates_the_later_period_at_the_earlier_rates(tmp_path):
    sales = f"{SALES}2024-02-15,Basic,10,100,EUR\n2024-03-15,Basic,11,110,EUR\n"
    engine = books(tmp_path, "USD", sales=sales, exchange_rates=RATES)

    text = answer(engine, "price_volume_mix", **MARCH).text

    assert "took off $11.00. Growth was 0.0% as reported, and 10.0% at constant currency." in text
    assert {k: v for k, v in settled(engine).items() if v} == {
        "opening": 110,
        "volume": 11,
        "fx": -11,
        "closing": 110,
    }


def test_the_effects_add_up_over_random_sales_with_returns_and_a_new_currency(tmp_path):
    random = Random(3)
    rate = {(2, "EUR"): "1.10", (3, "EUR"): "1", (2, "GBP"): "1.25", (3, "GBP"): "1.30"}
    sold = [
        (month, f"p{random.randrange(40)}", units, units * random.randint(5, 60), random.choice(codes))
        for month, codes in ((2, ["USD", "EUR"]), (3, ["USD", "EUR", "GBP"]))
        for units in random.choices([-3, 1, 2, 5, 9], k=150)
    ]
    lines = "".join(f"2024-0{m}-15,{p},{units},{amount},{code}\n" for m, p, units, amount, code in sold)
    engine = books(tmp_path, "USD", sales=SALES + lines, exchange_rates=RATES)

    outcome = compute(engine, "price_volume_mix", **MARCH)

    def worth(month, at):
        return sum(amount * Fraction(rate.get((at, code), 1)) for m, _, _, amount, code in sold if m == month)

    bridge = settled(engine)
    assert (bridge["opening"], bridge["fx"]) == (worth(2, 2), worth(3, 3) - worth(3, 2))
    assert bridge.pop("closing") == worth(3, 3) == round(sum(bridge.values()), 6)
    assert all(bridge.values())
    assert outcome.checks[0].passed


def test_terms_and_prorations_are_seats_for_a_month_so_that_a_steady_price_shows_no_effect(tmp_path):
    engine = books(
        tmp_path,
        invoice_lines="""\
issue_date,plan,quantity,net_amount,currency,period_start_at,period_end_at,invoice_status
2022-04-01,Team,10,3650,USD,2022-04-01,2022-05-01,paid
2022-05-01,Team,10,43800,USD,2022-05-01,2023-05-01,paid
2022-05-20,Team,10,-1440,USD,2022-05-20,2022-06-01,paid
2022-05-20,Team,15,2160,USD,2022-05-20,2022-06-01,paid
2022-05-21,Team,99,0,USD,2022-05-21,2022-06-04,paid
2022-05-22,Team,99,999,USD,2022-05-22,2022-06-22,Voided
2022-05-25,Setup,1,500,USD,,,paid
""",
    )

    text = answer(engine, "price_volume_mix", source="books", period="2022-05").text

    # A seat costs 365 a month throughout: 12 a day. May has 31 days of ten seats, and 12 of five more.
    moved = {effect: amount for effect, amount in settled(engine).items() if amount}
    assert moved == {"opening": 3650, "volume": 790, "unpriced": 500, "closing": 4940}
    # A thirtieth of April.
    assert "has more days, and revenue is earned by the day. That alone added about $121.67" in text


def test_seats_given_back_by_credit_note_are_volume(tmp_path):
    site = Site()
    price = site.price(3000)
    billed = site.subscribe(price, 10).bill("2026-03-01", "2026-04-01").bill("2026-04-01", "2026-05-01")
    billed.change("2026-04-16", price, 4)

    with serving(site) as bench:
        engine = bench.engine(tmp_path)
        compute(engine, "price_volume_mix", source="chargebee", period="2026-04")

    # Six seats at 30 a month, for half of April. Half a month counts as 15 days of a 365-day year.
    bridge = settled(engine)
    assert (bridge["opening"], bridge["closing"]) == (300, 210)
    assert round(bridge["volume"], 2) == round(-6 * 30 * Fraction(15 * 12, 365), 2)


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        ({"period": "2024-04"}, "no amounts that count for April 2024"),
        ({}, r"several currencies \(EUR, USD\)"),
    ],
)
def test_a_period_with_no_sales_and_currencies_with_no_rate_are_refused(tmp_path, asked, why):
    engine = books(tmp_path, sales=f"{SALES}2024-02-15,Basic,1,10,EUR\n2024-03-15,Basic,1,10,USD\n")

    with pytest.raises(Refused, match=why):
        compute(engine, "price_volume_mix", **MARCH | asked)


def test_the_demos_revenue_is_what_its_invoices_earned(demo):
    engine = demo.engine()
    start, end = demo.company.timeline.last_month, demo.company.timeline.this_month
    earned = sum(
        Fraction(
            line.net * max((min(line.end, end) - max(line.start, start)).days, 0),
            (line.end - line.start).days,
        )
        if line.end > line.start
        else line.net * (start <= invoice.day < end)
        for invoice in demo.company.billing.invoices
        if not (invoice.draft or invoice.voided) and invoice.customer.currency is HOME
        for line in invoice.lines
    )

    compute(engine, "price_volume_mix", source="stripe")

    [(after,)] = rows(engine, "pvm_growth", "after")
    assert round(after, 6) == round(earned / 100, 6)


def test_rows_with_no_amount_or_no_date_are_pointed_out(tmp_path):
    sold = "2024-02-10,A,10,100,USD\n2024-03-10,A,10,120,USD\n2024-03-11,A,5,,USD\n"
    lines = f"issue_date,plan,quantity,net_amount,currency\n{sold}"
    engine = books(tmp_path, sales=f"{SALES}{sold},A,5,50,USD\n,A,1,9,USD\n", invoice_lines=lines)

    billed = answer(engine, "price_volume_mix", source="books", period="2024-03").text
    listed = answer(engine, "price_volume_mix", source="books", table="sales", period="2024-03").text

    for text in (billed, listed):
        assert "rose by $20.00" in text
        assert "Records with a blank amount count as nothing. March 2024 has 1." in text
    assert "Rows with no date are in neither period: 2 of them." in listed
    assert "no date" not in billed
