"""Reads a section's key figures back from its answer."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from agent.answer.document import Answer, Figure, Grid
from agent.answer.markup import printable
from agent.blueprints.desk import Desk
from agent.engine.engine import Engine
from agent.variance.comparing import VERDICTS
from agent.variance.key_figure import Findings, KeyFigure
from agent.variance.section import Section

_AMOUNTS = ("target", "tolerance")
_LONGEST_LABEL = 120


def findings_of(section: Section, answer: Answer, engine: Engine) -> Findings:
    """`engine` is that of the run which gave the answer. The figures are those of its table, in order."""
    desk = Desk(engine, "")
    [facts] = desk.values(engine.result("section_facts"))
    figures, held = [], dict[str, Any]()
    for (name, row), cells in _tabled(answer).items():
        if name not in held:
            verdicts = {one["figure_id"]: one for one in desk.values(engine.result(name + VERDICTS))}
            held[name] = [verdicts[key] for key in desk.column(engine.result(name), "figure_id")]
        verdict = held[name][row - 1]
        percent = cells.get("percent")
        figures.append(
            KeyFigure(
                key=verdict["figure_id"],
                label=printable(verdict["figure"]),
                now=cells.get("actual"),
                then=cells.get("against"),
                change=change if (change := cells.get("change")) and change.value is not None else None,
                percent=percent if percent and percent.value is not None else None,
                material=verdict["material"],
                favourable=verdict["favourable"],
                total=verdict["total"],
                lead=verdict["figure_id"] == facts["lead_id"],
            )
        )
    material = sorted((one for one in figures if one.material), key=_turn)
    return Findings(
        period=facts["period"],
        start=facts["first_day"],
        end=facts["last_day"],
        against=facts["against"],
        threshold=facts["threshold"],
        figures=tuple(figures),
        questions=tuple(_question(section, one, facts) for one in material),
    )


def _tabled(answer: Answer) -> dict[tuple[str, int], dict[str, Figure]]:
    """The cells of the table of key figures, by result and row. A sentence shows some without their sign."""
    figures = {figure.id: figure for figure in answer.figures}
    rows: dict[tuple[str, int], dict[str, Figure]] = {}
    grid = next((block for block in answer.blocks if isinstance(block, Grid)), None)
    for row in grid.rows if grid else ():
        for figure in (figures[span.figure] for cell in row.cells for span in cell if span.figure):
            if figure.result + VERDICTS in answer.results or figure.result.startswith("key_"):
                rows.setdefault((figure.result, figure.row), {})[figure.column] = figure
    return rows


def _turn(figure: KeyFigure) -> tuple[bool, str, Decimal]:
    """Lines before the totals that they move, and the largest first within a currency."""
    size = figure.change or figure.now or figure.then
    assert size
    return figure.total, size.currency or "~", -abs(size.value or Decimal(0))


def _question(section: Section, figure: KeyFigure, facts: Mapping[str, Any]) -> str:
    label, when = f"“{figure.label[:_LONGEST_LABEL]}”", f"{facts['during']}"
    if facts["first_day"] != facts["last_day"] and not when.startswith(("at", "from")):
        when += f" ({facts['first_day']} to {facts['last_day']})"
    change, other = figure.change and figure.change.value, facts["compared_with"]
    if section.against == "budget":
        other = f"{other}, in {section.budget_source or section.parameters.get('source')}"
    if change:
        asked = f"Why was {label} {'higher' if change > 0 else 'lower'} {when} than for {other}?"
    elif other and not figure.change:
        asked = f"Why does {label} have a figure for only one of {facts['period']} and {other}?"
    else:
        asked = f"What makes up {label} {when}, and why does it still stand?"
    given = "; ".join(f"{key} = {text}" for key, text in section.parameters.items() if key not in _AMOUNTS)
    return (
        f"{asked} It is a figure of the blueprint {section.blueprint}{f' ({given})' * bool(given)}. "
        "Find the records behind it, and say whether it is likely to recur."
    )
