"""Shortens a section for an email, and names what it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agent.answer.document import Block, Chart, Grid, Line, Prose, Span, without_charts_of_tables
from agent.answer.terminal import plain
from apps.exports.pack import Part
from apps.outbox.message import tabled
from apps.reports.delivery.messages import tables
from apps.reports.delivery.messages.issue import finding_of, foremost, opening_of, warnings_of


@dataclass(frozen=True)
class Level:
    rows: int
    """Of each table. With none, only a section's finding and its warnings are kept."""
    chapters: int
    """Of those that follow its finding, its key figures and its picture."""
    paragraphs: int = 100
    """Of its finding."""


LEVELS = (
    Level(30, 100),
    Level(12, 100),
    Level(12, 2),
    Level(12, 1),
    Level(12, 0),
    Level(6, 0),
    Level(0, 0),
    Level(0, 0, 1),
    Level(0, 0, 0),
)
"""From the fullest to the shortest."""


@dataclass(frozen=True)
class Picture:
    id: str
    chart: Chart
    png: bytes
    figures: Line
    """A picture has no links, so its figures follow it."""
    kind: str = "picture"


@dataclass(frozen=True)
class Caution:
    spans: Line
    kind: str = "caution"


@dataclass
class Abridged:
    blocks: list[Block | tables.Folded | Picture | Caution] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The headings of what is not there, or not all there."""
    cut: bool = False


def figures_of(chart: Chart, part: Part) -> Line:
    displays = {figure.id: figure.display for figure in part.answer.figures}
    marks = [
        (Span(" · "), Span(f"{one.label}:\N{NO-BREAK SPACE}"), Span(displays[one.figure], one.figure))
        for one in chart.marks
    ]
    return tuple(span for mark in marks for span in mark)[1:]


def abridged(part: Part, picture: Picture | None, level: Level) -> Abridged:
    opening, answer = opening_of(part), part.answer
    rest = [block for block in answer.blocks[len(opening) :] if not (picture and block is picture.chart)]
    # Where a warning is a paragraph of the answer, its figures keep their links.
    linked = {plain(block.spans): block.spans for block in opening}
    cautions = [Caution(linked.get(text, (Span(text),))) for text in warnings_of(part)]
    kept = Abridged([*finding_of(part)[: level.paragraphs], *cautions], cut=not level.rows)
    if kept.cut:
        return kept
    chapters = list(_chapters(without_charts_of_tables(rest, answer.figures)))
    figures = part.findings.figures if part.findings else ()
    # A section's first table is that of its key figures.
    key_table = next((block for block in answer.blocks if isinstance(block, Grid)), None) if figures else None
    if key_table and any(block is key_table for block in chapters[0]):
        for block in chapters.pop(0):
            if block is key_table:
                kept.blocks.append(tables.of_key_figures(key_table, figures, foremost(figures, level.rows)))
            else:
                kept.blocks += filter(None, [_fitted(block, part, level)])
    if picture:
        kept.blocks.append(picture)
    for place, chapter in enumerate(chapters):
        fits = [_fitted(block, part, level) for block in chapter] if place < level.chapters else []
        shown, heading = [block for block in fits if block], _heading(chapter[0])
        # A heading with nothing left under it is left out too.
        kept.blocks += shown if len(shown) > bool(heading) else []
        if len(shown) < len(chapter):
            kept.cut = True
            kept.left_out += filter(None, [heading])
    return kept


def _chapters(blocks: Sequence[Block]) -> Iterator[Sequence[Block]]:
    starts = [place for place, block in enumerate(blocks) if not place or _heading(block)]
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        yield blocks[start:end]


def _fitted(block: Block, part: Part, level: Level) -> Block | tables.Folded | None:
    flat = tabled(block, part.answer)
    return tables.fitted(flat, level.rows) if isinstance(flat, Grid) else flat


def _heading(block: Block) -> str:
    return plain(block.spans) if isinstance(block, Prose) and block.role == "heading" else ""
