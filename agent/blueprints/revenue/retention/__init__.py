"""How much of their MRR the customers of an earlier day still pay."""

from typing import Annotated

from pydantic import Field

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Against, Currency, Parameters, ReportIn, Sources, TypedPeriod
from agent.blueprints.revenue.mrr import History, Measure
from agent.blueprints.revenue.retention import wording
from agent.blueprints.revenue.retention.cohorts import by_cohort
from agent.blueprints.revenue.retention.watched import WATCH
from agent.blueprints.templates import typed_rows
from agent.blueprints.words import title
from agent.conventions.calendar import MONTHS_IN
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused


class Retention(Parameters):
    source: Annotated[Sources, Field(title="Source", description="Sources with subscription_periods.")]
    period: Annotated[
        TypedPeriod | None,
        Field(title="Period", description="The last 12 months by default. For cohorts, when they started."),
    ] = None
    against: Against = None
    by: Annotated[
        str | None,
        Field(
            title="By",
            description="A column such as plan or country. For cohorts: month, quarter or year.",
        ),
    ] = None
    measure: Measure = "mrr"
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: Retention) -> Outcome:
    desk, by = Desk(engine, __name__), (asked.by or "").lower()
    history = History(desk, asked.source, asked.measure)
    desk.keep(asked.currency)
    if by in MONTHS_IN:
        if asked.against:
            raise Refused("Cohorts are compared with each other. Leave out against.")
        return by_cohort(desk, history, by, asked.period, asked.report_in)

    period = history.begin(asked.period, 12, by)
    other = history.other(period, asked.against)
    history.cover(history.days([period, other]), title(period), asked.report_in)
    others = _rates(desk, history, other, "other_")[:1] if other else ()
    rates, customers = _rates(desk, history, period, "")
    bridge, movers = desk.query("retention_bridge"), desk.query("retention_movers")
    groups = [desk.query("retention_by_segment")] if by else []
    desk.parameters["opening_day"] = period.before
    desk.pieces["days"] = typed_rows({"day": "DATE"}, [[day] for day in history.days([period])])
    check = desk.check(
        "The opening customers' MRR agrees to the subscriptions on both days", "retention_check"
    )
    text = wording.rates(
        history,
        period,
        other,
        desk.values(rates)[0],
        list(zip(desk.column(movers, "movement"), desk.column(movers, "amount"), strict=True)),
        (by, desk.values(groups[0])) if groups else None,
    )
    return Outcome((rates, *groups, *others, bridge, movers, customers), (check,), text)


def _rates(desk: Desk, history: History, period: Period, prefix: str) -> tuple[Result, Result]:
    history.balances(f"{prefix}retention_balances", [period], restate="closing")
    customers = desk.query("retention_customers", f"{prefix}retention_customers")
    if not customers.row_count:
        raise Refused(
            f"No customer of {history.sources} was paying on {spoken(period.before)}, so there is nothing to "
            f"retain. The subscriptions start on {spoken(history.first_start)}. Choose a later period."
        )
    desk.pieces["customer_rows"] = f"{prefix}retention_customers"
    return desk.query("retention", f"{prefix}retention"), customers


BLUEPRINT = Blueprint(
    name="retention",
    title="Retention",
    about="Net and gross revenue retention (NRR, GRR) and logo retention, by segment and without the largest "
    "customer; or cohorts by starting month, quarter or year, compared at the same age.",
    keywords=(
        *("retention", "retain", "nrr", "grr", "ndr", "cohort", "net revenue retention", "net dollar"),
        *("logo", "churn rate", "same age"),
    ),
    parameters=Retention,
    reads={"source": ("subscription_periods",)},
    method=method,
    questions=(
        "What are NRR and GRR by segment, and without our largest customer?",
        "Show retention by starting quarter. Are newer cohorts worse at the same age?",
        "What share of last year's customers do we still have?",
    ),
    watch=WATCH,
)
