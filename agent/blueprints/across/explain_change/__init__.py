"""Why any measure moved between two periods: the few drivers, what offset them, and the remainder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from typing import Any

from agent.answer.document import Check
from agent.blueprints import revenue
from agent.blueprints.across.explain_change import drivers, reading
from agent.blueprints.across.explain_change.ledger import Ledger
from agent.blueprints.across.explain_change.measures import Measure, usual_table
from agent.blueprints.across.explain_change.parameters import ExplainChange
from agent.blueprints.across.explain_change.watched import WATCH
from agent.blueprints.across.explain_change.wording import Explanation, wording
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.statements.books import SHARED
from agent.blueprints.templates import constant
from agent.blueprints.two_periods import Covered, Periods, cautions, compared, gaps, whole
from agent.blueprints.words import title
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from connectors.core.tables import Unit

MOST_RECORDS = 250_000
"""As many as an answer can cite."""
_COMPARED = ["before", "after"]
_RATIO_EFFECT = """(sides.after - sides.before) / t.per_after
        - t.amount_before * (sides.per_after - sides.per_before) / (t.per_before * t.per_after)"""
_RATIO_SIDES = """,
        coalesce(sum(per) FILTER (WHERE place = 'before'), 0) AS per_before,
        coalesce(sum(per) FILTER (WHERE place = 'after'), 0) AS per_after"""


@dataclass(frozen=True)
class Searched:
    """A change whose drivers have been found, and are in `change_drivers`."""

    desk: Desk
    measure: Measure
    periods: Periods
    total: Mapping[str, Any]
    found: drivers.Found
    cautions: Sequence[str]
    agreed: tuple[Check, ...]
    places: list[str]
    tells_exchange: bool
    """Whether `change_fx` can say how much of it came of exchange rates."""


def method(engine: Engine, asked: ExplainChange) -> Outcome:
    searched = drivers_of(engine, asked, reach=3)
    desk, measure, found = searched.desk, searched.measure, searched.found
    totals, records, moves = map(engine.result, ("change_totals", "change_records", "change_drivers"))
    footed = desk.check("The drivers, offsets and remainder add up to the change", "change_summary")
    wanted = {
        "change_bridge": not measure.per,
        "change_spread": found.spread and not measure.per,
        "change_history": found.drivers and searched.places != _COMPARED,
        "change_fx": searched.tells_exchange,
    }
    more = {file: desk.query(file) for file, is_wanted in wanted.items() if is_wanted}
    told = Explanation(
        measure,
        searched.periods,
        searched.total,
        desk.values(moves),
        {file: desk.values(result) for file, result in more.items()},
        found,
        searched.cautions,
        in_points=_unit(totals, "change") is Unit.RATIO_POINTS,
    )
    return Outcome((moves, totals, records, *more.values()), (footed, *searched.agreed), wording(told))


def drivers_of(engine: Engine, asked: ExplainChange, *, reach: int = 0) -> Searched:
    """All that a report needs of it. `reach` is how many periods around the two are read as well."""
    desk = Desk(engine, __name__, shared=(*SHARED, revenue.__name__))
    desk.keep(asked.currency)
    measure = reading.chosen(desk, asked)
    periods = compared(desk, asked.period, asked.against, balance=bool(measure.end_date), reach=reach)
    ledger = Ledger(desk, asked, periods) if measure.file == "ledger_amounts" else None
    doubts = list(ledger.cautions) if ledger else []
    if measure.file == "mrr_amounts":
        measure, doubts = reading.by_the_rules(desk, measure, periods, asked)
    elif not asked.table:
        measure = reading.opened(desk, ledger.narrowed(measure) if ledger else measure, asked.source or "")
    if asked.by:
        measure = reading.searched_by(measure, asked.by)
    source = reading.read(desk, measure, periods, asked)
    _define(desk, measure, periods)
    covered = {row["place"]: row for row in desk.values(desk.query("change_coverage"))}
    _refuse_unless_covered(covered, measure, periods)
    lines, places, converts = _lines(desk, source, periods, covered, asked.report_in, ledger)

    [total] = desk.values(desk.query("change_totals"))
    if total["change"] is None:
        raise Refused(f"{measure.title} cannot be worked out: in one of the periods it divides by zero.")
    found = _search(desk, lines, measure, total, sift=bool(asked.table and not asked.by))
    desk.query("change_records")
    desk.query("change_drivers")
    agreed = ledger.agreement(measure) if ledger and not converts else ()
    doubts = [*cautions(covered, periods), *doubts, *gaps("change_coverage", covered, periods)]
    exchange = converts and not (measure.per or measure.rate_day)
    return Searched(desk, measure, periods, total, found, doubts, agreed, places, exchange)


def _define(desk: Desk, measure: Measure, periods: Periods) -> None:
    """What differs in the SQL between a flow and a balance, and between an amount and a ratio."""
    for place, period in (("before", periods.before), ("after", periods.after)):
        desk.parameters |= {f"{place}_start": period.start, f"{place}_end": period.end}
        desk.parameters[f"{place}_name"] = title(period)
    ratio, flow = bool(measure.per), not measure.end_date
    desk.pieces |= {
        "places": periods.sql,
        "within": "date BETWEEN from_day AND to_day"
        if flow
        else "date <= to_day AND (end_date IS NULL OR end_date > to_day)",
        "rate_day": "date" if flow else "rate_day" if measure.rate_day else "to_day",
        "dimensions": _listed(measure.dimensions),
        "per": ", per" * ratio,
        "or_no_per": " OR per IS NULL" * ratio,
        "averages": "",
        "fx": "after - before * own_after / own_before"
        if flow
        else "after * own_before / own_after - before",
        "per_sides": _RATIO_SIDES * ratio,
        "per_totals": ", per_before, per_after" * ratio,
        "value": lambda amount, per: f"{amount} / {per}" if ratio else amount,
        "effect": _RATIO_EFFECT if ratio else "sides.after - sides.before",
    }


def _refuse_unless_covered(covered: Covered, measure: Measure, periods: Periods) -> None:
    for place in ("after", "before"):
        if place not in covered:
            raise Refused(
                f"{measure.table} has no records for {periods.all[place]}, and no data is not the same as "
                "zero. Choose periods that it covers."
            )
        if 0 < covered[place]["blank"] == covered[place]["counted"]:
            raise Refused(
                f"No record of {measure.table} for {periods.all[place]} has an amount that can be read."
            )
    count = covered["before"]["counted"] + covered["after"]["counted"]
    if not count:
        raise Refused(
            f"{measure.table} has records for both periods, but none counts towards "
            f"{measure.title}. Check the account, the currency and the condition, if you gave any."
        )
    if count > MOST_RECORDS:
        raise Refused(f"The periods hold over {MOST_RECORDS:,} records. Shorten them, or give where.")


def _lines(
    desk: Desk,
    source: Result,
    periods: Periods,
    covered: Covered,
    report_in: str | None,
    ledger: Ledger | None,
) -> tuple[Result, list[str], bool]:
    """`change_lines`, with the places that it holds and whether it converts."""

    def valued(places: list[str]) -> tuple[Result, list[str], bool]:
        money = [column for column in ("amount", "per") if _unit(source, column) is Unit.MONEY]
        codes = [code for place in places for code in (covered[place]["currencies"] or "").split(",")]
        converts = desk.report(codes if money else (), "The amounts", report_in)
        reported = ledger.reported if ledger and converts else desk.pieces["reported"]
        assert callable(reported)
        per = reported("per", desk.pieces["rate_day"]) if "per" in money else "per"
        desk.pieces |= {
            "reported": lambda amount, day: reported(amount, day) if "amount" in money else amount,
            "line_per": f", {per} AS per" if source.column("per") else "",
            "shown": ", ".join(map(constant, places)),
            "each_place": ", ".join(
                f"coalesce(sum(amount) FILTER (WHERE place = '{place}'), 0) AS {place}" for place in places
            ),
        }
        return desk.query("change_lines"), places, converts

    over = [place for place in whole(covered, periods) if periods.all[place].end < desk.engine.today]
    if around := periods.around.keys() & over:
        # A rate that is missing in the periods around must not cost the answer.
        with suppress(Refused):
            return valued([place for place in periods.all if place in around or place in _COMPARED])
    return valued(_COMPARED)


def _search(
    desk: Desk, lines: Result, measure: Measure, total: Mapping[str, Any], *, sift: bool
) -> drivers.Found:
    places = desk.column(lines, "place")

    def column(name: str) -> list[Any]:
        return list(compress(desk.column(lines, name), (place in _COMPARED for place in places)))

    later = [place == "after" for place in column("place")]
    weights = [Decimal(amount or 0) for amount in column("amount")]
    if measure.per:
        # A record moves a ratio by what it brings beyond the earlier ratio's part of its denominator.
        sign = 1 if total["per_after"] > 0 else -1
        pairs = zip(weights, column("per"), strict=True)
        weights = [sign * (amount - total["before"] * (per or 0)) for amount, per in pairs]
    columns = {one: column(drivers.column(one)) for one in measure.dimensions}
    kept = drivers.suitable(columns, later, weights) if sift else list(columns)
    found = drivers.find({one: columns[one] for one in kept}, later, weights, measure.tells, measure.titles)
    desk.pieces |= {
        "dimensions": _listed(tuple(kept)),
        "position": found.position,
        "drivers": found.rows,
        "spread": identifier(drivers.column(found.spread or "")),
    }
    return found


def _listed(dimensions: tuple[str, ...]) -> str:
    return "".join(f", {identifier(drivers.column(one))}" for one in dimensions)


def _unit(result: Result, column: str) -> Unit | None:
    found = result.column(column)
    return found.unit if found else None


BLUEPRINT = Blueprint(
    name="explain_change",
    title="Explain a change",
    about="Why a measure, an account or a column of any table moved between two periods: the few drivers, "
    "what offset them and the remainder, down to transactions, and whether each has recurred.",
    keywords=(
        *("why", "explain", "driver", "drove", "driving", "what changed", "caused", "margin", "run rate"),
        *("vendor", "went up", "went down", "increase", "decrease", "jump", "spike", "go up", "go down"),
        *("higher", "lower", "behind the", "the rise", "the drop", "revenue change", "is it timing"),
        *("so high", "so low"),
    ),
    parameters=ExplainChange,
    reads={"source": ()},
    method=method,
    usual_table=usual_table,
    questions=(
        "Why did costs go up last month?",
        "Why did gross margin fall?",
        "Which vendors drove hosting, and is it timing or a new run rate?",
        "What drove the change in billings on last quarter?",
    ),
    watch=WATCH,
)
