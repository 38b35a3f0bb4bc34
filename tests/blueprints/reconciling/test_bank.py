"""payout_to_bank and bank_to_ledger."""

from decimal import Decimal

import pytest

from agent.blueprints.across.bank_to_ledger.pairing import pair
from agent.errors import Refused
from apps.demo.company.money import decimal
from tests.blueprints.fixtures import answer
from tests.blueprints.key_figures import key_figures
from tests.blueprints.reconciling.books import company, rows

PROCESSOR = {
    "payouts": """\
id,status,date,arrival_date,amount,currency
po_a,paid,2024-03-04,2024-03-06,870.70,USD
po_e,paid,2024-03-07,2024-03-08,30,USD
po_b,Failed,2024-03-11,2024-03-13,50,USD
po_c,paid,2024-03-18,2024-03-20,60,USD
po_d,in_transit,2024-03-29,2024-04-02,70,USD
""",
    "balance_transactions": """\
type,date,amount,fee,net,currency
charge,2024-02-20,200,0,200,USD
charge,2024-03-01,1000,29.30,970.70,USD
refund,2024-03-02,-100,0,-100,USD
payout,2024-03-04,-870.70,0,-870.70,USD
payout,2024-03-07,-30,0,-30,USD
payout,2024-03-11,-50,0,-50,USD
payout_failure,2024-03-13,50,0,50,USD
payout,2024-03-18,-60,0,-60,USD
payout,2024-03-29,-70,0,-70,USD
""",
    "payout_transactions": """\
payout_id,arrival_date,type,amount,fee,net,currency
po_a,2024-03-06,charge,1000,29.30,970.70,USD
po_a,2024-03-06,refund,-100,0,-100,USD
""",
}
DEPOSITS = """\
date,amount,currency,description
2024-03-07,870.70,USD,PAYCO TRANSFER
2024-03-08,5000,USD,A customer's wire
2024-03-08,30,USD,A tax refund
2024-03-21,59,USD,PAYCO TRANSFER
"""


def test_a_payout_is_its_charges_less_refunds_and_fees_and_each_is_followed_to_the_bank(tmp_path):
    engine = company(tmp_path, payco=PROCESSOR, bank={"transactions": DEPOSITS})

    shown = answer(engine, "payout_to_bank", source="payco", bank="bank", period="2024-03")

    assert rows(engine, "payout_makeup", "charges", "refunds", "fees", "amount")[0] == (
        (1000, -100, Decimal("-29.30"), Decimal("870.70"))
    )
    assert rows(engine, "payout_to_bank_leftovers", "finding", "amount") == [
        ("Not found at the bank", 60),
        ("Deposit with no payout", 59),
        ("In transit, not yet seen at the bank", 70),
    ]
    assert rows(engine, "payout_to_bank_settled", "reference", "matched_to") == [("po_e", "A tax refund")]
    assert rows(engine, "stopped_payouts", "payout") == [("po_b",)]
    assert rows(engine, "processor_balance", "opening", "closing") == [(200, 40)]
    assert [check.passed for check in shown.checks] == [True, True]
    assert key_figures(engine, "payout_to_bank") == {
        "Unreconciled, USD": 60 + 59,
        "Timing differences, USD": 70,
        "Matches to be checked, USD": 30,
        "Payouts that failed or were cancelled, USD": 50,
        "Payouts sent, USD": Decimal("1030.70"),
        "Payouts received, USD": Decimal("959.70"),
        "Open exceptions": 2,
    }


STATEMENT = {
    "transactions": """\
date,amount,currency,description,reference,status
2024-03-01,-35,USD,Cheque,1001,booked
2024-03-05,300,USD,Lodgement,,booked
2024-03-20,-540,USD,Cheque,1002,booked
2024-03-27,-40,USD,Cheque,1005,booked
2024-03-29,-15,USD,Monthly fee,,booked
2024-03-29,4,USD,Interest paid,,booked
2024-03-29,-77,USD,Card hold,,pending
2024-04-02,800,USD,Lodgement,,booked
""",
    "balances": "date,amount,currency,kind\n2024-04-02,1474,USD,closing\n",
}
CASH_BOOK = """\
date,account,account_type,amount,currency,document_id
2022-01-01,Cash at bank,asset,1250,USD,opening
2024-02-10,Cash at bank,asset,-35,USD,1001
2024-03-04,Cash at bank,asset,100,USD,slip
2024-03-04,Cash at bank,asset,200,USD,slip
2024-03-11,Cash at bank,asset,-450,USD,1002
2024-03-12,Cash at bank,asset,-66,USD,1003
2024-03-13,Cash at bank,asset,66,USD,1003
2024-03-25,Cash at bank,asset,-120,USD,1004
2024-03-26,Cash at bank,asset,-40,USD,1006
2024-03-29,Cash at bank,asset,800,USD,takings
2024-03-29,Sales,income,-800,USD,takings
"""


def test_the_banks_balance_leads_to_the_ledgers_or_the_check_fails(tmp_path):
    engine = company(tmp_path, bank=STATEMENT, books={"ledger_lines": CASH_BOOK})

    shown = answer(engine, "bank_to_ledger", source="bank", ledger="books", period="2024-03")

    assert sorted(rows(engine, "bank_to_ledger_exceptions", "finding", "effect")) == [
        ("Cleared from before", 35),
        ("Deposit in transit", 800),
        ("Different amounts", 90),
        ("Matched, to be checked", 0),
        ("Uncleared payment, not yet seen", -120),
        ("Unrecorded fee", 15),
        ("Unrecorded interest", -4),
    ]
    steps = ("bank", "in_transit", "uncleared", "unrecorded", "other", "unexplained", "ledger")
    assert rows(engine, "cash_balances", *steps) == [(674, 800, -120, 11, 90, 250, 1705)]
    assert [check.passed for check in shown.checks] == [True, False]
    assert rows(engine, "bank_to_ledger_settled", "matched_to")[0] == ("1006",)
    assert "1 match needs checking" in shown.text
    assert key_figures(engine, "bank_to_ledger") == {
        "Unreconciled, USD": 90 + 120 + 15 + 4,
        "Timing differences, USD": 800,
        "Matches to be checked, USD": 40,
        "Net movement at the bank, USD": -326,
        "Net movement in the ledger, USD": 490,
        "Open exceptions": 4,
    }


def account(side, name, mask=None, currency="USD"):
    named = {"side": side, "id": name, "name": name, "mask": mask}
    return named | {"currency": currency, "own_currency": None, "is_cash": True}


def test_accounts_pair_by_name_or_number_and_the_rest_are_named():
    accounts = [
        *(account("left", "Checking", "4417"), account("right", "Harbour 4417")),
        *(account("left", "Euro", currency="EUR"), account("right", "EURO")),
        *(account("left", "Savings"), account("right", "Reserve")),
    ]

    found = pair(accounts, None, None)

    assert found.pairs == [("Checking", "Harbour 4417", "USD", "Harbour 4417")]
    assert [name for name, _ in found.left_out] == ["Euro", "Savings", "Reserve"]
    assert pair(accounts, "savings = reserve", None).pairs == [("Savings", "Reserve", "USD", "Reserve")]
    with pytest.raises(Refused, match="no account named 'Vault'"):
        pair(accounts, "Savings = Vault", None)


@pytest.mark.parametrize(
    ("name", "sources", "finding"),
    [
        ("payout_to_bank", {"source": "stripe,stripe_eu", "bank": "plaid"}, "In transit"),
        ("bank_to_ledger", {"source": "plaid", "ledger": "quickbooks"}, "Deposit in transit"),
    ],
)
def test_the_demo_has_one_payout_in_transit_and_nothing_else(demo, name, sources, finding):
    engine, payout = demo.engine(), demo.company.planted.payout_in_transit

    shown = answer(engine, name, **sources)

    assert rows(engine, f"{name}_leftovers", "finding", "date", "amount") == [
        (finding, payout.day, decimal(payout.amount))
    ]
    assert [check.passed for check in shown.checks] == [True, True]
