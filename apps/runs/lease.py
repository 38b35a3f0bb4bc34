"""Lets one holder at a time advance a run."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.runs.models import Run

logger = logging.getLogger(__name__)

TERM = timedelta(seconds=20)


class LeaseLost(Exception):
    """Another holder has the run now, so this one's work must be dropped."""


def unheld() -> QuerySet[Run]:
    """Runs with work left that nobody is doing."""
    free = Q(leased_until=None) | Q(leased_until__lt=timezone.now())
    return Run.objects.filter(free, status__in=[Run.Status.QUEUED, Run.Status.RUNNING])


@dataclass(frozen=True, eq=False)
class Lease:
    run: Run
    """As it was claimed, with this holder's changes."""

    @classmethod
    def claim(cls, run_id: UUID) -> "Lease | None":
        """Take the run if it is due and free. The queue may deliver a wake-up twice, or late."""
        with transaction.atomic():
            now = timezone.now()
            run = unheld().select_for_update().filter(id=run_id, wake_at__lte=now).first()
            if run is None:
                return None
            if run.leased_until is not None:
                run.crashes += 1
            run.fence += 1
            run.status, run.leased_until = Run.Status.RUNNING, now + TERM
            run.save(update_fields=["crashes", "fence", "status", "leased_until"])
        return cls(run)

    def update(self, **changes: object) -> None:
        """Change the run if it is still this holder's. In a transaction, that also keeps it so."""
        mine = Run.objects.filter(id=self.run.id, fence=self.run.fence, status=Run.Status.RUNNING)
        if not mine.update(**changes):
            raise LeaseLost
        for field, value in changes.items():
            setattr(self.run, field, value)

    def release(self, **changes: object) -> None:
        free = {"status": Run.Status.QUEUED, "leased_until": None, "wake_at": timezone.now()}
        self.update(**free | changes)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep renewing. Otherwise a step longer than the term would be taken over again and again."""
        done = threading.Event()
        _held.append(self)
        threading.Thread(target=self._renew, args=[done], name="lease", daemon=True).start()
        try:
            yield
        except KeyboardInterrupt:
            with suppress(LeaseLost):
                self.release()
            raise
        finally:
            done.set()
            _held.remove(self)

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(TERM.total_seconds() / 4):
            try:
                self.update(leased_until=timezone.now() + TERM)
            except LeaseLost:
                return
            except DatabaseError as error:
                logger.warning("The lease on run %s was not renewed: %s", self.run.id, error)
            finally:
                connection.close()


_held: list[Lease] = []


def release_all(grace_seconds: float) -> None:
    """Give back what this process holds as it stops, so that the next one need not wait out the term."""
    deadline = time.monotonic() + grace_seconds
    while _held and time.monotonic() < deadline:
        time.sleep(0.05)
    for lease in list(_held):
        with suppress(LeaseLost):
            lease.release()
