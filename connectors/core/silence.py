"""The warning of a source that answers, but has itself had no news. A report reads it back."""

import re
from datetime import date

_SINCE = re.compile(r" since (\d{4}-\d\d-\d\d)\. Later entries are missing\.$")


def silence(vendor: str, upstream: str, day: date) -> str:
    return f"{vendor} has not heard from {upstream} since {day}. Later entries are missing."


def silent_since(warning: str) -> date | None:
    return date.fromisoformat(found[1]) if (found := _SINCE.search(warning)) else None
