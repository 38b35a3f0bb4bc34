"""Which customers of several systems are the same, and how much belongs to those that are not linked."""

from typing import Annotated

from pydantic import Field

from agent.blueprints.across.link_customers.watched import WATCH
from agent.blueprints.across.link_customers.wording import wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters, Sources, TypedPeriod, names_in
from agent.customers.method import link, with_customers
from agent.engine.engine import Engine
from agent.errors import Refused

# MRR is a balance, and the other measures are flows.
_IN_PERIOD = (
    "CASE WHEN measure = 'MRR' THEN date <= $end AND (end_date IS NULL OR end_date > $end) ELSE {} END"
)


class LinkCustomers(Parameters):
    source: Annotated[
        Sources | None,
        Field(title="Sources", description="Two or more, of any kinds. By default, all that have customers."),
    ] = None
    period: Annotated[
        TypedPeriod | None,
        Field(
            title="Period", description="Of the amounts; by default, all time. The links do not depend on it."
        ),
    ] = None


def method(engine: Engine, asked: LinkCustomers) -> Outcome:
    desk = Desk(engine, __name__, shared=("agent.customers",))
    sources = with_customers(engine, names_in(asked.source or ""))
    if len(sources) < 2:
        only = f", and there is only {sources[0].source}" if sources else ""
        raise Refused(f"It takes two sources with customers to link them{only}.")
    period = desk.reader.period(asked.period) if asked.period else None
    linking, links = link(desk, sources, amounts=True)
    if period:
        desk.period(period, "Amounts")
        desk.parameters |= {"start": period.start, "end": min(period.end, engine.today)}
    else:
        desk.parameters["end"] = engine.today
    desk.pieces["in_period"] = _IN_PERIOD.format("date BETWEEN $start AND $end" if period else "true")
    amounts, _, counts, coverage, unlinked, summary = map(
        desk.query,
        (
            "customer_amounts",
            "customer_reach",
            "link_counts",
            "link_coverage",
            "unlinked_customers",
            "link_summary",
        ),
    )
    checks = [desk.check("Only a person has joined two customers of one source", "merge_check")]
    if coverage.row_count:
        checks.append(desk.check("Linked plus unlinked equals each source's total", "link_check"))
    [totals] = desk.values(summary)
    text = wording(
        totals,
        period,
        measures=set(desk.column(coverage, "measure")),
        without_amounts=[
            name for name in linking.roster.vendors if name not in desk.column(coverage, "source")
        ],
        any_unlinked=unlinked.row_count > 0,
        any_suggested=any(desk.column(unlinked, "suggested")),
    )
    return Outcome((links, coverage, unlinked, amounts, counts, summary), tuple(checks), text)


BLUEPRINT = Blueprint(
    name="link_customers",
    title="One customer across systems",
    about="Links the customers of billing, the ledger, the CRM and files, with the reason for each link "
    "and the amounts that stay unlinked. Any figure that joins systems by customer starts here.",
    keywords=(
        *("link", "unlinked", "same customer", "across systems", "match customer", "different name"),
        *("identity", "match up customer", "customers between", "in both"),
    ),
    parameters=LinkCustomers,
    reads={"source": ("customers|companies|invoices|deals|subscription_periods",)},
    method=method,
    questions=(
        "Which customers are the same in billing, the ledger and the CRM?",
        "Which billing customers are missing from the CRM, and how much did we invoice them?",
        "Does a customer go by different names in our systems?",
    ),
    watch=WATCH,
)
