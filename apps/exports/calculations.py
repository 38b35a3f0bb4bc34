"""The sheets beneath an answer: its results, their workings, and the extracts that they add up."""

import gc
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.refooting.footing import Footing, is_fixed
from agent.refooting.terms import Given
from apps.exports.controls import Control, of_assumption
from apps.exports.extracts import ExtractSheet
from apps.exports.formulas import Formulas
from apps.exports.listings import room
from apps.exports.result_sheets import ResultSheet, ResultWriter
from apps.exports.sheets import Book
from apps.exports.working_sheets import AsideSheet, WorkingSheet, aside_sheets, working_sheets

_LARGE = 50_000


@dataclass(frozen=True)
class Wanted:
    """One part's results, and the cells of them that its figures and checks show."""

    engine: Engine
    results: Sequence[Result]
    cells: Collection[tuple[str, int, str]]
    """Each is a result's id, a row from 1, and a column."""
    title: str = ""


@dataclass
class Calculations:
    sheets: dict[str, ResultSheet] = field(default_factory=dict)
    """By the result's id."""
    controls: list[Control] = field(default_factory=list)

    def pasted(self, result_id: str, row: int, column: str) -> str:
        """Why a cell is, or rests on, a pasted value. Empty if it is live down to the extracts."""
        return self.sheets[result_id].reasons.get(column, {}).get(row - 1, "")

    def constant(self, result_id: str, row: int, column: str) -> bool:
        """Whether one of the wanted cells is a formula that no record's amount goes into, such as =0."""
        return (row, column) in self.sheets[result_id].constants and not self.pasted(result_id, row, column)


def write_calculations(book: Book, wanted: Sequence[Wanted]) -> Calculations:
    """Where there are several parts, each sheet's name starts with its part's number."""
    calculations = Calculations()
    for number, one in enumerate(wanted, 1):
        if not one.results:
            continue
        prefix, part = "", ""
        if len(wanted) > 1:
            prefix, part = f"{number} ", f"Part {number}{f', {one.title}' if one.title else ''}. "
        extracts = _write_formulas(book, one, prefix, part, calculations)
        if any(sheet.count > _LARGE for sheet in extracts):
            # XlsxWriter keeps every link in memory, and can have that which the formulas took.
            gc.collect()
        calculations.controls += [control for sheet in extracts for control in sheet.controls()]
        pa.default_memory_pool().release_unused()
        for sheet in extracts:
            sheet.write(part)
    return calculations


def _write_formulas(
    book: Book, wanted: Wanted, prefix: str, part: str, calculations: Calculations
) -> list[ExtractSheet]:
    """Gives the extracts, which are laid out but not yet written."""
    engine, formulas = wanted.engine, Formulas()
    with engine.reopen(wanted.results) as session:
        if sum(map(session.row_count, session.paths)) > _LARGE:
            session.spare_memory()
        footing = Footing(engine, session, wanted.results, {id for id, _, _ in wanted.cells}, room())
        pa.default_memory_pool().release_unused()
        ids = [query.result.id for query in footing.results]
        results = [ResultWriter(book, query, engine, formulas, ids, prefix) for query in footing.results]
        sheets = {one.sheet.result.id: one.sheet for one in results}
        for id, row, column in wanted.cells:
            amounts = footing.queries[id].amounts.get(column)
            if amounts and row <= footing.queries[id].size and is_fixed(amounts.term(row - 1)):
                sheets[id].constants.add((row, column))
        asides = aside_sheets(book, list(footing.asides), formulas, prefix)
        workings = working_sheets(book, footing.workings, formulas, prefix)
    # The database has told all that is needed, and its memory is better spent on the writing.
    pa.default_memory_pool().release_unused()
    extracts = [ExtractSheet(book, extract, formulas, prefix) for extract in footing.extracts]
    pa.default_memory_pool().release_unused()
    writers: list[ResultWriter | AsideSheet | WorkingSheet] = [*results, *asides, *workings]
    for writer in writers:
        writer.write(part)
    calculations.sheets |= {result.id: sheets[result.id] for result in wanted.results}
    typed = (term for term in footing.asides if isinstance(term, Given) and not term.pasted)
    calculations.controls += [of_assumption(term, formulas.asides[term]) for term in typed]
    return extracts
