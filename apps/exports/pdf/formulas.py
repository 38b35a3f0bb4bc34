"""How each cited figure was computed, in a line."""

from collections.abc import Iterator, Sequence

from agent.engine.engine import Engine
from agent.engine.lineage import Lineage
from agent.engine.places import Places
from agent.engine.trace import Trace
from agent.engine.working import Working
from agent.engine.written import filled
from apps.answers.cells import as_operand
from apps.exports.citations import Citation


def formulas_of(engine: Engine, citations: Sequence[Citation], traced: int) -> Iterator[str]:
    """Opening a cell is slow, so only the first `traced` are. The others get their column's formula."""
    if not citations:
        return
    known: dict[tuple[str, int, str], str] = {}
    with engine.reopen([citation.result for citation in citations]) as session:
        lineage = Lineage(session, engine.results)
        places, plans = Places(lineage.plan), Places(lineage.compiled)
        for index, citation in enumerate(citations):
            result, row, column = citation.result, citation.figure.row, citation.figure.column
            cell = (result.id, row, column)
            if cell not in known and index < traced:
                trace = Trace(lineage, lineage.cells(result, column, row), places)
                known[cell] = _worked(trace.working(limit=0))
            elif cell not in known:
                made = plans.descent(plans.column(result, column))[-1]
                assert made.field
                known[cell] = filled(made.field.label, plans.results[made.result].recipe)
            yield known[cell]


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
