"""Carries a run forward, for a Celery task and for the command line alike."""

import logging
import os
import time
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.utils import timezone

from agent.contract import Brief, Contract
from agent.errors import Abandoned, Delayed, Paused, Refused
from agent.events import Failed, ModelReplied, StretchOpened
from agent.model.errors import until_mended
from agent.model.settings import ModelSettings
from agent.storage import load
from apps.definitions.services import pinned
from apps.outbox.approvals import can_send
from apps.runs import follow_ups, inbox, subthreads
from apps.runs.apart import survives
from apps.runs.database import AWAY, DatabaseAway, cause, outlast
from apps.runs.lease import SUSPECT, Lease, LeaseLost
from apps.runs.models import Run
from apps.runs.reading import Noting
from apps.runs.recording import record, record_step
from apps.runs.storage import RunResults, archive_of, engine_for, recent_events
from apps.site.stopping import stopping
from apps.usage.services import month_left
from connectors.core.errors import SourceError

logger = logging.getLogger(__name__)

SLICE_SECONDS = 20.0
PATIENCE_SECONDS = 900.0
"""How long a holder waits for the database to come back."""
MOST_DELAYS = 150
"""With the backoff below, about twelve hours of trying."""
LONGEST_BACKOFF = timedelta(minutes=5)
LONGEST_DELAY = timedelta(hours=25)
MOST_CRASHES = SUSPECT + 3
OWN_FAULT = "Tieout met a fault of its own and gave no answer. The cause is in its log."
DEADLY = (
    "One step stopped or hung its process each time it was taken. It may need more memory than there is. "
    "Ask a narrower question."
)


def advance(
    run_id: UUID,
    seconds: float = SLICE_SECONDS,
    retry_by: datetime | None = None,
    patience: float = PATIENCE_SECONDS,
) -> datetime | None:
    """Take steps for about that long. Returns when the run is next due, if this call left it waiting.

    Backoff is cut short at `retry_by`, so that a caller who will stop waiting then gets one last try.
    """
    lease = None if stopping.is_set() else Lease.claim(run_id)
    if lease is None:
        return None
    try:
        with lease.held():
            if lease.run.crashes < SUSPECT:
                work(lease, seconds, retry_by, patience)
            else:
                _work_apart(lease)
    except (LeaseLost, Abandoned):
        logger.info("Run %s was cancelled or passed on, so the step in hand was dropped.", run_id)
        return None
    return lease.run.wake_at


def work(
    lease: Lease, seconds: float, retry_by: datetime | None = None, patience: float = PATIENCE_SECONDS
) -> None:
    """Take steps until the run ends, must wait or has had its time, and then give up the lease."""
    noting = Noting(lease)
    try:
        _take_steps(lease, seconds, patience, noting)
    except Paused:
        noting.flush()
        # It is getting somewhere, so earlier waits and crashes no longer count against it.
        outlast(partial(lease.release, delays=0, delay_reason="", retry_after=None, crashes=0), patience)
    except Delayed as delay:
        noting.flush()
        outlast(partial(_park, lease, delay, retry_by), patience)
    except AWAY as error:
        # The next holder starts from what is stored, whether or not this step's commit went through.
        logger.warning("Run %s lost its database: %s", lease.run.id, cause(error))
        outlast(partial(_park, lease, Delayed("Tieout's database had a fault."), retry_by), patience)
    except (LeaseLost, Abandoned, DatabaseAway):
        raise
    except Exception as error:
        lease.watch.check()
        if stopping.is_set():  # DuckDB turns Ctrl-C into an error of its own, which is no fault of the run
            lease.release()
        elif isinstance(error, Refused | SourceError):
            _fail(lease, str(error))
        else:
            logger.exception("Run %s failed.", lease.run.id)
            _fail(lease, OWN_FAULT)


def _work_apart(lease: Lease) -> None:
    run = lease.run
    # A process that is being stopped may have had its children stopped first.
    crashes = run.crashes + (not survives(run.id, run.fence, lease.watch) and not stopping.is_set())
    try:
        if crashes >= MOST_CRASHES:
            _fail(lease, DEADLY)
        else:
            lease.release(crashes=crashes)
    except LeaseLost:  # as it should be: the child has stored its step, and given up the lease
        run.refresh_from_db(fields=["wake_at"])


def _take_steps(lease: Lease, seconds: float, patience: float, noting: Noting) -> None:
    from agent.step import step  # slow to import, and only a process that advances a run needs it

    run = lease.run
    contract = contract_of(run)
    results = RunResults(run)
    engine = replace(engine_for(run, results), show=noting)
    deadline = lease.watch.slice_ends = time.monotonic() + seconds
    if run.earlier:
        from apps.runs.repeats import repeat_events

        record(lease, repeat_events(run, run.earlier, contract, engine), results)
        return
    model = None
    if contract.blueprint is None:
        from agent.model.client import Model  # likewise the SDK

        settings = ModelSettings.from_environment(os.environ)
        if not settings.configured:  # whoever started the run had a key, and may yet carry it on
            raise until_mended("The process that took up this run has no model key. Set ANTHROPIC_API_KEY.")
        resumed = run.root.events.filter(kind=ModelReplied.kind).exists()
        model = Model(settings, lease.watch.abandoned, resumed=resumed)
    events, archive = recent_events(run), partial(archive_of, run)
    while True:
        lease.watch.progress()
        new = (
            follow_ups.arrivals(run, events, engine)
            or subthreads.arrivals(run, events)
            or inbox.arrivals(run)
            or step(contract, events, engine, model, archive=archive, month=month_left(run.workspace))
        )
        if not new:
            raise RuntimeError("A step gave no event, so the run would never end.")
        if not record_step(lease, new, results, patience):
            return
        noting([])
        events = new if isinstance(new[0], StretchOpened) else events + new
        if stopping.is_set() or time.monotonic() >= deadline:
            lease.release()
            return


def contract_of(run: Run) -> Contract:
    return Contract(
        run.question,
        run.max_steps,
        run.blueprint or None,
        run.parameters,
        run.max_tokens,
        run.max_cost,
        definitions=pinned(run.root),
        can_send=can_send(run.workspace),
        brief=load(Brief, run.brief) if run.brief else None,
        attached=run.attached,
        unattended=run.unattended,
    )


def _fail(lease: Lease, reason: str) -> None:
    record(lease, [Failed(reason)])


def _park(lease: Lease, delay: Delayed, retry_by: datetime | None) -> None:
    now, delays = timezone.now(), lease.run.delays + 1
    backed_off = now + timedelta(seconds=min(2 ** (delays - 1), LONGEST_BACKOFF.total_seconds()))
    if retry_by and now < retry_by < backed_off:
        backed_off = retry_by
    wake_at = max(delay.at or now, backed_off)
    if delays > MOST_DELAYS:
        _fail(lease, f"{delay.reason} Tieout gave up after {delays} tries. Ask again later.")
    elif wake_at > now + LONGEST_DELAY:
        _fail(lease, f"{delay.reason} The wait would be more than a day. Ask again later.")
    else:
        # PostgreSQL cannot hold a NUL, and the reason may quote a vendor.
        reason = delay.reason.replace("\0", "")
        lease.release(wake_at=wake_at, delays=delays, delay_reason=reason, retry_after=delay.at)
