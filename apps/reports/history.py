"""A report's editions in a line each, and what among them needs a person."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.utils.timesince import timesince

from agent.context.quoting import counted
from agent.conventions.calendar import Calendar
from agent.conventions.period import Period, spoken
from agent.conventions.typed import Reader
from agent.errors import Refused
from agent.variance.section import Section
from apps.accounts.models import Workspace
from apps.outbox import wording
from apps.outbox.models import Delivery
from apps.outbox.templatetags.outbox import tone
from apps.reports import consent, delivering, destinations
from apps.reports.contents import findings_in
from apps.reports.models import Destination, Edition, Piece, Report, Version
from apps.reports.notices import lateness
from apps.reports.pinning import Pin, pins_of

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
        settings = self._settings.get(self.of(version, section.key).method.settings)
        calendar = settings.conventions.calendar if settings else Calendar()
        with suppress(Refused):
            return Reader(calendar, due_at.astimezone(self._workspace.zone).date()).period(section.period)
        return None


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


@dataclass(frozen=True)
class Need:
    text: str
    address: str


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
    return Line(
        edition,
        period_of(edition, pins),
        State("Failed, and tried again") if hasattr(edition, "retry") else state_of(edition),
        sum(figure.material for one in found for figure in one.figures) if whole else 0,
        timesince(edition.due_at, edition.due_at + late, depth=1) if late else "",
        _deliveries(edition),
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
    # A balance on a month's last day goes by the name of that month.
    names = {one.name or one.dates: spoken(one.end) for one in periods}
    return "; ".join(name for name, end in names.items() if name != end or [*names.values()].count(end) == 1)


def state_of(edition: Edition) -> State:
    return State(edition.get_status_display(), _TONES.get(edition.status, ""))


def needs_of(report: Report, version: Version) -> Iterator[Need]:
    """`version` is its latest."""
    issued = report.editions.filter(cause__in=Edition.ISSUED)
    latest = (
        issued.exclude(status=Status.WORKING).filter(retry=None).order_by("-due_at", "-created_at").first()
    )
    if latest and latest.status == Status.FAILED:
        yield Need("The latest edition failed", latest.get_absolute_url())
    undecided = issued.filter(status=Status.READY, handover__isnull=False, handover__approved=None)
    if held := [one for one in undecided.prefetch_related("version") if one.version.setup.approval]:
        verb = "awaits" if len(held) == 1 else "await"
        yield Need(f"{counted(len(held), 'edition')} {verb} approval", held[-1].get_absolute_url())
    stuck = Delivery.objects.filter(editions__report=report, status__in=Delivery.STUCK).defer("payload")
    if oldest := stuck.last():
        yield Need(f"{counted(stuck.count(), 'message')} may not have arrived", oldest.get_absolute_url())
    if barred := sum(bool(consent.bar(one, version)) for one in destinations.of(report)):
        verb = "needs" if barred == 1 else "need"
        text = f"{counted(barred, 'destination')} {verb} an owner's consent"
        yield Need(text, f"{report.get_absolute_url()}#destinations")


def _deliveries(edition: Edition) -> list[State]:
    handover = getattr(edition, "handover", None)
    if not handover or edition.status == Status.FAILED:
        return []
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
