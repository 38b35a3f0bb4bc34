"""What an answer's words may rest on, short of the amounts: its rows, and which number exceeds which.

"Ahead of target", "evenly split" and "none" hold no figure, and stay true only as long as that does.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from agent.answer.citations import Citations
from agent.answer.document import Answer, Figure, Grid, Prose
from agent.answer.numerals import Numeral
from agent.engine.engine import Engine
from agent.engine.records import Row
from agent.repeat.forms import numerals_in
from connectors.core.tables import Unit

_WHOLE = {Unit.RATIO: 1, Unit.PERCENT: 100}


def story(answer: Answer, engine: Engine, renamed: Mapping[str, str] | None = None) -> list[object]:
    """Two answers that are written alike tell the same story if these are equal."""
    citations, asked = Citations(engine), numerals_in(answer.question)
    found: list[object] = []
    for result in map(engine.results.get, answer.results.values()):
        # An amount over a target from the question is a ratio, which only its figure knows.
        units = {figure.column: figure.unit for figure in answer.figures if figure.result_id == result.id}
        amounts = {
            column.name: units.get(column.name, column.unit)
            for column in result.columns
            if citations.is_figure(result, column)
        }
        found.append([*_of_rows(citations.rows(result), amounts, asked, renamed or {})])
    said = _in_words(answer)
    found.append([figure.row for figure in said])
    return found + [_ranks(figure.value for figure in said if figure.unit is unit) for unit in Unit]


def _of_rows(
    rows: Sequence[Row], amounts: Mapping[str, Unit], asked: Sequence[Numeral], renamed: Mapping[str, str]
) -> Iterator[object]:
    for name in rows[0] if rows else ():
        values = [row[name].value for row in rows]
        if name not in amounts:
            yield [renamed.get(value, value) if isinstance(value, str) else value for value in values]
            continue
        yield _ranks(values)
        for mark in _marks(amounts[name], asked):
            yield [(one > mark) - (one < mark) for one in values if isinstance(one, int | Decimal)]
    for unit in dict.fromkeys(amounts.values()):
        alike = [name for name in amounts if amounts[name] is unit]
        yield [_ranks(row[name].value for name in alike) for row in rows]


def _marks(unit: Unit, asked: Sequence[Numeral]) -> Iterator[Fraction]:
    """What a number can be said to be above or below: zero, the whole, or a number in the question."""
    yield Fraction(0)
    if unit in _WHOLE:
        yield Fraction(_WHOLE[unit])
    for numeral in asked:
        if numeral.value is None:
            continue
        if numeral.kind == "percent" and unit in _WHOLE:
            yield min(numeral.forms) * _WHOLE[unit]
        elif numeral.kind != "percent":
            yield numeral.value


def _ranks(values: Iterable[object]) -> list[int | None]:
    numbers = [value if isinstance(value, int | Decimal) else None for value in values]
    places = {number: n for n, number in enumerate(sorted({one for one in numbers if one is not None}))}
    return [None if number is None else places[number] for number in numbers]


def _in_words(answer: Answer) -> list[Figure]:
    """The figures that stand among words, as a table's own cells do not."""
    lines = [block.spans for block in answer.blocks if isinstance(block, Prose)]
    grids = [block for block in answer.blocks if isinstance(block, Grid)]
    lines += [cell for grid in grids for row in grid.rows for cell in row.cells if len(cell) > 1]
    ids = {span.figure for line in lines for span in line}
    return [figure for figure in answer.figures if figure.id in ids]
