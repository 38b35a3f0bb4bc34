"""The Celery tasks that run reports. Each may be delivered twice, late or never."""

from collections.abc import Sequence
from uuid import UUID

from celery.signals import task_postrun

from apps.reports.editions import turns
from apps.reports.models import Piece
from apps.runs.tasks import advance_run, left_to_the_next_sweep
from apps.site.celery import app


@app.task(name="reports.advance")  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def advance(edition_id: str) -> None:
    from apps.reports.editions import editions  # slow to import, and many workspaces have no report

    editions.advance(UUID(edition_id))


@app.task(name="reports.sweep")  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def sweep() -> None:
    turns.sweep()


@app.task(name="reports.tick")  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def tick() -> None:
    from apps.reports.schedule import scheduler

    scheduler.tick()


@task_postrun.connect  # type: ignore[untyped-decorator]
@left_to_the_next_sweep()
def _wake_the_edition(sender: object, args: Sequence[str], **_: object) -> None:
    """As soon as one of its runs has ended, so that the next need not wait for the sweeper."""
    if getattr(sender, "name", "") == advance_run.name:
        ended = Piece.objects.filter(run_id=args[0], settled=False, run__finished_at__isnull=False)
        for edition_id in ended.values_list("edition_id", flat=True):
            turns.wake(edition_id)
