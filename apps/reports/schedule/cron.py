"""Five-field cron. cronsim reads it and finds its days; zones and clock changes are left to `Schedule`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from cronsim import CronSim, CronSimError

from agent.errors import Refused
from apps.reports.schedule.days import Days, ordinal

_FIELDS = (
    "Cron has five fields: minute, hour, day of the month, month and day of the week, as in 0 9 * * MON."
)
_NEVER = "No day fits it, so it would never run."
_ANY_DAY = date(2000, 1, 1)
_SHAPE = r"(?:[\d*](?:[\d*,/-]*[\d*])? ){2}(?:[\d*?]|LW?\b).*"
_NAMED = {
    "@HOURLY": "0 * * * *",
    "@DAILY": "0 0 * * *",
    "@WEEKLY": "0 0 * * SUN",
    "@MONTHLY": "0 0 1 * *",
    "@YEARLY": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Cron(Days):
    fields: str
    """The last three."""

    def since(self, first: date) -> Iterator[date]:
        before = datetime.combine(first, time()) - timedelta(seconds=1)
        return (midnight.date() for midnight in CronSim(f"0 0 {self.fields}", before))

    @property
    def notes(self) -> list[str]:
        days, months, _ = self.fields.split()
        notes = ["Cron goes by calendar months."] * ((days, months) != ("*", "*"))
        return notes + ["It skips a date that a month lacks."] * bool(re.search("29|30|31", days))

    def __str__(self) -> str:
        said = CronSim(f"0 0 {self.fields}", datetime.combine(_ANY_DAY, time())).explain()
        # cronsim writes "31th".
        said = re.sub(r"(\d+)th", lambda found: ordinal(int(found[1])), said.removeprefix("At 00:00 "))
        if re.fullmatch(r"\* \* [^L#]+", self.fields):
            said = said.replace("on ", "every ", 1)
        return said if said.startswith(("on ", "every ")) else f"every day {said}"


def read(text: str) -> tuple[Days, list[time]] | None:
    """None if it does not look like cron."""
    fields = _NAMED.get(text.strip().upper(), text.upper()).split()
    if not re.fullmatch(_SHAPE, " ".join(fields)):
        return None
    if len(fields) != 5:
        raise Refused(_FIELDS)
    if re.search("LW?/", fields[2]):  # cronsim would ignore the step.
        raise Refused("L and LW take no step.")
    try:
        parsed = CronSim(" ".join(fields), datetime.combine(_ANY_DAY, time()))
    except CronSimError as why:
        lacking = "day-of-month" in str(why) and fields[2] in ("30", "31")
        raise Refused(_NEVER if lacking else f"{why}. {_FIELDS}") from None
    days = Cron(" ".join(fields[2:]))
    if next(days.since(_ANY_DAY), None) is None:
        raise Refused(_NEVER)
    return days, [time(hour, minute) for hour in parsed.hours for minute in parsed.minutes]
