"""What a repeat found, as its page shows it."""

from dataclasses import dataclass, field, replace
from uuid import UUID

from django.http import HttpRequest
from django.urls import reverse

from agent.engine.engine import Engine
from agent.errors import Refused
from agent.repeat import records
from agent.repeat.event import Compared, Repeated, Side, TableChanges
from agent.repeat.records import KINDS, RecordChange
from apps.answers.cells import Shown
from apps.runs.models import Run
from apps.runs.storage import repeated_of
from apps.site.paging import Page, page_of

FIGURES_A_PAGE = RECORDS_A_PAGE = 25


@dataclass(frozen=True)
class FigureRow:
    figure: Compared
    then: Shown | None
    now: Shown | None


@dataclass(frozen=True)
class RecordRow:
    id: str
    link: str | None
    kind: str
    remarks: list[str]
    edits: list[tuple[str, str | None, str | None]]
    values: list[tuple[str, str]]
    """The other columns that are not blank."""


@dataclass(frozen=True)
class TableSection:
    changes: TableChanges
    counts: list[tuple[str, int]]
    page: Page
    rows: list[RecordRow] = field(default_factory=list)
    problem: str = ""


@dataclass(frozen=True)
class Comparison:
    repeated: Repeated
    moved: int
    page: Page
    figures: list[FigureRow]
    tables: list[TableSection]

    @property
    def records(self) -> int:
        return sum(table.page.count for table in self.tables)

    @property
    def uncompared(self) -> list[str]:
        return [table.table for table in self.repeated.tables if not table.data]


def comparison_of(request: HttpRequest, run: Run, engine: Engine) -> Comparison | None:
    repeated = repeated_of(run) if run.earlier_id else None
    if repeated is None or run.earlier_id is None:
        return None
    moved = [figure for figure in repeated.figures if figure.moved]
    page = _page(request, "figures", len(moved), FIGURES_A_PAGE)
    figures = [
        FigureRow(figure, _shown(run.earlier_id, figure.then), _shown(run.id, figure.now))
        for figure in moved[page.offset : page.last]
    ]
    tables = [_section(request, engine, f"records-{n}", table) for n, table in enumerate(repeated.tables, 1)]
    return Comparison(repeated, len(moved), page, figures, tables)


def _page(request: HttpRequest, key: str, count: int, size: int) -> Page:
    """Its links lead back to the same part of the page."""
    page = page_of(request, key, count, size)
    previous, next = (address and f"{address}#{key}" for address in (page.previous, page.next))
    return replace(page, previous=previous, next=next)


def _shown(run_id: UUID, side: Side | None) -> Shown | None:
    if side is None:
        return None
    return Shown(
        side.display, reverse("cell", args=[run_id, side.result_id, side.row, side.column]), side.warnings
    )


def _section(request: HttpRequest, engine: Engine, key: str, changes: TableChanges) -> TableSection:
    page = _page(request, key, sum(changes.counts.values()), RECORDS_A_PAGE)
    section = TableSection(changes, [(KINDS[kind], count) for kind, count in changes.counts.items()], page)
    if not page.count:
        return section
    try:
        return replace(
            section, rows=list(map(record_row, records.page(engine.files, changes, page.offset, page.size)))
        )
    except Refused as refusal:
        return replace(section, problem=str(refusal))


def record_row(change: RecordChange) -> RecordRow:
    id = change.record_now or change.record_then or ""
    both = change.record_then and change.record_now
    remarks = [f"was {change.record_then}"] if both and change.record_then != id else []
    if change.kind == "changed" and change.counted_then != change.counted_now:
        remarks.append("now counted" if change.counted_now else "no longer counted")
    if not change.record_now:
        remarks.append("as it was then")
    edits = [(name, then, now) for name, then, now in change.values if both and then != now]
    same = ((name, now or then) for name, then, now in change.values if not both or then == now)
    # A link comes from a source, and any other scheme could run a script.
    link = change.link if change.link and change.link.startswith("https://") else None
    values = [(name, text) for name, text in same if text and text != id]
    return RecordRow(id, link, KINDS[change.kind], remarks, edits, values)
