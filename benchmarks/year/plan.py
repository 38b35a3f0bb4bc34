"""What should arrive in 2025, in London. It uses no Tieout code, no zone database and no list of holidays."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
START, END = datetime(2025, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, tzinfo=UTC)
FORWARD, BACK = datetime(2025, 3, 30, 1, tzinfo=UTC), datetime(2025, 10, 26, 1, tzinfo=UTC)
BANK_HOLIDAYS = [(1, 1), (4, 18), (4, 21), (5, 5), (5, 26), (8, 25), (12, 25), (12, 26)]
FIRST_SALE = date(2024, 11, 1)

MONTHLY, WEEKLY = "Month end", "Weekly sales"
REPORTS = {
    MONTHLY: ("third working day at 9am", "last closed month"),
    # The clocks skip that time in March, and show it twice in October.
    WEEKLY: ("every Sunday at 1:30am", "last week"),
}


@dataclass(frozen=True)
class Occurrence:
    report: str
    due: datetime
    first: date
    last: date

    @cached_property
    def sales(self) -> Decimal:
        return sales(self.first, self.last)

    def __str__(self) -> str:
        return f"{self.report} of {self.due:%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Downtime:
    start: datetime
    end: datetime
    mid_edition: bool = False
    """Whether it starts only once the edition that is due just then is at work."""


DOWNTIMES = [
    Downtime(datetime(2025, 2, 3, 12, tzinfo=UTC), datetime(2025, 2, 10, 12, tzinfo=UTC)),
    Downtime(datetime(2025, 6, 4, 8, tzinfo=UTC), datetime(2025, 6, 9, 7, tzinfo=UTC), mid_edition=True),
    # Two month ends, and so a late one that runs after the next month has closed.
    Downtime(datetime(2025, 8, 1, 0, tzinfo=UTC), datetime(2025, 9, 4, 12, tzinfo=UTC)),
    Downtime(datetime(2025, 11, 15, 0, tzinfo=UTC), datetime(2025, 11, 17, 9, tzinfo=UTC)),
]


def downtime_at(moment: datetime) -> Downtime | None:
    return next((one for one in DOWNTIMES if one.start <= moment < one.end), None)


def sale(day: date) -> Decimal:
    """Each day's differs, so that a total tells its period."""
    return 100 + (day - FIRST_SALE).days * Decimal("1.01")


def sales(first: date, last: date) -> Decimal:
    return sum(map(sale, _days(first, last)), Decimal())


def ledger() -> str:
    lines = ["date,account,account_type,amount,currency"]
    for day in _days(FIRST_SALE, END.date()):
        lines += [f"{day},Sales,income,{-sale(day)},GBP", f"{day},Bank,asset,{sale(day)},GBP"]
    return "\n".join([*lines, ""])


def occurrences(end: datetime = END) -> list[Occurrence]:
    found, worked = [], 0
    for day in _days(START.date(), END.date() - DAY):
        worked *= day.day > 1
        if day.weekday() < 5 and (day.month, day.day) not in BANK_HOLIDAYS:
            worked += 1
            last = day.replace(day=1) - DAY
            found += [Occurrence(MONTHLY, _in_utc(day, time(9)), last.replace(day=1), last)] * (worked == 3)
        if day.weekday() == 6:
            # A week runs from Monday, so on a Sunday the last whole one ended a week ago.
            found.append(Occurrence(WEEKLY, _in_utc(day, time(1, 30)), day - 13 * DAY, day - 7 * DAY))
    return [one for one in found if one.due < end]


def _in_utc(day: date, at: time) -> datetime:
    in_winter = datetime.combine(day, at, UTC)
    if FORWARD <= in_winter < FORWARD + HOUR:
        return FORWARD
    return in_winter - HOUR if FORWARD <= in_winter < BACK + HOUR else in_winter


def _days(first: date, last: date) -> Iterator[date]:
    return (first + DAY * step for step in range((last - first).days + 1))
