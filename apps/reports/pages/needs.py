"""What needs a person, in each of any number of reports, from a few queries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, OuterRef, Subquery

from agent.context.quoting import counted
from apps.outbox.models import Delivery
from apps.reports.delivery import consent
from apps.reports.models import Destination, Edition, Report, Version


@dataclass(frozen=True)
class Need:
    text: str
    address: str


def needs_of(versions: Sequence[Version]) -> dict[UUID, list[Need]]:
    """By the report, given the latest version of each."""
    latest = {version.report_id: version for version in versions}
    needs = defaultdict(list)
    for find in _failed, _held, _stuck, _barred:
        for report_id, need in find(latest):
            needs[report_id].append(need)
    return needs


Latest = dict[UUID, Version]
Found = Iterator[tuple[UUID, Need]]


def _failed(latest: Latest) -> Found:
    ended = Edition.objects.filter(report=OuterRef("id"), cause__in=Edition.ISSUED, retry=None)
    ended = ended.exclude(status=Edition.Status.WORKING).order_by("-due_at", "-created_at")
    last = Report.objects.filter(id__in=latest).values(last=Subquery(ended.values("id")[:1]))
    for edition in Edition.objects.filter(id__in=last, status=Edition.Status.FAILED):
        yield edition.report_id, Need("The latest edition failed", edition.get_absolute_url())


def _held(latest: Latest) -> Found:
    ready = Edition.objects.filter(report__in=latest, cause__in=Edition.ISSUED, status=Edition.Status.READY)
    undecided = ready.filter(approval=True, handover__isnull=False, handover__approved=None).only("report")
    held = defaultdict(list)
    for edition in undecided.order_by("due_at"):
        held[edition.report_id].append(edition)
    for id, editions in held.items():
        text = f"{counted(len(editions), 'edition')} {'awaits' if len(editions) == 1 else 'await'} approval"
        yield id, Need(text, editions[0].get_absolute_url())


def _stuck(latest: Latest) -> Found:
    deliveries = Delivery.objects.filter(editions__report__in=latest, status__in=Delivery.STUCK)
    stuck = defaultdict(list)
    for delivery in deliveries.annotate(report_id=F("editions__report")).defer("payload"):
        stuck[delivery.report_id].append(delivery)
    for id, some in stuck.items():
        yield id, Need(f"{counted(len(some), 'message')} may not have arrived", some[-1].get_absolute_url())


def _barred(latest: Latest) -> Found:
    current = Destination.objects.filter(report__in=latest, removed_at=None)
    barred = defaultdict(list)
    for destination in current.select_related("report", "consented_to"):
        if consent.bar(destination, latest[destination.report_id]):
            barred[destination.report].append(destination)
    for report, some in barred.items():
        text = (
            f"{counted(len(some), 'destination')} {'needs' if len(some) == 1 else 'need'} an owner's consent"
        )
        yield report.id, Need(text, f"{report.get_absolute_url()}#destinations")
