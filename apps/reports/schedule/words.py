"""Each form that a schedule can take in words. A form must match the whole text, so no word is ignored."""

import re
from calendar import MONDAY
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import time
from typing import cast

from agent.conventions.calendar import MONTHS_IN, Calendar
from agent.conventions.period import Grain
from agent.conventions.spelling import MONTH, MONTHS
from agent.errors import Refused
from apps.reports.schedule.days import Counted, Dates, Days, Each, Moved, OfWeek, ordinal
from apps.reports.schedule.spelling import WEEKDAY, WEEKDAYS, plain
from apps.reports.schedule.working_days import WorkingDays

EXAMPLES = (
    "third working day",
    "working day 5 at 08:30",
    "every Monday at 7am",
    "last day of the quarter",
    "monthly on the 15th",
    "0 9 * * MON",
)
USUAL_TIME = time(8)


def _several(pattern: str) -> str:
    return rf"(?:{pattern})(?: (?:and )?(?:{pattern}))*"


_CLEAR_TIME = r"\d\d?:\d\d(?:[ap]m)?|\d\d?(?:\.\d\d)?[ap]m"
_TIME = rf"{_CLEAR_TIME}|\d\d?(?:\.\d\d)?"
_TIMES = rf"(?:^| )(?:at (?:{_TIME})|{_CLEAR_TIME})(?: and (?:at )?(?:{_TIME})| (?:{_CLEAR_TIME}))*(?= |$)"
_PLACES = _several(r"\d{1,3}th(?:last)?|last")
_NUMBERS = r"\d\d?(?:th)?(?: and \d\d?(?:th)?| \d\d?th)*"
_DAY = "(?:working |calendar )?day"
_KIND = rf"(?P<kind>{_DAY}|weekday|{WEEKDAY})"
_UNIT = "(?P<which>calendar |fiscal )?(?P<grain>month|quarter|year)"
_DATES = rf"(?:every month )?(?P<numbers>{_NUMBERS})(?<=th)(?: (?:of |every |of every )month)?"
_WEEKDAYS = _several(rf"(?:every )?(?:{WEEKDAY})(?: to (?:{WEEKDAY}))?")

Rule = Callable[..., Days]
_RULES: list[tuple[str, Rule]] = []


def read(text: str, calendar: Calendar, working: WorkingDays) -> tuple[Days, list[time]]:
    words, times = plain(text), [USUAL_TIME]
    if words == "every hour":
        return Each(), [time(hour) for hour in range(24)]
    if found := re.search(_TIMES, words):
        words = (words[: found.start()] + words[found.end() :]).strip()
        typed = re.findall(_TIME, found[0])
        if part := re.search(" (morning|afternoon|evening)$", words):
            half = "am" if part[1] == "morning" else "pm"
            typed = [one + half * bool(re.fullmatch(r"(?:[1-9]|1[01])(?:[:.]\d\d)?", one)) for one in typed]
        times = _times(typed)
    if max(times).hour < 12:
        words = words.removesuffix(" morning")
    elif min(times).hour >= 12:
        words = words.removesuffix(" afternoon")
        if min(times).hour > 12:
            words = words.removesuffix(" evening")
    for pattern, rule in _RULES:
        if found := re.fullmatch(pattern, words):
            return rule(_Forms(calendar, working), **found.groupdict()), times
    examples = f"{'; '.join(EXAMPLES[:-1])}; or cron, as in {EXAMPLES[-1]}"
    raise Refused(f"It is not understood. Write, for example, {examples}. Times are in the workspace's zone.")


def _times(typed: list[str]) -> list[time]:
    if any(one.endswith("pm") for one in typed) and not all(one.endswith("m") for one in typed):
        raise Refused("Give each of its times an am or a pm.")
    return [_time(one) for one in typed]


def _time(typed: str) -> time:
    hour, minute = [*map(int, re.findall(r"\d+", typed)), 0][:2]
    half = typed[-2:] if typed.endswith("m") else ""
    if minute > 59 or not (1 <= hour <= 12 if half else hour < 24):
        raise Refused(f"{typed} is not a time of day.")
    if re.fullmatch(r"[1-6](?:[:.]\d\d)?", typed):
        raise Refused(f"Write {typed}am or {typed}pm.")
    return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)


def _months(names: str) -> tuple[int, ...]:
    return tuple(sorted({MONTHS.index(month) + 1 for month in re.findall(MONTH, names)}))


def _form(*patterns: str) -> Callable[[Rule], Rule]:
    """The method is given the pattern's named groups. The first form that matches wins."""

    def register(rule: Rule) -> Rule:
        _RULES.extend((pattern, rule) for pattern in patterns)
        return rule

    return register


def _in_a_unit(day: str) -> tuple[str, ...]:
    """A day's words, with the month, quarter or year before them, after them or left out."""
    return (
        rf"(?:every )?{day}",
        rf"(?:every )?{day} (?:of |every |of every ){_UNIT}",
        rf"every {_UNIT} {day}",
    )


@dataclass(frozen=True)
class _Forms:
    calendar: Calendar
    working: WorkingDays

    @_form(
        "(?:every )?(?P<kind>working day|weekday)",
        "every (?P<kind>(?:calendar )?day)",
    )
    def _each(self, kind: str) -> Each:
        if kind == "working day":
            return Each(working=self.working)
        if kind == "weekday":
            return Each(frozenset(range(7)) - self.working.weekend)
        return Each(frozenset({WEEKDAYS.index(kind)})) if kind in WEEKDAYS else Each()

    @_form("every week")
    def _weekly(self) -> Days:
        return Each(frozenset({MONDAY}))

    @_form(
        "(?:every )?(?P<place>1th|last) working day (?:of |every |of every )week",
        "every week (?P<place>1th|last) working day",
    )
    def _of_week(self, place: str) -> Days:
        return OfWeek(self.working, last=place == "last")

    @_form(rf"(?:every week )?(?P<days>{_WEEKDAYS})", rf"(?P<days>{_WEEKDAYS}) (?:of )?every week")
    def _weekdays(self, days: str) -> Days:
        picked: set[int] = set()
        for first, last in re.findall(rf"({WEEKDAY})(?: to ({WEEKDAY}))?", days):
            start, end = WEEKDAYS.index(first), WEEKDAYS.index(last or first)
            picked.update((start + step) % 7 for step in range((end - start) % 7 + 1))
        return Each(frozenset(picked))

    @_form(rf"every (?!1th)\d+th {_KIND}", rf"every (?P<kind>{_DAY}) \d+(?: and \d+)*")
    def _unclear(self, kind: str) -> Days:
        """Such as "every second Monday", which may be fortnightly, and "every day 9", which may be a time."""
        raise Refused(f"It can be read in two ways. If it counts {kind}s in a month, add 'of the month'.")

    @_form(rf"(?P<kind>{_DAY}) ?- ?\d+", rf"\d+ (?P<kind>{_DAY}) before (?:{_UNIT} end|last day of .*)")
    def _counted_back(self, kind: str, **_: str) -> Days:
        """Companies differ on whether the last day is itself counted."""
        raise Refused(f"It can be read in two ways. Write 'last {kind}', '2nd last {kind}' and so on.")

    @_form(
        *_in_a_unit(rf"(?P<places>{_PLACES}) {_KIND}"),
        *_in_a_unit(rf"(?P<kind>{_DAY}) (?P<places>{_NUMBERS})"),
        rf"(?P<places>\d\d?(?:th)?) (?P<kind>{_DAY}) after (?:every )?{_UNIT} end",
        rf"(?P<places>\d\d?(?:th)?) (?P<kind>{_DAY}) after last day of (?:every )?{_UNIT}",
        rf"(?P<places>\dth) (?P<kind>{WEEKDAY}) after (?:every )?{_UNIT} end",
    )
    def _counted(self, places: str, kind: str, which: str | None = None, grain: str = "month") -> Days:
        each = cast(Each, self._each(kind))
        counted = {
            -int(number or 1) if last else int(number)
            for number, last in re.findall(r"(?=\d|last)(\d*)(?:th)?(last)?", places)
        }
        months = MONTHS_IN[cast(Grain, grain)]
        most = months * (4 if kind in WEEKDAYS else 31 if each == Each() else 23)
        if 0 in counted:
            raise Refused("Days are counted from 1. For the day before that, write 'last'.")
        if (furthest := max(map(abs, counted))) > most:
            raise Refused(
                f"A {grain} cannot be relied on to have a {ordinal(furthest)} {kind}. Write 'last'."
            )
        calendar = Calendar() if which == "calendar " else self.calendar
        in_order = tuple(sorted(counted, key=lambda place: (place < 0, place)))
        return Counted(in_order, each, cast(Grain, grain), calendar)

    @_form(
        rf"(?P<places>{_PLACES}) {_KIND} (?P<months>{_several(MONTH)})(?: every year)?",
        rf"(?P<kind>{_DAY}) (?P<places>{_NUMBERS}) (?P<months>{_several(MONTH)})(?: every year)?",
    )
    def _counted_in(self, places: str, kind: str, months: str) -> Days:
        return replace(cast(Counted, self._counted(places, kind, "calendar ")), months=_months(months))

    @_form(rf"every {_UNIT}")
    def _start(self, which: str | None, grain: str) -> Days:
        return self._counted("1", "day", which, grain)

    @_form(rf"(?:every )?{_UNIT} end")
    def _end(self, which: str | None, grain: str) -> Days:
        return self._counted("last", "day", which, grain)

    @_form(
        rf"(?P<numbers>{_several(r'[0-9]{1,2}th')})",
        rf"every (?P<numbers>{_NUMBERS})(?<=th) (?:of |every ){_UNIT}",
        rf"(?P<numbers>{_NUMBERS})(?<=th) (?:of |every |of every ){_UNIT}",
        rf"(?P<numbers>{_NUMBERS}) of every {_UNIT}",
        rf"every {_UNIT} (?P<numbers>{_NUMBERS})",
    )
    def _numbered(self, numbers: str, which: str | None = None, grain: str = "month") -> Days:
        """The 15th of a month is a date, even where fiscal months are runs of weeks."""
        if grain != "month" or which == "fiscal ":
            return self._counted(numbers, "day", which, grain)
        return self._dates(numbers, " ".join(MONTHS))

    @_form(
        *(
            rf"(?:every year |every )?{date}(?: (?:of )?every year)?"
            for date in (
                rf"(?P<numbers>{_NUMBERS}) (?P<months>{_several(MONTH)})",
                # The 27 of "January 15, 27" may be a year.
                rf"(?P<months>{MONTH}) (?P<numbers>\d\d?|{_NUMBERS}(?<=th))",
            )
        )
    )
    def _dates(self, numbers: str, months: str) -> Days:
        dates = Dates(tuple(sorted(set(map(int, re.findall(r"\d+", numbers))))), _months(months))
        if dates.numbers[0] == 0 or not dates.exist:
            raise Refused("There is no such date, so it would never run.")
        return dates

    @_form(
        rf"{_DATES} or (?P<way>next|following|previous|preceding) working day",
        rf"{_DATES} or working day (?P<way>after|before)",
        rf"1th working day or (?P<way>after) {_DATES}",
        rf"last working day or (?P<way>before) {_DATES}",
    )
    def _moved(self, numbers: str, way: str) -> Days:
        """The last two were typed with "on or"."""
        later = way in ("next", "following", "after")
        return Moved(self._numbered(numbers), self.working, later=later)
