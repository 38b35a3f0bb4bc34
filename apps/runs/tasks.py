"""The Celery tasks. Each may be delivered twice, late or never: the database says what is due."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from celery.signals import task_prerun, worker_init, worker_shutting_down
from django.db import close_old_connections
from django.utils import timezone

from agent.errors import Refused
from apps.runs.advance import advance
from apps.runs.database import AWAY, DatabaseAway, cause
from apps.runs.lease import release_all, unheld
from apps.runs.waking import wake
from apps.site.celery import app
from apps.site.startup import check_settings
from apps.site.stopping import stopping

logger = logging.getLogger(__name__)

OVERDUE = timedelta(seconds=3)
"""How long a due run may go unclaimed before its wake-up is taken to be lost."""
GRACE_SECONDS = 20
"""How long a step in hand may take to finish once a worker is told to stop."""


@contextmanager
def left_to_the_next_sweep() -> Iterator[None]:
    try:
        yield
    except (DatabaseAway, *AWAY) as error:
        logger.warning("A task could not use the database, and is left for later: %s", cause(error))


@app.task(name="runs.advance")  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def advance_run(run_id: str) -> None:
    if due := advance(UUID(run_id)):
        wake(UUID(run_id), due)


@app.task(name="runs.sweep")  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def sweep() -> None:
    """Queue again every run whose wake-up or worker was lost."""
    now = timezone.now()
    for run_id in list(unheld().filter(wake_at__lte=now - OVERDUE).values_list("id", flat=True)):
        # Moving the time on keeps a busy queue from filling with wake-ups for one run.
        if unheld().filter(id=run_id, wake_at__lte=now - OVERDUE).update(wake_at=now):
            wake(run_id)


@worker_init.connect  # type: ignore[untyped-decorator]
def _refuse_bad_settings(**_: object) -> None:
    try:
        check_settings()
    except Refused as refusal:
        raise SystemExit(str(refusal)) from None  # Celery would log any other exception, and go on


@task_prerun.connect  # type: ignore[untyped-decorator]
def _check_the_connection(**_: object) -> None:
    """As before a request, so that a thread keeps its connection only while that works."""
    close_old_connections()


@worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _take_no_more_steps(**_: object) -> None:
    stopping.set()
    threading.Thread(target=release_all, args=[GRACE_SECONDS], daemon=True).start()
