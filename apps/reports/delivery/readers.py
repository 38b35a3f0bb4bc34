"""Which of a report's editions its readers know of."""

from django.db.models import QuerySet

from apps.outbox.models import Delivery
from apps.reports.delivery import delivering
from apps.reports.models import Destination, Edition

FURTHEST = 50
"""How many editions or periods are searched for one that the readers had."""


def issued_before(edition: Edition) -> QuerySet[Edition]:
    """Those with figures, the last to end first."""
    editions = Edition.objects.filter(report_id=edition.report_id, cause__in=Edition.ISSUED)
    with_figures = editions.filter(status__in=[Edition.Status.READY, Edition.Status.QUIET])
    return with_figures.exclude(id=edition.id).order_by("-finished_at", "-due_at")


def received(edition: Edition) -> bool:
    """Whether what it said can be taken as told. A message that is still on its way counts until it fails.

    One that goes to no destination is read on its page.
    """
    if edition.status != Edition.Status.READY or not delivering.released(edition):
        return False
    to_readers = Destination.deliveries.through.objects.filter(delivery__editions=edition)
    states = list(to_readers.values_list("delivery__status", "delivery__reached"))
    if not states:
        return not delivering.skipped(edition)
    return any(reached or status in (Delivery.Status.SENT, *Delivery.UNDER_WAY) for status, reached in states)


def last_told(edition: Edition) -> Edition | None:
    """The last that was received, or else the first of all."""
    earlier = issued_before(edition).select_related("version")
    return (
        next(filter(received, earlier.filter(status=Edition.Status.READY)[:FURTHEST]), None) or earlier.last()
    )
