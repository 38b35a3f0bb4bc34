"""The connector and the stand-in, each held against Stripe's published contract and examples."""

import gzip
import json
import re
from datetime import date
from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator

from apps.demo import stripe_objects as make
from connectors.billing.stripe import Stripe
from connectors.core.api import ApiTable
from connectors.core.filters import Filter
from connectors.core.tables import Type
from tests.connectors.billing.stripe.account import at
from tests.shared import shared

TABLES = [offer for offer in Stripe.offers if isinstance(offer, ApiTable)]


@pytest.fixture(scope="module")
def contract():
    return json.loads(gzip.decompress(shared("vendors/stripe/sdk-derived.openapi.json.gz").read_bytes()))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            "customers",
            {"id": "cus_QXg1o8vcGmoR32", "currency": "USD", "created_at": at("2009-02-13T23:31:30")},
        ),
        ("subscriptions", {"customer_id": "cus_QXg1o8vcGmoR32", "status": "active"}),
        ("subscription_items", {"quantity": 1, "billing_interval": "month", "interval_count": 1}),
        ("invoices", {"total": 10, "status": "draft", "due_date": date(2009, 2, 13), "tax": 0}),
        ("invoice_lines", {"amount": 10, "invoice_id": "in_1Pgc6tB7WZ01zgkWu9fdqL6I", "quantity": 1}),
        ("credit_notes", {"total": Decimal("16.90"), "invoice_id": "in_1Pgc75B7WZ01zgkWYv4iMwt7"}),
        ("payments", {"amount": 1, "amount_captured": 0, "status": "uncaptured"}),
        ("invoice_payments", {"amount": None, "invoice_id": "invoice"}),
        ("refunds", {"amount": 1, "payment_id": "ch_1PgafuB7WZ01zgkWXYmPNZs8"}),
        ("balance_transactions", {"amount": 1, "fee": 0, "net": 1, "type": "charge"}),
        ("payouts", {"amount": 11, "status": "in_transit", "arrival_date": date(2009, 2, 13)}),
    ],
)
def test_stripes_own_example_is_read(account, table, expected):
    for path in shared("vendors/stripe/examples").glob("*.json"):
        account.objects[path.stem] = json.loads(path.read_text())["data"]

    (row,) = account.fetch(table)

    assert {column: row[column] for column in expected} == expected


def fill(account):
    sub = account.subscribe(account.price(1000, active=False), 2)
    sub.object["items"]["data"] += [sub.new_item(account.price(5, metered=True)) for _ in range(10)]
    sub.bill(
        "2026-03-01", "2026-04-01", discounts={account.discount("forever", percent_off=10): 200}, tax=360
    )
    sub.change("2026-03-16", "2026-04-01", credit=929, charge=1394, quantity=3)
    account.add(
        "invoiceitems", make.pending_item(sub.proration(50, "2026-03-20", "2026-04-01"), sub.customer)
    )
    invoice = account.invoice(*[100] * 11)
    account.pay(invoice, 1100, "2026-03-10")
    refund = account.add(
        "refunds", make.refund("re_1", account.objects["charges"][0], 100, created=at("2026-03-11"))
    )
    account.credit(invoice, 100, "2026-03-11", refund=refund)
    payout = account.add(
        "payouts", make.payout("po_1", 900, created=at("2026-03-12"), arrival=at("2026-03-14"))
    )
    account.add("balance_transactions", make.balance_transaction("txn_1", payout))


def closed(schema):
    """The schema, refusing any field that it does not name."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    parts = {key: closed(value) for key, value in schema.items()}
    return (
        parts | {"additionalProperties": False}
        if schema.get("type") == "object" and "properties" in schema
        else parts
    )


def test_every_request_and_reply_fits_the_contract(account, contract):
    fill(account)
    samples = {Type.TIMESTAMP: at("2026-03-10"), Type.DATE: date(2026, 3, 10), Type.TEXT: "x"}
    for table in TABLES:
        assert account.fetch(table.name)
        for field in table.fields:
            if field.push:
                value = (getattr(field.push, "among", ()) or [samples[field.type]])[0]
                account.fetch(table.name, Filter.of(field.name, "in", field.type, value))

    components = closed(contract["components"])
    for (path, query), answer in zip(account.requests, account.replies, strict=True):
        operation = contract["paths"][re.sub(r"/in_\d+/", "/{id}/", path)]["get"]
        assert set(query) <= {parameter["name"] for parameter in operation["parameters"]}
        assert answer.status == 200
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": components}).validate(json.loads(answer.body))
    assert {"/v1/subscription_items", "/v1/prices", "/v1/products", "/v1/coupons"} <= set(account.paths())
