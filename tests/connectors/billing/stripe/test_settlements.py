from datetime import date

import pytest

from agent.errors import Refused
from apps.demo import stripe_objects as make
from tests.connectors.billing.stripe.account import as_of_2023, at

SETTLEMENTS = "SELECT invoice_id, date, amount, kind FROM stripe.settlements ORDER BY invoice_id, date, kind"


def test_each_part_of_an_invoice_is_settled_on_its_own_day(account):
    balance = {"starting_balance": -1000, "amount_due": 7000, "amount_paid": 7000}
    invoice = account.invoice(10000, on="2026-03-01", paid_at=at("2026-04-02"), credited=2000, **balance)
    account.credit(invoice, 2000, "2026-03-05")
    account.pay(invoice, 3000, "2026-03-20")
    account.pay(invoice, 4000, "2026-04-02")

    assert [row[1:] for row in account.query(SETTLEMENTS)] == [
        (date(2026, 3, 1), 10, "customer_balance"),
        (date(2026, 3, 5), 20, "credit_note"),
        (date(2026, 3, 20), 30, "payment"),
        (date(2026, 4, 2), 40, "payment"),
    ]


@pytest.mark.parametrize("older", [False, True])
def test_only_what_lowered_the_debt_is_a_settlement(account, older):
    refunded = account.invoice(5000)
    account.pay(refunded, 5000, "2026-03-10")
    refund = make.refund("re_1", account.objects["charges"][0], 5000, created=at("2026-03-12"))
    account.credit(refunded, 5000, "2026-03-12", refund=refund)
    by_cheque = account.invoice(7000, paid_at=at("2026-03-25"), amount_paid=0)
    net_credit = account.invoice(-900)
    credited = account.invoice(4000, status="open", credited=1500)
    account.credit(credited, 1500, "2026-03-11")
    account.credit(credited, 600, "2026-03-11", status="void")
    account.credit(account.invoice(800, status="void"), 100, "2026-03-11")
    account.invoice(300, status="uncollectible")
    if older:
        as_of_2023(account)

    assert account.query(SETTLEMENTS) == [
        (refunded["id"], date(2026, 3, 10), 50, "payment"),
        (by_cheque["id"], date(2026, 3, 25), 70, "marked_paid"),
        (net_credit["id"], date(2026, 3, 10), -9, "customer_balance"),
        (credited["id"], date(2026, 3, 11), 15, "credit_note"),
    ]


def test_a_debt_carried_onto_an_invoice_is_paid_with_it(account):
    account.invoice(1000, starting_balance=5000, amount_due=6000, amount_paid=0)

    assert [row[2:] for row in account.query(SETTLEMENTS)] == [(-50, "customer_balance"), (60, "marked_paid")]


def test_a_part_payment_with_no_date_is_an_error(account):
    invoice = account.invoice(10000, status="open", amount_paid=2500)

    with pytest.raises(Refused, match=f"money paid on invoice {invoice['id']} but not when"):
        account.query(SETTLEMENTS)
