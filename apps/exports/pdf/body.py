"""What a reader reads first: an answer's words, tables and charts, a report's key figures, and annexes."""

from collections.abc import Iterator, Sequence

from agent.answer.document import Figure, Grid, Line, Prose, given
from agent.answer.formats import display
from agent.engine.records import Result
from agent.variance.key_figure import Findings, KeyFigure
from apps.answers.blocks import Items, blocks_of
from apps.answers.charts import Drawing
from apps.answers.templatetags.figures import in_groups
from apps.exports.citations import Citation, own_query
from apps.exports.pack import Annex, Entry, Part
from apps.exports.pdf.shapes import shapes_of
from apps.exports.pdf.tables import Column, tables_of
from apps.exports.pdf.typesetting import Data

_CHART_WIDTH = 720
_DOTTED = "A dotted line marks a value that a warning above bears on."
_VERDICTS = {True: "Yes, favourable", False: "Yes, unfavourable", None: "Yes"}


class Body:
    def __init__(self, part: Part, citations: Sequence[Citation]) -> None:
        self.part = part
        self.notes = {
            one.figure.id: {"number": one.number, "warned": bool(one.figure.warnings)} for one in citations
        }

    def blocks(self) -> Iterator[Data]:
        for block in blocks_of(self.part.answer, self.part.engine):
            match block:
                case Prose():
                    yield {"kind": block.role, "spans": self._line(block.spans)}
                case Items():
                    yield {"kind": "list", "items": [self._item(item) for item in block.items]}
                case Grid():
                    yield from self._grid(block)
                case Drawing():
                    yield from ({"kind": "chart"} | one for one in shapes_of(block, _CHART_WIDTH, self.notes))
        if query := own_query(self.part):
            yield from self._result(query)

    def key_figures(self, findings: Findings) -> list[Data]:
        """The leading one and the material ones. The section's own table has them all."""
        figures = [figure for figure in findings.figures if figure.lead or figure.material]
        columns = [Column([], False, [words(figure.label) for figure in figures])]
        for heading, cells in (
            (findings.period, [figure.now for figure in figures]),
            (findings.against, [figure.then for figure in figures]),
            ("Change", [figure.change for figure in figures]),
            ("Percent", [figure.percent for figure in figures]),
        ):
            if any(cells):
                columns.append(Column(words(heading), True, [self._figure(cell) for cell in cells]))
        columns.append(Column(words("Material"), False, [_verdict(figure) for figure in figures]))
        return tables_of(columns, ["body"] * len(figures)) if figures else []

    def _figure(self, figure: Figure | None) -> list[Data]:
        return [{"text": figure.display, "note": self.notes[figure.id]}] if figure else words("–")

    def _line(self, line: Line) -> list[Data]:
        spans: list[Data] = []
        for span in line:
            spans.append({"text": span.text, "style": span.style, "note": self.notes.get(span.figure or "")})
            if span.style == "assumption":
                spans += words(f" ({given(span.definition)})", "muted")
        return spans

    def _item(self, item: Prose) -> Data:
        marker = "•" if item.number is None else f"{item.number}."
        return {"marker": marker, "depth": item.depth, "spans": self._line(item.spans)}

    def _grid(self, grid: Grid) -> list[Data]:
        rows = [((), *row.cells[1:]) if repeats else row.cells for row, repeats in in_groups(grid)]
        columns = [
            Column(self._line(heading.spans), heading.numeric, [self._line(row[place]) for row in rows])
            for place, heading in enumerate(grid.headings)
        ]
        return tables_of(columns, [row.role for row in grid.rows], grid.note)

    def _result(self, result: Result) -> list[Data]:
        rows = self.part.engine.rows(result)
        columns = []
        for column in result.columns:
            texts = (display(row[column.name], column.unit, exact=True, accounting=True) for row in rows)
            cells = [
                words(text, "warned" if column.warnings_at(n) else "plain") for n, text in enumerate(texts, 1)
            ]
            columns.append(Column(words(column.name), column.type.numeric, cells))
        note = _DOTTED * any(column.warnings for column in result.columns) if rows else "No row matched."
        return tables_of(columns, ["body"] * len(rows), note)


def annex_of(annex: Annex) -> Data:
    def cell(entry: Entry) -> list[Data]:
        return [{"text": entry.text, "link": web_address(entry.link)}]

    columns = [
        Column(words(heading), annex.numeric[place], [cell(row[place]) for row in annex.rows])
        for place, heading in enumerate(annex.headings)
    ]
    tables = tables_of(columns, ["body"] * len(annex.rows), annex.note)
    return {"title": annex.title, "about": annex.about, "tables": tables}


def words(text: str, style: str = "plain") -> list[Data]:
    return [{"text": text, "style": style}]


def web_address(link: str) -> str:
    """A source may give any link, and a PDF's can open a file or start a program."""
    return link if link.startswith(("https://", "http://")) and len(link) < 2000 else ""


def _verdict(figure: KeyFigure) -> list[Data]:
    return words(_VERDICTS[figure.favourable], "strong") if figure.material else words("No", "muted")
