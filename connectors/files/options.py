"""What a reader is told besides a file's bytes."""

from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class Options:
    """All but the time zone settle only what the file itself leaves open."""

    time_zone: ZoneInfo
    currency: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
