"""A pack's figures, numbered in reading order. The PDF and the CSV give a figure the same number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

from agent.answer.document import Block, Chart, Figure, Grid
from agent.answer.formats import display
from agent.answer.terminal import plain
from agent.engine.records import BY_PERSON, Fetch, Result, ResultColumn, Row
from agent.own_sql import RESULT
from apps.exports.pack import Pack, Part
from connectors.core.tables import Unit

_MOST_NAMES, _MOST_KEYS = 4, 2
_IN_POINTS = {Unit.PERCENT: Unit.POINTS, Unit.RATIO: Unit.RATIO_POINTS}


@dataclass(frozen=True)
class Citation:
    number: int
    figure: Figure
    label: str
    result: Result
    fetches: list[Fetch]
    """Every read that its result rests on."""
    link: str

    @property
    def column(self) -> ResultColumn:
        column = self.result.column(self.figure.column)
        assert column
        return column

    @property
    def unit(self) -> Unit:
        """A figure's own does not tell a rate from the difference between two."""
        unit = self.figure.unit
        in_points = self.column.unit in _IN_POINTS.values() or " point" in self.figure.display
        return _IN_POINTS.get(unit, unit) if in_points else unit


def citations_of(pack: Pack) -> Iterator[tuple[Part, list[Citation]]]:
    numbers = count(1)
    return ((part, list(_cite(part, numbers))) for part in pack.parts)


def cell_of(figure: Figure) -> tuple[str, int, str]:
    return figure.result_id, figure.row, figure.column


def own_query(part: Part) -> Result | None:
    """The result of a run from the SQL box, whose answer cites no cell."""
    answer = part.answer
    if answer.by_model or answer.figures or RESULT not in answer.results:
        return None
    result = part.engine.results.get(answer.results[RESULT])
    return result if result.made_by == BY_PERSON else None


def _cite(part: Part, numbers: Iterator[int]) -> Iterator[Citation]:
    engine, figures = part.engine, {figure.id: figure for figure in part.answer.figures}
    placed = dict(_placed(part.answer.blocks, figures))
    elsewhere = {cell_of(figures[id]): label for id, label in placed.items()}
    last = {figure.result_id: figure.row for figure in sorted(part.answer.figures, key=lambda f: f.row)}

    @cache
    def read(id: str) -> tuple[Result, list[Row], list[Fetch]]:
        result = engine.results.get(id)
        return result, engine.rows(result, last[id]), engine.fetches_beneath(result)

    for figure in part.answer.figures:
        result, rows, fetches = read(figure.result_id)
        label = placed.get(figure.id) or elsewhere.get(cell_of(figure))
        label = label or _joined(*_keys(result, rows[figure.row - 1]), _words(figure.column))
        yield Citation(next(numbers), figure, label, result, fetches, part.link(figure))


def _placed(blocks: Sequence[Block], figures: Mapping[str, Figure]) -> Iterator[tuple[str, str]]:
    """The figures that a table or a chart gives a name, each with that name."""
    for block in blocks:
        if isinstance(block, Chart):
            yield from ((m.figure, _joined(m.label, _words(figures[m.figure].column))) for m in block.marks)
        elif isinstance(block, Grid):
            for row in block.rows:
                # The words after the first amount are remarks on it, and not its name.
                before = row.cells[
                    : next((n for n, one in enumerate(block.headings) if one.numeric and n), 1)
                ]
                names = [name for name in map(plain, before) if name][:_MOST_NAMES]
                for cell, heading in zip(row.cells, block.headings, strict=True):
                    if names and cell not in before and len(cell) == 1 and cell[0].figure:
                        yield cell[0].figure, _joined(*names, plain(heading.spans))


def _keys(result: Result, row: Row) -> list[str]:
    """What tells a row from the others."""
    if result.row_count == 1:
        return []
    keys = [column for column in result.columns if not column.type.numeric or column.unit is Unit.LABEL]
    named = [c for c in keys if not c.by_currency and not isinstance(row[c.name].value, bool | None)]
    return [display(row[column.name], column.unit) for column in named[:_MOST_KEYS]]


def _words(column: str) -> str:
    return column.replace("_", " ").capitalize()


def _joined(*names: str) -> str:
    return " · ".join(dict.fromkeys(filter(None, names)))
