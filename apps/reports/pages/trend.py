"""A report's key figures over its periods, as its issued editions gave them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median_low

from django.urls import reverse

from agent.answer.document import Figure
from agent.conventions.period import Period
from agent.variance.key_figure import Findings, KeyFigure
from agent.variance.section import Section
from apps.answers.cells import Shown
from apps.reports.editions.contents import findings_in
from apps.reports.editions.footing import footing_in
from apps.reports.editions.restatements import Change, restated, signed
from apps.reports.models import Edition, Piece, Report
from apps.reports.pages.history import Pins
from apps.reports.pages.sparkline import Point, Sparkline
from apps.reports.pinning import measure
from apps.reports.setup import Setup

PERIODS = 13
"""So that a month can be seen beside the same one a year before."""
CHARTS = 3
_MOST_EDITIONS = 800


@dataclass(frozen=True)
class Column:
    piece: Piece
    found: Findings
    after_gap: bool = False
    """Whether periods are missing before it."""
    new_method: bool = False


@dataclass(frozen=True, eq=False)
class Row:
    named: KeyFigure
    """As the latest period that has it gives it."""
    points: list[Point]

    @property
    def line(self) -> Sparkline:
        return Sparkline(self.points)


@dataclass(frozen=True)
class Trend:
    section: Section
    columns: list[Column]
    rows: list[Row]

    @property
    def charted(self) -> list[Row]:
        ranked = sorted(self.rows, key=lambda row: (not row.named.lead, not row.named.total))
        return [row for row in self.rows if row in ranked[:CHARTS]]

    @property
    def remarks(self) -> list[str]:
        """What makes a period doubtful, or no match for another."""
        said = [f"The method changed for {one.found.period}." for one in self.columns if one.new_method]
        said += [
            f"There are no figures for the periods between {before.found.period} and {after.found.period}."
            for before, after in pairwise(self.columns)
            if after.after_gap
        ]
        said += [
            f"A check did not hold for {one.found.period}."
            for one in self.columns
            if footing_in(one.piece).failed_checks
        ]
        said += [
            f"The edition for {one.found.period} said that its figures may be partial."
            for one in self.columns
            if one.found.partial
        ]
        points = [point for row in self.rows for point in row.points]
        said += [f"{point.period} has been restated." for point in points if point.restated]
        said += [f"The currency changed for {point.period}." for point in points if point.new_currency]
        return list(dict.fromkeys(said))


def trends_of(report: Report, setup: Setup, pins: Pins) -> list[Trend]:
    """Of the sections that it has now. The number of queries does not grow with its history."""
    sound = report.editions.filter(
        cause__in=Edition.ISSUED, status__in=[Edition.Status.READY, Edition.Status.QUIET]
    ).exclude(handover__approved=False)
    pieces = Piece.objects.filter(edition__in=sound.values("id")[:_MOST_EDITIONS], role=Piece.Role.SECTION)
    pieces = pieces.select_related("edition").prefetch_related("edition__version")
    newest_first = list(pieces.order_by("-edition__due_at", "-edition__finished_at"))
    changes = restated(report)
    rechecks = Piece.objects.filter(run_id__in={change.now_run for change in changes.values()})
    told = {str(run): at for run, at in rechecks.values_list("run_id", "edition__finished_at") if at}

    trends = []
    for section in setup.sections:
        if columns := _columns([piece for piece in newest_first if piece.section == section.key], pins):
            # The latest period's figures first, in its order and under its names.
            named = {one.key: one for column in columns for one in column.found.figures}
            keys = dict.fromkeys(one.key for column in columns[::-1] for one in column.found.figures)
            rows = [Row(named[key], list(_points(columns, key, changes, told))) for key in keys]
            trends.append(Trend(section, columns, rows))
    return trends


def traced(figure: Figure, run_id: str) -> Shown:
    """Signed and in full, whatever its place in the answer made of it."""
    text = signed(figure, figure.value).replace("%", " points" if " point" in figure.display else "%")
    return Shown(text, reverse("figure", args=[run_id, figure.id]), figure.warnings)


def _columns(newest_first: Sequence[Piece], pins: Pins) -> list[Column]:
    """One for each period, from the last edition that covered it."""
    chosen: dict[tuple[date, date], Column] = {}
    passed = set()
    for piece in newest_first:
        # A daily report has thirty editions for one month, and their findings are slow to read.
        asked = _asked(piece).period, _period(piece, pins)
        if asked not in passed and len(chosen) < PERIODS and (found := findings_in(piece)):
            chosen.setdefault((found.end, found.start), Column(piece, found))
        passed.add(asked)
    ordered = [chosen[span] for span in sorted(chosen)]
    steps = [after.found.end - before.found.end for before, after in pairwise(ordered)]
    usual = median_low(list(filter(None, steps)) or [timedelta()])
    return ordered[:1] + [
        Column(
            after.piece,
            after.found,
            after_gap=_skips(before.piece, after.piece, pins, long_step=step * 2 > usual * 3),
            new_method=_new_method(before.piece, after.piece, pins),
        )
        for (before, after), step in zip(pairwise(ordered), steps, strict=True)
    ]


def _skips(before: Piece, after: Piece, pins: Pins, *, long_step: bool) -> bool:
    """By the periods that were asked for, since a balance is found for one day of its month."""
    first, second = _period(before, pins), _period(after, pins)
    if not (first and second) or second.start == first.after:
        return False
    if second.days > 1 and second.start > first.after:
        return True
    # Single days, and periods that overlap as a year to date does, go by the schedule or their usual pace.
    version = after.edition.version
    if not version.setup.schedule:
        return long_step
    between = pins.scheduled(version, _asked(after), before.edition.due_at, after.edition.due_at)
    return any(first.end < one.end < second.end for one in between)


def _new_method(before: Piece, after: Piece, pins: Pins) -> bool:
    old, new = (
        (measure(_asked(one)), _asked(one).period, pins.of(one.edition.version, one.section).method)
        for one in (before, after)
    )
    then, now = footing_in(before), footing_in(after)
    return old != new or bool(now.other_blueprints(then.blueprints) or now.other_views(then))


def _points(
    columns: Sequence[Column],
    key: str,
    changes: Mapping[tuple[str, date, str], Change],
    told: Mapping[str, datetime],
) -> Iterator[Point]:
    currency = None
    for column in columns:
        piece, found = column.piece, column.found
        figure, run = next((one.now for one in found.figures if one.key == key), None), str(piece.run_id)
        change, was = changes.get((piece.section, found.end, key)), ""
        if change and change.period == found.period:
            # A later edition of the same period has the last word.
            if piece.edition.finished_at and told[change.now_run] > piece.edition.finished_at:
                figure, run = change.now, change.now_run
            if _amount(figure) == _amount(change.now):
                was = change.shown[0]
        # A small line may have an amount, and yet have had no room in the edition's table.
        lacking = "not listed" if any(one.key == key and one.now for one in found.unshown) else "no data"
        shown = traced(figure, run) if figure else Shown(lacking, None)
        new_currency = bool(figure and figure.currency and currency and figure.currency != currency)
        currency = (figure and figure.currency) or currency
        yield Point(shown, figure, found.period, column.after_gap, column.new_method, new_currency, was)


def _asked(piece: Piece) -> Section:
    """As `Piece.asked`, without a query for its run."""
    return next(one for one in piece.edition.version.setup.sections if one.key == piece.section)


def _period(piece: Piece, pins: Pins) -> Period | None:
    return pins.period(piece.edition.version, _asked(piece), piece.edition.due_at)


def _amount(figure: Figure | None) -> object:
    return figure and (figure.value, figure.currency)
