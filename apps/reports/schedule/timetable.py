"""How far a report has come through its schedule, and where it goes on after a change. Imports no Django."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cached_property
from itertools import takewhile
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from agent.conventions.calendar import Calendar
from agent.conventions.period import DAY
from apps.reports.schedule import Schedule


class Timing(BaseModel):
    """All that the occurrences depend on."""

    model_config = ConfigDict(frozen=True)

    text: str
    holidays: str
    time_zone: str
    calendar: Calendar

    def of(self, text: str, holidays: str) -> "Timing":
        return Timing(text=text, holidays=holidays, time_zone=self.time_zone, calendar=self.calendar)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule.parse(self.text, self.holidays, self.calendar)

    def after(self, moment: datetime) -> Iterator[datetime]:
        return self.schedule.after(moment, ZoneInfo(self.time_zone))

    def on_the_wall(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone)).replace(tzinfo=None)


class Timetable(BaseModel):
    """It is kept as JSON, so a new field needs a default."""

    timing: Timing | None = None
    """None while nothing is to run."""
    next_at: datetime | None = None
    last_at: datetime | None = None
    last_on_the_wall: datetime | None = None
    """`last_at` as the clock showed it, in the zone of that time."""

    def take(self, until: datetime) -> list[datetime]:
        """Moves past the occurrences that are due by then, and gives them."""
        if not (self.timing and self.next_at and self.next_at <= until):
            return []
        due, later = [self.next_at], self.timing.after(self.next_at)
        while (following := next(later, None)) and following <= until:
            due.append(following)
        self.next_at, self.last_at = following, due[-1]
        self.last_on_the_wall = self.timing.on_the_wall(due[-1])
        return due

    def change(self, timing: Timing | None, moment: datetime) -> None:
        """Once all that was due by that moment is taken. A day's occurrence is neither repeated nor lost."""
        if timing is None:
            self.next_at = None
        elif timing != self.timing:
            self.next_at = self._overtaken(timing, moment) or self._first(timing, moment)
        self.timing = timing

    def _first(self, timing: Timing, moment: datetime) -> datetime | None:
        return next((at for at in timing.after(moment) if not self._has_run(timing, at)), None)

    def _has_run(self, timing: Timing, at: datetime) -> bool:
        if not (self.last_at and self.last_on_the_wall):
            return False
        done = self.last_on_the_wall
        if len(timing.schedule.times) == 1:
            done = datetime.combine(done, time.max)
        return at <= self.last_at or timing.on_the_wall(at) <= done

    def _overtaken(self, timing: Timing, moment: datetime) -> datetime | None:
        """If the change moves the next occurrence to a time of its day that has passed, when it runs."""
        if not (self.timing and self.next_at):
            return None
        day = self.timing.on_the_wall(self.next_at).date()
        start = datetime.combine(day - DAY, time(), UTC)
        near = takewhile(lambda at: timing.on_the_wall(at).date() <= day, timing.after(start))
        last = max((at for at in near if timing.on_the_wall(at).date() == day), default=None)
        if last is None or last > moment or self._has_run(timing, last):
            return None
        # An edit sends nothing at once. But in another zone the old time may be on another day.
        return self.next_at if timing.time_zone == self.timing.time_zone else last
