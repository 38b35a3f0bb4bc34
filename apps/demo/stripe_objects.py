"""Builds objects in the shape that Stripe's API version 2026-12-16.endive returns them.

Amounts are integers in Stripe's minor units, and moments are aware datetimes. An object that another
links to is passed whole. Keywords that a builder does not name are set on the object as they are.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

_LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def unix(moment: datetime | None) -> int | None:
    return None if moment is None else int(moment.timestamp())


def _object(kind: str, id: str, created: datetime, **fields: Any) -> Json:
    return {"id": id, "object": kind, "created": unix(created), "livemode": False, "metadata": {}, **fields}


def _list(url: str, data: Sequence[Json]) -> Json:
    return {"object": "list", "url": url, "has_more": False, "data": list(data)}


def customer(
    id: str, name: str, *, created: datetime = _LONG_AGO, currency: str = "usd", **more: Any
) -> Json:
    fields = {"name": name, "email": None, "address": None, "balance": 0, "delinquent": False}
    return _object("customer", id, created, currency=currency, **fields) | more


def product(id: str, name: str) -> Json:
    return _object("product", id, _LONG_AGO, name=name, active=True, type="service")


def price(
    id: str,
    product: Json,
    unit_amount: int,
    *,
    currency: str = "usd",
    interval: str | None = "month",
    interval_count: int = 1,
    metered: bool = False,
    **more: Any,
) -> Json:
    """With no `interval`, a one-time price."""
    usage = "metered" if metered else "licensed"
    recurring = {"interval": interval, "interval_count": interval_count, "usage_type": usage, "meter": None}
    fields = {
        "active": True,
        "billing_scheme": "per_unit",
        "currency": currency,
        "nickname": None,
        "product": product["id"],
        "recurring": recurring if interval else None,
        "tax_behavior": "exclusive",
        "transform_quantity": None,
        "type": "recurring" if interval else "one_time",
        "unit_amount": unit_amount,
        "unit_amount_decimal": str(unit_amount),
    }
    return _object("price", id, _LONG_AGO, **fields) | more


def coupon(
    id: str, duration: str, *, percent_off: int | None = None, amount_off: int | None = None, **more: Any
) -> Json:
    """`duration` is once, repeating (give `duration_in_months` too) or forever."""
    fields = {
        "amount_off": amount_off,
        "currency": None if amount_off is None else "usd",
        "duration": duration,
        "duration_in_months": None,
        "name": None,
        "percent_off": percent_off,
        "valid": True,
    }
    return _object("coupon", id, _LONG_AGO, **fields) | more


def discount(id: str, coupon: Json, customer: Json, *, start: datetime, end: datetime | None = None) -> Json:
    """A coupon as one customer holds it. Only a repeating coupon's discount has an `end`."""
    return {
        "id": id,
        "object": "discount",
        "customer": customer["id"],
        "source": {"type": "coupon", "coupon": coupon["id"]},
        "start": unix(start),
        "end": unix(end),
    }


def subscription_item(
    id: str, subscription_id: str, price: Json, quantity: int = 1, *, start: datetime, end: datetime
) -> Json:
    """`start` and `end` bound the item's current period."""
    return {
        "id": id,
        "object": "subscription_item",
        "created": unix(start),
        "current_period_start": unix(start),
        "current_period_end": unix(end),
        "discounts": [],
        "metadata": {},
        "price": price,
        "quantity": quantity,
        "subscription": subscription_id,
    }


def subscription(
    id: str,
    customer: Json,
    items: Sequence[Json],
    *,
    start: datetime,
    status: str = "active",
    canceled_at: datetime | None = None,
    ended_at: datetime | None = None,
    trial_end: datetime | None = None,
    **more: Any,
) -> Json:
    fields = {
        "billing_cycle_anchor": unix(trial_end or start),
        "cancel_at": None,
        "cancel_at_period_end": False,
        "canceled_at": unix(canceled_at or ended_at),
        "cancellation_details": {"comment": None, "feedback": None, "reason": None},
        "collection_method": "charge_automatically",
        "currency": items[0]["price"]["currency"],
        "customer": customer["id"],
        "discounts": [],
        "ended_at": unix(ended_at),
        "items": _list(f"/v1/subscription_items?subscription={id}", items),
        "pause_collection": None,
        "start_date": unix(start),
        "status": status,
        "trial_end": unix(trial_end),
        "trial_start": unix(start) if trial_end else None,
    }
    return _object("subscription", id, start, **fields) | more


def subscription_line(
    id: str,
    item: Json,
    *,
    start: datetime,
    end: datetime,
    amount: int | None = None,
    discounts: Mapping[str, int] | None = None,
    tax: int = 0,
    tax_inclusive: bool = False,
    description: str | None = None,
) -> Json:
    """One period of an item, at its price and quantity unless `amount` says otherwise (0 for a trial).

    `discounts` gives, by discount id, the amount that each takes off the line.
    """
    price, quantity = item["price"], item["quantity"]
    amount = price["unit_amount"] * quantity if amount is None else amount
    details = {
        "invoice_item": None,
        "proration": False,
        "proration_details": {"credited_items": None},
        "subscription": item["subscription"],
        "subscription_item": item["id"],
    }
    return _line(id, amount, price["currency"], start, end, discounts or {}, tax, tax_inclusive) | {
        "description": description or f"{quantity} × {price['nickname'] or price['product']}",
        "parent": _line_parent("subscription_item_details", details),
        "pricing": _pricing(price),
        "quantity": quantity,
        "quantity_decimal": str(quantity),
    }


def proration_line(
    id: str,
    item: Json,
    amount: int,
    *,
    start: datetime,
    end: datetime,
    credits: Json | None = None,
    tax: int = 0,
) -> Json:
    """Half of a change made at `start`, in a period that runs to `end`. Stripe bills a change as a pair.

    The negative line gives back unused time on the item as it was, and `credits` the line that billed it.
    The positive one charges the remaining time on the item as it now is, at its whole new quantity.
    Both amounts are already net of discounts.
    """
    words = "Unused time on" if amount < 0 else "Remaining time on"
    line = subscription_line(id, item, start=start, end=end, amount=amount, tax=tax)
    details = line["parent"]["subscription_item_details"]
    details.update(proration=True, invoice_item=f"ii_{id.removeprefix('il_')}")
    if credits:
        credited = {"invoice": credits["invoice"], "invoice_line_items": [credits["id"]]}
        details["proration_details"] = {"credited_items": credited}
    return line | {"description": f"{words} {line['description']}", "discountable": False}


def pending_item(line: Json, customer: Json) -> Json:
    """The invoice item that holds a `proration_line` until an invoice takes it."""
    origin = line["parent"]["subscription_item_details"]
    details = {name: origin[name] for name in ("subscription", "subscription_item")}
    same = ("amount", "currency", "description", "discountable", "discounts", "livemode", "metadata")
    return {name: line[name] for name in (*same, "period", "pricing", "quantity", "quantity_decimal")} | {
        "id": origin["invoice_item"],
        "object": "invoiceitem",
        "customer": customer["id"],
        "date": line["period"]["start"],
        "invoice": None,
        "parent": {"type": "subscription_details", "subscription_details": details},
        "proration": True,
    }


def one_off_line(
    id: str, amount: int, description: str, *, at: datetime, currency: str = "usd", tax: int = 0
) -> Json:
    details = {"invoice_item": f"ii_{id.removeprefix('il_')}", "proration": False, "subscription": None}
    return _line(id, amount, currency, at, at, {}, tax, False) | {
        "description": description,
        "parent": _line_parent("invoice_item_details", details),
        "pricing": None,
        "quantity": 1,
        "quantity_decimal": "1",
    }


def _line(
    id: str,
    amount: int,
    currency: str,
    start: datetime,
    end: datetime,
    discounts: Mapping[str, int],
    tax: int,
    inclusive: bool,
) -> Json:
    taxes = [{"amount": tax, "tax_behavior": "inclusive" if inclusive else "exclusive"}] if tax else []
    return {
        "id": id,
        "object": "line_item",
        "amount": amount,
        "currency": currency,
        "discount_amounts": [{"discount": id, "amount": off} for id, off in discounts.items()],
        "discountable": True,
        "discounts": [],
        "invoice": None,
        "livemode": False,
        "metadata": {},
        "period": {"start": unix(start), "end": unix(end)},
        "subtotal": amount - (tax if inclusive else 0),
        "taxes": taxes,
    }


def _line_parent(kind: str, details: Json) -> Json:
    return {"type": kind, "invoice_item_details": None, "subscription_item_details": None} | {kind: details}


def _pricing(price: Json) -> Json:
    return {
        "type": "price_details",
        "price_details": {"price": price["id"], "product": price["product"]},
        "unit_amount_decimal": price["unit_amount_decimal"],
    }


def invoice(
    id: str,
    customer: Json,
    lines: Sequence[Json],
    *,
    created: datetime,
    status: str = "paid",
    subscription_id: str | None = None,
    due: datetime | None = None,
    paid_at: datetime | None = None,
    credited: int = 0,
    **more: Any,
) -> Json:
    """Adds up `lines`, and marks each as its own. `credited` is the sum of credit notes before payment."""
    discounts: dict[str, int] = {}
    for line in lines:
        line["invoice"] = id
        for taken in line["discount_amounts"]:
            discounts[taken["discount"]] = discounts.get(taken["discount"], 0) + taken["amount"]
    taxes = [tax for line in lines for tax in line["taxes"]]
    subtotal = sum(line["amount"] for line in lines)
    added_tax = sum(tax["amount"] for tax in taxes if tax["tax_behavior"] == "exclusive")
    total = subtotal - sum(discounts.values()) + added_tax
    amount_due = max(total - credited, 0)
    paid = amount_due if status == "paid" else 0
    finalized = None if status == "draft" else unix(created)
    details: Json = {"subscription": subscription_id, "metadata": {}}
    parent = {"type": "subscription_details", "subscription_details": details, "quote_details": None}
    fields = {
        "amount_due": amount_due,
        "amount_overpaid": 0,
        "amount_paid": paid,
        "amount_remaining": amount_due - paid,
        "billing_reason": "subscription_cycle" if subscription_id else "manual",
        "collection_method": "send_invoice" if due else "charge_automatically",
        "currency": lines[0]["currency"],
        "customer": customer["id"],
        "customer_email": customer["email"],
        "customer_name": customer["name"],
        "description": None,
        "discounts": list(discounts),
        "due_date": unix(due),
        "effective_at": finalized,
        "ending_balance": None if status == "draft" else min(total, 0),
        "lines": _list(f"/v1/invoices/{id}/lines", lines),
        "number": None if status == "draft" else id.removeprefix("in_").upper(),
        "parent": parent if subscription_id else None,
        "period_end": unix(created),
        "period_start": unix(created),
        "post_payment_credit_notes_amount": 0,
        "pre_payment_credit_notes_amount": credited,
        "starting_balance": 0,
        "status": status,
        "status_transitions": {
            "finalized_at": finalized,
            "marked_uncollectible_at": unix(created) if status == "uncollectible" else None,
            "paid_at": unix(paid_at or created) if status == "paid" else None,
            "voided_at": unix(created) if status == "void" else None,
        },
        "subtotal": subtotal,
        "total": total,
        "total_discount_amounts": [{"discount": id, "amount": off} for id, off in discounts.items()],
        "total_excluding_tax": total - sum(tax["amount"] for tax in taxes),
        "total_taxes": taxes,
    }
    return _object("invoice", id, created, **fields) | more


def charge(
    id: str, customer: Json, amount: int, *, created: datetime, status: str = "succeeded", **more: Any
) -> Json:
    """A payment in the customer's currency."""
    succeeded = status == "succeeded"
    fields = {
        "amount": amount,
        "amount_captured": amount if succeeded else 0,
        "amount_refunded": 0,
        "balance_transaction": None,
        "captured": succeeded,
        "currency": customer["currency"],
        "customer": customer["id"],
        "description": None,
        "disputed": False,
        "failure_code": "card_declined" if status == "failed" else None,
        "paid": succeeded,
        "payment_intent": f"pi_{id.removeprefix('ch_')}",
        "payment_method_details": {"type": "card"},
        "refunded": False,
        "status": status,
    }
    return _object("charge", id, created, **fields) | more


def invoice_payment(id: str, invoice: Json, charge: Json) -> Json:
    """Records that a successful charge paid an invoice."""
    return {
        "id": id,
        "object": "invoice_payment",
        "amount_paid": charge["amount"],
        "amount_requested": charge["amount"],
        "created": charge["created"],
        "currency": charge["currency"],
        "invoice": invoice["id"],
        "is_default": True,
        "livemode": False,
        "payment": {"type": "payment_intent", "payment_intent": charge["payment_intent"]},
        "status": "paid",
        "status_transitions": {"canceled_at": None, "paid_at": charge["created"]},
    }


def refund(id: str, charge: Json, amount: int, *, created: datetime, **more: Any) -> Json:
    """Also raises the charge's `amount_refunded`."""
    charge["amount_refunded"] += amount
    charge["refunded"] = charge["amount_refunded"] == charge["amount"]
    fields = {
        "amount": amount,
        "balance_transaction": None,
        "charge": charge["id"],
        "currency": charge["currency"],
        "customer": charge["customer"],
        "payment_intent": charge["payment_intent"],
        "reason": None,
        "status": "succeeded",
    }
    made = _object("refund", id, created, **fields) | more
    del made["livemode"]
    return made


def credit_note(
    id: str, invoice: Json, amount: int, *, created: datetime, refund: Json | None = None, **more: Any
) -> Json:
    """With a `refund`, a credit after payment. Without, it lowers what is due: see `invoice(credited=)`."""
    if refund:
        invoice["post_payment_credit_notes_amount"] += amount
    fields = {
        "amount": amount,
        "currency": invoice["currency"],
        "customer": invoice["customer"],
        "effective_at": unix(created),
        "invoice": invoice["id"],
        "lines": _list(f"/v1/credit_notes/{id}/lines", []),
        "memo": None,
        "number": f"{invoice['number']}-CN-01",
        "post_payment_amount": amount if refund else 0,
        "pre_payment_amount": 0 if refund else amount,
        "reason": None,
        "refunds": [{"refund": refund["id"], "amount_refunded": amount, "type": "refund"}] if refund else [],
        "status": "issued",
        "subtotal": amount,
        "total": amount,
        "total_excluding_tax": amount,
        "type": "post_payment" if refund else "pre_payment",
        "voided_at": None,
    }
    return _object("credit_note", id, created, **fields) | more


def payout(
    id: str, amount: int, *, created: datetime, arrival: datetime, currency: str = "usd", **more: Any
) -> Json:
    """Stripe gives `arrival` as midnight UTC of the day."""
    fields = {
        "amount": amount,
        "arrival_date": unix(arrival),
        "automatic": True,
        "balance_transaction": None,
        "currency": currency,
        "description": "STRIPE PAYOUT",
        "failure_code": None,
        "method": "standard",
        "reconciliation_status": "completed",
        "status": "paid",
        "type": "bank_account",
    }
    return _object("payout", id, created, **fields) | more


def balance_transaction(id: str, source: Json, *, fee: int = 0, **more: Any) -> Json:
    """The movement that a charge, refund or payout makes, in its own currency. Links `source` to it."""
    source["balance_transaction"] = id
    amount = source["amount"] if source["object"] == "charge" else -source["amount"]
    return {
        "id": id,
        "object": "balance_transaction",
        "amount": amount,
        "available_on": source["created"],
        "created": source["created"],
        "currency": source["currency"],
        "description": None,
        "exchange_rate": None,
        "fee": fee,
        "fee_details": [],
        "net": amount - fee,
        "reporting_category": source["object"],
        "source": source["id"],
        "status": "available",
        "type": source["object"],
    } | more
