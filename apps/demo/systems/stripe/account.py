"""The objects made so far, and how Stripe names and times them."""

import hashlib
from base64 import b64encode
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta

from apps.demo.company.billing import Invoice
from apps.demo.company.contracts import Customer
from apps.demo.company.simulation import Company
from apps.demo.stripe_objects import Json

_PREFIXES = {
    "balance_transactions": "txn",
    "charges": "ch",
    "credit_note_lines": "cnli",
    "credit_notes": "cn",
    "customers": "cus",
    "discounts": "di",
    "invoice_lines": "il",
    "invoice_payments": "inpay",
    "invoices": "in",
    "payouts": "po",
    "prices": "price",
    "products": "prod",
    "refunds": "re",
    "subscription_items": "si",
    "subscriptions": "sub",
}


class Account:
    """Each object is known by a key from the simulation, from which its id follows."""

    def __init__(self, company: Company) -> None:
        self.company = company
        self.today = company.timeline.today
        self.objects: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        self._settled = {payment.invoice.key for payment in company.cash.payments}
        self._settled |= {loss.invoice.key for loss in company.cash.write_offs}

    def id(self, kind: str, key: object) -> str:
        # The history is redrawn each month, and an id must never come to mean another record.
        digest = hashlib.sha256(f"{self.company.timeline.opened}/{kind}/{key}".encode()).digest()
        return f"{_PREFIXES[kind]}_{b64encode(digest, b'xy')[:14].decode()}"

    def add(self, kind: str, made: Json) -> Json:
        self.objects[kind][made["id"]] = made
        return made

    def get(self, kind: str, key: object) -> Json:
        return self.objects[kind][self.id(kind, key)]

    def is_open(self, invoice: Invoice) -> bool:
        return bool(invoice.to_pay) and not (invoice.draft or invoice.voided or invoice.key in self._settled)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def at(day: date, customer: Customer) -> datetime:
    """A customer's events share a time of day, so that proration by the second is proration by the day.

    It is early, so that today's records are seldom in the future.
    """
    return midnight(day) + timedelta(seconds=7 * customer.number)


def finalized(invoice: Invoice) -> datetime:
    """Stripe holds a renewal as a draft for an hour."""
    return at(invoice.day, invoice.customer) + timedelta(
        hours=billing_reason(invoice) == "subscription_cycle"
    )


def billing_reason(invoice: Invoice) -> str:
    if not invoice.subscription:
        return "manual"
    if invoice.day == invoice.subscription.created:
        return "subscription_create"
    return "subscription_cycle" if invoice.is_renewal else "subscription_update"


def collection_method(customer: Customer) -> str:
    return "charge_automatically" if customer.pays_by_card else "send_invoice"
