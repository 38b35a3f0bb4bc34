"""Sets up the reports, moves the clock through the year, and gathers what arrived."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

from django.utils import timezone

from agent.variance.section import Section
from apps.accounts.models import Member
from apps.conventions.services import change
from apps.outbox.models import Delivery
from apps.reports import services
from apps.reports.delivery import destinations
from apps.reports.models import Edition
from apps.reports.setup import Setup
from apps.runs.models import Run
from apps.sources.services import add_source
from benchmarks.year import judge, plan
from benchmarks.year.judge import Message, Unknown
from benchmarks.year.receiver import Receiver
from benchmarks.year.worker import Outcome, Turn
from tests.servers.smtp import SmtpServer

MINUTE = timedelta(minutes=1)
STEP = 5 * MINUTE
"""Between rounds. It is as long as a dead worker's claims last."""
KILLING_ROUNDS = 2
"""For each occurrence. Five kills in one hand-over would rightly fail its edition."""
MOST_ROUNDS = 36

Pair = Callable[[Sequence[Turn]], Sequence[Outcome]]
"""Has the two schedulers take a turn each, together."""


@dataclass
class Trial:
    pair: Pair
    smtp: SmtpServer
    webhook: Receiver
    seed: int
    end: datetime = plan.END
    aim: str = ""
    messages: list[Message] = field(default_factory=list)
    passed: set[str] = field(default_factory=set)
    killed: Counter[str] = field(default_factory=Counter)

    def set_up(self, member: Member, folder: Path) -> None:
        folder.mkdir()
        (folder / "ledger_lines.csv").write_text(plan.ledger())
        with mock.patch.object(timezone, "now", lambda: plan.START):
            change(member, {"time_zone": "Europe/London"})
            add_source(member.workspace, "books", "folder", {"path": str(folder)}, trusted=True)
            for title, (schedule, period) in plan.REPORTS.items():
                section = Section(
                    key="sales",
                    title="Sales",
                    blueprint="profit_and_loss",
                    parameters={"source": "books"},
                    period=period,
                )
                setup = Setup(title=title, sections=(section,), schedule=schedule, holidays="GB-ENG")
                report = services.create(member, setup)
                destinations.add(member, report, "email", "board@acme.example")
                hook = destinations.add(member, report, "webhook", self.webhook.url, trusted=True)
                self.webhook.secrets.append(destinations.secret_of(hook))

    def run(self) -> None:
        """The clock stops at each occurrence, and at the end of each downtime."""
        dues = [one.due for one in plan.occurrences(self.end) if not plan.downtime_at(one.due)]
        downtimes = {one.start: one for one in plan.DOWNTIMES if one.end < self.end}
        for moment in sorted([*dues, *downtimes, self.end - MINUTE]):
            if down := downtimes.get(moment):
                if down.mid_edition:
                    self._round(moment, "runs.advance", surely=True)
                self._settle(down.end, KILLING_ROUNDS)
            elif min(abs(moment - change) for change in (plan.FORWARD, plan.BACK)) > 7 * plan.DAY:
                self._settle(moment, KILLING_ROUNDS)
            else:
                # Near a clock change it also stops just before and an hour after, and is then set back.
                self._round(moment - MINUTE, None)
                self._settle(moment, KILLING_ROUNDS)
                self._settle(moment + plan.HOUR, 0)
                self._round(moment - MINUTE, None)
                self._settle(moment + plan.HOUR, 0)

    def unknown(self) -> list[Unknown]:
        return [
            Unknown(delivery.channel, str(edition), edition.due_at)
            for delivery in Delivery.objects.filter(status=Delivery.Status.UNKNOWN)
            for edition in delivery.editions.all()
        ]

    def problems(self) -> list[str]:
        sending = sum(count for point, count in self.killed.items() if point.startswith("outbox.deliver"))
        return list(judge.problems(plan.occurrences(self.end), self.messages, self.unknown(), sending))

    def _settle(self, moment: datetime, killing: int) -> None:
        """Until nothing is left to do."""
        for number in range(MOST_ROUNDS):
            killed = self._round(moment + STEP * number, self.aim if number < killing else None)
            sending = Delivery.objects.filter(status__in=Delivery.UNDER_WAY)
            if not (killed or Edition.objects.filter(handed_at=None).exists() or sending.exists()):
                return

    def _round(self, now: datetime, aim: str | None, surely: bool = False) -> bool:
        turns = [Turn(now, f"{self.seed} {now} {number}", self.killed, aim, surely) for number in (0, 1)]
        outcomes = self.pair(turns)
        self.passed.update(*(one.passed for one in outcomes))
        self.killed.update(killed := [one.killed_at for one in outcomes if one.killed_at])
        if killed:
            # A lease goes by the database's clock, which is real. Both are idle, so its holder is dead.
            Run.objects.exclude(leased_until=None).update(leased_until=None)
        while self.smtp.received:
            self.messages.append(Message.mailed(self.smtp.received.pop(0).message, now))
        while self.webhook.received:
            self.messages.append(Message.posted(self.webhook.received.pop(0), now))
        return bool(killed)
