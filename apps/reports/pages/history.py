"""A report's editions in a line each."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import takewhile
from uuid import UUID

from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from django.utils.timesince import timesince

from agent.conventions.calendar import Calendar
from agent.conventions.period import DAY, Period, spoken
from agent.conventions.typed import Reader
from agent.errors import Refused
from agent.variance.section import Section
from apps.accounts.models import Workspace
from apps.outbox import wording
from apps.outbox.models import Delivery
from apps.outbox.templatetags.outbox import tone
from apps.reports.delivery import delivering
from apps.reports.editions.contents import findings_in
from apps.reports.editions.notices import lateness
from apps.reports.models import Destination, Edition, Piece, Report, Version
from apps.reports.pinning import Pin, pins_of
from apps.reports.schedule import Schedule

Status = Edition.Status
_TONES: dict[str, str] = {Status.WORKING: "running", Status.READY: "answered", Status.FAILED: "failed"}


class Pins:
    """What each version went by, read once however many editions ask."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = {one.number: one for one in workspace.settings_versions.all()}
        self._pins: dict[int, dict[str, Pin]] = {}

    def of(self, version: Version, key: str) -> Pin:
        if version.pk not in self._pins:
            self._pins[version.pk] = dict(pins_of(version))
        return self._pins[version.pk][key]

    def period(self, version: Version, section: Section, due_at: datetime) -> Period | None:
        with suppress(Refused):
            return Reader(self._calendar(version, section), self._day(due_at)).period(section.period)
        return None

    def scheduled(
        self, version: Version, section: Section, since: datetime, until: datetime
    ) -> Iterator[Period]:
        """What its schedule would have had the section report on, between those two days."""
        setup, calendar, last = version.setup, self._calendar(version, section), self._day(until)
        with suppress(Refused):
            days = Schedule.parse(setup.schedule, setup.holidays, calendar).days.since(self._day(since) + DAY)
            for day in takewhile(last.__gt__, days):
                yield Reader(calendar, day).period(section.period)

    def _calendar(self, version: Version, section: Section) -> Calendar:
        settings = self._settings.get(self.of(version, section.key).method.settings)
        return settings.conventions.calendar if settings else Calendar()

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self._workspace.zone).date()


@dataclass(frozen=True)
class State:
    text: str
    tone: str = ""
    """The run's status whose colour it takes."""


@dataclass(frozen=True)
class Line:
    edition: Edition
    period: str
    outcome: State
    material: int
    late: str
    deliveries: list[State]


def with_details(editions: QuerySet[Edition]) -> QuerySet[Edition]:
    """All that `line_of` reads."""
    sections = Piece.objects.filter(role=Piece.Role.SECTION).defer("footing")
    # What tells the owner of a failure, or asks for approval, goes to no destination.
    sent = Delivery.objects.filter(id__in=Destination.deliveries.through.objects.values("delivery"))
    return editions.select_related("handover", "retry").prefetch_related(
        "version", Prefetch("pieces", sections), Prefetch("deliveries", sent.defer("payload"))
    )


def line_of(edition: Edition, pins: Pins) -> Line:
    late = lateness(edition)
    found = [one for one in map(findings_in, edition.pieces.all()) if one]
    whole = edition.status == Status.READY
    retried = edition.status == Status.FAILED and hasattr(edition, "retry")
    return Line(
        edition,
        period_of(edition, pins),
        State("Failed, and tried again") if retried else state_of(edition),
        sum(figure.material for one in found for figure in one.figures) if whole else 0,
        timesince(edition.due_at, edition.due_at + late, depth=1) if late else "",
        deliveries_of(edition),
    )


def period_of(edition: Edition, pins: Pins) -> str:
    """As each section found it. One that has not run, or failed, has the period that it was asked for."""
    found = {one.section: findings_in(one) for one in edition.pieces.all() if one.role == Piece.Role.SECTION}
    periods = []
    for section in edition.version.setup.sections:
        if findings := found.get(section.key):
            periods.append(Period(findings.start, findings.end, findings.period))
        elif period := pins.period(edition.version, section, edition.due_at):
            periods.append(period)
    return _named(periods)


def periods_asked(version: Version, due_at: datetime, pins: Pins) -> str:
    """What an edition that was due then would cover."""
    return _named(list(filter(None, (pins.period(version, one, due_at) for one in version.setup.sections))))


def _named(periods: list[Period]) -> str:
    """A balance on a month's last day goes by the name of that month."""
    names = {one.name or one.dates: spoken(one.end) for one in periods}
    return "; ".join(name for name, end in names.items() if name != end or [*names.values()].count(end) == 1)


def state_of(edition: Edition) -> State:
    return State(edition.get_status_display(), _TONES.get(edition.status, ""))


def last_issued(reports: QuerySet[Report]) -> dict[UUID, Edition]:
    """By the report, with its details."""
    issued = Edition.objects.filter(report=OuterRef("id"), cause__in=Edition.ISSUED)
    last = reports.values(last=Subquery(issued.order_by("-due_at", "-created_at").values("id")[:1]))
    return {one.report_id: one for one in with_details(Edition.objects.filter(id__in=last))}


def deliveries_of(edition: Edition) -> list[State]:
    if not delivering.has_figures(edition) or edition.cause == Edition.Cause.PREVIEW:
        return []
    if not (handover := getattr(edition, "handover", None)):
        return [State("Being written", "running")]
    if edition.status == Status.QUIET and not edition.test_to_id:
        return [State("Stayed quiet")]
    if delivering.needs_approval(edition) and not handover.approved:
        return [State("Needs approval", "waiting") if handover.approved is None else State("Declined")]
    states = Counter(State(wording.label(one), tone(one)) for one in edition.deliveries.all())
    if handover.skipped:
        states[State("Skipped", "waiting")] = len(handover.skipped)
    if len(states) < 2:
        return list(states) or [State("No destination")]
    return [State(f"{state.text}: {times}", state.tone) for state, times in states.items()]
