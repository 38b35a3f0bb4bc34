"""Days and times on the wall, and the instants that they make in a zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from agent.conventions.calendar import Calendar
from agent.conventions.period import DAY
from agent.errors import Refused
from apps.reports.schedule import cron, words
from apps.reports.schedule.days import Days, listed
from apps.reports.schedule.working_days import WorkingDays

LONGEST = 200
_MINUTES_IN_A_DAY = 24 * 60


@dataclass(frozen=True)
class Schedule:
    days: Days
    times: tuple[time, ...]
    """In order."""
    working: WorkingDays

    @classmethod
    def parse(cls, text: str, holidays: str = "", calendar: Calendar | None = None) -> "Schedule":
        """Words or cron. Months, quarters and years in words are those of `calendar`. Raises `Refused`."""
        if len(text) > LONGEST:
            raise Refused(f"A schedule has at most {LONGEST} characters.")
        working = WorkingDays.of(holidays)
        try:
            days, times = cron.read(text) or words.read(text, calendar or Calendar(), working)
            _check_pace(times := sorted(set(times)))
        except Refused as why:
            raise Refused(f"{text.strip()[:80]!r} cannot be a schedule. {why}") from None
        return cls(days, tuple(times), working)

    def after(self, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """The occurrences later than that, in UTC."""
        # A clock change can push a time over midnight.
        for day in self.days.since(moment.astimezone(zone).date() - DAY):
            for at in self.times:
                if (instant := _instant(day, at, zone)) > moment:
                    yield (moment := instant)

    def __str__(self) -> str:
        """What it was taken to mean."""
        at = f"at {listed(f'{one:%H:%M}' for one in self.times)}"
        if len(self.times) == 24:
            at = f"hourly from {self.times[0]:%H:%M} to {self.times[-1]:%H:%M}"
        elif self.times == (time(0),):
            at += ", as the day starts"
        notes = self.days.notes
        if self.days.skips_holidays:
            notes = [*notes, self.working.meaning]
        elif self.working.code:
            notes = [*notes, "It runs on public holidays too."]
        days = str(self.days)
        return " ".join([f"{days[0].upper()}{days[1:]}, {at}.", *notes])


def _check_pace(times: list[time]) -> None:
    minutes = [one.hour * 60 + one.minute for one in times]
    if any(later - earlier < 60 for earlier, later in pairwise([*minutes, minutes[0] + _MINUTES_IN_A_DAY])):
        raise Refused("A report runs at most once an hour.")


def _instant(day: date, at: time, zone: ZoneInfo) -> datetime:
    """The first time that the clock shows it. If it never does, the moment at which it jumps past."""
    wall = datetime.combine(day, at)
    while (instant := wall.replace(tzinfo=zone).astimezone(UTC)).astimezone(zone).time() != wall.time():
        wall += timedelta(minutes=1)
    return instant
