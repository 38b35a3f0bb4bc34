"""A processor's payouts against the bank's deposits."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from agent.blueprints.across.payout_to_bank.wording import wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.matching.matcher import Matcher
from agent.blueprints.matching.parameters import ReconciledPeriod, Since, Tolerance, Window, between
from agent.blueprints.matching.rules import Rules
from agent.blueprints.matching.watched import standing, watch
from agent.blueprints.matching.wording import Report
from agent.blueprints.parameters import Currency, Parameters, Sources, names_in
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.engine.sql.expressions import quote
from connectors.core.connector import Kind
from connectors.core.tables import Type

_FINDINGS = """
    WHEN class = 'timing' AND side = 'left' AND right_date IS NULL THEN 'In transit, not yet seen at the bank'
    WHEN class = 'timing' AND side = 'left' THEN 'In transit'
    WHEN class = 'missing' AND side = 'left' THEN 'Not found at the bank'
    WHEN class = 'missing' THEN 'Deposit with no payout'"""
_KIND = """CASE
            WHEN {0} IN ('charge', 'payment') THEN 'charge'
            WHEN {0} IN ('refund', 'payment_refund', 'refund_failure') THEN 'refund'
            WHEN {0} IN ('fee', 'stripe_fee', 'stripe_fx_fee', 'tax_fee') THEN 'fee'
            ELSE 'other' END"""
_PARTS = {"payout_id": Type.TEXT, "type": Type.TEXT, "arrival_date": Type.DATE} | dict.fromkeys(
    ("amount", "fee", "net"), Type.DECIMAL
)


class PayoutToBank(Parameters):
    source: Annotated[Sources, Field(title="Processor", description="A source with payouts.")]
    bank: Annotated[Sources, Field(title="Bank", description="A source with transactions.")]
    period: ReconciledPeriod = "last month"
    descriptor: Annotated[
        str | None,
        Field(
            title="Name at the bank",
            description="Words that mark the processor's deposits. By default, its own name.",
        ),
    ] = None
    window: Window = 3
    tolerance: Tolerance = Decimal(0)
    currency: Currency = None
    since: Since = None


def method(engine: Engine, asked: PayoutToBank) -> Outcome:
    desk = Desk(engine, __name__, pieces={"kind": _KIND.format})
    period = desk.period(asked.period)
    desk.keep(asked.currency)
    desk.open(asked.source, "payouts")
    desk.open(asked.bank, "transactions")
    sources = (engine.sources[name] for name in names_in(asked.source))
    names = sorted({one.name if one.connector.kind is Kind.DRIVE else one.connector.title for one in sources})
    marks = [asked.descriptor] if asked.descriptor else names
    desk.pieces["names_it"] = lambda text: " OR ".join(
        f"contains(lower({text}), {quote(mark.lower())})" for mark in marks
    )
    rules = Rules(
        names[0] if len(names) == 1 else "the processors",
        "the bank",
        asked.window,
        tolerance=asked.tolerance,
        strict=False,
        findings=_FINDINGS,
        noun="payout",
    )
    matcher = Matcher(desk, between(desk.blueprint, asked.source, asked.bank), rules, period, asked.since)

    sent = desk.query("sent_payouts")
    desk.query("bank_entries")
    matched = matcher.run(desk.query("payout_to_bank_lines"))
    more, checks = {}, [matched.check]
    if (stopped := desk.query("stopped_payouts")).row_count:
        more["stopped"] = stopped
    if makeup := _makeup(desk, asked.source, sent, period):
        more["makeup"] = makeup
    if desk.has(asked.source, "balance_transactions"):
        desk.open(asked.source, "balance_transactions")
        more["balance"] = desk.query("processor_balance")
        title = "The processor's balance rolls forward, and gave up just what the payouts took"
        checks.append(desk.check(title, "processor_check"))
    text = wording(Report(desk, matched), " or ".join(marks), **more)
    return Outcome((*matched.results, *more.values()), tuple(checks), text)


def _makeup(desk: Desk, sources: str, sent: Result, period: Period) -> Result | None:
    """Each payout costs the vendor a request, so only the period's are asked for."""
    days = zip(desk.column(sent, "date"), desk.column(sent, "arrival_date"), strict=True)
    arrivals = [arrives for day, arrives in days if arrives and period.start <= day <= period.end]
    if not (arrivals and desk.has(sources, "payout_transactions")):
        return None
    desk.open(sources, "payout_transactions", extra=_PARTS)
    desk.parameters["last_arrival"] = max(arrivals)
    return desk.query("payout_makeup")


BLUEPRINT = Blueprint(
    name="payout_to_bank",
    title="Payouts to bank",
    about="Whether every payout reached the bank: those in transit, missing or failed, what each was made "
    "of, and what the processor still holds.",
    keywords=(
        *("payout", "in transit", "deposit", "bank", "reconcil", "unsettled", "stripe balance", "fees"),
        *("arriv", "reach the bank", "stripe sent", "stripe paid", "processor", "settlement"),
    ),
    parameters=PayoutToBank,
    reads={"source": ("payouts",), "bank": ("transactions",)},
    method=method,
    questions=(
        "Did every payout reach the bank, and what was in transit at month end?",
        "What charges, refunds and fees made up each payout?",
        "How much was Stripe still holding at the end of the month?",
    ),
    watch=watch(
        "payout_to_bank",
        ("Payouts sent", "Payouts received"),
        [standing("Payouts that failed or were cancelled", "abs(amount)", "stopped_payouts")],
    ),
)
