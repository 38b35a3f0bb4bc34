"""What became of each invoice, and how the money reached the bank."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from random import Random

from apps.demo.company.billing import Charge, Invoice
from apps.demo.company.contracts import Reason
from apps.demo.company.dates import DAY
from apps.demo.company.money import DOLLAR, percent

_RETRY_AFTER_DAYS = (0, 7, 14, 21)
_DAYS_TO_CLEAR = 2
_DAYS_TO_BANK = 2


@dataclass(frozen=True)
class Decline:
    invoice: Invoice
    day: date


@dataclass(frozen=True)
class Payment:
    invoice: Invoice
    day: date
    amount: int

    @property
    def fee(self) -> int:
        if self.invoice.customer.pays_by_card:
            return percent(self.amount, Fraction("2.9")) + 30
        return min(percent(self.amount, Fraction("0.8")), 5 * DOLLAR)

    @property
    def net(self) -> int:
        return self.amount - self.fee

    @property
    def available(self) -> date:
        day = self.day
        for _ in range(_DAYS_TO_CLEAR):
            day += {4: 3, 5: 2}.get(day.weekday(), 1) * DAY
        return day


@dataclass(frozen=True)
class CreditNote:
    """Credits part of an invoice's last line. It lowers what is owed or, after payment, is refunded."""

    invoice: Invoice
    day: date
    net: int
    memo: str

    @property
    def tax(self) -> int:
        return self.invoice.tax_on(self.net)

    @property
    def total(self) -> int:
        return self.net + self.tax

    @property
    def number(self) -> str:
        return f"{self.invoice.number}-CN-01"


@dataclass(frozen=True)
class Refund:
    payment: Payment
    day: date
    amount: int
    credit_note: CreditNote | None

    @property
    def net(self) -> int:
        return -self.amount

    @property
    def available(self) -> date:
        return self.day


@dataclass(frozen=True)
class WriteOff:
    invoice: Invoice
    day: date


@dataclass(frozen=True)
class Payout:
    day: date
    settles: tuple[Payment | Refund, ...]

    @property
    def amount(self) -> int:
        return sum(movement.net for movement in self.settles)

    @property
    def arrives(self) -> date:
        return self.day + _DAYS_TO_BANK * DAY


@dataclass
class Cash:
    declines: list[Decline] = field(default_factory=list)
    payments: list[Payment] = field(default_factory=list)
    credit_notes: list[CreditNote] = field(default_factory=list)
    refunds: list[Refund] = field(default_factory=list)
    write_offs: list[WriteOff] = field(default_factory=list)
    payouts: list[Payout] = field(default_factory=list)


def collect(invoices: list[Invoice], today: date, seed: int) -> Cash:
    fated = Cash()
    for invoice in invoices:
        if invoice.to_pay and not invoice.draft and not invoice.voided:
            # Seeded by the invoice, so that its fate does not depend on how many others there are yet.
            _settle(invoice, Random(f"{seed}/{invoice.key}"), fated)
    payments = [payment for payment in fated.payments if payment.day <= today]
    refunds = [refund for refund in fated.refunds if refund.day <= today]
    return Cash(
        declines=[decline for decline in fated.declines if decline.day <= today],
        payments=payments,
        credit_notes=[note for note in fated.credit_notes if note.day <= today],
        refunds=refunds,
        write_offs=[loss for loss in fated.write_offs if loss.day <= today],
        payouts=_pay_out([*payments, *refunds], today),
    )


def _settle(invoice: Invoice, rng: Random, cash: Cash) -> None:
    subscription, by_card = invoice.subscription, invoice.customer.pays_by_card
    if subscription and invoice.day >= subscription.unpaid_from:
        if by_card:
            cash.declines += [Decline(invoice, invoice.day + days * DAY) for days in _RETRY_AFTER_DAYS]
        if subscription.ending and subscription.ending.reason is Reason.UNPAID:
            cash.write_offs.append(WriteOff(invoice, subscription.ends))
        return

    line = invoice.lines[-1]
    plain = line.charge is Charge.TERM and not line.discount and invoice.to_pay >= line.amount
    day, owed = invoice.day, invoice.to_pay
    if not by_card:
        day += rng.randint(8, 38) * DAY
        if plain and rng.randrange(100) < 5:
            note = CreditNote(invoice, invoice.day + 5 * DAY, percent(line.amount, 5), "Late go-live")
            cash.credit_notes.append(note)
            cash.payments.append(Payment(invoice, day, owed - note.total))
            return
    elif subscription and day > subscription.starts and rng.randrange(100) < 3:
        cash.declines.append(Decline(invoice, day))
        day += _RETRY_AFTER_DAYS[1] * DAY
    payment = Payment(invoice, day, owed)
    cash.payments.append(payment)

    luck, later = rng.randrange(1000), day + rng.randint(3, 20) * DAY
    if plain and luck < 12:
        note = CreditNote(invoice, later, percent(line.amount, 10), "Service credit for an outage")
        cash.credit_notes.append(note)
        cash.refunds.append(Refund(payment, later, note.total, note))
    elif plain and luck < 20 and not invoice.tax:
        cash.refunds.append(Refund(payment, later, percent(line.amount, 20), None))


def _pay_out(movements: list[Payment | Refund], today: date) -> list[Payout]:
    """Each Monday, whatever has cleared. A week that comes to nothing is carried to the next."""
    by_monday: defaultdict[date, list[Payment | Refund]] = defaultdict(list)
    for movement in movements:
        by_monday[movement.available + -movement.available.weekday() % 7 * DAY].append(movement)
    payouts = []
    held: list[Payment | Refund] = []
    for monday in sorted(day for day in by_monday if day <= today):
        held += by_monday[monday]
        payout = Payout(monday, tuple(held))
        if payout.amount > 0:
            payouts.append(payout)
            held = []
    return payouts
