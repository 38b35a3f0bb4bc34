"""The rules that pick a schedule's days, and how each is said."""

from abc import ABC, abstractmethod
from calendar import day_name, month_name, monthrange
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count

from agent.conventions.calendar import MONTHS_IN, Calendar
from agent.conventions.period import DAY, Grain
from apps.reports.schedule.working_days import WorkingDays

_LEAP_YEAR, _OTHER_YEAR = 2024, 2023


class Days(ABC):
    @abstractmethod
    def since(self, first: date) -> Iterator[date]:
        """That day and later ones, in order."""

    @property
    def notes(self) -> list[str]:
        """Sentences on what a reader could not tell from its name."""
        return []

    @property
    def skips_holidays(self) -> bool:
        return False


@dataclass(frozen=True)
class Each(Days):
    """Every day of one kind."""

    weekdays: frozenset[int] = frozenset(range(7))
    working: WorkingDays | None = None

    def includes(self, day: date) -> bool:
        return self.working.include(day) if self.working else day.weekday() in self.weekdays

    def since(self, first: date) -> Iterator[date]:
        return filter(self.includes, (first + DAY * step for step in count()))

    @property
    def skips_holidays(self) -> bool:
        return self.working is not None

    @property
    def name(self) -> str:
        if self.working:
            return "working day"
        return "day" if len(self.weekdays) == 7 else listed(day_name[day] for day in sorted(self.weekdays))

    def __str__(self) -> str:
        return f"every {self.name}"


@dataclass(frozen=True)
class Counted(Days):
    """Such as the third working day of each month."""

    places: tuple[int, ...]
    """From 1, or back from -1."""
    kind: Each
    grain: Grain
    calendar: Calendar
    months: tuple[int, ...] = ()
    """If it runs only in these."""

    def since(self, first: date) -> Iterator[date]:
        period = self.calendar.of(first, self.grain)
        while True:
            days = list(filter(self.kind.includes, (period.start + DAY * n for n in range(period.days))))
            picked = {days[min(n, len(days)) - 1 if n > 0 else max(n, -len(days))] for n in self.places}
            if not self.months or period.start.month in self.months:
                yield from sorted(day for day in picked if day >= first)
            period = self.calendar.of(period.after, self.grain)

    @property
    def skips_holidays(self) -> bool:
        return self.kind.skips_holidays

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._is_fiscal:
            notes.append(f"It goes by the {str(self.calendar).partition(', named')[0]}.")
        # Holidays can take most of a fortnight out of a month.
        sure = (12 if self.kind.working else 4 * len(self.kind.weekdays)) * MONTHS_IN[self.grain]
        if max(self.places) > sure:
            notes.append(f"If a {self.grain} has too few, it runs on the last.")
        return notes

    @property
    def _is_fiscal(self) -> bool:
        in_step = (self.calendar.first_month - 1) % MONTHS_IN[self.grain] == 0
        return not (in_step and self.calendar.pattern == "months")

    def __str__(self) -> str:
        name = self.kind.name.replace(" and ", " or ")
        which = "fiscal" if self._is_fiscal else "calendar"
        within = _named(self.months) if self.months else f"each {which} {self.grain}"
        return f"the {listed(map(ordinal, self.places))} {name} of {within}"


@dataclass(frozen=True)
class OfWeek(Days):
    """The first or the last working day between one weekend and the next."""

    working: WorkingDays
    last: bool
    skips_holidays = True

    def since(self, first: date) -> Iterator[date]:
        weekend = self.working.weekend
        opening = next(day for day in range(7) if day not in weekend and (day - 1) % 7 in weekend)
        start = first - DAY * ((first.weekday() - opening) % 7)
        for week in count(0, 7):
            days = list(filter(self.working.include, (start + DAY * (week + n) for n in range(7))))
            yield from (day for day in (days[-1:] if self.last else days[:1]) if day >= first)

    def __str__(self) -> str:
        return f"the {'last' if self.last else '1st'} working day of each week"


@dataclass(frozen=True)
class Dates(Days):
    """Such as 15 January, or the 15th of each month, whatever the fiscal calendar."""

    numbers: tuple[int, ...]
    months: tuple[int, ...] = tuple(range(1, 13))

    def since(self, first: date) -> Iterator[date]:
        for year in count(first.year):
            days = {
                date(year, month, min(number, monthrange(year, month)[1]))
                for month in self.months
                for number in self.numbers
            }
            yield from sorted(day for day in days if day >= first)

    @property
    def exist(self) -> bool:
        return max(self.numbers) <= max(monthrange(_LEAP_YEAR, month)[1] for month in self.months)

    @property
    def notes(self) -> list[str]:
        short = max(self.numbers) > min(monthrange(_OTHER_YEAR, month)[1] for month in self.months)
        return ["In a shorter month it runs on the last day."] * short

    def __str__(self) -> str:
        return f"the {listed(map(ordinal, self.numbers))} of {_named(self.months)}"


@dataclass(frozen=True)
class Moved(Days):
    """Such as the 15th, or the next working day if that is not one."""

    days: Days
    working: WorkingDays
    later: bool
    skips_holidays = True

    def since(self, first: date) -> Iterator[date]:
        step = DAY if self.later else -DAY
        # An earlier date may be moved to that day, and two may be moved to one.
        for day in self.days.since(first - DAY * 31):
            moved = next(filter(self.working.include, (day + step * n for n in count())))
            if moved >= first:
                yield moved
                first = moved + DAY

    @property
    def notes(self) -> list[str]:
        return self.days.notes

    def __str__(self) -> str:
        return f"{self.days}, or the {'next' if self.later else 'previous'} working day if that is not one"


def _named(months: tuple[int, ...]) -> str:
    names = listed(month_name[month] for month in months)
    return "each calendar month" if len(months) == 12 else f"{names} each year"


def ordinal(place: int) -> str:
    if place < 0:
        return "last" if place == -1 else f"{ordinal(-place)} last"
    ending = "th" if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{ending}"


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
