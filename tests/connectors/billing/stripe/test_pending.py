"""Ten seats at $120 a year become fifteen at half term, to be billed with the renewal."""

from datetime import date

import pytest

from apps.demo import stripe_objects as make
from connectors.core.errors import SourceError
from tests.connectors.billing.stripe.account import reply

START, CHANGE, END = "2025-10-01", "2026-04-01T12:00", "2026-10-01"
PERIODS = "SELECT start_date, mrr FROM stripe.subscription_periods ORDER BY start_date"


def add_seats(account, **tax):
    sub = account.subscribe(account.price(120_00, interval="year"), 10).bill(START, END, **tax)
    lines = [sub.proration(-600_00, CHANGE, END)]
    sub.item["quantity"] = 15
    lines.append(sub.proration(900_00, CHANGE, END))
    for line in lines:
        account.add("invoiceitems", make.pending_item(line, sub.customer))
    return sub, lines


def test_a_change_counts_before_it_is_invoiced(account):
    add_seats(account)

    assert account.query(PERIODS) == [(date(2025, 10, 1), 100), (date(2026, 4, 1), 150)]


def test_tax_within_the_price_stays_out_of_a_pending_change(account):
    add_seats(account, tax=240_00, tax_inclusive=True)

    assert account.query(PERIODS) == [(date(2025, 10, 1), 80), (date(2026, 4, 1), 120)]


def test_a_change_invoiced_between_two_fetches_counts_once(account):
    sub, lines = add_seats(account)
    sub.invoice(*lines, billing_reason="subscription_update")

    assert account.query(PERIODS) == [(date(2025, 10, 1), 100), (date(2026, 4, 1), 150)]


def test_a_key_that_may_not_read_invoice_items_is_an_error(account):
    add_seats(account)
    account.intercept = lambda path, query: reply({"error": {}}, 403) if path == "/v1/invoiceitems" else None

    with pytest.raises(SourceError, match="/v1/invoiceitems"):
        account.fetch("pending_prorations")


def test_a_server_without_invoice_items_has_none_pending(account):
    account.intercept = lambda path, query: reply({"error": {}}, 404) if path == "/v1/invoiceitems" else None

    assert account.fetch("pending_prorations") == []
