"""How much of MRR, or of billings, rests on the largest customers."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Currency, Parameters, ReportIn, Sources, TypedDay, TypedPeriod
from agent.blueprints.revenue.concentration.measures import Measured, of_billings, of_mrr
from agent.blueprints.revenue.concentration.watched import WATCH
from agent.blueprints.revenue.concentration.wording import wording
from agent.blueprints.templates import typed_rows
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused

_BANDS = [*((f"top {size}", size) for size in (1, 5, 10, 20)), ("all", 10**9)]


class Concentration(Parameters):
    source: Annotated[
        Sources,
        Field(title="Source", description="Sources with subscription_periods or, for billings, invoices."),
    ]
    measure: Annotated[
        Literal["mrr", "arr", "billings"] | None,
        Field(title="Measure", description="By default MRR, or billings if a period is given."),
    ] = None
    as_of: Annotated[TypedDay | None, Field(title="As at", description="For MRR. Today by default.")] = None
    period: Annotated[
        TypedPeriod | None, Field(title="Period", description="For billings. The last 12 months by default.")
    ] = None
    against: Annotated[
        TypedPeriod | None, Field(title="Against", description="An earlier day or period, or prior year.")
    ] = None
    currency: Currency = None
    report_in: ReportIn = None

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if self.as_of and (self.period or self.measure == "billings"):
            raise ValueError("give as_of for MRR on a day, or period for billings")
        return self


def method(engine: Engine, asked: Concentration) -> Outcome:
    desk = Desk(
        engine, __name__, pieces={"bands": typed_rows({"band": "VARCHAR", "size": "INTEGER"}, _BANDS)}
    )
    desk.keep(asked.currency)
    recurring = asked.as_of or (not asked.period and desk.has(asked.source, "subscription_periods"))
    measure = asked.measure or ("mrr" if recurring else "billings")
    if measure == "billings":
        measured = of_billings(desk, asked.source, asked.period, asked.against, asked.report_in)
    else:
        day = asked.as_of or asked.period
        measured = of_mrr(desk, asked.source, measure, day, asked.against, asked.report_in)

    others = _rank(desk, measured, measured.other, "other_") if measured.other else ()
    bands, customers = _rank(desk, measured, measured.period, "")
    largest = desk.query("largest_customers_against" if others else "largest_customers", "largest_customers")
    compared = [desk.query("concentration_against")] if others else []
    check = desk.check(f"The customers add up to total {measured.subject}", f"{measured.file}_check")
    text = wording(measured, desk.column(customers, "amount"), desk.values(largest))
    return Outcome((bands, largest, *compared, customers), (check,), text)


def _rank(desk: Desk, measured: Measured, period: Period, prefix: str) -> tuple[Result, Result]:
    desk.parameters["last_day"] = period.end
    desk.pieces |= {
        "documents": measured.documents.get(prefix, ""),
        "amounts": prefix + measured.file,
        "customer_rows": f"{prefix}concentration_customers",
    }
    desk.query(measured.file, prefix + measured.file)
    customers = desk.query("concentration_customers", f"{prefix}concentration_customers")
    bands = desk.query("concentration", f"{prefix}concentration")
    if not customers.row_count or (desk.column(bands, "amount")[-1] or 0) <= 0:
        raise Refused(f"Total {measured.subject} {period.during} is not above zero, so it has no shares.")
    return bands, customers


BLUEPRINT = Blueprint(
    name="concentration",
    title="Customer concentration",
    about="The largest customers by MRR or ARR on a day, or by billings over a period: each one's share, the "
    "share of the top 1, 5, 10 and 20, and how that has changed.",
    keywords=(
        *("concentrat", "largest customers", "biggest customer", "top customer", "top 5", "top 10"),
        *("top 20", "top five", "top ten", "depend", "exposure", "pareto", "reliant", "rely on"),
        *("big customer", "key customer", "key account"),
    ),
    parameters=Concentration,
    reads={"source": ("subscription_periods|invoices",)},
    method=method,
    questions=(
        "Who are our ten largest customers, and what share of MRR do they hold?",
        "Is revenue more concentrated than a year ago?",
        "Did any customer make up over a tenth of last year's billings?",
    ),
    watch=WATCH,
)
