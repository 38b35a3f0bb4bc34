"""A result's cells as a page shows them: each number is a link to its trace."""

from dataclasses import dataclass, replace
from decimal import Decimal

from django.urls import reverse

from agent.answer.document import Check
from agent.answer.formats import MINUS, display
from agent.engine.engine import Engine
from agent.engine.records import Cell, Result, Row
from agent.engine.working import Part
from agent.errors import Refused
from apps.runs.models import Run
from connectors.core.tables import Unit


@dataclass(frozen=True)
class Shown:
    text: str
    url: str | None = None
    warnings: tuple[str, ...] = ()


def unrounded(cell: Cell, unit: Unit, *, accounting: bool = False) -> str:
    """Every digit of a value. An amount loses the zeros that only pad it past its currency's own places."""
    if unit is Unit.MONEY and isinstance(cell.value, Decimal) and "." in (text := format(cell.value, "f")):
        cell = replace(cell, value=Decimal(text.rstrip("0")))
    return display(cell, unit, exact=True, accounting=accounting)


def as_operand(part: Part) -> str:
    """In a formula brackets group, so a negative keeps its sign inside them."""
    text = unrounded(part.cell, part.unit)
    return f"({text})" if text.startswith(MINUS) else text


def shown_row(run: Run, result: Result, number: int, row: Row) -> dict[str, Shown]:
    cells = {}
    for place, column in enumerate(result.columns, 1):
        opens = column.type.numeric and column.unit is not Unit.LABEL
        cells[column.name] = Shown(
            display(row[column.name], column.unit, accounting=True),
            reverse("cell", args=[run.id, result.id, number, place]) if opens else None,
            column.warnings_at(number),
        )
    return cells


def check_row(engine: Engine, check: Check, result: Result) -> Row:
    """What a quotient's last place leaves over is no difference. Its trace still shows every digit."""
    [row] = engine.rows(result, 1)
    if replace(check, tolerance=Decimal(0)).holds(row["difference"].value):
        row["difference"] = replace(row["difference"], value=0)
    return row


def check_cells(run: Run, engine: Engine, check: Check) -> list[Shown]:
    """A check's two sides and their difference, or nothing if its stored result is damaged."""
    try:
        result = engine.results.get(check.result_id)
        cells = shown_row(run, result, 1, check_row(engine, check, result))
    except Refused:
        return []
    return [cells[name] for name in ("expected", "found", "difference")]
