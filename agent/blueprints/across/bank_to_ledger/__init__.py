"""Each bank account against its account in the ledger."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from agent.blueprints.across.bank_to_ledger.pairing import pair
from agent.blueprints.across.bank_to_ledger.wording import wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.matching.matcher import Matcher
from agent.blueprints.matching.parameters import ReconciledPeriod, Since, Tolerance, Window, between
from agent.blueprints.matching.rules import Rules
from agent.blueprints.matching.watched import any_of, watch
from agent.blueprints.matching.wording import Report
from agent.blueprints.parameters import Currency, Parameters, Sources, names_in
from agent.blueprints.templates import typed_rows
from agent.engine.engine import Engine
from connectors.core.connector import Kind

_FINDINGS = r"""
    WHEN class = 'timing' AND side = 'right' AND matched_by <> 'reversal'
        THEN CASE WHEN right_amount > 0 THEN 'Deposit in transit' ELSE 'Uncleared payment' END
    WHEN class = 'missing' AND side = 'right' AND right_amount < 0 THEN 'Uncleared payment, not yet seen'
    WHEN class = 'missing' AND side = 'right' AND date_diff('day', date, $until) <= $window
        THEN 'Deposit in transit, not yet seen'
    WHEN class = 'missing' AND side = 'left' AND regexp_matches(lower(reference), '\binterest\b')
        THEN 'Unrecorded interest'
    WHEN class = 'missing' AND side = 'left' AND left_amount < 0
        AND regexp_matches(lower(reference), '\bfees?\b|\b(bank|service) charges?\b') THEN 'Unrecorded fee'"""


class BankToLedger(Parameters):
    source: Annotated[Sources, Field(title="Bank", description="A source with transactions.")]
    ledger: Annotated[Sources, Field(title="Ledger", description="A source with ledger_lines.")]
    period: ReconciledPeriod = "last month"
    accounts: Annotated[
        str | None,
        Field(
            title="Accounts",
            description="Only these, as Checking = 1000 Bank; Savings. By default, all that pair by name.",
        ),
    ] = None
    window: Window = 3
    tolerance: Tolerance = Decimal(0)
    currency: Currency = None
    since: Since = None


def method(engine: Engine, asked: BankToLedger) -> Outcome:
    desk = Desk(engine, __name__)
    rules = Rules(
        "the bank",
        "the ledger",
        asked.window,
        tolerance=asked.tolerance,
        strict=False,
        findings=_FINDINGS,
        noun="line",
    )
    name = between(desk.blueprint, asked.source, asked.ledger)
    matcher = Matcher(desk, name, rules, desk.period(asked.period), asked.since)
    desk.keep(asked.currency)
    desk.open(asked.source, "transactions")
    numbered = "document_number" in desk.open(asked.ledger, "ledger_lines")
    desk.pieces["id_as_number"] = "NULL" if numbered else "document_id"
    # A folder's file of that name is more likely the chart of accounts.
    if all(engine.sources[one].connector.kind is Kind.BANKING for one in names_in(asked.source)):
        desk.open(asked.source, "accounts")
    else:
        desk.pieces["accounts"] = typed_rows(dict.fromkeys(("source", "id", "name", "mask"), "VARCHAR"), [])

    desk.query("bank_entries")
    pairing = pair(desk.values(desk.query("cash_accounts")), asked.accounts, asked.currency)
    columns = dict.fromkeys(("bank_id", "ledger_id", "held_in", "account"), "VARCHAR")
    desk.pieces["pairs"] = typed_rows(columns, pairing.pairs)
    for at_bank, in_ledger in pairing.renamed:
        desk.note(f"The bank's account {at_bank} is taken to be {in_ledger} in the ledger.")
    desk.query("cash_lines")
    within = tuple(f"{id} " for both in pairing.pairs for id in both[:2])
    matched = matcher.run(desk.query("bank_to_ledger_lines"), within)

    desk.pieces["left_out"] = typed_rows(dict.fromkeys(("account", "why"), "VARCHAR"), pairing.left_out)
    desk.query("cash_left_out")
    results, checks, balances = matched.results, [matched.check], []
    if stating := ",".join(one for one in names_in(asked.source) if desk.has(one, "balances")):
        desk.open(stating, "balances")
        if balances := desk.values(result := desk.query("cash_balances")):
            results += (result,)
            title = "Each balance that the bank stated, with the open items, equals the ledger's"
            checks.append(desk.check(title, "cash_check", independent=True))
    return Outcome(results, tuple(checks), wording(Report(desk, matched), pairing, balances))


BLUEPRINT = Blueprint(
    name="bank_to_ledger",
    title="Bank reconciliation",
    about="Each bank account against the ledger: deposits in transit, uncleared payments and unrecorded "
    "fees, from the bank's balance to the ledger's.",
    keywords=(
        *("bank rec", "bank", "reconcil", "statement", "uncleared", "outstanding che", "unrecorded"),
        *("deposits in transit", "cash account"),
    ),
    parameters=BankToLedger,
    reads={"source": ("transactions",), "ledger": ("ledger_lines",)},
    method=method,
    questions=(
        "Does the bank balance agree to the ledger?",
        "Reconcile the bank accounts for last month.",
        "Which payments have not cleared, and which bank fees are not in the books?",
    ),
    watch=watch(
        "bank_to_ledger",
        ("Net movement at the bank", "Net movement in the ledger"),
        counts=[any_of("Accounts not compared", "cash_left_out")],
    ),
)
