"""Repeats the sections of earlier editions, to learn whether their figures still stand."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from apps.reports import delivering, pieces, readers
from apps.reports.models import Edition, Piece
from apps.runs.services import repeat

PERIODS = 3
"""How many before the edition's own. That one is rechecked too, if it has been reported before."""

_Span = tuple[date, date]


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
    made = edition.pieces.filter(role=Piece.Role.RECHECK).select_related("original")
    done = {(one.section, _span(one.original)) for one in made if one.original}
    for own in edition.pieces.filter(role=Piece.Role.SECTION):
        yield from (told for told in _told(edition, own) if (own.section, _span(told)) not in done)


def _told(edition: Edition, own: Piece) -> Iterator[Piece]:
    earlier = Piece.objects.filter(edition__in=readers.issued_before(edition), section=own.section)
    candidates = earlier.filter(role=Piece.Role.SECTION) | earlier.filter(role=Piece.Role.RECHECK).exclude(
        changes=[]
    )
    received, by_period = cache(readers.received), dict[_Span, list[Piece]]()
    ordered = candidates.select_related("edition", "run").order_by("-edition__finished_at", "id")
    for piece in ordered.defer("run__method", "footing"):
        if piece.found.end <= own.found.end and _was_over(piece):
            by_period.setdefault(_span(piece), []).append(piece)
    count = 0
    for span in sorted(by_period, key=lambda span: span[::-1], reverse=True):
        tellings = by_period[span]
        # A quiet edition had nothing to tell. If nobody is known to have any, they may have seen the first.
        known = (
            one for one in tellings if one.edition.status == Edition.Status.QUIET or received(one.edition)
        )
        seen = (one for one in reversed(tellings) if delivering.released(one.edition))
        if told := next(known, None) or next(seen, None):
            yield told
            count += span != _span(own)
        if count == PERIODS:
            return


def _span(piece: Piece) -> _Span:
    return piece.found.start, piece.found.end


def _was_over(piece: Piece) -> bool:
    """The figures of a period that was still running were bound to move."""
    run = piece.run
    return piece.found.end < run.created_at.astimezone(ZoneInfo(run.time_zone)).date()
