"""Turns the parameters of a blueprint's answer into those of a section, whose period rolls."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from agent.blueprints.blueprint import Blueprint
from agent.blueprints.cards import slots
from agent.blueprints.desk import Desk
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.variance import checking
from agent.variance.periods import Span, span_of
from agent.variance.section import Section

USUAL: str = Section.model_fields["period"].default
TO_LAST_MONTH = "year to date to last month"
SUGGESTED = (USUAL, "last quarter", TO_LAST_MONTH, "last 12 months", "last week", "month to date")
_RENAMED = {
    "budget_source": "budget_source",
    "version": "budget_version",
    "min_amount": "amount",
    "min_percent": "percent",
    "needs": "needs",
}


@dataclass(frozen=True)
class Carried:
    parameters: dict[str, str]
    """The blueprint's own."""
    choices: dict[str, str]
    """The section's."""
    changes: list[str]
    """A sentence for each thing that could not be kept as it was."""


def carry(blueprint: Blueprint, given: Mapping[str, str], engine: Engine) -> Carried:
    """`engine.asked_on` is the day on which the parameters were given, if that was not today."""
    filled, comparisons = checking.filled(blueprint), checking.comparisons(blueprint)
    own = {name: text for name, text in given.items() if name not in filled}
    choices = {new: given[old] for old, new in _RENAMED.items() if old in filled and given.get(old)}
    choices |= {"period": USUAL, "against": comparisons[0]}
    changes = [
        f"“{slot.title}” is left out, as a report fills it in for each period."
        for slot in slots(blueprint)
        if slot.name in blueprint.watch.fills and given.get(slot.name)
    ]
    reader, typed = Desk(engine, "").reader, _typed(given) or _default(blueprint)
    with suppress(Refused):
        period = reader.period(typed)
        words = choices["period"] = rolled(typed, engine)
        if words != typed and typed.lower() != "last month":
            changes.append(f"A report's period rolls, so {period.name or period.dates} has become “{words}”.")
        elif engine.asked_on and not _typed(given) and checking.date_parameter(blueprint):
            changes.append(
                f"The answer left its dates to the blueprint. Check that “{words}” is what you want."
            )
        if against := given.get("against"):
            other = reader.against(period, against)
            same = [one for one in comparisons if one.startswith("prior")]
            same = [one for one in same if reader.against(period, one).end == other.end]
            # For a whole year, the two are one.
            choices["against"] = against if against in same else next(iter(same), comparisons[0])
            if not same:
                changes.append(f"A report cannot be set against “{against}”, so check the comparison.")
    return Carried(own, choices, changes)


def span(period: str, against: str, engine: Engine) -> Span:
    """Raises `Refused` unless it is a period that has begun, and that rolls."""
    probe = Section(key="", title="", blueprint="")
    return span_of(probe.model_copy(update={"period": period.strip(), "against": against}), engine)


def rolled(typed: str, engine: Engine) -> str:
    """The words for the latest period of that shape, unless these roll already."""
    reader = Desk(engine, "").reader
    period, calendar = reader.period(typed), reader.calendar
    with suppress(Refused):
        span(typed, "nothing", engine)
        return USUAL if typed.lower() == "last month" else typed
    months = calendar.whole_months(period)
    month, year = calendar.of(period.end, "month"), calendar.of(period.end, "year")
    if months == 1 or (period.days == 1 and period.end == month.end):
        return USUAL
    if period.days == 1:
        return "today" if period.end == reader.today else "yesterday"
    for words, whole in (
        ("last quarter", calendar.of(period.end, "quarter")),
        ("last year", year),
        ("last week", calendar.week_of(period.end)),
        (TO_LAST_MONTH, Period(year.start, month.end)),
    ):
        if whole.dates == period.dates:
            return words
    return f"last {months} months" if months else f"last {period.days} days"


def _typed(given: Mapping[str, str]) -> str:
    if given.get("start") and given.get("end"):
        return f"{given['start']} to {given['end']}"
    return given.get("period") or given.get("month") or given.get("as_of") or ""


def _default(blueprint: Blueprint) -> str:
    """A day's default is left aside: "today" suits a question, and the month's end a report."""
    return next((one.default for one in slots(blueprint) if one.name == "period" and one.default), USUAL)
