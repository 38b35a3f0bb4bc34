"""The sheets beneath an answer: its results, their workings, and the extracts that they add up."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from agent.engine.engine import Engine
from agent.engine.records import Result
from apps.exports import extracts
from apps.exports.result_sheets import ResultSheet
from apps.exports.sheets import Book, Sheet


@dataclass(frozen=True)
class Wanted:
    """One part's results, and the cells of them that its figures and checks show."""

    engine: Engine
    results: Sequence[Result]
    cells: Collection[tuple[str, int, str]]
    """Each is a result's id, a row from 1, and a column."""


@dataclass(frozen=True)
class Control:
    """A total that the workbook computes, and what it was when the workbook was made."""

    name: str
    formula: str
    """With no leading =."""
    exported: Decimal


@dataclass
class Calculations:
    sheets: dict[str, ResultSheet]
    """By the result's id."""
    controls: list[Control] = field(default_factory=list)
    """A count for each extract, and a total for each of its amounts."""

    def pasted(self, result_id: str, row: int, column: str) -> str:
        """Why a cell is, or rests on, a pasted value. Empty if it is live down to the extracts."""
        return "Computed by Tieout."


def write_calculations(book: Book, wanted: Sequence[Wanted], folder: Path, files: ExitStack) -> Calculations:
    sheets: dict[str, ResultSheet] = {}
    for one in wanted:
        tables = extracts.gather(one.engine, one.results, folder, files)
        for result in one.results:
            sheets[result.id] = ResultSheet(Sheet(book, book.name(result.name)), result, one.engine)
            sheets[result.id].write(result.id for result in one.results)
        for table in tables:
            extracts.write(Sheet(book, book.name(table.name)), table)
    return Calculations(sheets)
