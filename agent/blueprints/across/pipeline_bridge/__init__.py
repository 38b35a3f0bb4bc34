"""How a period's pipeline turned into bookings, and whether the next is large enough."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from agent.blueprints.across.pipeline_bridge.watched import WATCH
from agent.blueprints.across.pipeline_bridge.wording import Found, wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Currency, Parameters, ReportIn, Sources, TypedPeriod, names_in
from agent.blueprints.templates import typed_rows
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.errors import Refused
from connectors.core.connector import Kind
from connectors.core.standard import STANDARD_TABLES

_NO_HISTORY = (
    "Deals as they stand today do not say what was open, or for how much, on an earlier day. "
    "Connect the CRM, or map its stage history or snapshots onto deal_history."
)


class PipelineBridge(Parameters):
    source: Annotated[Sources, Field(title="CRM", description="A source with deal_history.")]
    period: Annotated[TypedPeriod, Field(title="Period")] = "last quarter"
    target: Annotated[
        Decimal | None,
        Field(
            title="Target",
            description="Bookings wanted, such as 500000.",
            gt=0,
            max_digits=18,
            decimal_places=4,
        ),
    ] = None
    target_period: Annotated[
        TypedPeriod | None,
        Field(title="Target's period", description="By default the period, or the next if that is over."),
    ] = None
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: PipelineBridge) -> Outcome:
    desk = Desk(engine, __name__)
    if not desk.has(asked.source, "deal_history"):
        raise Refused(f"{asked.source} has no deal_history. {_NO_HISTORY}")
    period, ahead = _periods(desk, asked)
    # A period that is over is judged by what was known as it began.
    judged_on = ahead.before if ahead.end < engine.today else engine.today
    from_crm = _open(desk, asked, period, ahead, judged_on)

    desk.query("deal_states")
    [covered] = desk.values(desk.query("deal_coverage"))
    _refuse_unless_sound(covered, asked, period, judged_on)
    if desk.report((covered["currencies"] or "").split(","), "The deals", asked.report_in):
        desk.note(
            "The opening pipeline is at the opening day's rate, and its movements at the closing day's."
        )
    if covered["renewals"]:
        desk.note("Deals whose type or pipeline is named as a renewal are left out.")

    desk.query("pipeline_amounts")
    if not desk.query("deal_moves").row_count:
        raise Refused(
            f"No deal of {asked.source} was due, won or lost in {period}. Its history runs from "
            f"{spoken(covered['first'])} to {spoken(covered['last'])}."
        )
    files = (
        "pipeline_deals",
        "pipeline",
        "pipeline_moved",
        "pipeline_outcomes",
        "win_rate",
        "pipeline_coverage",
    )
    deals, bridge, moved, outcomes, rate, coverage = map(desk.query, files)
    desk.query("pipeline_steps")
    checks = [desk.check("The opening pipeline plus the movements equals the closing one", "pipeline_check")]
    if from_crm:
        checks.append(desk.check("Each deal's history ends as the deal stands today", "deals_check"))
    found = Found(
        period=period,
        closing_day=min(period.end, engine.today),
        ahead=ahead,
        judged_on=judged_on,
        has_target=asked.target is not None,
        opening=desk.column(bridge, "amount")[0],
        left_open="closing" in desk.column(deals, "movement"),
        covered=covered,
        movements=desk.column(moved, "movement"),
        outcomes=desk.column(outcomes, "outcome"),
        rate=desk.values(rate)[0],
        coverage=desk.values(coverage)[0],
    )
    return Outcome((bridge, outcomes, rate, coverage, deals, moved), tuple(checks), wording(found))


def _periods(desk: Desk, asked: PipelineBridge) -> tuple[Period, Period]:
    """The one to bridge, and the target's. One that has not begun can only be the target's."""
    calendar, today = desk.engine.conventions.calendar, desk.engine.today
    period = ahead = desk.reader.period(asked.period)
    if asked.target_period:
        ahead = desk.reader.period(asked.target_period)
    elif period.start > today:
        period = desk.reader.period("last quarter")
    elif period.end < today:
        months = calendar.whole_months(period)
        ahead = calendar.earlier(period, -months) if months else calendar.of(period.after, "quarter")
    return desk.period(period), ahead


def _open(desk: Desk, asked: PipelineBridge, period: Period, ahead: Period, judged_on: date) -> bool:
    """Returns whether the deals of today are a CRM's own, to check the history by."""
    engine, sources = desk.engine, names_in(asked.source)
    desk.open(asked.source, "deal_history")
    having = [name for name in sources if _has_deals(desk, name)]
    if having:
        desk.open(",".join(having), "deals")
    else:
        desk.pieces["deals"] = typed_rows(
            dict.fromkeys(("source", "id", "name", "type", "pipeline"), "VARCHAR"), ()
        )
    desk.keep(asked.currency)
    closing_day = min(period.end, engine.today)
    year_before = engine.conventions.calendar.earlier(Period(judged_on, judged_on), 12).end
    points = [
        ("opening", period.before, period.before),
        ("opening at the closing rate", period.before, closing_day),
        ("closing", closing_day, closing_day),
        ("today", engine.today, closing_day),
        ("coverage", judged_on, judged_on),
    ]
    desk.pieces["points"] = typed_rows({"point": "VARCHAR", "day": "DATE", "rated_on": "DATE"}, points)
    desk.pieces["target"] = "$target" if asked.target else "NULL::DECIMAL"
    desk.parameters |= {
        "opening_day": period.before,
        "closing_day": closing_day,
        "last_day": period.end,
        "first_day": min(period.before, judged_on),
        "year_before": year_before,
        "since": min(year_before, period.before),
        "target": asked.target,
        "target_start": ahead.start,
        "target_end": ahead.end,
    }
    if asked.target:
        desk.note(f"The target for {ahead} is {asked.target:,f}, as asked, in the currency of the figures.")
    return all(engine.sources[name].connector.kind is Kind.CRM for name in sources) and having == sources


def _has_deals(desk: Desk, source: str) -> bool:
    """A file that only happens to have the name is passed over."""
    needed = {column.name for column in STANDARD_TABLES["deals"].required}
    return desk.has(source, "deals") and needed <= {one.name for one in desk.engine.columns(source, "deals")}


def _refuse_unless_sound(
    covered: Mapping[str, Any], asked: PipelineBridge, period: Period, judged_on: date
) -> None:
    where = asked.source + f" in {asked.currency}" * bool(asked.currency)
    if covered["first"] is None:
        raise Refused(f"There are no deals in {where}.")
    if not covered["changes"]:
        raise Refused(f"Each deal in {where} has only its latest state. {_NO_HISTORY}")
    if covered["first"] > min(period.end, judged_on):
        raise Refused(
            f"The history in {where} starts on {spoken(covered['first'])}, after the days asked about."
        )
    if covered["overlapping"]:
        raise Refused(
            f"The deal {covered['overlapping']!r} is in two states at once, or has no id. In deal_history, "
            "each state's end_date is the next one's start_date."
        )
    if covered["improbable"]:
        raise Refused("A probability in deal_history is not between 0 and 1. Divide a percentage by 100.")


BLUEPRINT = Blueprint(
    name="pipeline_bridge",
    title="Pipeline bridge",
    about="How a period's pipeline was created, resized, slipped, lost and won, with the deals behind each, "
    "win rates, and the coverage of a target.",
    keywords=(
        *("pipeline", "slip", "pulled in", "win rate", "coverage", "bookings", "deals", "opportunit"),
        *("weighted", "target", "quota", "crm", "closed lost", "funnel"),
    ),
    parameters=PipelineBridge,
    reads={"source": ("deal_history",)},
    method=method,
    questions=(
        "How did the pipeline we had on day one of the quarter turn into bookings? What slipped?",
        "Do we have enough pipeline for next quarter's target at our actual win rate?",
        "What is our win rate?",
    ),
    watch=WATCH,
)
