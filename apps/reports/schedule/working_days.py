"""Weekends and public holidays."""

import re
from calendar import SATURDAY, SUNDAY, day_name
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from agent.errors import Refused

if TYPE_CHECKING:
    from holidays import HolidayBase

_FAR_OFF = 2090


@dataclass(frozen=True)
class WorkingDays:
    code: str = ""
    """ISO 3166, such as US or GB-ENG."""

    @classmethod
    def of(cls, code: str) -> "WorkingDays":
        if code := code.strip():
            try:
                _holidays(code)
            except (NotImplementedError, ValueError):
                raise Refused(
                    f"No public holidays are known for {code[:20]!r}. Give a code such as US or GB-ENG."
                ) from None
        return cls(code)

    @property
    def weekend(self) -> frozenset[int]:
        days = frozenset(_holidays(self.code).weekend if self.code else {SUNDAY})
        # Where the law rests only on Sunday, as in Hong Kong, offices close on Saturday too.
        return days | {SATURDAY} if days == {SUNDAY} else days

    def include(self, day: date) -> bool:
        if self.code and day in _days_worked(self.code, day.year):
            return True
        return day.weekday() not in self.weekend and not (self.code and day in _holidays(self.code, day.year))

    @property
    def meaning(self) -> str:
        weekend = [f"{day_name[day]}s" for day in sorted(self.weekend)]
        if not self.code:
            return f"Only {' and '.join(weekend)} are skipped, as no public holidays are chosen."
        last = _holidays(self.code).end_year
        known = f", which are known only to the end of {last}" if last < _FAR_OFF else ""
        return f"It skips {', '.join(weekend)} and public holidays in {_name(self.code)}{known}."


@cache
def holiday_choices() -> tuple[tuple[str, str], ...]:
    """For a form: each country's code and name, followed by those of its regions."""
    from holidays import list_supported_countries

    countries = list_supported_countries(include_aliases=False)
    choices = [("", "None: skip only Saturdays and Sundays")]
    for country in sorted(countries, key=_country):
        choices.append((country, _name(country)))
        regions = [f"{country}-{region}" for region in countries[country]]
        choices += sorted(((code, f"{_country(country)}: {_region(code)}") for code in regions), key=_label)
    return tuple(choices)


def _label(choice: tuple[str, str]) -> str:
    return choice[1]


@cache
def _holidays(code: str, year: int | None = None) -> "HolidayBase":
    """Filled once and never added to, so that threads can share it."""
    from holidays import country_holidays

    country, dash, region = code.partition("-")
    if country not in _countries() or (dash and not region):
        raise ValueError(code)
    # A holiday can be observed in the year before or after its own.
    years = range(year - 1, year + 2) if year else ()
    return country_holidays(country, subdiv=region or None, years=years, expand=False)


def _days_worked(code: str, year: int) -> set[date]:
    """Weekend days that are worked in exchange for a longer holiday, as in China."""
    return _holidays(code, year).weekend_workdays


@cache
def _countries() -> dict[str, str]:
    from holidays.registry import COUNTRIES

    return {code: name for name, code, *_ in COUNTRIES.values()}


def _country(code: str) -> str:
    words = re.sub(r"(?<=[a-z])(?<!Mc)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", _countries()[code])
    return re.sub(r" (And|Of|The|Da)\b", lambda word: word[0].lower(), words)


def _region(code: str) -> str:
    country, _, region = code.partition("-")
    names = _holidays(country).subdivisions_aliases
    return max((name for name, meant in names.items() if meant == region), key=len, default=region)


def _name(code: str) -> str:
    country, _, region = code.partition("-")
    if region:
        return f"{_region(code)}, {_country(country)}"
    return f"{_country(country)} (nationwide only)" if _holidays(code).subdivisions else _country(country)
