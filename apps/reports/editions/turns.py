"""Says when an edition may start, and wakes it."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.reports.models import Edition, Piece, Report
from apps.runs.database import brief_transaction
from apps.site.celery import app

logger = logging.getLogger(__name__)

MOST_AT_ONCE = 3
"""Each has one run at a time, so most of a worker's threads stay free for people's questions."""
LOOK = timedelta(seconds=5)


def wake(edition_id: UUID) -> None:
    try:
        app.send_task("reports.advance", [str(edition_id)])
    except OperationalError as error:
        logger.warning(
            "The queue is out of reach, so edition %s waits for the sweeper: %s", edition_id, error
        )


def sweep() -> None:
    """Wakes each edition that has anything left to do, every few seconds."""
    now = timezone.now()
    due = Edition.objects.filter(Q(wake_at=None) | Q(wake_at__lte=now), handed_at=None)
    queueing = Q(status=Edition.Status.WORKING, started_at=None, cause__in=Edition.ISSUED)
    earlier = _unfinished().filter(report=OuterRef("report"), due_at__lt=OuterRef("due_at"))
    for id in list(due.exclude(queueing & Exists(earlier)).order_by("due_at").values_list("id", flat=True)):
        # Moving the time on keeps a busy queue from filling with wake-ups for one edition.
        if due.filter(id=id).update(wake_at=now + LOOK):
            wake(id)


def ahead_of(edition: Edition) -> QuerySet[Edition]:
    """Those that must first have been handed over, so that it knows what its readers were last told."""
    if edition.started_at or edition.finished_at or edition.cause not in Edition.ISSUED:
        return Edition.objects.none()
    others = _unfinished().filter(report_id=edition.report_id).exclude(id=edition.id)
    earlier = Q(due_at__lt=edition.due_at) | Q(due_at=edition.due_at, id__lt=edition.id)
    return others.filter(earlier | Q(started_at__isnull=False)).order_by("due_at", "id")


def take_turn(edition: Edition, *, yielding: bool) -> bool:
    """Says whether it has started. With `yielding`, a scheduled one also waits while many are at work."""
    if edition.started_at:
        return True
    with brief_transaction():
        Report.objects.select_for_update(no_key=True).get(id=edition.report_id)
        if ahead_of(edition).exists() or (
            yielding and edition.cause == Edition.Cause.SCHEDULE and _crowded()
        ):
            return False
        Edition.objects.filter(id=edition.id, started_at=None).update(started_at=timezone.now())
    edition.refresh_from_db()
    return True


def _crowded() -> bool:
    parked = Piece.objects.filter(settled=False, run__delays__gt=0).values("edition_id")
    at_work = _unfinished().filter(status=Edition.Status.WORKING, started_at__isnull=False)
    return at_work.exclude(id__in=parked).count() >= MOST_AT_ONCE


def _unfinished() -> QuerySet[Edition]:
    return Edition.objects.filter(cause__in=Edition.ISSUED, handed_at=None)
