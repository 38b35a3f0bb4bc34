"""A billing system's invoices and credit notes against the ledger's."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from agent.blueprints.across.billing_to_ledger.watched import WATCH
from agent.blueprints.across.billing_to_ledger.wording import wording
from agent.blueprints.ageing.control import NOT_CONTROL
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.matching.matcher import Matcher
from agent.blueprints.matching.parameters import ReconciledPeriod, Since, Tolerance, Window, between
from agent.blueprints.matching.rules import Rules
from agent.blueprints.matching.wording import Report
from agent.blueprints.parameters import Currency, Parameters, Sources, names_in
from agent.blueprints.statuses import standing
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.engine.sql.expressions import quote
from agent.errors import Refused

_FINDINGS = """
    WHEN class = 'different' AND left_amount = 0 THEN 'Void or nil in billing only'
    WHEN class = 'different' AND right_amount = 0 THEN 'Void or nil in the ledger only'"""
_RECEIVABLE = (
    "coalesce(account_category = 'receivable', account_type = 'asset' "
    r"AND regexp_matches(lower(account), 'receivable|debtors|\ba/?r\b') "
    f"AND NOT regexp_matches(lower(account), {quote(NOT_CONTROL)}))"
)


class BillingToLedger(Parameters):
    source: Annotated[Sources, Field(title="Billing", description="Every source that the ledger books.")]
    ledger: Annotated[Sources, Field(title="Ledger", description="A source with invoices or ledger_lines.")]
    period: ReconciledPeriod = "last month"
    by: Annotated[
        Literal["document", "day"], Field(title="Compare by", description="By day for summary journals.")
    ] = "document"
    account: Annotated[
        str | None,
        Field(
            title="Accounts",
            description="Those that billing is posted to, with semicolons between. By default, receivables.",
        ),
    ] = None
    window: Window = 3
    tolerance: Tolerance = Decimal(0)
    currency: Currency = None
    since: Since = None


def method(engine: Engine, asked: BillingToLedger) -> Outcome:
    desk, by_day = Desk(engine, __name__), asked.by == "day"
    rules = Rules(
        "billing",
        "the ledger",
        asked.window,
        tolerance=asked.tolerance,
        findings=_FINDINGS,
        noun="daily total" if by_day else "document",
    )
    name = between(desk.blueprint, asked.source, asked.ledger) + " by day" * by_day
    name += f" on {asked.account}" * bool(asked.account)
    matcher = Matcher(desk, name, rules, desk.period(asked.period), asked.since)
    desk.keep(asked.currency)

    # A source's invoices would always agree with themselves.
    shared = set(names_in(asked.source)) & set(names_in(asked.ledger))
    postings = bool(by_day or asked.account or shared or not desk.has(asked.ledger, "invoices"))
    opened = _open_documents(desk, "left", asked.source)
    if postings:
        opened["ledger_lines"] = _read_postings(desk, asked)
    else:
        opened |= _open_documents(desk, "right", asked.ledger)
    home_only = postings and "transaction_currency" not in opened["ledger_lines"]
    desk.pieces |= dict.fromkeys(("left_credit_notes", "right_invoices", "right_credit_notes"), "") | {
        "also": lambda table, select: f"UNION ALL {select}" if table in opened else "",
        "number": lambda table: "number" if "number" in opened.get(table, ()) else "id",
        "standing": standing,
        "by_day": str(by_day),
        "home_only": str(home_only and not by_day),
    }
    documents = desk.query("billed_documents")
    if home_only and by_day:
        _refuse_translated_totals(desk, documents)

    days = desk.query("posted_days") if postings else None
    matched = matcher.run(desk.query("billing_to_ledger_lines"), right=days)
    apart = desk.query("billing_apart")
    taxes = zip(desk.column(documents, "side"), desk.column(documents, "tax"), strict=True)
    text = wording(
        Report(desk, matched),
        desk.column(apart, "matter"),
        by_day=by_day,
        postings=postings,
        tax_compared=not by_day and len({side for side, tax in taxes if tax is not None}) == 2,
        credit_notes="left_credit_notes" in opened,
        unnamed_credits=bool(days and any(desk.column(days, "unnamed"))),
    )
    return Outcome((*matched.results, apart), (matched.check,), text)


def _refuse_translated_totals(desk: Desk, documents: Result) -> None:
    held = set(zip(desk.column(documents, "side"), desk.column(documents, "currency"), strict=True))
    if foreign := sorted({code for _, code in held if code and ("right", code) not in held}):
        raise Refused(
            f"Billing has documents in {' and '.join(foreign)}, and the ledger gives no amounts in that "
            "currency, so its daily totals cannot be compared. Compare by document."
        )


def _open_documents(desk: Desk, side: str, sources: str) -> dict[str, set[str]]:
    """The columns of each table, by the name that the SQL has for it."""
    opened = {f"{side}_invoices": desk.open(sources, "invoices", f"{side}_invoices")}
    if crediting := ",".join(name for name in names_in(sources) if desk.has(name, "credit_notes")):
        opened[f"{side}_credit_notes"] = desk.open(crediting, "credit_notes", f"{side}_credit_notes")
    return opened


def _read_postings(desk: Desk, asked: BillingToLedger) -> set[str]:
    columns = desk.open(asked.ledger, "ledger_lines")
    names = [quote(name.strip().lower()) for name in (asked.account or "").split(";") if name.strip()]
    desk.pieces["chosen"] = f"lower(account) IN ({', '.join(names)})" if names else _RECEIVABLE
    desk.pieces["id_as_number"] = "NULL" if "document_number" in columns else "document_id"
    if not desk.query("postings", "billed_postings").row_count:
        where = f"the account {asked.account}" if names else "a receivable account"
        raise Refused(
            f"{asked.ledger} has no invoice posted to {where} in or near the period. With the parameter "
            "account, name the accounts that billing is posted to."
        )
    return columns


BLUEPRINT = Blueprint(
    name="billing_to_ledger",
    title="Billing to ledger",
    about="Whether the billing system's invoices and credit notes are in the ledger: the missing, the "
    "repeated and the different, with tax and voids compared apart.",
    keywords=(
        *("reconcil", "agree", "invoice", "billing", "ledger", "missing", "doubled", "books", "posted"),
        *("tie to", "never made it", "not in the books"),
    ),
    parameters=BillingToLedger,
    reads={"source": ("invoices",), "ledger": ("ledger_lines|invoices",)},
    method=method,
    questions=(
        "Do last month's invoices in Stripe agree to the ledger?",
        "Which invoices are missing from the books, or were posted twice?",
        "Is the list of the year's invoices complete?",
    ),
    watch=WATCH,
)
