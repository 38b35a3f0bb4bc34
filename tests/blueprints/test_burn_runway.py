from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

from agent.conventions.accounts import AccountGroup
from agent.conventions.conventions import Conventions
from agent.conventions.mrr import MrrRules
from agent.errors import Refused
from apps.demo.company.accounts import Account
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer, by_key
from tests.blueprints.key_figures import key_figures

LINES = "date,amount,currency,account_id,counterparty,status\n"
BALANCES = "date,amount,currency,kind,account_id\n"


def test_a_raise_a_transfer_a_pending_line_and_restricted_cash_are_not_burn(tmp_path):
    engine = books(
        tmp_path,
        transactions=LINES
        + """2026-03-02,2000000,USD,Current,"Fund II, L.P.",booked
2026-03-03,-10000,USD,Current,,booked
2026-03-05,10000,USD,Savings,,booked
2026-03-10,100000,USD,Current,Fundament Ltd,booked
2026-03-12,-50,USD,Current,Cafe,pending
2026-03-13,-50,USD,Current,Cafe,booked
2026-03-20,-7,USD,Deposit held,Bank,booked
2026-03-31,-399950,USD,Current,Payroll,booked
""",
        balances=BALANCES
        + """2026-03-01,1000000,USD,opening,Current
2026-03-31,2690000,USD,closing,Current
2026-03-31,9999999,USD,available,Current
2026-03-31,10000,USD,closing,Savings
2026-03-31,500,USD,closing,Deposit held
""",
        subscription_periods="customer_id,start_date,end_date,mrr,currency\n"
        "a,2026-01-01,2026-03-20,2500,USD\nb,2026-03-31,,15000,USD\n",
    )

    shown = answer(
        engine,
        "burn_runway",
        source="books",
        financing="fund ii, l.p., Nobody",
        restricted="deposit held",
        billing="books",
    )

    figures = (
        "gross_burn",
        "net_burn",
        "cash",
        "runway_months",
        "burn_multiple",
        "restricted_cash",
        "transfers",
    )
    assert rows(engine, "runway", *figures) == [(400000, 300000, 2700000, 9, 2, 500, 10000)]
    assert list(by_key(engine, "cash_bridge").values()) == [1000000, 100000, -400000, 2000000, 0, 0, 2700000]
    assert shown.checks[0].passed
    assert list(by_key(engine, "cash_steps")) == [
        "Opening cash",
        "Receipts",
        "Payments",
        "Financing",
        "Closing cash",
    ]
    assert "9.0 months of runway" in shown.text
    assert "matches no line of the period: nobody" in shown.text
    assert key_figures(engine, "burn_runway") == {
        "Cash": 2_700_000,
        "Receipts": 100_000,
        "Payments": 400_000,
        "Net burn in the period": 300_000,
        "Runway in months": 9,
        "Burn multiple": 2,
    }


def test_a_ledger_tells_financing_from_interest_and_a_card_counts_once(tmp_path):
    engine = books(
        tmp_path,
        ledger_lines="""date,account,account_type,amount,currency,document_id
2026-02-01,Main,asset,5000,USD,
2026-02-01,Interest-free loan,liability,-5000,USD,
2026-03-01,Main,asset,-1100,USD,instalment
2026-03-01,Interest-free loan,liability,1000,USD,instalment
2026-03-01,Interest,expense,100,USD,instalment
2026-03-02,Card,liability,-40,USD,lunch
2026-03-02,Meals,expense,40,USD,lunch
2026-03-09,Card,liability,40,USD,card
2026-03-09,Main,asset,-40,USD,card
2026-03-10,Main,asset,-503,USD,move
2026-03-10,Innovation Bank,asset,500,USD,move
2026-03-10,Fees,expense,3,USD,move
2026-03-30,Main,asset,900,USD,sale
2026-03-30,Sales,income,-900,USD,sale
""",
    )
    engine.conventions = Conventions(
        account_groups=[AccountGroup(name="Cash", accounts=["main"], category="bank")]
    )

    shown = answer(engine, "burn_runway", source="books")

    months = rows(engine, "burn_by_month", "month", "gross_burn", "net_burn", "financing")
    assert months == [("February 2026", 0, 0, 5000), ("March 2026", 143, -757, -1000)]
    assert rows(engine, "runway", "cash", "runway_months") == [(4757, None)]
    assert "runway does not apply" in shown.text


def test_cash_has_no_plug_and_so_is_out_by_just_the_line_that_is_missing(tmp_path):
    random, days = Random(7), [date(2026, 1, 1) + timedelta(days=n) for n in range(90)]
    lines = [
        (random.choice(days), random.choice([-500, 500, random.randint(-900, 700) or 1]), *account)
        for account in [("USD", "a"), ("USD", "b"), ("EUR", "c")] * 60
    ]
    rates = {day: Decimal(random.randint(100, 130)) / 100 for day in [date(2025, 12, 31), *days]}
    held = Counter()
    for _, amount, *account in lines:
        held[tuple(account)] += amount
    engine = books(
        tmp_path,
        transactions=LINES
        + "".join(f"{day},{amount},{code},{id},,booked\n" for day, amount, code, id in lines[1:]),
        balances=BALANCES
        + "".join(
            f"2025-12-31,50000,{code},closing,{id}\n2026-03-31,{50000 + moved},{code},closing,{id}\n"
            for (code, id), moved in held.items()
        ),
        exchange_rates="date,from_currency,to_currency,rate\n"
        + "".join(f"{day},EUR,USD,{rate}\n" for day, rate in rates.items()),
        subscription_periods="customer_id,start_date,end_date,mrr,currency\na,2026-03-01,,10,EUR\n",
    )
    engine.conventions = Conventions(currency="USD", mrr=MrrRules(rate_day="the day billed"))

    shown = answer(engine, "burn_runway", source="books", period="2026-01 to 2026-03", billing="books")

    assert rows(engine, "runway", "net_new_arr") == [(120 * rates[days[-1]],)]
    assert "Net new ARR is at the closing rate" in shown.text
    [check] = shown.checks
    bridge = by_key(engine, "cash_bridge")
    closing = sum(
        (50000 + moved) * (rates[days[-1]] if code == "EUR" else 1) for (code, _), moved in held.items()
    )
    assert bridge.pop("closing") == closing
    assert sum(bridge.values()) == closing - lines[0][1]
    assert (check.passed, check.independent) == (False, True)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"period": "2026-01-01 to 2026-01-15"}, "whole months"),
        ({"period": "2026-04"}, "no data for April 2026"),
        ({"restricted": "Escrow"}, "no cash account named 'escrow'"),
    ],
)
def test_what_cannot_be_measured_is_refused(tmp_path, asked, cause):
    engine = books(tmp_path, transactions=LINES + "2026-01-02,-5,USD,a,,booked\n")

    with pytest.raises(Refused, match=cause):
        compute(engine, "burn_runway", **asked)


def test_a_month_that_the_records_stop_in_is_not_averaged(tmp_path):
    engine = books(
        tmp_path,
        transactions=LINES
        + """2026-02-02,-10,USD,Current,Rent,booked
2026-02-03,-1,USD,Old,Bank,booked
2026-02-27,-900,USD,Current,Payroll,booked
2026-03-25,-10,USD,Current,Rent,booked
""",
    )

    shown = answer(engine, "burn_runway", source="books")

    assert shown.text.startswith("Net burn was $911.00 in February 2026")
    assert "some accounts end before the period does: Old." in shown.text
    assert "only part of the month: March 2026." in shown.text


@pytest.mark.parametrize("id", ["", "J1"])
def test_a_journal_of_opening_balances_is_no_receipt(tmp_path, id):
    engine = books(
        tmp_path,
        ledger_lines=f"""date,account,account_type,amount,currency,document_id
2026-03-01,Bank,asset,1000,USD,{id}
2026-03-01,Inventory account,asset,500,USD,{id}
2026-03-01,Creditors,liability,-1200,USD,{id}
2026-03-01,Retained earnings,equity,-300,USD,{id}
2026-03-30,Bank,asset,-100,USD,
2026-03-30,Rent,expense,100,USD,
""",
    )

    compute(engine, "burn_runway")

    assert rows(engine, "runway", "net_burn", "cash", "runway_months") == [(100, 900, 9)]


@pytest.mark.parametrize(
    ("stated", "remedy"),
    [
        ("2026-01-01,100,USD,opening,Current\n", "Give both the same account_id"),
        ("2026-01-31,100,USD,closing,\n2026-01-31,900,USD,closing,\n", "each account its own account_id"),
    ],
)
def test_balances_that_do_not_tell_the_cash_of_the_lines_account_are_refused(tmp_path, stated, remedy):
    engine = books(
        tmp_path,
        transactions="date,amount,currency\n2026-01-02,-5,USD\n",
        balances=BALANCES + stated,
    )

    with pytest.raises(Refused, match=remedy):
        compute(engine, "burn_runway")


def test_the_demos_burn_leaves_out_its_loan_and_its_transfers(demo):
    engine, company = demo.engine(), demo.company
    cash, net = {Account.BANK, Account.SAVINGS, Account.BANK_EUR, Account.BANK_GBP}, Counter()
    for entry in company.ledger:
        accounts = {posting.account for posting in entry.postings}
        if entry.day.year == 2026 and entry.day.month in (5, 6, 7) and not accounts <= cash | {Account.LOAN}:
            for posting in (posting for posting in entry.postings if posting.account in cash):
                net[entry.day.month] -= posting.own_amount * company.rates.on(
                    entry.day, posting.account.currency
                )

    compute(engine, "burn_runway", source="plaid", ledger="quickbooks", period="2026-05 to 2026-07")

    assert rows(engine, "burn_by_month", "net_burn", "financing") == [
        (net[5] / 100, 0),
        (net[6] / 100, 750000),
        (net[7] / 100, 0),
    ]
