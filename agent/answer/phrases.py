"""The words that code puts before a figure, so that they cannot disagree with it."""

from dataclasses import replace
from fractions import Fraction

from agent.answer.cells import Cells
from agent.answer.citations import Place
from agent.answer.document import Span
from agent.answer.formats import rounded
from agent.answer.references import Format, ListCall
from agent.engine.sql.dialect import is_plain_name
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from connectors.core.tables import Unit

MAX_LISTED = 50


def change(cells: Cells, place: Place, format: Format) -> list[Span]:
    return _worded(cells, place, format, "rose by " if place.sign > 0 else "fell by ", "did not change")


def _worded(cells: Cells, place: Place, format: Format, direction: str, level: str) -> list[Span]:
    size = replace(format, abs=True)
    if place.sign:
        return [Span(direction), cells.figure(place, size)]
    return [cells.figure(place, size, words="" if place.number is None else level)]


def change_from(cells: Cells, now: Place, before: Place, format: Format) -> list[Span]:
    for place in (now, before):
        cells.vouch_cell(place)
        cells.citations.use(place.result, place.column)
    units = {now.column.unit, before.column.unit} - {Unit.NUMBER}
    if len(units) > 1:
        raise Refused(f"The two cells are not of one kind: {now.column.unit} and {before.column.unit}.")
    names = (_alias(now), _alias(before))
    this, that = names if all(names) and names[0] != names[1] else ("later", "earlier")
    later, earlier = f"{this}.{_plain(now.column.name)}", f"{that}.{_plain(before.column.name)}"
    # Losses are held as negatives. Going from -40 to -100, or from 0 to -100, a loss has risen.
    if format.abs or max(now.sign, before.sign) <= 0:
        later, earlier = f"abs({later})", f"abs({earlier})"
    sql = (
        f"SELECT {later} - {earlier} AS change\n"
        f"FROM {_row(now)} AS {this}\nCROSS JOIN {_row(before)} AS {that}"
    )
    purpose = f"The change from {_name(before)} to {_name(now)}"
    result = cells.citations.derive([now.result, before.result], "change", sql, purpose)
    difference = cells.citations.place(result, 1, result.columns[0])
    if format.percent and difference.column.unit is Unit.NUMBER:
        difference = replace(difference, column=replace(difference.column, unit=Unit.RATIO_POINTS))
    return change(cells, difference, format)


def variance(cells: Cells, place: Place, format: Format) -> list[Span]:
    if place.column.name.lower() in ("budget", "actual"):
        raise Refused(
            f"variance words the gap between budget and actual, and not {place.column.name} itself."
        )
    # Favourable is under budget for a cost and over it for income, and the sign does not say which this is.
    words = {1: "over budget by ", -1: "under budget by "}.get(side_of_budget(place)) or (
        "favourable to budget by " if place.sign > 0 else "unfavourable to budget by "
    )
    return _worded(cells, place, format, words, "on budget")


def side_of_budget(place: Place) -> int:
    """1 if the cell is the amount by which its row is over budget, -1 if under, 0 if that is not known."""
    budget_cell, actual_cell = place.beside("budget"), place.beside("actual")
    if not budget_cell or not actual_cell or place.number is None:
        return 0
    budget, actual = Fraction(budget_cell.number or 0), Fraction(actual_cell.number or 0)
    if budget < 0 or (budget == 0 and actual < 0):
        return 0
    gap = abs(actual - budget)
    sizes = (
        [gap, gap / budget, 100 * gap / budget] if budget and place.column.unit is not Unit.MONEY else [gap]
    )
    places = min(place.column.scale, 6)
    if all(rounded(size, places) != rounded(abs(Fraction(place.number)), places) for size in sizes):
        return 0
    return (actual > budget) - (actual < budget)


def listing(cells: Cells, call: ListCall) -> list[Span]:
    result = cells.citations.result(call.result)
    column = cells.citations.column(result, call.column)
    cells.citations.use(result, column)
    shown = min(result.row_count, call.limit or MAX_LISTED, MAX_LISTED)
    items = [cells.show(cells.citations.place(result, row + 1, column), call.format) for row in range(shown)]
    if shown < result.row_count:
        items.append(Span("others"))
    spans = items[:1] or [Span("none")]
    for index, item in enumerate(items[1:], 2):
        spans += [Span(" and " if index == len(items) else ", "), item]
    return spans


def _alias(place: Place) -> str:
    """The row's own name, where it is a word, so that a trace reads closing.amount - opening.amount."""
    key = next(
        (cell.value for cell in place.values.values() if isinstance(cell.value, str)), place.result.name
    )
    return key if is_plain_name(key) else ""


def _plain(name: str) -> str:
    return name if is_plain_name(name) else identifier(name)


def _row(place: Place) -> str:
    name = identifier(place.result.name)
    return name if place.result.row_count == 1 else f"(SELECT * FROM {name} LIMIT 1 OFFSET {place.row - 1})"


def _name(place: Place) -> str:
    return f"{place.result.name}[{place.row}].{place.column.name}"
