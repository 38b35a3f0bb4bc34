"""What a report's address serves: a row for each key figure of the latest edition that may leave."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache, partial

from django.urls import reverse
from django.utils import timezone

from agent.answer.document import Figure
from agent.answer.formats import NOT_AVAILABLE, shifted
from agent.variance.key_figure import Findings, KeyFigure
from apps.exports.csv_lines import csv_lines
from apps.exports.pack import FICTIONAL, absolute
from apps.reports.delivery import delivering
from apps.reports.editions import contents
from apps.reports.feeds import feeds
from apps.reports.models import Edition, Feed, Piece, Report
from connectors.core.tables import Unit, Value

COLUMNS = (
    *("key", "value", "comparison", "change", "change_percent", "unit", "currency", "section", "figure"),
    *("period", "period_start", "period_end", "against", "material", "favourable"),
    *("computed_at", "status", "note", "warnings", "trace"),
)
"""Sheets look these up by their place, so a new one goes last."""

_GRACE = timedelta(minutes=15)

Fields = dict[str, Value]


def key_figures_csv(feed: Feed) -> bytes:
    """Reads no evidence and no source."""
    report = feed.report
    served, passed_over = _latest(feed)
    doubts = list(_doubts(report, passed_over))
    notes = [*[FICTIONAL] * report.workspace.is_demo, *doubts, *(served.notices if served else ())]
    rows = list(_rows(served)) if served else []
    state: Fields = {"status": "stale" if doubts else "current"}
    if not rows:
        # Headings alone would look like a report of nothing, or of zero.
        rows, state = [{"value": NOT_AVAILABLE}], {"status": "no data"}
        notes.insert(
            0, "The latest edition has no key figure." if served else "There is no edition to serve."
        )
    state["note"] = " ".join(notes)
    return b"".join(csv_lines([COLUMNS, *([(row | state).get(name) for name in COLUMNS] for row in rows)]))


def _latest(feed: Feed) -> tuple[Edition | None, Edition | None]:
    """The edition to serve, and the newest one that was passed over for it."""
    lapse = cache(partial(feeds.lapse, feed))
    editions = feed.report.editions.filter(cause__in=Edition.ISSUED).select_related("version")
    passed_over = None
    for edition in editions.order_by("-due_at", "-created_at").iterator():
        if delivering.released(edition) and not lapse(edition.version):
            return edition, passed_over
        passed_over = passed_over or edition
    return None, passed_over


def _doubts(report: Report, passed_over: Edition | None) -> Iterator[str]:
    """Why the figures may not be the newest."""

    def day(moment: datetime) -> str:
        return f"{moment.astimezone(report.workspace.zone):%Y-%m-%d}"

    if passed_over:
        yield f"The edition due on {day(passed_over.due_at)} {_fate(passed_over)}."
    if report.paused_at:
        yield f"The report has been paused since {day(report.paused_at)}."
    elif report.next_at and report.next_at + _GRACE < timezone.now():
        yield f"The edition due on {day(report.next_at)} has not begun."


def _fate(edition: Edition) -> str:
    if edition.status == Edition.Status.FAILED:
        return "failed"
    if edition.status == Edition.Status.WORKING:
        return "is still running"
    if delivering.released(edition):
        return "reads other records than this address was made for. An owner can make a new address"
    return "was not approved" if delivering.declined(edition) else "waits for approval"


def _rows(edition: Edition) -> Iterator[Fields]:
    pieces = {piece.section: piece for piece in edition.pieces.filter(role=Piece.Role.SECTION)}
    computed_at = (edition.finished_at or edition.created_at).replace(microsecond=0)
    for section in edition.version.setup.sections:
        piece = pieces.get(section.key)
        if piece and (findings := contents.findings_in(piece)):
            # With those that the table left out, so that a row does not come and go with its size.
            for figure in (*findings.figures, *findings.unshown):
                names: Fields = {"key": f"{section.key}/{figure.key}", "section": section.title}
                yield names | _fields(figure, findings, piece) | {"computed_at": computed_at}


def _fields(figure: KeyFigure, findings: Findings, piece: Piece) -> Fields:
    shown = [one for one in (figure.now, figure.then, figure.change, figure.percent) if one]
    warnings = [*findings.cautions, *(text for one in shown for text in one.warnings)]
    id = shown[0].id if shown else ""
    trace = reverse("figure", args=[piece.run_id, id]) if id else reverse("run", args=[piece.run_id])
    return {
        "value": _value(figure.now),
        "comparison": _value(figure.then),
        "change": _value(figure.change),
        "change_percent": _value(figure.percent, as_percent=True),
        "unit": shown[0].unit.value if shown else None,
        "currency": next((one.currency for one in shown if one.currency), None),
        "figure": figure.label,
        "period": findings.period,
        "period_start": findings.start,
        "period_end": findings.end,
        "against": findings.against,
        "material": figure.material,
        "favourable": figure.favourable,
        "warnings": " ".join(dict.fromkeys(warnings)),
        "trace": absolute(trace),
    }


def _value(figure: Figure | None, *, as_percent: bool = False) -> Value:
    if figure is None or figure.value is None:
        return NOT_AVAILABLE  # a formula that looks up an empty cell shows a zero
    return shifted(figure.value, 2) if as_percent and figure.unit is not Unit.PERCENT else figure.value
