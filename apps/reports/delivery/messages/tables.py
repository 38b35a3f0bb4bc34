"""Fits a table to an email: few enough rows for Gmail, and few enough columns for a phone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.answer.document import Figure, Grid, GridRow, Heading, Line, Span
from agent.context.quoting import counted
from agent.variance.key_figure import KeyFigure
from apps.exports.pack import Annex, Part
from apps.reports.delivery.messages.issue import NO_ROW, cells_of, not_shown, scope_of, warnings_of

MOST_COLUMNS = 4
"""Of a table as it stands, and of the numbers in a folded one."""


@dataclass(frozen=True)
class Cell:
    over: Line
    under: Line = ()


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    """The words, and then the numbers."""
    bold: bool = False
    material: bool = False


@dataclass(frozen=True)
class Folded:
    """A table with two lines to a row."""

    headings: Row
    rows: Sequence[Row]
    note: str = ""
    kind: str = "folded"


def fitted(table: Grid, most: int) -> Grid | Folded | None:
    """None if it is too wide even to fold."""
    if len(table.rows) > most + 2:
        last = [row for row in table.rows[-1:] if row.role in ("total", "subtotal")]
        hidden = len(table.rows) - most - len(last)
        # The gap is marked in the table itself, so that the rows shown are not expected to foot.
        words = (Span(f"… {counted(hidden, 'more row')} in the workbook"),)
        gap = GridRow((words, *[()] * (len(table.headings) - 1)), "others")
        table = replace(table, rows=(*table.rows[:most], gap, *last))
    if len(table.headings) <= MOST_COLUMNS:
        return table
    return _folded(table) if sum(one.numeric for one in table.headings) <= MOST_COLUMNS else None


def of_key_figures(table: Grid, figures: Sequence[KeyFigure], kept: Collection[KeyFigure]) -> Folded:
    """The section's own table, less the rows of the figures that are not kept."""
    hidden = [one for one in figures if one not in kept]
    left_out = _ids(hidden)
    rows = tuple(row for row in table.rows if not _cites(row, left_out))
    note = f"{not_shown(hidden)} The workbook has them. " * bool(hidden) + table.note
    return _folded(replace(table, rows=rows, note=note.strip()), _ids([one for one in kept if one.material]))


def of_annex(annex: Annex, most: int) -> tuple[Grid | Folded | None, dict[str, str]]:
    """With its links, each of which stands in for a figure's id."""
    rows = [GridRow(tuple((Span(one.text, one.link),) for one in row)) for row in annex.rows]
    headings = [
        Heading(
            (Span(title),), numeric=column > 0 and any(row[column].value is not None for row in annex.rows)
        )
        for column, title in enumerate(annex.headings)
    ]
    # A record's link comes from its source, and one to a page of Tieout's may have no host.
    given = (one.link for row in annex.rows for one in row)
    links = {link: link for link in given if link.startswith(("https://", "http://"))}
    return fitted(Grid(tuple(headings), tuple(rows), annex.note), most), links


def at_a_glance(sections: Sequence[Part]) -> tuple[Folded | None, dict[str, str]]:
    """A row for each section of a pack. Ids are unique only in an answer, so links stand in for them."""
    rows = [_glanced(part) for part in sections]
    spans = [span for row in rows for cell in row.cells for span in (*cell.over, *cell.under)]
    headings = Row([Cell((Span(title),)) for title in ("At a glance", "Figure", "Change")])
    return Folded(headings, rows) if len(rows) > 1 else None, {s.figure: s.figure for s in spans if s.figure}


def _glanced(part: Part) -> Row:
    def shown(figure: Figure | None, otherwise: str = "") -> Line:
        return (Span(figure.display, part.link(figure)) if figure else Span(otherwise),)

    assert part.findings
    figures = part.findings.figures
    material = sum(one.material for one in (*figures, *part.findings.unshown))
    about = scope_of(part) + f" · {material:,} material" * bool(material)
    if warnings := warnings_of(part):
        about += f" · {counted(len(warnings), 'warning')} below"
    cells = [Cell((Span(part.title, style="strong"),), (Span(about),)), Cell(()), Cell(())]
    if lead := next((one for one in figures if one.lead), None):
        cells[1] = Cell(shown(lead.now, NO_ROW), (Span(lead.label),))
        cells[2] = Cell(shown(lead.change), shown(lead.percent))
    return Row(cells, material=bool(material))


def _folded(table: Grid, material: Collection[str] = ()) -> Folded:
    numbers = [place for place, one in enumerate(table.headings) if one.numeric and place]
    words = [place for place in range(1, len(table.headings)) if place not in numbers]
    step = 2 if len(numbers) >= MOST_COLUMNS else 1

    def fold(lines: Sequence[Line]) -> list[Cell]:
        said = [lines[place] for place in words if any(span.text for span in lines[place])]
        under = tuple(span for line in said for span in (Span(" · "), *line))[1:]
        amounts = [lines[place] for place in numbers]
        return [
            Cell(lines[0], under),
            *(Cell(*amounts[at : at + step]) for at in range(0, len(amounts), step)),
        ]

    rows = [
        Row(fold(row.cells), row.role in ("total", "subtotal"), _cites(row, material)) for row in table.rows
    ]
    return Folded(Row(fold([one.spans for one in table.headings])), rows, table.note)


def _ids(figures: Sequence[KeyFigure]) -> set[str]:
    return {figure.id for one in figures for figure in cells_of(one)}


def _cites(row: GridRow, ids: Collection[str]) -> bool:
    return any(span.figure in ids for cell in row.cells for span in cell)
