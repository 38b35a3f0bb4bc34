"""Reads a section's key figures back from its answer."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from agent.answer.document import Answer, Figure, Grid, Prose
from agent.answer.formats import display
from agent.answer.markup import printable
from agent.answer.terminal import plain
from agent.blueprints.desk import Desk
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.engine.records import Result, Row
from agent.variance.comparing import VERDICTS
from agent.variance.key_figure import Findings, KeyFigure
from agent.variance.section import Section
from agent.variance.wording import OTHERS

_LONGEST_LABEL = 120


def findings_of(section: Section, answer: Answer, engine: Engine) -> Findings:
    """`engine` is that of the run which gave the answer."""
    desk = Desk(engine, "")
    [facts] = desk.values(engine.result("report_section_facts"))
    tabled = _tabled(answer)
    figures, unshown = [], []
    results = [engine.result(name) for name in facts["results"].split(",") if name]
    for result in results:
        verdicts = {one["figure_id"]: one for one in desk.values(engine.result(result.name + VERDICTS))}
        for row, cells in enumerate(engine.rows(result), 1):
            verdict = verdicts[cells["figure_id"].value]
            if shown := tabled.get((result.name, row)):
                figures.append(_key_figure(verdict, shown, facts["lead_id"]))
            else:
                sides = [name for name in ("actual", "against") if verdict[f"has_{name}"]]
                unshown.append(
                    _key_figure(verdict, {name: _bare(result, row, name, cells) for name in sides}, "")
                )
    by_key = {figure.key: figure for figure in figures}
    told = [by_key[key] for key in json.loads(facts["told_ids"]) if key in by_key]
    return Findings(
        period=facts["period"],
        start=facts["first_day"],
        end=facts["last_day"],
        against=facts["against"],
        threshold=facts["threshold"],
        figures=tuple(figures),
        questions=tuple(_question(section, one, facts) for one in told),
        unshown=tuple(unshown),
        cautions=tuple(dict.fromkeys(_cautions(answer, results))),
        short=tuple(json.loads(facts["short_files"])),
    )


def _cautions(answer: Answer, results: list[Result]) -> Iterator[str]:
    for block in answer.blocks[1:]:
        if not isinstance(block, Prose) or block.role == "heading":
            break
        if block.role == "paragraph" and not (text := plain(block.spans)).startswith(OTHERS):
            yield text
    # An exclusion is on no figure.
    for result in results:
        of_columns = {warning for column in result.columns for warning in column.warnings}
        yield from (printable(warning) for warning in result.warnings if warning not in of_columns)


def _tabled(answer: Answer) -> dict[tuple[str, int], dict[str, Figure]]:
    """The cells of the table of key figures, by result and row. A sentence shows some without their sign."""
    figures = {figure.id: figure for figure in answer.figures}
    rows: dict[tuple[str, int], dict[str, Figure]] = {}
    grid = next((block for block in answer.blocks if isinstance(block, Grid)), None)
    for row in grid.rows if grid else ():
        for figure in (figures[span.figure] for cell in row.cells for span in cell if span.figure):
            rows.setdefault((figure.result, figure.row), {})[figure.column] = figure
    return rows


def _key_figure(verdict: Mapping[str, Any], cells: Mapping[str, Figure], lead: str) -> KeyFigure:
    known = {name: figure for name, figure in cells.items() if figure.value is not None}
    return KeyFigure(
        key=verdict["figure_id"],
        label=printable(verdict["figure"]),
        now=cells.get("actual"),
        then=cells.get("against"),
        change=known.get("change"),
        percent=known.get("percent"),
        material=verdict["material"],
        favourable=verdict["favourable"],
        total=verdict["total"],
        lead=verdict["figure_id"] == lead,
    )


def _bare(result: Result, row: int, name: str, cells: Row) -> Figure:
    column, cell = result.column(name), cells[name]
    assert column
    value = Decimal(cell.value) if isinstance(cell.value, int | Decimal) else None
    text = display(cell, column.unit)
    warnings = column.warnings_at(row)
    return Figure("", value, text, column.unit, cell.currency, result.name, result.id, row, name, warnings)


def _question(section: Section, figure: KeyFigure, facts: Mapping[str, Any]) -> str:
    label, when = f"“{figure.label[:_LONGEST_LABEL]}”", facts["during"]
    if facts["first_day"] != facts["last_day"] and not when.startswith(("at", "from")):
        when += f" ({Period(facts['first_day'], facts['last_day']).dates})"
    change, other = figure.change and figure.change.value, facts["compared_with"]
    if section.against == "budget":
        other = f"{other}, in {section.budget_source or section.parameters.get('source')}"
    if change and not figure.total and any(one and (one.value or 0) < 0 for one in (figure.now, figure.then)):
        asked = f"Why did {label} differ {when} from {other}?"
    elif change:
        asked = f"Why was {label} {'higher' if change > 0 else 'lower'} {when} than for {other}?"
    elif other and not figure.change:
        asked = f"Why does {label} have a figure for only one of {facts['period']} and {other}?"
    else:
        asked = f"What makes up {label} {when}, and why does it still stand?"
    given = "; ".join(f"{key} = {text}" for key, text in section.parameters.items() if key != "tolerance")
    return (
        f"{asked} It is a figure of the blueprint {section.blueprint}{f' ({given})' * bool(given)}. "
        "Find the records behind it, and say whether it is likely to recur."
    )
