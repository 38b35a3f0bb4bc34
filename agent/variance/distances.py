"""Reads the dates among a result's labels as distances from the period, so that two periods' rows match."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime

from agent.conventions.calendar import Calendar
from agent.conventions.period import Period
from agent.conventions.typed import Reader
from agent.engine.records import ResultColumn
from agent.errors import Refused
from connectors.core.tables import Unit, Value

WITHIN = "of the period"
"""Ends the words for a date that lies in it."""
_MOST_DATES = 1_000
_DATED = re.compile(r"\d{4}|\bfy ?\d|^(?:q[1-4]|[a-z]{3,9})(?:[ -]\d\d)?$", re.IGNORECASE)


def distances(
    held: Sequence[Value], column: ResultColumn, period: Period, calendar: Calendar
) -> dict[Value, str]:
    """For a column of dates, or of periods' names, words for where each lies. For any other, nothing."""
    values, periods = [value for value in dict.fromkeys(held) if value is not None], []
    for value in values if len(values) <= _MOST_DATES else ():
        if not (read := _period(value, column, Reader(calendar, period.end))):
            return {}
        periods.append(read)
    return dict(zip(values, _from(period, periods, calendar), strict=True)) if periods else {}


def _period(value: Value, column: ResultColumn, reader: Reader) -> Period | None:
    if isinstance(value, date) and not isinstance(value, datetime):
        return Period(value, value)
    is_year = column.unit is Unit.LABEL and "year" in column.name.lower()
    if (isinstance(value, str) and _DATED.search(value) and not value.isdigit()) or is_year:
        with suppress(Refused):
            return reader.period(str(value))
    return None


def _from(period: Period, periods: Sequence[Period], calendar: Calendar) -> Iterator[str]:
    """By months if each is a month or more, or stands for one as its first or last day does. Else by days."""
    for counted in (calendar, Calendar()):
        months = [counted.of(one.start, "month") for one in periods]
        edges = [
            (one.start == month.start, one.end >= month.end)
            for one, month in zip(periods, months, strict=True)
        ]
        if any(map(all, zip(*edges, strict=True))) and counted.whole_months(period):
            first, last = map(counted.number_of, (period.start, period.end))
            return (_place(counted.number_of(one.start) - first, last - first, "month") for one in periods)
    return (_place((one.start - period.start).days, period.days - 1, "day") for one in periods)


def _place(distance: int, last: int, unit: str) -> str:
    if 0 <= distance <= last:
        return f"{unit.capitalize()} {distance + 1} {WITHIN}"
    count, side = (-distance, "before") if distance < 0 else (distance - last, "after")
    return f"{count} {unit}{'s' * (count > 1)} {side} the period"
