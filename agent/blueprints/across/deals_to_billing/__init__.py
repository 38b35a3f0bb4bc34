"""Won deals against what billing began for the same customers."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agent.blueprints.across.deals_to_billing.wording import FINDINGS, wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.matching.matcher import Matcher
from agent.blueprints.matching.parameters import ReconciledPeriod, Since, Tolerance, Window, between
from agent.blueprints.matching.rules import Rules
from agent.blueprints.matching.watched import watch
from agent.blueprints.matching.wording import Report
from agent.blueprints.parameters import Parameters, Sources, names_in
from agent.blueprints.statuses import is_issued
from agent.blueprints.templates import constant, typed_rows
from agent.customers.method import link, with_customers
from agent.engine.engine import Engine
from agent.errors import Refused
from connectors.core.connector import Kind
from connectors.core.standard import OF_KIND
from connectors.core.tables import Type

_SQL_TYPES = {Type.TEXT: "VARCHAR", Type.DATE: "DATE", Type.DECIMAL: "DECIMAL(38, 2)"}


class DealsToBilling(Parameters):
    crm: Annotated[Sources, Field(title="CRM", description="Where the deals are.")]
    billing: Annotated[
        Sources, Field(title="Billing", description="Where the subscriptions or invoices are.")
    ]
    period: ReconciledPeriod = "last 12 months to today"
    amount_is: Annotated[
        Literal["year", "month", "contract"],
        Field(title="A deal's amount is for a", description="What the CRM's amount means."),
    ] = "year"
    term: Annotated[
        int | None,
        Field(title="Months in a contract", description="If the amount is a contract's.", ge=1, le=120),
    ] = None
    window: Annotated[Window, Field(description="How far billing may start from the day a deal was won.")] = (
        60
    )
    tolerance: Tolerance = Decimal(1)
    since: Since = None

    @model_validator(mode="after")
    def _term_goes_with_a_contract(self) -> Self:
        if (self.amount_is == "contract") != (self.term is not None):
            raise ValueError("give term, in months, if and only if amount_is is contract")
        return self


def method(engine: Engine, asked: DealsToBilling) -> Outcome:
    desk = Desk(engine, __name__, shared=("agent.customers",))
    crm, billing = names_in(asked.crm), names_in(asked.billing)
    desk.reader.period(asked.period)  # refused before anything is fetched
    desk.open(asked.crm, "deals")
    has = _open_billing(desk, asked.billing)
    names = list(dict.fromkeys([*crm, *billing]))
    linking, links = link(desk, with_customers(engine, names), "deal_")
    if set(crm) & set(billing):
        desk.note("Within one source, a deal's company_id is taken to be billing's customer_id.")

    months = asked.term or {"year": 12, "month": 1}[asked.amount_is]
    desk.parameters["months"] = months
    desk.pieces |= {
        "crm": f"({', '.join(map(constant, crm))})",
        "billing": f"({', '.join(map(constant, billing))})",
        "two_systems": str(len(names) > 1),
    }
    if "subscription_periods" in has:
        span = {1: "a month", 12: "a year"}.get(months, f"{months} months")
        desk.note(f"A deal's amount is taken to be {span} of its subscription's starting MRR.")
    rules = Rules(
        "the CRM",
        "billing",
        asked.window,
        business_days=False,
        tolerance=asked.tolerance,
        noun="deal",
        findings=FINDINGS,
    )
    name = between("deals_to_billing", asked.crm, asked.billing)
    matcher = Matcher(desk, name, rules, desk.period(asked.period), asked.since)
    desk.query("billing_periods")
    events = desk.query("billing_events")
    matched = matcher.run(desk.query("deal_lines"), right=events)
    totals = desk.query("deal_totals")
    suggestions = desk.query("deal_suggestions") if linking.suggestions else None
    text = wording(
        Report(desk, matched),
        desk.values(totals),
        has,
        any_suggested=bool(suggestions and suggestions.row_count),
    )
    return Outcome((*matched.results, totals, links), (matched.check,), text)


def _open_billing(desk: Desk, billing: str) -> set[str]:
    """Returns the tables that there are. The SQL reads one that is absent as empty."""
    has, columns = set(), {}
    for table in ("subscription_periods", "invoices", "subscriptions", "payments"):
        standard = OF_KIND["billing"][table]
        # The last two cannot be mapped, so a file of that name may be anything.
        if desk.has(billing, table) and (
            table in ("subscription_periods", "invoices")
            or all(desk.engine.sources[name].connector.kind is not Kind.DRIVE for name in names_in(billing))
        ):
            columns[table] = desk.open(billing, table, extra={"subscription_id": Type.TEXT})
            has.add(table)
        else:
            types = {one.name: _SQL_TYPES[one.type] for one in standard.columns if one.type in _SQL_TYPES}
            desk.pieces[table] = typed_rows({"source": "VARCHAR", "subscription_id": "VARCHAR", **types}, ())
    if has.isdisjoint({"subscription_periods", "invoices"}):
        raise Refused(
            f"deals_to_billing needs subscription_periods or invoices in each of {billing}. Files can "
            "stand in for either through a mapping: tieout source map NAME invoices 'SELECT ...'"
        )
    desk.pieces |= {
        "is_issued": is_issued,
        "has_invoices": str("invoices" in has),
        "has_payments": str("payments" in has),
        # A subscription's own invoices would stand for the same deal a second time.
        "stands_alone": "subscription_id IS NULL"
        if "subscription_id" in columns.get("invoices", ()) and "subscription_periods" in has
        else "NOT EXISTS (SELECT 1 FROM changes AS c WHERE c.source = invoices.source "
        "AND c.customer_id = invoices.customer_id)",
    }
    return has


BLUEPRINT = Blueprint(
    name="deals_to_billing",
    title="Won deals to billing",
    about="Which won deals have no subscription or invoice yet, which are billed at a different amount, "
    "which new subscriptions have no deal, and how much is signed but not live, with bookings beside "
    "billings and cash.",
    keywords=(
        *("won deal", "deals", "closed won", "never billed", "not billed", "unbilled", "signed"),
        *("not live", "bookings", "crm", "backlog", "sales closed", "sales won"),
        *("invoiced everything", "contracted"),
    ),
    parameters=DealsToBilling,
    reads={"crm": ("deals",), "billing": ("subscription_periods|invoices",)},
    method=method,
    questions=(
        "Which won deals have no subscription or invoice yet, and which are billed at a different amount?",
        "How much is signed but not live?",
        "Walk bookings to billings to cash.",
        "Which new subscriptions have no deal in the CRM?",
    ),
    watch=watch("deals_to_billing", ("Total in the CRM", "Total in billing")),
)
