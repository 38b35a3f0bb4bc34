"""Stops a run at once."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agent.events import Cancelled
from apps.accounts.models import Member
from apps.outbox import approvals
from apps.runs.models import Run
from apps.runs.storage import append_events, lock


@transaction.atomic
def cancel(member: Member, run: Run) -> None:
    """Does nothing to a run that has finished. One that only awaits an approval keeps its answer, unsent."""
    current = lock(run)
    if current.status == Run.Status.WAITING and approvals.awaited(current):
        approvals.decide(member, current, approved=False)
    else:
        call_off(current, str(member))
    run.refresh_from_db()


@transaction.atomic
def call_off(run: Run, by: str) -> None:
    if not (current := lock(run)).finished:
        for one in [current, *map(lock, current.subthreads.all())]:
            if not one.finished:
                _stop(one, by)


def _stop(run: Run, by: str) -> None:
    # Its holder can now commit nothing, and drops the step in hand as soon as it sees the new fence.
    Run.objects.filter(id=run.id).update(
        status=Run.Status.CANCELLED,
        fence=F("fence") + 1,
        leased_until=None,
        wake_at=None,
        delay_reason="",
        finished_at=timezone.now(),
    )
    append_events(run, [Cancelled(by)])
