"""How each cited figure was computed, in a line."""

from collections.abc import Sequence

from agent.answer.document import Prose
from agent.engine import picks
from agent.engine.lineage import Cells, Lineage
from agent.engine.places import Places
from agent.engine.records import Result
from agent.engine.sql.stages import Group, Scan, Values, Window
from agent.engine.trace import Trace
from agent.engine.working import Maker, Working
from agent.engine.written import filled
from apps.answers.cells import as_operand
from apps.exports.citations import Citation, cell_of
from apps.exports.pack import Part
from apps.exports.pdf.origins import Origins

_NO_ROW = "no value, as no row matched"


def formulas_of(part: Part, citations: Sequence[Citation], traced: int) -> list[str]:
    """Opening a cell is slow, so only `traced` of them show their values, those in sentences first."""
    if not citations:
        return []
    engine, cells = part.engine, {one.figure.id: cell_of(one.figure) for one in citations}
    results = {one.result.id: one.result for one in citations}
    sentences = (block for block in part.answer.blocks if isinstance(block, Prose))
    worded = [cells[span.figure] for block in sentences for span in block.spans if span.figure]
    found = {}
    with engine.reopen(list(results.values())) as session:
        lineage = Lineage(session, engine.results)
        places = Places(lineage.plan)
        origins = Origins(lineage, places)
        for turn, (id, row, column) in enumerate(dict.fromkeys([*worded, *cells.values()])):
            if not (made := origins.of(results[id], row, column)):
                text = _NO_ROW
            elif turn < traced:
                working = Trace(lineage, made, places).working(limit=0)
                text = _worked(working) + _where(working.result, working.maker, results[id])
            else:
                maker = places.maker(places.at(made.result, made.stage, made.field))
                text = _written(made) + _where(made.result, maker, results[id])
            found[id, row, column] = text
    return [found[cell] for cell in cells.values()]


def _written(made: Cells) -> str:
    stage, field = made.stage, made.field
    assert field
    if isinstance(stage, Scan):
        return f"{field.label} of a record of {stage.origin.name}"
    if isinstance(stage, Values):
        return "a value that the SQL typed"
    call = stage.calls.get(field) if isinstance(stage, Group | Window) else None
    return filled(picks.name_of(call, field.label) if call else field.label, made.result.recipe)


def _worked(working: Working) -> str:
    count, pieces = working.part_count, working.equation
    if working.kind == "formula" and len(pieces) > 1:
        names = "".join(piece if isinstance(piece, str) else piece.label for piece in pieces)
        values = "".join(piece if isinstance(piece, str) else as_operand(piece) for piece in pieces)
        return names if names == values else f"{names} = {values}"
    if working.picked:  # its rows are only those that were picked, and not all that were looked at
        return f"{working.formula}, taken from {working.picked.label}"
    if working.kind in ("sum", "rows") and count:
        return f"{working.formula}, over {count:,} row{'s' * (count != 1)}"
    if working.kind == "constant" and pieces:
        taken = "".join(piece if isinstance(piece, str) else as_operand(piece) for piece in pieces)
        return taken if taken == working.formula else f"{working.formula}, which gives {taken} here"
    return working.formula


def _where(result: Result, maker: Maker, cited: Result) -> str:
    """A formula's names mean nothing without the SQL that it stands in."""
    if maker.kind in ("view", "mapping", "definition"):
        return f", in {maker}"
    return "" if result.id == cited.id else f", in {result.name}"
