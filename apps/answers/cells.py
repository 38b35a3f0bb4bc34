"""A result's cells as a page shows them: each number is a link to its trace."""

from dataclasses import dataclass

from django.urls import reverse

from agent.answer.document import Check
from agent.answer.formats import display
from agent.engine.engine import Engine
from agent.engine.records import Result, Row
from agent.errors import Refused
from apps.runs.models import Run
from connectors.core.tables import Unit


@dataclass(frozen=True)
class Shown:
    text: str
    url: str | None = None
    warnings: tuple[str, ...] = ()


def shown_row(run: Run, result: Result, number: int, row: Row) -> dict[str, Shown]:
    cells = {}
    for place, column in enumerate(result.columns, 1):
        opens = column.type.numeric and column.unit is not Unit.LABEL
        cells[column.name] = Shown(
            display(row[column.name], column.unit, accounting=True),
            reverse("cell", args=[run.id, result.id, number, place]) if opens else None,
            column.warnings,
        )
    return cells


def check_cells(run: Run, engine: Engine, check: Check) -> list[Shown]:
    """A check's two sides and their difference, or nothing if its stored result is damaged."""
    try:
        result = engine.results.get(check.result_id)
        cells = shown_row(run, result, 1, engine.rows(result, 1)[0])
    except Refused:
        return []
    return [cells[name] for name in ("expected", "found", "difference")]
