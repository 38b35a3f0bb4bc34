"""How each cited figure was computed, in a line."""

from collections.abc import Sequence

from agent.answer.document import Prose
from agent.engine.lineage import Lineage
from agent.engine.places import Places
from agent.engine.records import Result
from agent.engine.sql.stages import Scan, Union
from agent.engine.trace import Trace
from agent.engine.working import Working
from agent.engine.written import filled
from apps.answers.cells import as_operand
from apps.exports.citations import Citation, cell_of
from apps.exports.pack import Part


def formulas_of(part: Part, citations: Sequence[Citation], traced: int) -> list[str]:
    """Opening a cell is slow, so only `traced` of them are. The others get the formula of their column."""
    if not citations:
        return []
    engine, cells = part.engine, {one.figure.id: cell_of(one.figure) for one in citations}
    results = {one.result.id: one.result for one in citations}
    sentences = (block for block in part.answer.blocks if isinstance(block, Prose))
    worded = {cells[span.figure] for block in sentences for span in block.spans if span.figure}
    with engine.reopen(list(results.values())) as session:
        lineage = Lineage(session, engine.results)
        places, plans = Places(lineage.plan), Places(lineage.compiled)
        found = {cell: _of_column(plans, results[cell[0]], cell[2]) for cell in cells.values()}
        for cell in sorted(found, key=lambda cell: (cell not in worded, bool(found[cell])))[:traced]:
            id, row, column = cell
            trace = Trace(lineage, lineage.cells(results[id], column, row), places)
            found[cell] = _worked(trace.working(limit=0))
    return [found[cell] or "as its row of the SQL gives it" for cell in cells.values()]


def _of_column(places: Places, result: Result, column: str) -> str:
    """Empty if each row has its own."""
    made = places.descent(places.column(result, column))[-1]
    assert made.field
    if isinstance(made.stage, Scan):
        return f"{made.field.label} of a record of {made.stage.origin.name}"
    recipe = places.results[made.result].recipe
    return "" if isinstance(made.stage, Union) else filled(made.field.label, recipe)


def _worked(working: Working) -> str:
    count, pieces = working.part_count, working.equation
    if working.kind == "formula" and len(pieces) > 1:
        names = "".join(piece if isinstance(piece, str) else piece.label for piece in pieces)
        values = "".join(piece if isinstance(piece, str) else as_operand(piece) for piece in pieces)
        return names if names == values else f"{names} = {values}"
    if working.kind in ("sum", "rows"):
        return f"{working.formula}, over {count:,} row{'s' * (count != 1)}"
    if working.kind == "constant" and pieces:
        taken = "".join(map(str, pieces))
        return taken if taken == working.formula else f"{working.formula}, which gives {taken} here"
    return working.formula
