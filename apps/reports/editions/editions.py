"""Takes an edition from its start to its readers: its sections, then rechecks, then investigations."""

import logging
import time
import uuid
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agent.answer.markup import printable
from agent.errors import Refused
from apps.accounts.models import Member
from apps.reports.delivery import delivering, handing
from apps.reports.editions import investigations, notices, pieces, rechecks, sections, turns
from apps.reports.models import Destination, Edition, Piece, Report
from apps.runs import advance as runs
from apps.runs.database import AWAY, DatabaseAway, brief_transaction
from apps.runs.lease import unheld
from apps.site.stopping import stopping

logger = logging.getLogger(__name__)

INTERRUPTED = timedelta(hours=6)
"""Longer than all the limits on its runs, so Tieout was down, and what the edition has read is old."""
LOOK_SECONDS = 0.2
OWN_FAULT = "Tieout met a fault of its own. The cause is in its log."


def begin(
    report: Report,
    cause: str,
    *,
    due_at: datetime | None = None,
    asker: Member | None = None,
    click: str = "",
    test_to: Destination | None = None,
    investigate: bool = False,
    retries: Edition | None = None,
    queue: bool = True,
) -> Edition:
    """One edition for each `due_at` of the schedule, or each `click`, however often this is called.

    A preview or a test spends on the model only with `investigate`.
    """
    if cause == Edition.Cause.SCHEDULE:
        assert due_at, "A scheduled edition is known by its time."
        click = due_at.astimezone(UTC).isoformat()
    id = uuid.uuid5(report.id, f"{cause} {test_to.id if test_to else ''} {click}") if click else uuid.uuid4()
    version = report.version
    details = {
        "workspace_id": report.workspace_id,
        "version": version,
        "cause": cause,
        "asker": asker,
        "test_to": test_to,
        "retries": retries,
        "due_at": due_at or timezone.now(),
        "investigate": version.setup.investigate and (investigate or cause in Edition.ISSUED),
        "approval": version.setup.approval,
    }
    edition, is_new = report.editions.get_or_create(id=id, defaults=details)
    if is_new and queue:
        transaction.on_commit(partial(turns.wake, id))
    return edition


def try_again(member: Member, replaced: Edition, *, queue: bool = True) -> Edition:
    """A new edition for the same period, as the report is set up now. A second call gives the same one."""
    if replaced.status != Edition.Status.FAILED and not delivering.declined(replaced):
        raise Refused("Only an edition that failed or was declined can be tried again.")
    if replaced.report.deleted_at:
        raise Refused("That report has been deleted.")
    return begin(
        replaced.report,
        Edition.Cause.BY_HAND if replaced.cause in Edition.ISSUED else replaced.cause,
        due_at=replaced.due_at,
        asker=member,
        click=f"after {replaced.id}",
        test_to=replaced.test_to,
        investigate=replaced.investigate,
        retries=replaced,
        queue=queue,
    )


def advance(edition_id: UUID, *, queue: bool = True) -> None:
    """Does whatever is due, and never waits for a run. A caller that will do the rest need not `queue` it."""
    edition = Edition.objects.filter(id=edition_id, handed_at=None).first()
    if edition is None or stopping.is_set():
        return
    if edition.status == Edition.Status.WORKING:
        try:
            _work(edition, queue)
        except (DatabaseAway, *AWAY):
            raise
        except Exception:
            if stopping.is_set():  # DuckDB turns Ctrl-C into an error of its own
                raise
            logger.exception("Edition %s failed.", edition_id)
            _end(edition, Edition.Status.FAILED, reason=OWN_FAULT)
        edition.refresh_from_db()
    if edition.status != Edition.Status.WORKING:
        handing.hand(edition, queue)


def finish(edition: Edition) -> Edition:
    """For a command with no worker: advances it and its runs until it has ended. Earlier ones go first."""
    outages: dict[UUID, datetime] = {}
    edition.refresh_from_db()
    while not edition.handed_at:
        if stopping.is_set():
            raise KeyboardInterrupt
        line = [*turns.ahead_of(edition), edition]
        for one in line:
            advance(one.id, queue=False)
        unsettled = Piece.objects.filter(edition__in=line, settled=False)
        busy = [_drive(piece, edition, outages) for piece in unsettled]
        edition.refresh_from_db()
        if not (any(busy) or edition.handed_at):
            time.sleep(LOOK_SECONDS)
    return edition


def _work(edition: Edition, queue: bool) -> None:
    if edition.report.deleted_at:
        _end(
            edition, Edition.Status.FAILED, reason="The report was deleted before this edition was finished."
        )
        return
    if not turns.take_turn(edition, yielding=queue):
        return
    _start_over_if_interrupted(edition)
    for piece in edition.pieces.filter(settled=False).select_related("run"):
        pieces.look_at(piece)
    with brief_transaction():
        if _lock(edition) and not edition.pieces.filter(settled=False).exists():
            _go_on(edition, queue)


def _go_on(edition: Edition, queue: bool) -> None:
    """One run at a time: each then sees the records that the last one saw, and holds only one worker."""
    if broken := edition.pieces.filter(role=Piece.Role.SECTION).exclude(problem="").first():
        reason = f"The section “{broken.asked.title}” could not be made. {broken.problem}"
        _end(edition, Edition.Status.FAILED, reason=reason)
        return
    if sections.start_next(edition, queue) or rechecks.start_next(edition, queue):
        return
    try:
        if investigations.start_next(edition, queue):
            return
        left_out = investigations.notices(edition)
    except Refused as refusal:
        left_out = investigations.notices(edition, str(refusal))
    alarms = notices.alarms(edition)
    said = [*alarms, notices.timing(edition), *notices.of_method(edition), *left_out]
    status = Edition.Status.QUIET if not alarms and _may_stay_quiet(edition) else Edition.Status.READY
    # A business that has gone quiet looks like a file that was not refreshed, so a person must tell which.
    approval = edition.approval or bool(notices.partial(edition))
    _end(edition, status, notices=[printable(notice) for notice in said if notice], approval=approval)


def _may_stay_quiet(edition: Edition) -> bool:
    """What a person sends is sent. A preview or a test shows what the schedule would do."""
    first = edition
    while first.retries:
        first = first.retries
    if not edition.version.setup.quiet or first.cause == Edition.Cause.BY_HAND:
        return False
    found = (piece.found for piece in edition.pieces.filter(role=Piece.Role.SECTION))
    return not any(figure.material for one in found for figure in one.figures)


def _start_over_if_interrupted(edition: Edition) -> None:
    """Only once, so that it ends. After a second time, records that are too old fail it as stale."""

    def interrupted() -> bool:
        late = edition.started_at and timezone.now() - edition.started_at > INTERRUPTED
        return bool(late) and not edition.pieces.filter(role=Piece.Role.SET_ASIDE).exists()

    if interrupted():
        with brief_transaction():
            if _lock(edition) and interrupted():
                pieces.abandon(edition)
                edition.pieces.update(role=Piece.Role.SET_ASIDE, settled=True)
                edition.started_at = timezone.now()
                edition.save(update_fields=["started_at"])


def _lock(edition: Edition) -> bool:
    """Says whether it is still working."""
    edition.refresh_from_db(from_queryset=Edition.objects.select_for_update(no_key=True))
    return edition.status == Edition.Status.WORKING


@transaction.atomic
def _end(edition: Edition, status: str, **said: object) -> None:
    working = Edition.objects.filter(id=edition.id, status=Edition.Status.WORKING)
    if working.update(status=status, finished_at=timezone.now(), **said):
        pieces.abandon(edition)
        edition.pieces.filter(settled=False).update(settled=True, problem="The edition ended first.")


def _drive(piece: Piece, edition: Edition, outages: dict[UUID, datetime]) -> bool:
    """Says whether there was anything to do. A command waits out an outage only for TIEOUT_MAX_WAIT."""
    now, patience = timezone.now(), settings.TIEOUT_MAX_WAIT
    if parked := pieces.parked_run(piece.run):
        deadline = outages.setdefault(piece.run_id, now + timedelta(seconds=patience))
        if parked.wake_at and parked.wake_at > max(deadline, now):
            problem = f"{parked.delay_reason} This outlasts TIEOUT_MAX_WAIT ({patience} seconds)."
            if piece.edition_id == edition.id:
                pieces.give_up(piece, problem)
            else:  # the schedule's edition has longer, and is not this command's to fail
                _end(edition, Edition.Status.FAILED, reason=f"An earlier edition is still waiting. {problem}")
            return True
    else:
        outages.pop(piece.run_id, None)
    due = list((unheld() & piece.run.with_subthreads()).filter(wake_at__lte=now))
    for run in due:
        runs.advance(run.id, retry_by=outages.get(piece.run_id), patience=patience)
    return bool(due)
