"""Posts everything that happened to a double-entry ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from apps.demo.company.accounts import Account, Department
from apps.demo.company.billing import Invoice
from apps.demo.company.cash import Cash
from apps.demo.company.dates import DAY, Timeline, add_months, each_month, month_end, month_of
from apps.demo.company.money import DOLLAR, share
from apps.demo.company.spending import PAYROLL, Cost

_DAYS_TO_PAY_BILLS = 20
_FUNDING = ((0, "Seed round", 2_000_000 * DOLLAR), (17, "Series A", 4_500_000 * DOLLAR))


@dataclass(frozen=True)
class Posting:
    account: Account
    amount: int
    """A debit is positive."""
    department: Department | None = None


@dataclass(frozen=True)
class Entry:
    day: date
    document: str
    counterparty: str
    memo: str
    postings: tuple[Posting, ...]


def post(timeline: Timeline, invoices: list[Invoice], cash: Cash, costs: list[Cost]) -> list[Entry]:
    issued = [invoice for invoice in invoices if not invoice.draft]
    entries = [*_funding(timeline), *_sales(issued), *_receipts(cash), *_revenue(issued), *_costs(costs)]
    entries += _tax_returns(entries)
    happened = (entry for entry in entries if entry.postings and entry.day <= timeline.today)
    return sorted(happened, key=lambda entry: entry.day)


def _entry(day: date, document: str | None, counterparty: str, memo: str, *postings: Posting) -> Entry:
    return Entry(day, document or "", counterparty, memo, tuple(each for each in postings if each.amount))


def _move(amount: int, debit: Account, credit: Account) -> tuple[Posting, Posting]:
    return Posting(debit, amount), Posting(credit, -amount)


def _funding(timeline: Timeline) -> Iterator[Entry]:
    for age, memo, amount in _FUNDING:
        day = add_months(timeline.opened, age)
        yield _entry(day, None, "Tidewater Row Ventures", memo, *_move(amount, Account.BANK, Account.CAPITAL))


def _sales(invoices: list[Invoice]) -> Iterator[Entry]:
    for invoice in invoices:
        fees = sum(line.net for line in invoice.lines if not line.plan)
        for day, memo, sign in ((invoice.day, "Invoice", 1), (invoice.voided, "Invoice voided", -1)):
            if day:
                yield _entry(
                    day,
                    invoice.number,
                    invoice.customer.name,
                    memo,
                    Posting(Account.RECEIVABLE, sign * invoice.total),
                    Posting(Account.DEFERRED, -sign * (invoice.net - fees)),
                    Posting(Account.SERVICES, -sign * fees, Department.REVENUE),
                    Posting(Account.SALES_TAX, -sign * invoice.tax),
                )


def _receipts(cash: Cash) -> Iterator[Entry]:
    for payment in cash.payments:
        yield _entry(
            payment.day,
            payment.invoice.number,
            payment.invoice.customer.name,
            "Payment",
            Posting(Account.PROCESSOR, payment.net),
            Posting(Account.PAYMENT_FEES, payment.fee, Department.OPERATIONS),
            Posting(Account.RECEIVABLE, -payment.amount),
        )
    for note in cash.credit_notes:
        yield _entry(
            note.day,
            note.number,
            note.invoice.customer.name,
            note.memo,
            Posting(Account.CREDITS, note.net, Department.REVENUE),
            Posting(Account.SALES_TAX, note.tax),
            Posting(Account.RECEIVABLE, -note.total),
        )
    for refund in cash.refunds:
        invoice = refund.payment.invoice
        debit = (
            Posting(Account.RECEIVABLE, refund.amount)
            if refund.credit_note
            else Posting(Account.CREDITS, refund.amount, Department.REVENUE)
        )
        credit = Posting(Account.PROCESSOR, -refund.amount)
        yield _entry(refund.day, invoice.number, invoice.customer.name, "Refund", debit, credit)
    for loss in cash.write_offs:
        invoice = loss.invoice
        debit = Posting(Account.BAD_DEBT, invoice.to_pay, Department.ADMIN)
        credit = Posting(Account.RECEIVABLE, -invoice.to_pay)
        yield _entry(loss.day, invoice.number, invoice.customer.name, "Written off", debit, credit)
    for payout in cash.payouts:
        moved = _move(payout.amount, Account.BANK, Account.PROCESSOR)
        yield _entry(payout.arrives, f"PAYOUT-{payout.day:%Y%m%d}", "Stripe", "Payout", *moved)


def _revenue(invoices: list[Invoice]) -> Iterator[Entry]:
    """At each month end, what every plan earned by the day. Days served before billing are caught up."""
    earned: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for invoice in invoices:
        for line in invoice.lines:
            if not line.plan:
                continue
            days, before = (line.end - line.start).days, 0
            for month in each_month(invoice.day, max(invoice.day, line.end - DAY)):
                served = min((add_months(month, 1) - line.start).days, days)
                so_far = share(line.net, served, days)
                earned[month][line.plan.name] += so_far - before
                before = so_far
    for month, plans in earned.items():
        for plan, amount in sorted(plans.items()):
            yield _entry(
                month_end(month),
                f"REV-{month:%Y%m}",
                "",
                f"Revenue earned, {plan}",
                Posting(Account.DEFERRED, amount),
                Posting(Account.SUBSCRIPTIONS, -amount, Department.REVENUE),
            )


def _costs(costs: list[Cost]) -> Iterator[Entry]:
    for number, cost in enumerate(costs, start=1):
        expense = Posting(cost.account, cost.amount, cost.department)
        if cost.account in PAYROLL:
            paid = Posting(Account.BANK, -cost.amount)
            yield _entry(cost.day, f"PAY-{cost.day:%Y%m}", cost.supplier, cost.memo, expense, paid)
            continue
        bill, paid_on = f"BILL-{number:04}", cost.day + _DAYS_TO_PAY_BILLS * DAY
        yield _entry(
            cost.day, bill, cost.supplier, cost.memo, expense, Posting(Account.PAYABLE, -cost.amount)
        )
        yield _entry(
            paid_on, bill, cost.supplier, "Bill paid", *_move(cost.amount, Account.PAYABLE, Account.BANK)
        )


def _tax_returns(entries: list[Entry]) -> list[Entry]:
    """Each month's sales tax is handed over on the 20th of the next."""
    owed: Counter[date] = Counter()
    for entry in entries:
        for posting in entry.postings:
            if posting.account is Account.SALES_TAX:
                owed[month_of(entry.day)] -= posting.amount
    return [
        _entry(
            add_months(month, 1).replace(day=20),
            f"TAX-{month:%Y%m}",
            "State tax offices",
            f"Sales tax, {month:%B %Y}",
            *_move(amount, Account.SALES_TAX, Account.BANK),
        )
        for month, amount in owed.items()
    ]
