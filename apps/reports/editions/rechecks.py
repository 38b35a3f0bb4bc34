"""Repeats the sections of earlier editions, to learn whether their figures still stand."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import QuerySet

from apps.reports.delivery import delivering, readers
from apps.reports.editions import pieces
from apps.reports.models import Edition, Piece
from apps.runs.services import repeat

PERIODS = 3
"""How many before the edition's own. That one is rechecked too, if it has been reported before."""


def start_next(edition: Edition, queue: bool) -> Piece | None:
    if pieces.time_left(edition, Piece.Role.RECHECK) <= timedelta():
        return None
    if (told := next(unmade(edition), None)) is None:
        return None
    click = f"{edition.id} {edition.pieces.count()}"
    run = repeat(edition.report.owner, told.run, click=click, unattended=True, queue=queue)
    return pieces.add(edition, told.section, Piece.Role.RECHECK, run, told.original or told)


def unmade(edition: Edition) -> Iterator[Piece]:
    """For each period that is still to be rechecked, the piece whose figures the readers last had."""
    made = edition.pieces.filter(role=Piece.Role.RECHECK)
    done = set(made.values_list("section", "original__first_day", "original__last_day"))
    earlier = Piece.objects.filter(Piece.TELLS, edition__in=readers.issued_before(edition))
    for own in edition.pieces.filter(role=Piece.Role.SECTION):
        found, count = own.found, 0
        same = earlier.filter(section=own.section, last_day__lte=found.end).order_by(
            "-last_day", "-first_day"
        )
        for start, end in same.values_list("first_day", "last_day").distinct()[: readers.FURTHEST]:
            if (own.section, start, end) not in done:
                if (told := _told(same.filter(first_day=start, last_day=end))) is None:
                    continue
                yield told
            count += (start, end) != (found.start, found.end)
            if count == PERIODS:
                break


def _told(pieces: QuerySet[Piece]) -> Piece | None:
    """A quiet edition had nothing to tell. If nobody is known to have any, they may have seen the first."""
    tellings = pieces.select_related("edition__version").defer("findings", "footing", "changes")
    latest = list(tellings.order_by("-edition__finished_at", "id"))
    known = (
        one for one in latest if one.edition.status == Edition.Status.QUIET or readers.received(one.edition)
    )
    seen = (one for one in reversed(latest) if delivering.released(one.edition))
    return next(known, None) or next(seen, None)
