"""Booked and pending transactions, and the view that marks moves between the company's own accounts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from importlib.resources import files
from typing import TYPE_CHECKING

from connectors.banking.plaid import history
from connectors.core.api import ApiTable
from connectors.core.fields import Amount, Currency, Day, Text
from connectors.core.pushdown import Days, Equals, Span
from connectors.core.reading import Ask, Batch, Changed
from connectors.core.records import Record
from connectors.core.silence import silence
from connectors.core.tables import Column, Type, View

if TYPE_CHECKING:
    from connectors.banking.plaid.connector import Plaid

CURRENCY_PATHS = ("iso_currency_code", "unofficial_currency_code")
STALE = timedelta(days=3)
"""Plaid asks a bank at least daily."""


@dataclass(frozen=True)
class Transactions:
    pending: bool
    proof: str = "Plaid's list was read to its end, and did not change meanwhile."
    size: int = history.PAGE

    def read(self, ask: Ask["Plaid"], start: str | None) -> Iterator[Batch]:
        login, request, mark = ask.connector.login(ask.http), ask.request, None
        if request.filters:
            span = request.days.get("date", Span()) & Span(history.EARLIEST, history.LATEST)
            accounts = request.equals.get("account_ids", ())
            # Plaid refuses an id that it does not know, such as a closed account's.
            accounts = accounts if set(accounts) <= set(ask.connector.reach.get("accounts")) else ()
            first, last = span.since or history.EARLIEST, (span.before or history.LATEST) - timedelta(days=1)
            found = history.between(login, first, last, accounts) if first <= last else []
        else:
            whole = history.updates(login)
            assert whole
            found, mark = [one for one in whole.latest.values() if one], _mark(ask, whole)
        # For a while, a pending transaction can be listed beside the one that booked it.
        booked = [one for one in found if not _is_pending(one)]
        twins = {one.text("pending_transaction_id") for one in booked}
        pending = [one for one in found if _is_pending(one) and one.id not in twins]
        yield Batch([*map(_row, pending if self.pending else booked)], None, mark=mark)


def _changes(ask: Ask["Plaid"], since: datetime, most: int) -> Changed | None:
    """Only a fetch of the whole history has a cursor, and so do those that were refreshed from it."""
    if not ask.mark:
        return None
    cursor, accounts = json.loads(ask.mark)
    # Plaid does not promise to list the transactions of an account that has gone as removed.
    if accounts != _accounts(ask):
        return None
    found = history.updates(ask.connector.login(ask.http), cursor, most)
    if found is None:
        return None
    booked = [_row(one) for one in found.latest.values() if one and not _is_pending(one)]
    proof = f"Plaid listed what was added, modified and removed.{_heard(ask.connector.reach)}"
    return Changed("id", found.latest.keys(), booked, proof, mark=_mark(ask, found))


def _mark(ask: Ask["Plaid"], updates: history.Updates) -> str | None:
    return updates.cursor and json.dumps([updates.cursor, _accounts(ask)])


def _accounts(ask: Ask["Plaid"]) -> list[str]:
    return sorted(filter(None, ask.connector.reach.get("accounts")))


def _heard(reach: Record) -> str:
    updated = reach.moment("updated")
    return f" Plaid last heard from the bank on {updated:%Y-%m-%d at %H:%M} UTC." if updated else ""


def _is_pending(transaction: Record) -> bool:
    pending = transaction.flag("pending")
    if pending is None:
        raise transaction.fault("pending", "is missing")
    return pending


def _row(transaction: Record) -> Record:
    spent = transaction.decimal("amount")
    other_side = "payment_meta.payer" if spent and spent < 0 else "payment_meta.payee"
    named = [one.text("name") for one in transaction.children("counterparties")]
    return transaction.plus(
        amount=spent and spent.copy_negate(),
        status="booked",
        description=transaction.text("original_description") or transaction.text("name"),
        counterparty=transaction.text("merchant_name", other_side) or next(iter(named), None),
    )


_BOOKED = (
    Day("date", "The day it was booked.", required=True, push=Days("date")),
    Amount("amount", "Money in is positive, and money out negative.", scale=8),
    Currency("currency", "Its ISO code, or else Plaid's.", at=CURRENCY_PATHS),
    Text(
        "account_id", "The account or card: accounts.id.", required=True, push=Equals("account_ids", most=100)
    ),
    Day("value_date", "Always NULL: Plaid gives none."),
    Text("description", "What the bank wrote."),
    Text("counterparty", "Who paid or was paid, as Plaid reads the description."),
    Text(
        "reference",
        "The cheque's number, or the bank's reference for a transfer.",
        at=("check_number", "payment_meta.reference_number"),
    ),
    Text("code", "The kind of entry, which only European banks give.", at="transaction_code"),
    Text("id", "Plaid's id. It changes when a pending entry is booked, and if the bank is linked anew."),
    Text("status", "Always booked: see pending_transactions.", choices=("booked",)),
    Day("authorized_date", "The day of the purchase, if the bank gives it."),
    Text(
        "category",
        "Plaid's guess, such as TRAVEL. TRANSFER_IN and TRANSFER_OUT include transfers with other parties.",
        at="personal_finance_category.primary",
    ),
    Text("category_detail", "The same guess, more finely.", at="personal_finance_category.detailed"),
)

TRANSACTIONS = ApiTable(
    "transactions",
    "One row per booked entry on a bank account or card. Money in is positive. A move between the company's "
    "own accounts is on both: for receipts, spending or burn, use cash_flows.",
    Transactions(pending=False),
    _BOOKED,
    changes=_changes,
)
# It is never refreshed: whether an entry is still pending rests on booked ones, which have not changed.
PENDING_TRANSACTIONS = ApiTable(
    "pending_transactions",
    "One row per entry that the bank has yet to book. It may be booked at another amount, or never.",
    Transactions(pending=True),
    (
        Day("date", "The day it was made.", required=True),
        # With no filter, since the entry that booked it may lie outside one.
        *(
            replace(field, push=None)
            for field in _BOOKED
            if field.name not in ("date", "value_date", "status")
        ),
    ),
)
CASH_FLOWS = View(
    "cash_flows",
    "The booked transactions, with moves between the company's own accounts marked. For receipts, spending "
    "or burn, filter on NOT own_transfer and keep every account: a card's purchases then count when they "
    "are made. For the change in cash alone, add up all rows of the deposit accounts, transfers included.",
    files(__package__).joinpath("cash_flows.sql").read_text(encoding="utf-8"),
    (
        *(field.declared for field in _BOOKED if field.name not in ("value_date", "status")),
        Column(
            "own_transfer",
            Type.BOOLEAN,
            "True for both sides of a transfer or a card repayment within this login. A move to an account "
            "that is not in this source is false, like any other payment: look at category.",
        ),
    ),
)


def as_reached(table: ApiTable, reach: Record, now: datetime) -> ApiTable:
    """The table, saying which days it covers and warning if it may not be whole."""
    first, updated = reach.day("first"), reach.moment("updated")
    begins = f"The history begins on {first}." if first else "Plaid holds no transactions for this login."
    warnings = []
    if not first:
        warnings.append(
            "Plaid holds no transactions for this login, which need not mean that there were none."
        )
    if not reach.flag("complete"):
        warnings.append("Plaid cannot say whether it has loaded all of this bank's history.")
    if updated and now - updated > STALE:
        warnings.append(silence("Plaid", "the bank", updated.date()))
    assert isinstance(table.source, Transactions)
    return replace(
        table,
        # Evidence serves only while its table is described alike, so the time of an update is not in this.
        about=f"{table.about} {begins}",
        source=replace(table.source, proof=f"{table.source.proof} {begins}{_heard(reach)}"),
        warnings=tuple(warnings),
    )
