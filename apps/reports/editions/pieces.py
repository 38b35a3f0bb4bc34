"""Watches one of an edition's runs, and reads it once it has ended."""

import json
from datetime import timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from agent.answer.document import Answer
from agent.answer.staleness import STALE, age
from agent.context import sources
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.events import Cancelled
from agent.storage import dump
from agent.variance.key_figure import Findings
from agent.variance.reading import findings_of
from apps.reports.editions import restatements
from apps.reports.editions.footing import Footing, beneath
from apps.reports.models import Edition, Piece
from apps.runs import services
from apps.runs.cancelling import call_off
from apps.runs.models import FetchUse, Run
from apps.runs.storage import archive_of
from connectors.core.silence import silent_since

LIMITS: dict[str, timedelta] = {
    Piece.Role.SECTION: timedelta(hours=2),
    Piece.Role.RECHECK: timedelta(minutes=30),
    Piece.Role.INVESTIGATION: timedelta(minutes=20),
}
"""How long an edition waits for all its runs of each role together."""
LONGEST_GAP = timedelta(minutes=5)
"""Between two looks. With more, Tieout was down, which is not held against the run."""
_BY = "its report"


def add(edition: Edition, section: str, role: str, run: Run, original: Piece | None = None) -> Piece:
    """The run sees the records that the edition's earlier runs saw, and does not fetch them again."""
    earlier = edition.pieces.filter(role__in=[Piece.Role.SECTION, Piece.Role.RECHECK])
    # In their order, which decides the version of a record that is in several.
    seen = FetchUse.objects.filter(run__piece__in=earlier).values_list("fetch_id", flat=True)
    FetchUse.objects.bulk_create(
        FetchUse(workspace_id=run.workspace_id, run=run, fetch_id=id) for id in dict.fromkeys(seen)
    )
    return edition.pieces.create(
        workspace_id=edition.workspace_id, section=section, role=role, run=run, original=original
    )


def time_left(edition: Edition, role: str) -> timedelta:
    spent: timedelta | None = edition.pieces.filter(role=role).aggregate(all=Sum("waited"))["all"]
    return LIMITS[role] - (spent or timedelta())


def look_at(piece: Piece) -> None:
    """Settles it if its run has ended or has had its time. Of two workers that do, the first stands."""
    run, now = piece.run, timezone.now()
    unsettled = Piece.objects.filter(id=piece.id, settled=False)
    if run.finished:
        try:
            unsettled.update(settled=True, **_read(piece))
        except Refused as refusal:
            unsettled.update(settled=True, problem=str(refusal).replace("\0", ""))
        return
    waited = piece.waited + max(timedelta(), min(now - piece.looked_at, LONGEST_GAP))
    unsettled.filter(looked_at=piece.looked_at).update(waited=waited, looked_at=now)
    left, parked = time_left(piece.edition, piece.role), parked_run(run)
    if run.status == Run.Status.WAITING:
        give_up(piece, "It stopped to wait for a person.")
    elif left <= timedelta() or (parked and parked.retry_after and parked.retry_after > now + left):
        delay = f"{parked.delay_reason} " if parked else ""
        give_up(piece, f"{delay}It could not finish within the limit of {age(LIMITS[piece.role])}.")


def parked_run(run: Run) -> Run | None:
    return run.with_subthreads().filter(finished_at=None, delays__gt=0).first()


@transaction.atomic
def give_up(piece: Piece, problem: str) -> None:
    """It uses up its role's time, since the next run would most likely wait for the same thing."""
    ending = {"settled": True, "problem": problem, "waited": LIMITS[piece.role]}
    if Piece.objects.filter(id=piece.id, settled=False).update(**ending):
        call_off(piece.run, _BY)


def abandon(edition: Edition) -> None:
    for run in Run.objects.filter(piece__edition=edition, finished_at=None):
        call_off(run, _BY)


def _read(piece: Piece) -> dict[str, object]:
    """Raises `Refused` if nothing of it may be used."""
    run = piece.run
    if (answer := services.answer_of(run)) is None:
        cancelled = services.last_event(run, Cancelled)
        raise Refused(f"Its run was cancelled by {cancelled.by}." if cancelled else services.failure_of(run))
    engine = services.engine_for(run)
    footing = Footing.of(answer, engine)
    _require_sound_sources(run, answer, footing)
    if piece.role == Piece.Role.INVESTIGATION:
        return {}
    findings = findings_of(piece.asked, answer, engine)
    _require_whole_period(findings, answer, engine)
    moved = restatements.moved(piece, findings, footing) if piece.role == Piece.Role.RECHECK else []
    # Those of an unfinished period are bound to move. It was cut at the day it was due, however late it ran.
    over = findings.end < (engine.asked_on or engine.today)
    days = {"first_day": findings.start, "last_day": findings.end} if over else {}
    return {
        **days,
        "findings": json.dumps(dump(findings)),
        "footing": json.dumps(dump(footing)),
        "changes": [dump(change) for change in moved],
    }


def _require_sound_sources(run: Run, answer: Answer, footing: Footing) -> None:
    if gone := run.sources.filter(name__in=footing.sources).exclude(disconnected_at=None).first():
        raise Refused(f"The source {gone.name} was disconnected. An owner can reconnect it on its page.")
    stale = [notice for notice in answer.notices if notice.startswith(STALE)]
    if problems := [*sources.notices(archive_of(run)), *stale]:
        raise Refused(problems[0])


def _require_whole_period(findings: Findings, answer: Answer, engine: Engine) -> None:
    """A source may answer well, and yet have had no news since before the period's end."""
    for result in beneath(answer, engine):
        for key, table in result.recipe.tables.items():
            for warning in table.warnings:
                if (day := silent_since(warning)) and day <= findings.end:
                    raise Refused(f"{key} is stale. {warning}")
