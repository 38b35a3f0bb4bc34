"""Takes a queued delivery through one try, so that no recipient gets it twice unless a person says so."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from agent.errors import Refused
from apps.outbox import message, posting, smtp, wording
from apps.outbox.models import Delivery
from apps.outbox.outcome import Outcome
from apps.outbox.settings import DEMO, UNSET, mail_server
from apps.runs.database import outlast
from apps.site.celery import app
from apps.site.stopping import stopping

logger = logging.getLogger(__name__)
Status = Delivery.Status

TERM = timedelta(seconds=15)
FIRST_BACKOFF = timedelta(seconds=5)
LONGEST_BACKOFF = timedelta(hours=1)
LONGEST_WAIT = timedelta(days=1)
"""Of those that a receiver asks for."""
MOST_TRIES = 15
"""With the backoff above, between five and six hours of trying."""
PATIENCE_SECONDS = 120.0
"""How long a try's outcome waits for the database to come back."""
POLL_SECONDS = 0.2


def wake(delivery_id: UUID) -> None:
    try:
        app.send_task("outbox.deliver", [str(delivery_id)])
    except OperationalError as error:
        logger.warning("The queue is out of reach, so %s waits for the sweeper: %s", delivery_id, error)


def deliver(delivery_id: UUID) -> None:
    """Does nothing unless it is queued and due. The queue may deliver a wake-up twice, or late."""
    claimed = None if stopping.is_set() else _claim(delivery_id)
    if claimed is None:
        return
    with _renewed(claimed):
        outcome = _try(claimed)
        # Only this worker knows the outcome, and without it a person would have to find out.
        outlast(lambda: _record(claimed, outcome), PATIENCE_SECONDS)


def flush(among: QuerySet[Delivery]) -> None:
    """For a command with no worker. Waits out a retry or another worker for TIEOUT_MAX_WAIT."""
    deadline = timezone.now() + timedelta(seconds=settings.TIEOUT_MAX_WAIT)
    under_way = among.filter(status__in=Delivery.UNDER_WAY)
    while True:
        recover(under_way)
        for id in list(under_way.filter(due_at__lte=timezone.now()).values_list("id", flat=True)):
            deliver(id)
        if timezone.now() >= deadline or not under_way.filter(due_at__lte=deadline).exists():
            return
        time.sleep(POLL_SECONDS)


def locked() -> QuerySet[Delivery]:
    """Without the payload, which a save would otherwise write again."""
    return Delivery.objects.select_for_update().defer("payload")


def recover(among: QuerySet[Delivery]) -> None:
    """Take back those whose worker has gone silent."""
    for id in list(_lapsed(among).values_list("id", flat=True)):
        with transaction.atomic():
            delivery = _lapsed(locked()).filter(id=id).first()
            if delivery is None:
                continue
            if delivery.status == Status.SENDING:
                reason = f"The worker stopped just as {wording.receiver(delivery)} was taking the message."
                _apply(delivery, Outcome("unknown", reason))
            else:
                _apply(delivery, Outcome("put off", "The worker stopped before it had sent anything."))


def move_on(delivery: Delivery, at: datetime | None) -> None:
    """Queue it for whoever is still owed it, or with no time for that, end it."""
    delivery.in_doubt, delivery.due_at = [], at if delivery.owed else None
    if delivery.due_at:
        delivery.status = Status.QUEUED
    elif delivery.owed or delivery.refused:
        delivery.status = Status.FAILED
    else:
        delivery.status = Status.SENT if delivery.reached else Status.DROPPED


def _lapsed(among: QuerySet[Delivery]) -> QuerySet[Delivery]:
    return among.filter(status__in=[Status.CLAIMED, Status.SENDING], due_at__lt=timezone.now())


@transaction.atomic
def _claim(delivery_id: UUID) -> Delivery | None:
    now, row = timezone.now(), Delivery.objects.filter(id=delivery_id)
    won = row.filter(status=Status.QUEUED, due_at__lte=now).update(
        status=Status.CLAIMED, due_at=now + TERM, fence=F("fence") + 1, tries=F("tries") + 1
    )
    return row.get() if won else None


def _mine(claimed: Delivery, *statuses: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(id=claimed.id, fence=claimed.fence, status__in=statuses)


@contextmanager
def _renewed(claimed: Delivery) -> Iterator[None]:
    """A slow server must not look like a dead worker."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(TERM.total_seconds() / 4):
            try:
                _mine(claimed, Status.CLAIMED, Status.SENDING).update(due_at=timezone.now() + TERM)
            except DatabaseError as error:
                logger.warning("The claim on delivery %s was not renewed: %s", claimed.id, error)
            finally:
                connection.close()

    threading.Thread(target=renew, name="outbox", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _try(claimed: Delivery) -> Outcome:
    if claimed.workspace.is_demo:
        return Outcome("rejected", DEMO)
    if not claimed.is_email:
        return posting.send(claimed, partial(_commit, claimed))
    try:
        server = mail_server()
    except Refused as refusal:
        return Outcome("rejected", str(refusal))
    if server is None:
        # Another process may have the settings that this one lacks.
        return Outcome("put off", UNSET)
    sender, payload = claimed.sender, bytes(claimed.payload)
    if not sender:  # it was written before there was a mail server
        sender, payload = server.sender.addr_spec, message.origin(claimed.id, server.sender) + payload
    return smtp.send(server, sender, claimed.owed, payload, partial(_commit, claimed))


def _commit(claimed: Delivery, to: list[str]) -> bool:
    """The point of no return. Once this is stored, only a known outcome or a person can cause a retry."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # By default a power cut may undo the latest commits, and this one must outlast it.
        connection.cursor().execute("PRAGMA synchronous=FULL")
    now = timezone.now()
    stored = _mine(claimed, Status.CLAIMED).update(status=Status.SENDING, in_doubt=to, due_at=now + TERM)
    # A worker that was paused just here may since have been given up on, and a second copy asked for.
    return bool(stored) and timezone.now() < now + TERM / 2


@transaction.atomic
def _record(claimed: Delivery, outcome: Outcome) -> None:
    delivery = locked().get(id=claimed.id)
    undecided = delivery.status in (Status.CLAIMED, Status.SENDING, Status.UNKNOWN)
    if delivery.fence == claimed.fence and undecided:
        _apply(delivery, outcome)
    elif outcome.accepted and delivery.status in (Status.QUEUED, Status.CLAIMED):
        # Late news that it did go is still in time to stop the second copy that a person asked for.
        delivery.fence += 1
        _apply(delivery, outcome)


def _apply(delivery: Delivery, outcome: Outcome) -> None:
    delivery.reason = outcome.reason
    delivery.refused |= outcome.refused
    if outcome.ended == "unknown":
        delivery.status, delivery.due_at = Status.UNKNOWN, None
    else:
        now = timezone.now()
        if outcome.accepted:
            delivery.reached = list(dict.fromkeys([*delivery.reached, *outcome.accepted]))
            delivery.sent_at = now
        backoff = min(FIRST_BACKOFF * 2 ** (delivery.tries - 1), LONGEST_BACKOFF)
        asked = timedelta(seconds=min(outcome.wait, LONGEST_WAIT.total_seconds()))
        again = outcome.ended != "rejected" and delivery.tries < MOST_TRIES
        move_on(delivery, now + max(backoff, asked) if again else None)
    delivery.save()
