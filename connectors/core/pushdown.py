"""Turns filters into a vendor's query parameters. The requests together hold every row that passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import product
from typing import NamedTuple

from connectors.core.filters import Filter

MAX_REQUESTS = 10
"""An `in` filter is sent as one request a value. Past this many, the whole list is likely the cheaper."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Equals:
    """The vendor returns the rows in which the column equals this parameter."""

    param: str
    among: tuple[str, ...] = ()
    """The only values that the parameter takes, if it is so limited."""

    def takes(self, filter: Filter) -> bool:
        return filter.op == "in" and all(
            text in self.among if self.among else text.isprintable() and 0 < len(text) <= 255
            for text in filter.texts
        )


@dataclass(frozen=True)
class UnixRange:
    """The vendor bounds the whole Unix seconds from which the column, a moment or a day, is read."""

    since: str
    """The parameter for the first second wanted."""
    before: str
    """The parameter for the first second not wanted."""
    zone: tzinfo | None = None
    """The zone in which a day is cut, if not the workspace's."""

    def takes(self, filter: Filter) -> bool:
        return all(1970 < value.year < 9999 for value in filter.values)

    def bounds(self, filter: Filter, zone: tzinfo) -> tuple[int | None, int | None]:
        starts, ends = zip(*(_span(value, self.zone or zone) for value in filter.values), strict=True)
        return {
            "in": (min(starts), max(ends)),
            ">=": (starts[0], None),
            ">": (ends[0], None),
            "<": (None, starts[0]),
            "<=": (None, ends[0]),
        }[filter.op]


Push = Equals | UnixRange


class Request(NamedTuple):
    params: dict[str, str | int]
    filters: tuple[Filter, ...]
    """The rows that are this request's to give. No row passes the filters of two requests."""


def choose(pushes: Mapping[str, Push], filters: Sequence[Filter]) -> tuple[Filter, ...]:
    """The filters that the vendor can apply within MAX_REQUESTS."""
    chosen: list[Filter] = []
    count = 1
    for filter in sorted(filters, key=lambda filter: len(filter.texts)):
        push = pushes.get(filter.column)
        if push is None or not filter.texts or not push.takes(filter):
            continue
        if isinstance(push, Equals):
            values = len(set(filter.texts))
            if count * values > MAX_REQUESTS or any(held.column == filter.column for held in chosen):
                continue
            count *= values
        chosen.append(filter)
    return tuple(filter for filter in dict.fromkeys(filters) if filter in chosen)


def requests(pushes: Mapping[str, Push], filters: Sequence[Filter], zone: tzinfo) -> list[Request]:
    bounds: dict[str, int] = {}
    choices: list[list[tuple[str, Filter]]] = []
    for filter in filters:
        push = pushes[filter.column]
        if isinstance(push, Equals):
            each = [Filter(filter.column, "in", filter.type, (text,)) for text in dict.fromkeys(filter.texts)]
            choices.append([(push.param, one) for one in each])
            continue
        since, before = push.bounds(filter, zone)
        if since is not None:
            bounds[push.since] = max(since, bounds.get(push.since, since))
        if before is not None:
            bounds[push.before] = min(before, bounds.get(push.before, before))
    return [
        Request(
            {**bounds, **{param: one.texts[0] for param, one in chosen}},
            (*filters, *(one for _, one in chosen)),
        )
        for chosen in product(*choices)
    ]


def _span(value: date, zone: tzinfo) -> tuple[int, int]:
    """The first whole second that is not before `value`, and the first that is after it."""
    if isinstance(value, datetime):
        return -((_EPOCH - value) // _SECOND), (value - _EPOCH) // _SECOND + 1
    first, following = (datetime.combine(day, time(), zone) for day in (value, value + timedelta(days=1)))
    return (first - _EPOCH) // _SECOND, (following - _EPOCH) // _SECOND
