"""Holds what the two servers received against the plan. It uses no Tieout code."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.message import EmailMessage
from functools import cached_property

from benchmarks.year.plan import HOUR, WEEKLY, Occurrence, downtime_at

CHANNELS = ("email", "webhook")
CATCHING_UP = timedelta(hours=3)


@dataclass(frozen=True)
class Message:
    channel: str
    report: str
    text: str
    at: datetime
    """By the false clock."""

    @classmethod
    def mailed(cls, email: EmailMessage, at: datetime) -> "Message":
        body = email.get_body(("plain",))
        assert body
        return cls("email", email["Subject"].partition(":")[0], body.get_content(), at)

    @classmethod
    def posted(cls, body: bytes, at: datetime) -> "Message":
        return cls("webhook", json.loads(body)["data"]["report"]["title"], body.decode(), at)

    def is_of(self, occurrence: Occurrence) -> bool:
        """By the profit in its first sentence, which no two periods share."""
        return (self.report, self._profit) == (occurrence.report, f"{occurrence.sales:,}")

    def names(self, occurrence: Occurrence) -> bool:
        if self.channel == "email":
            subject, first, last = self.text.partition("\n")[0], occurrence.first, occurrence.last
            weekly = rf"{first.day}( {first:%B}( {first.year})?)? to {last.day} " * (self.report == WEEKLY)
            return bool(re.fullmatch(f"{self.report}: {weekly}{last:%B %Y}", subject.strip()))
        data = json.loads(self.text)["data"]
        period = data["sections"][0]["period"]
        said = period["start"], period["end"], datetime.fromisoformat(data["edition"]["due_at"])
        return said == (str(occurrence.first), str(occurrence.last), occurrence.due)

    @property
    def says_late(self) -> bool:
        return "is late by" in self.text

    @cached_property
    def _profit(self) -> str:
        found = re.search(r"Net profit (?:rose|fell) by .*?, to (?:£|\\u00a3)([\d,]+\.\d\d)", self.text)
        return found[1] if found else ""


@dataclass(frozen=True)
class Unknown:
    """A send whose outcome the Outbox shows as unknown."""

    channel: str
    report: str
    due: datetime


def problems(
    occurrences: Sequence[Occurrence], messages: Sequence[Message], unknown: Sequence[Unknown], kills: int
) -> Iterator[str]:
    """`kills` counts those that fell during a send, since nothing else can leave one unknown."""
    if len(unknown) > kills:
        yield f"{len(unknown)} sends are unknown, after only {kills} kills during a send"
    for message in messages:
        if not any(map(message.is_of, occurrences)):
            yield f"the {message.channel} at {message.at} has no occurrence's figure: {message.text[:300]}"
    for one in occurrences:
        for channel in CHANNELS:
            copies = [message for message in messages if message.channel == channel and message.is_of(one)]
            if len(copies) > 1:
                yield f"{one} arrived {len(copies)} times by {channel}"
            known = Unknown(channel, one.report, one.due) not in unknown
            if known and not copies:
                yield f"{one} never arrived by {channel}, and is not shown as unknown"
            for message in copies:
                yield from (f"{one}, by {channel}, {fault}" for fault in _faults(message, one, known))


def _faults(message: Message, occurrence: Occurrence, known: bool) -> Iterator[str]:
    down = downtime_at(occurrence.due)
    if not message.names(occurrence):
        yield "names another period or time"
    if message.says_late != bool(down):
        yield "is late, and does not say so" if down else "says that it is late"
    # The false clock does not wait for a server to read what a killed sender left it.
    if known and not occurrence.due <= message.at < (
        down.end + CATCHING_UP if down else occurrence.due + HOUR
    ):
        yield f"arrived at {message.at}"
