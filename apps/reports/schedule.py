"""When a report runs. Imports no Django."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo


class Schedule:
    @classmethod
    def parse(cls, text: str, holidays: str = "") -> "Schedule":
        """Words or cron. Raises `Refused`."""
        raise NotImplementedError

    def after(self, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """The occurrences later than that, in UTC."""
        raise NotImplementedError

    def __str__(self) -> str:
        """What it was taken to mean."""
        raise NotImplementedError
