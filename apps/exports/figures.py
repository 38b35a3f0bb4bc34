"""A figure as a live cell, and the sheet that sets each one against its value as exported."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from agent.answer.document import Figure
from agent.answer.formats import (
    MINUS,
    NOT_AVAILABLE,
    minor_digits,
    rounded,
    shifted,
    shown_places,
    symbol,
)
from agent.engine.records import Cell, Row, to_json
from apps.exports import comparisons
from apps.exports.calculations import Calculations
from apps.exports.comparisons import CENTS, HOLDS, RATE_PLACES, Comparison, Side
from apps.exports.pack import Part
from apps.exports.sheets import (
    LINK,
    LINKED,
    PASTED,
    QUIET,
    RIGHT,
    TITLE,
    TOP,
    WIDEST,
    WRAPPED,
    Sheet,
    Style,
    number_format,
    too_long,
)
from connectors.core.tables import Unit

_FIRST_ROW = 4
_OUTCOME = 7
_LONGEST_LABEL = 45
_CONSTANT = "Constant. No record's amount goes into it, so it does not follow the extracts."


@dataclass(frozen=True)
class Shown:
    """How a figure's cell is shown: the sign, the scale and the format."""

    figure: Figure
    negated: bool = False

    @classmethod
    def as_worded(cls, figure: Figure) -> "Shown":
        """Without its sign, if the answer drops it."""
        return cls(figure, (figure.value or 0) < 0 and not figure.display.startswith((MINUS, "(")))

    @cached_property
    def _ending(self) -> tuple[int, str]:
        """Its decimals, and what follows them. One that was shortened to $1.2M is given in full."""
        figure = self.figure
        if found := re.search(r"\d(?:\.(\d+))?(%| points)?\)?$", figure.display):
            return len(found[1] or ""), found[2] or ""
        return shown_places(Cell(figure.value, figure.currency), figure.unit), ""

    @property
    def places(self) -> int:
        return self._ending[0]

    @property
    def after(self) -> str:
        return self._ending[1] or "%" * (self.figure.unit is Unit.PERCENT)

    @property
    def is_fraction(self) -> bool:
        """Whether the cell holds 0.25 and shows 25%."""
        return self.after == "%" and self.figure.unit is not Unit.PERCENT

    @property
    def _hundredfold(self) -> bool:
        """No format turns a ratio into points."""
        return self.after == " points" and self.figure.unit is not Unit.PERCENT

    @property
    def value(self) -> Decimal | None:
        if (value := self.figure.value) is None:
            return None
        return shifted(value.copy_abs() if self.negated else value, 2 * self._hundredfold)

    @property
    def look(self) -> str:
        after = "%" if self.is_fraction else self.after and f'"{self.after}"'
        return number_format(self.places, "" if self.after else symbol(self.figure.currency), after)

    @property
    def width(self) -> int:
        digits = len(f"{int(self.value or 0) * 100**self.is_fraction:,}") + self.places
        return len(symbol(self.figure.currency)) + digits + len(self.after) + 3

    @property
    def in_full(self) -> str:
        """Empty unless the cell would have to show more digits than a spreadsheet keeps."""
        if self.value is None or not too_long(shown := rounded(self.value, self.places)):
            return ""
        return f"{shown:,f}"

    @property
    def least_places(self) -> int:
        figure = self.figure
        usual = max(CENTS, minor_digits(figure.currency))
        if self.after or figure.unit is Unit.RATIO:
            usual = RATE_PLACES
        return max(usual, self.places + 2 * self.is_fraction)

    def formula(self, address: str) -> str:
        # Not ABS, which would hide a change of sign.
        amount = "-" * self.negated + address + "*100" * self._hundredfold
        return address if amount == address else f"IF(ISNUMBER({address}),{amount},{address})"


class Figures:
    """Writes figures onto any sheet, and a row for each onto its own."""

    def __init__(self, sheet: Sheet, calculations: Calculations) -> None:
        self.sheet = sheet
        self.calculations = calculations
        self._rows: dict[str, list[Row]] = {}
        sheet.line("Figures", TITLE)
        sheet.line("Words cannot be recalculated. Where a figure has moved, they are out of date.", QUIET)
        sheet.line()
        sheet.headings(
            [
                *[("Shown at", False), ("Figure", False), ("As worded", False)],
                *comparisons.titles("As exported", "Now"),
                *[("Trace", False), ("Every digit", False), ("Live or pasted", False)],
            ],
            frozen=True,
        )

    @property
    def count(self) -> int:
        return self.sheet.row - _FIRST_ROW

    def address(self, figure: Figure) -> str:
        return self.calculations.sheets[figure.result_id].address(figure.row, figure.column)

    def pasted(self, figure: Figure) -> str:
        return self.calculations.pasted(figure.result_id, figure.row, figure.column)

    def constant(self, figure: Figure) -> bool:
        return self.calculations.constant(figure.result_id, figure.row, figure.column)

    def name(self, part: Part, figure: Figure) -> str:
        """Its result, its row's labels and its column."""
        id, engine = figure.result_id, part.engine
        if id not in self._rows:
            last = max(one.row for one in part.answer.figures if one.result_id == id)
            self._rows[id] = engine.rows(engine.results.get(id), last)
        if len(self._rows[id]) < figure.row:  # another part cited less of it
            self._rows[id] = engine.rows(engine.results.get(id))
        cells = self._rows[id][figure.row - 1].values()
        labels: list[str] = []
        for text in (c.value for c in cells if isinstance(c.value, str) and c.value != figure.currency):
            if not any(label in text for label in labels):  # an id may repeat a name
                labels.append(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…")
        return " · ".join([figure.result.replace("_", " "), *labels[:2], figure.column.replace("_", " ")])

    def write(self, sheet: Sheet, column: int, part: Part, shown: Shown, style: Style | None = None) -> str:
        """A formula that points at the figure's cell, and links to it. Gives the address of its check."""
        figure = shown.figure
        address, pasted = self.address(figure), self.pasted(figure)
        style = {**(style or {}), **LINKED, **RIGHT, **(PASTED if pasted else {}), "num_format": shown.look}
        sheet.jump(column, figure.display, address)
        sheet.formula(
            column, shown.formula(address), NOT_AVAILABLE if shown.value is None else shown.value, style
        )
        sheet.widen(column, shown.width)
        return self._enter(part, shown, sheet.address(sheet.row, column), pasted)

    def comparison(self) -> Comparison:
        """That every figure's own check holds. Nothing can be written after it."""
        sheet = self.sheet
        comparisons.flag_failures(sheet, _FIRST_ROW, _OUTCOME)
        cells = f"{sheet.address(_FIRST_ROW, _OUTCOME)}:H{sheet.row}"
        count = Decimal(self.count)
        return Comparison(Side(count), Side(count, f'COUNTIF({cells},"{HOLDS}")'), least_places=0)

    def _enter(self, part: Part, shown: Shown, where: str, pasted: str) -> str:
        sheet, figure = self.sheet, shown.figure
        name = self.name(part, figure)
        comparison = Comparison(Side(shown.value), Side(shown.value, where, bool(pasted)), shown.least_places)
        kind = f"Pasted. {pasted}" if pasted else _CONSTANT if self.constant(figure) else "Live."
        basis = f"{kind} {comparison.caveat}".strip()
        sheet.fit_row([(name, WIDEST), (basis, WIDEST)])
        sheet.jump(0, where.replace("'", "").replace("!", ", "), where, {**LINK, **TOP})
        sheet.widen(0, len(where))
        sheet.text(1, name, WRAPPED)
        sheet.text(2, figure.display, TOP)
        comparison.write(sheet, _OUTCOME - 4, shown.look)
        if link := part.link(figure):
            sheet.link(_OUTCOME + 1, link, "Open", {**LINK, **TOP})
        if too_long(figure.value):
            sheet.text(_OUTCOME + 2, str(to_json(figure.value)), TOP)
        sheet.text(_OUTCOME + 3, basis, WRAPPED)
        sheet.row += 1
        return sheet.address(sheet.row - 1, _OUTCOME)
