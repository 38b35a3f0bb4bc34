"""Sees that an edition which has ended reaches the outbox, or that its owner is told why not."""

import logging
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from apps.reports.delivery import delivering
from apps.reports.editions import notices
from apps.reports.models import Edition, Handover
from apps.runs.database import AWAY, DatabaseAway

logger = logging.getLogger(__name__)

MOST_TRIES = 5
CLAIM = timedelta(minutes=5)
"""A try that outlasts it is joined by another, which is wasteful but adds nothing."""
FIRST_PAUSE = timedelta(seconds=5)
UNSENT = (
    "Its figures were computed, but its messages could not be made, so nothing was sent. The cause is in "
    "Tieout's log."
)


def hand(edition: Edition, queue: bool) -> None:
    """One try, if one is due. A try is counted before it is made, since it may kill its worker."""
    row = Edition.objects.filter(id=edition.id, status=edition.status, handed_at=None)
    now, tries = timezone.now(), edition.tries + 1
    free = row.filter(Q(claimed_until=None) | Q(claimed_until__lte=now), tries=edition.tries)
    if edition.tries >= MOST_TRIES:
        # The last try may have been committed, with only the word of it lost.
        if edition.status == Edition.Status.FAILED or Handover.objects.filter(edition=edition).exists():
            free.update(handed_at=now)
        else:
            free.update(status=Edition.Status.FAILED, reason=UNSENT, notices=[], tries=0, claimed_until=None)
        return
    if not free.update(tries=tries, claimed_until=now + CLAIM):
        return
    try:
        if not Handover.objects.filter(edition=edition).exists():
            edition.notices = notices.on_leaving(edition)
            row.update(notices=edition.notices)
        delivering.hand_over(edition, queue=queue)
    except (DatabaseAway, *AWAY):
        raise
    except Exception:
        logger.exception("Edition %s could not be handed to the outbox, at try %s.", edition.id, tries)
        # A command has nobody to come back later.
        pause = FIRST_PAUSE * 2 ** (tries - 1) if queue else timedelta()
        row.filter(tries=tries).update(claimed_until=timezone.now() + pause)
    else:
        row.update(handed_at=timezone.now(), claimed_until=None)
