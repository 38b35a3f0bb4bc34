"""The days that a section covers on the day that it is due, and those that it is set against."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import cast

from agent.conventions.calendar import MONTHS_IN, Calendar
from agent.conventions.period import DAY, Grain, Period
from agent.conventions.spelling import plain
from agent.conventions.typed import Reader
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.variance.section import Section

_RELATIVE = re.compile(
    r"\b(?:this|last|past|today|yesterday|ago|[wmqy]td)\b|^(?:\w+ of )?(?:month|quarter|year)(?: end)?$"
)
_IN_DAYS = re.compile(r"(?:(?:last|past) )?\d+ (day|week)s\b")
_UNITS = {"w": "week", "m": "month", "q": "quarter", "y": "year"}
_52_WEEKS = timedelta(weeks=52)
_YEARS_LATER = timedelta(days=800)
_EXAMPLES = "last closed month, last week, last quarter, last 12 months or year to date"


@dataclass(frozen=True)
class Span:
    now: Period
    then: Period | None
    unfinished: bool
    """Whether `now` runs to the day on which the section was due."""


def span_of(section: Section, engine: Engine) -> Span:
    """An unfinished period ends on the day that it was due, so a late run or a repeat has the same days."""
    calendar, due = engine.conventions.calendar, engine.asked_on or engine.today
    reader, words = Reader(calendar, due), plain(section.period)
    whole = reader.period(section.period)
    ends = {Reader(calendar, due + _YEARS_LATER * step).period(section.period).end for step in (1, 2)}
    if len(ends) == 1 or not _RELATIVE.search(words):
        raise Refused(
            f"{section.period!r} does not move on from one report to the next, so each would show the same "
            f"days. Give a rolling period, such as {_EXAMPLES}."
        )
    if whole.start > due:
        raise Refused(f"{section.period!r} will not have begun when the report runs. Give {_EXAMPLES}.")
    if to_date := re.fullmatch("([wmqy])td", words):
        whole = reader.period(f"this {_UNITS[to_date[1]]}")
    now = whole if whole.end <= due else Period(whole.start, due)
    then = None
    if section.against == "prior period":
        then = _cut(_previous(calendar, whole, words), now, whole)
    elif section.against == "prior year":
        then = _year_before(calendar, now, whole, words)
    return Span(now, then, unfinished=now.end == due)


def typed(period: Period) -> str:
    """As a blueprint's parameter."""
    return f"{period.start} to {period.end}" if period.days > 1 else str(period.end)


def _previous(calendar: Calendar, period: Period, words: str) -> Period:
    """The one before "the end of last month" is a month's end too, and not the day before."""
    if period.days == 1 and re.search(r"\b(?:end|close|start|beginning)\b", words):
        unit = re.search("month|quarter|year", words)
        return _a_step_back(calendar, period, unit[0] if unit else "week")
    if so_far := re.match("([wmqy])td to ", words):
        return _a_step_back(calendar, period, _UNITS[so_far[1]])
    # Four weeks may happen to be a month, and the month before may have five.
    if _IN_DAYS.match(words):
        return Period(period.start - period.days * DAY, period.before)
    return calendar.previous(period)


def _a_step_back(calendar: Calendar, period: Period, unit: str) -> Period:
    if unit == "week":
        return Period(period.start - 7 * DAY, period.end - 7 * DAY)
    return calendar.earlier(period, MONTHS_IN[cast(Grain, unit)])


def _year_before(calendar: Calendar, now: Period, whole: Period, words: str) -> Period:
    """Weeks go back 52 of them, so that both have the same days of the week. Anything else keeps its place in
    the calendar, so that a leap day does not bring in the first of the next month."""
    weeks = calendar.week_of(whole.start).start == whole.start and whole.days % 7 == 0
    months = calendar.whole_months(whole) or Calendar().whole_months(whole)
    if (weeks and not months) or ((counted := _IN_DAYS.match(words)) and counted[1] == "week"):
        return Period(now.start - _52_WEEKS, now.end - _52_WEEKS)
    # Part of a month of weeks may happen to be a calendar month, which would keep its dates.
    if calendar.pattern != "months" and calendar.whole_months(whole):
        return _cut(calendar.earlier(whole, 12), now, whole)
    return calendar.earlier(now, 12)


def _cut(other: Period, now: Period, whole: Period) -> Period:
    if now == whole or other.days <= now.days:
        return other
    return Period(other.start, other.start + (now.end - now.start))
