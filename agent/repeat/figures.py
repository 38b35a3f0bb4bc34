"""Sets each figure of two answers beside the one that means the same in the other."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from agent.answer.citations import Citations, Place
from agent.answer.document import Answer, Figure
from agent.answer.formats import display, rounded, shifted
from agent.engine.engine import Engine
from agent.engine.records import Cell, Result
from agent.repeat.earlier import cited_names
from agent.repeat.event import Compared, Side
from agent.repeat.rows import Match, Rows, cell_label
from connectors.core.tables import Unit

# How the purpose of a difference that rendering made names its two cells.
_CELL = re.compile(r"(\w+)\[(\d+)\]\.")
_ALL_PLACES = 40


@dataclass(frozen=True)
class Pair:
    then: Place | None
    now: Place | None
    label: str
    where: str
    figure: Figure
    """As one of the answers shows it."""

    @property
    def moved(self) -> bool:
        if not (self.then and self.now):
            return True
        return self.then.number != self.now.number or (
            bool(self.now.number) and self.then.cell.currency != self.now.cell.currency
        )

    def compared(self) -> Compared:
        then, now = (self._side(place) if place else None for place in (self.then, self.now))
        return Compared(self.label, self.where, then, now, self.moved, self._difference())

    def _side(self, place: Place) -> Side:
        column = place.result.columns.index(place.column) + 1
        text = self._shown(place.number, place.cell.currency, place.column.unit)
        return Side(text, place.result.id, place.row, column, place.column.warnings_at(place.row))

    def _difference(self) -> str:
        then, now = self.then, self.now
        if not (then and now and self.moved) or then.number is None or now.number is None:
            return ""
        if then.number and now.number and then.cell.currency != now.cell.currency:
            return ""
        places = min(max(then.column.scale, now.column.scale), _ALL_PLACES)
        gap = rounded(Fraction(now.number) - Fraction(then.number), places)
        text = self._shown(gap, (now if now.number else then).cell.currency, now.column.unit)
        return "+" * (gap > 0) + text.replace("%", " points")

    def _shown(self, number: Decimal | None, currency: str | None, unit: Unit) -> str:
        if self.figure.unit is not Unit.RATIO:
            return display(Cell(number, currency), unit)
        if number is not None and (sign := re.search("%| points", self.figure.display)):
            return display(Cell(shifted(number, 2)), Unit.PERCENT).replace("%", sign[0])
        # Its column may be of money, if it is an amount over a target from the question.
        return display(Cell(number), Unit.RATIO)


class Comparison:
    def __init__(self, then: Engine, now: Engine, renamed: Mapping[str, str]) -> None:
        self._citations = Citations(then), Citations(now)
        self._renamed = renamed
        self._rows: dict[str, Rows] = {}
        self._matches: dict[tuple[str, str], Match] = {}

    def pairs(self, then: Answer, now: Answer) -> list[Pair]:
        """Each cell that either answer shows, once: today's in reading order, and then the rest."""
        results = [dict(self._by_meaning(side, answer)) for side, answer in enumerate((then, now))]
        found: dict[object, Pair] = {}
        for side, answer in (1, now), (0, then):
            meanings = {result.id: meaning for meaning, result in results[side].items()}
            for figure in answer.figures:
                meaning = meanings[figure.result_id]
                # A row that has dropped out of a table may still be in its result.
                named = meaning == figure.result
                other = results[1 - side].get(meaning) or (self._latest(1 - side, meaning) if named else None)
                pair = self._pair(side, figure, results[side][meaning], other, named)
                found.setdefault((_where(pair.then), _where(pair.now)), pair)
        return list(found.values())

    def same_rows(self, result: Result) -> bool:
        """Whether an earlier result has the very same rows now, be they shown or not."""
        now = self._latest(1, result.name)
        return now is not None and (
            result.data == now.data or self._of(0, result).rows == self._of(1, now).rows
        )

    def _pair(self, side: int, figure: Figure, result: Result, other: Result | None, named: bool) -> Pair:
        mine = self._place(side, result, figure.row, figure.column)
        theirs = None
        if other:
            match = self._match(*((result, other) if side == 0 else (other, result)))
            columns = match.columns if side == 0 else {new: old for old, new in match.columns.items()}
            row = (match.backward if side else match.forward).get(figure.row)
            if row and figure.column in columns:
                theirs = self._place(1 - side, other, row, columns[figure.column])
        then, now = (theirs, mine) if side else (mine, theirs)
        last, at = (now, 1) if now else (mine, 0)
        label = cell_label(self._of(at, last.result).label(last.row), last.column.name)
        where = last.result.name if named else self._described(at, last.result)
        if then and now and self._of(0, then.result).labels:
            was = self._of(0, then.result).label(then.row)
            where += f"; was {was}" * (was != self._of(1, now.result).label(now.row))
        return Pair(then, now, label, where, figure)

    def _by_meaning(self, side: int, answer: Answer) -> Iterator[tuple[str, Result]]:
        """A total or a difference that rendering made has whichever name was free, so it goes by its SQL."""
        named = cited_names(answer.markdown)
        for name, id in answer.results.items():
            result = self._citations[side].engine.results.get(id)
            if name in named:
                yield name, result
                continue
            purpose = _CELL.sub(lambda cell: self._row_then(side, cell[1], int(cell[2])), result.purpose)
            meaning = f"{purpose} {_of_sizes(result)} {[column.name for column in result.columns]}"
            for old, new in self._renamed.items() if side == 0 else ():
                meaning = re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", new.replace("\\", r"\\"), meaning)
            yield meaning, result

    def _row_then(self, side: int, name: str, row: int) -> str:
        then, now = self._latest(0, name), self._latest(1, name)
        found = row if side == 0 else then and now and self._match(then, now).backward.get(row)
        return f"{name}[{found or f'new {row}'}]."

    def _described(self, side: int, result: Result) -> str:
        def named(cell: re.Match[str]) -> str:
            parent = self._latest(side, cell[1])
            label = parent and self._of(side, parent).label(int(cell[2]))
            return f"{cell[1]}[{label}]." if label else f"{cell[1]}."

        return _CELL.sub(named, result.purpose) + ", in size" * _of_sizes(result)

    def _latest(self, side: int, name: str) -> Result | None:
        return self._citations[side].engine.results.latest(name)

    def _of(self, side: int, result: Result) -> Rows:
        if result.id not in self._rows:
            self._rows[result.id] = Rows(self._citations[side], result)
        return self._rows[result.id]

    def _match(self, then: Result, now: Result) -> Match:
        if (key := (then.id, now.id)) not in self._matches:
            self._matches[key] = Match(self._of(0, then), self._of(1, now), self._renamed)
        return self._matches[key]

    def _place(self, side: int, result: Result, row: int, column: str) -> Place:
        citations = self._citations[side]
        return citations.place(result, row, citations.column(result, column))


def _of_sizes(result: Result) -> bool:
    """Whether a difference that rendering made ignores the signs, as it does between two losses."""
    return result.recipe.sql.startswith("SELECT abs(")


def _where(place: Place | None) -> tuple[str, int, str] | None:
    return (place.result.id, place.row, place.column.name) if place else None
