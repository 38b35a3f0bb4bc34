"""Shows one cell, once it is known to come from the data."""

import re
from decimal import Decimal

from agent.answer.citations import Citations, Place
from agent.answer.document import Span
from agent.answer.formats import compact, display, shifted
from agent.answer.references import Format
from agent.answer.typed import TypedNumbers
from agent.engine.records import Cell, Result, ResultColumn
from agent.errors import Refused
from connectors.core.tables import Type, Unit


class Cells:
    def __init__(self, citations: Citations, typed: TypedNumbers, by_model: bool) -> None:
        self.citations = citations
        self.typed = typed
        self.by_model = by_model
        self.assumptions: list[str] = []
        """The numbers from the question that went into a figure."""

    def show(self, place: Place, format: Format, *, accounting: bool = False) -> Span:
        if self.citations.is_figure(place.result, place.column):
            return self.figure(place, formatted(place, format, accounting=accounting))
        if format != Format():
            raise Refused(f"{place.column.name} is not an amount, a rate or a count, so it takes no filter.")
        return Span(self.label(place))

    def figure(self, place: Place, text: str) -> Span:
        self.vouch(place.result, place.column)
        return self.citations.figure(place, text)

    def vouch(self, result: Result, column: ResultColumn) -> None:
        """Refuse a column of numbers that was typed, in whole or in part."""
        if not self.citations.is_figure(result, column):
            raise Refused(f"{result.name}.{column.name} is not an amount, a rate or a count.")
        if not column.from_evidence:
            raise Refused(
                f"{result.name}.{column.name} is made of constants alone, so it is not a figure. Compute it "
                "from a source's rows. If it is a label, make it text; if the question gave it, type it."
            )
        for constant in column.constants:
            if not (given := self.typed.asked_for(constant)):
                raise Refused(
                    f"{result.name}.{column.name} depends on the constant {constant:f}, which is in neither "
                    "the data nor the question. Take it from a source or an earlier result, or leave it out."
                )
            self.assumptions.append(given.text)

    def label(self, place: Place) -> str:
        result, column = place.result, place.column
        self.citations.use(result, column)
        text = self.citations.label(place.cell.value)
        if not self.by_model:
            return text
        grounds = self.typed.grounds
        if column.type is Type.TEXT and grounds.may_be_typed(result):
            verdict = self.typed.judge(re.sub(r"^\d\d?[.):] ", "", text))
            typed = [n.text for n in verdict.refused if not grounds.from_source(result, column, n.text)]
            self.assumptions += [n.text for n in verdict.asked + verdict.stated if n.kind != "whole"]
        elif column.type.numeric and (column.constants or not column.from_evidence):
            typed = [n.text for n in self.typed.judge(text).refused if place.number != place.row]
        else:
            return text
        if typed:
            raise Refused(
                f"The text {text[:60]!r} in {result.name}.{column.name} holds a number, {typed[0]}, that the "
                "SQL put there. Keep numbers in numeric columns, where they can be traced."
            )
        return text


def formatted(place: Place, format: Format, *, accounting: bool = False, points: bool = False) -> str:
    """A number as its filters ask. With `points`, it is a difference of two percentages."""
    number, unit = place.number, place.column.unit
    if format.percent and unit in (Unit.MONEY, Unit.COUNT):
        what = "an amount of money" if unit is Unit.MONEY else "a count"
        raise Refused(f"percent shows a ratio, and {place.column.name} is {what}. Divide in SQL first.")
    if number is not None:
        number = number.copy_abs() if format.abs else number
        if format.percent and unit is not Unit.PERCENT:
            number, unit = shifted(Decimal(number), 2), Unit.PERCENT
    write = compact if format.compact else display
    text = write(Cell(number, place.cell.currency), unit, places=format.places, accounting=accounting)
    return text.replace("%", " points") if points else text
