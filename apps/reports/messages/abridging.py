"""Shortens an answer for an email, and says what it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.answer.document import Block, Chart, Grid, GridRow, Heading, Prose, Span
from agent.context.quoting import counted
from apps.exports.pack import Annex

MOST_COLUMNS = 7


@dataclass(frozen=True)
class Level:
    rows: int
    """Of each table, besides its totals. With none, tables and charts are left out."""
    blocks: int
    notes: bool = True

    @property
    def paragraphs(self) -> bool:
        return self.blocks > 0


LEVELS = (
    Level(30, 200),
    Level(12, 40),
    Level(8, 12),
    Level(8, 5),
    Level(0, 3),
    Level(0, 1, False),
    Level(0, 0, False),
)
"""From the fullest to the shortest."""


def abridged(blocks: Sequence[Block], level: Level) -> tuple[list[Block], bool]:
    """What is kept, and whether a whole block was left out."""
    kept: list[Block] = []
    for block in blocks[: level.blocks]:
        if isinstance(block, Prose):
            kept.append(block)
        elif level.rows and isinstance(block, Chart):
            kept += [block] if len(block.marks) <= 3 * level.rows else []
        elif level.rows and isinstance(block, Grid) and len(block.headings) <= MOST_COLUMNS:
            kept.append(_shortened(block, level.rows))
    # A heading with nothing left under it would read as the next one's.
    kept = [
        block
        for block, after in zip(kept, [*kept[1:], None], strict=False)
        if not (_is_heading(block) and (after is None or _is_heading(after)))
    ]
    return kept, len(kept) < len(blocks)


def annex_table(annex: Annex, level: Level) -> tuple[list[Block], dict[str, str]]:
    """Its first rows, and their links."""
    shown = annex.rows[: min(level.rows, 10)] if len(annex.headings) <= MOST_COLUMNS else ()
    rows = [GridRow(tuple((Span(entry.text, entry.link),) for entry in row)) for row in shown]
    headings = [
        Heading((Span(title),), numeric=any(row[column].value is not None for row in shown))
        for column, title in enumerate(annex.headings)
    ]
    note = _note(annex.note, len(annex.rows) - len(shown))
    table = Grid(tuple(headings), tuple(rows), note) if rows else Prose((Span(note),))
    return [table], {entry.link: entry.link for row in shown for entry in row if entry.link}


def _shortened(table: Grid, most: int) -> Grid:
    if len(table.rows) <= most + 2:
        return table
    totals = [row for row in table.rows[most:] if row.role == "total"][-1:]
    hidden = len(table.rows) - most - len(totals)
    # The gap is marked in the table itself, so that the rows shown are not expected to foot.
    gap = GridRow(((Span(f"… {counted(hidden, 'more row')}"),), *[()] * (len(table.headings) - 1)), "others")
    return replace(table, rows=(*table.rows[:most], gap, *totals), note=_note(table.note, hidden))


def _note(own: str, hidden: int) -> str:
    return f"{own} The workbook has {counted(hidden, 'row')} not shown here.".strip() if hidden else own


def _is_heading(block: Block) -> bool:
    return isinstance(block, Prose) and block.role == "heading"
