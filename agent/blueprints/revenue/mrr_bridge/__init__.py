"""Why MRR moved in a period, customer by customer."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Against, Currency, Parameters, ReportIn, Sources, TypedPeriod
from agent.blueprints.revenue.mrr import History, Measure
from agent.blueprints.revenue.mrr_bridge import wording
from agent.blueprints.revenue.mrr_bridge.sections import Sections
from agent.blueprints.revenue.mrr_bridge.watched import WATCH
from agent.blueprints.words import title
from agent.conventions.calendar import MONTHS_IN
from agent.conventions.period import Grain, Period
from agent.engine.engine import Engine
from agent.errors import Refused

MOST_PARTS = 60


class MrrBridge(Parameters):
    source: Annotated[Sources, Field(title="Source", description="Sources with subscription_periods.")]
    period: Annotated[
        TypedPeriod | None,
        Field(title="Period", description="Such as March, last quarter or FY26. Last month by default."),
    ] = None
    month: Annotated[
        str | None,
        Field(
            title="Or a month",
            description="The month to explain, as 2024-03, in place of period.",
            json_schema_extra={"format": "month"},
        ),
    ] = None
    against: Against = None
    by: Annotated[
        str | None,
        Field(title="By", description="One of month, quarter, year and plan, or a column such as country."),
    ] = None
    measure: Measure = "mrr"
    currency: Currency = None
    report_in: ReportIn = None

    @field_validator("month")
    @classmethod
    def _is_a_month(cls, month: str | None) -> str | None:
        try:
            if month is None or (len(month) == 7 and date.fromisoformat(f"{month}-01").year >= 1900):
                return month
        except ValueError:
            pass
        raise ValueError("give a month since 1900, such as 2024-03")

    @model_validator(mode="after")
    def _has_one_period(self) -> Self:
        if self.month and self.period:
            raise ValueError("give either period or month")
        return self


def method(engine: Engine, asked: MrrBridge) -> Outcome:
    desk = Desk(engine, __name__)
    desk.keep(asked.currency)
    history, by = History(desk, asked.source, asked.measure, with_states=True), (asked.by or "").lower()
    period = history.begin(asked.month or asked.period, 1, None if by in MONTHS_IN else by)
    other = history.other(period, asked.against)
    parts = _parts(desk, period, by) if by in MONTHS_IN else []
    opening_day, closing_day = history.days([period])
    desk.parameters |= {"opening_day": opening_day, "closing_day": closing_day}
    history.cover(history.days([period, other, *parts]), title(period), asked.report_in)
    for one in filter(None, (period, other)):
        if one.end < history.first_start:
            raise Refused(f"{one} is before the first subscription, so there is no data for it.")

    sections = Sections(desk, history, period)
    headline, drivers, customers = sections.bridge()
    further = [
        sections.against(other) if other else "",
        sections.by_period(parts, by) if parts else sections.by_segment(by) if by else "",
    ]
    exchange_rates = sections.exchange_rates()
    summary, customers_and_risk = sections.customers_and_risk()
    text = [
        headline + wording.growth(summary, converts=history.converts),
        *history.cautions,
        drivers,
        wording.bridge(history.subject),
        *further,
        customers_and_risk,
        exchange_rates,
        customers,
        wording.basis(opening_day, closing_day, history.measure, converts=history.converts),
    ]
    if not (desk.engine.result("customer_mrr").row_count or other or parts):
        text = [wording.nobody(opening_day, closing_day), *history.cautions]
    return Outcome(tuple(sections.results), tuple(sections.checks), "\n\n".join(filter(None, text)))


def _parts(desk: Desk, period: Period, grain: Grain) -> list[Period]:
    begun = Period(period.start, min(period.end, desk.engine.today))
    parts = desk.engine.conventions.calendar.split(begun, grain)
    if len(parts) > MOST_PARTS:
        raise Refused(f"{period} has over {MOST_PARTS} {grain}s. Choose a shorter period, or longer parts.")
    return parts


BLUEPRINT = Blueprint(
    name="mrr_bridge",
    title="MRR bridge",
    about="Why MRR or ARR moved in a period: new, reactivation, expansion, contraction, churn and FX, "
    "with the customers behind each. By plan, segment, month or quarter, or against another period.",
    keywords=(
        *("mrr", "arr ", "recurring", "churn", "subscription", "expansion", "contraction", "bridge"),
        *("upgrade", "downgrade", "reactivat", "cancel", "failed payment", "lost customer"),
        *("recurring revenue", "new business", "net new", "upsell", "subscriber", "customers left"),
        *("lose customers", "waterfall"),
    ),
    parameters=MrrBridge,
    reads={"source": ("subscription_periods",)},
    method=method,
    questions=(
        "Why did MRR drop in March?",
        "Give me the ARR bridge for the last five quarters.",
        "How much churn came from failed payments?",
        "Which plans grew MRR last quarter?",
        "What did exchange rates do to ARR this year?",
    ),
    watch=WATCH,
)
