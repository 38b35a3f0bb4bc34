"""The figures of earlier periods that are no longer as they were reported."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction

from agent.answer.document import Figure
from agent.answer.formats import display, rounded, shifted
from agent.answer.markup import printable
from agent.engine.records import QUOTIENT_PLACES, Cell
from agent.storage import load
from agent.variance.key_figure import Findings
from apps.reports.editions.footing import Footing, footing_in
from apps.reports.models import Edition, Piece, Report
from apps.runs.storage import repeated_of, resettled
from connectors.core.tables import Unit

_UNCHANGED = {"entered", "left"}


@dataclass(frozen=True)
class Change:
    """One key figure, as it was told and as it is now. It is kept as JSON, so a new field needs a default."""

    section: str
    key: str
    label: str
    period: str
    end: date
    """The last day of the period that the section was for."""
    compared: bool
    """Whether the figure is the one that the period was set against, and not its own."""
    was: Figure | None
    now: Figure | None
    """None where there is no such row. One that its answer does not show has no id."""
    was_run: str
    now_run: str
    restated: bool
    """False if it moved though no record did."""
    caution: str = ""
    """What else has changed that can move a figure."""
    lead: bool = False

    @property
    def difference(self) -> Decimal | None:
        was, now = self.was, self.now
        if not (was and now) or was.value is None or now.value is None:
            return None
        if was.value and now.value and was.currency != now.currency:
            return None
        places = max(-int(one.as_tuple().exponent) for one in (was.value, now.value, Decimal(0)))
        return rounded(Fraction(now.value) - Fraction(was.value), min(places, QUOTIENT_PLACES))

    @property
    def shown(self) -> tuple[str, str, str]:
        """Was, now and the difference: signed and in full, whatever the answer made of them."""
        was, now = (signed(one, one.value) if one else "no data" for one in (self.was, self.now))
        like = self.now if self.now and self.now.value else self.was
        if (gap := self.difference) is None or like is None:
            return was, now, "n/a"
        return was, now, "+" * (gap > 0) + signed(like, gap).replace("%", " points")


def moved(piece: Piece, now: Findings, footing: Footing) -> list[Change]:
    """What a recheck found. It went by the earlier run's own pinned method, so a new pin moves nothing."""
    run, told = piece.run, Piece.objects.get(run__repeats=piece.run)
    repeated, before, then = repeated_of(run), footing_in(told), told.found
    assert repeated
    upgraded = [*footing.other_blueprints(before.blueprints), *footing.other_views(before)]
    restated = any(table.counts.keys() - _UNCHANGED for table in repeated.tables) or (
        not upgraded and any(not table.data for table in repeated.tables)
    )
    sources = sorted(set(resettled(told.run).values()).intersection(footing.sources))
    others = [f"the SQL of {what}" for what in upgraded]
    # Its Python can move a figure too, but differs in most releases, so it is named only when one has moved.
    others += ["the release of Tieout"] * (not upgraded and footing.release != before.release)
    others += [f"the settings of {one}" for one in sources]
    against = f"{then.against} for {then.period}" if piece.asked.against == "budget" else then.against

    old, new = ({figure.key: figure for figure in (*one.figures, *one.unshown)} for one in (then, now))
    changes = []
    for side, period in ("now", then.period), ("then", against):
        for key, figure in (old | new).items():
            was, found = (getattr(one.get(key), side, None) for one in (old, new))
            if _amount(was) != _amount(found):
                where = (piece.section, key, printable(figure.label), period, then.end, side == "then")
                runs = str(told.run_id), str(run.id)
                changes.append(Change(*where, was, found, *runs, restated, " and ".join(others), figure.lead))
    return changes


def changes_in(edition: Edition) -> list[Change]:
    """Each once, though a period is in its own edition and in the next one's comparison."""
    changes = list(_stored(edition.pieces.all()))
    own = {_move(one) for one in changes if not one.compared}
    return [one for one in changes if not (one.compared and _move(one) in own)]


def restated(report: Report) -> dict[tuple[str, date, str], Change]:
    """For a history: the latest restatement, by section, period's last day and figure's key. One query."""
    pieces = Piece.objects.filter(
        edition__report=report, edition__cause__in=Edition.ISSUED, edition__status=Edition.Status.READY
    )
    changes = _stored(pieces.filter(role=Piece.Role.RECHECK).exclude(changes=[]).only("role", "changes"))
    own = (one for one in changes if one.restated and not one.compared)
    return {(one.section, one.end, one.key): one for one in own if one.now is None or one.now.id}


def _stored(pieces: Iterable[Piece]) -> Iterator[Change]:
    rechecks = (piece for piece in pieces if piece.role == Piece.Role.RECHECK)
    return (load(Change, change) for piece in rechecks for change in piece.changes)


def _move(change: Change) -> object:
    return change.section, change.period, change.key, _amount(change.was), _amount(change.now)


def _amount(figure: Figure | None) -> tuple[Decimal, str | None] | None:
    """A row that comes or goes with nothing in it is no change."""
    return (figure.value, figure.currency) if figure and figure.value else None


def signed(like: Figure, number: Decimal | None) -> str:
    if like.unit is not Unit.RATIO:
        return display(Cell(number, like.currency), like.unit)
    if number is not None and re.search("%| points", like.display):
        return display(Cell(shifted(number, 2)), Unit.PERCENT)
    return display(Cell(number), Unit.RATIO)
