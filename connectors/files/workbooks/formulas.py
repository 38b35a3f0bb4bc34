"""What a formula's text says of its cell. No formula is ever calculated."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from openpyxl.utils import column_index_from_string, get_column_letter

_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_RANGE = re.compile(f"{_REFERENCE.pattern}(?::{_REFERENCE.pattern})?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CELLS_LOOKED_AT = 10_000


class Formula(NamedTuple):
    text: str
    """As XLSX writes it, with no `=`. Empty if it is not known."""
    sums: bool = False
    """Whether it only adds or subtracts several cells of its own column, as totals do."""

    @classmethod
    def at(cls, text: str, line: int, column: int) -> "Formula":
        return cls(text, _adds_other_rows(text.upper(), line, column))

    @property
    def constant(self) -> bool:
        return bool(_NUMBER.fullmatch(self.text))

    def not_zero(self, value_at: Callable[[int, int], Decimal | None]) -> bool:
        """Whether that is plain: it adds or multiplies positive cells, or subtracts two that differ."""
        text = self.text.upper()
        if _REFERENCE.sub("#", text) == "#-#":
            one, other = (
                value_at(int(line), column_index_from_string(letters) - 1)
                for letters, line in _REFERENCE.findall(text)
            )
            # A workbook may be set to calculate with numbers as they are shown, which is to say rounded.
            return bool(one and other and abs(one - other) >= 1)
        rest = _RANGE.sub("", text).replace("SUM(", "(")
        if "LOG10" in text or not re.fullmatch(r"(?>([+*(), ]|[1-9]\d*(\.\d+)?|0\.0*[1-9]\d*)*)", rest):
            return False
        values: list[Decimal | None] = []
        for left, top, right, bottom in _RANGE.findall(text):
            lines = range(int(top), int(bottom or top) + 1)
            columns = range(column_index_from_string(left) - 1, column_index_from_string(right or left))
            if len(values) + len(lines) * len(columns) > _CELLS_LOOKED_AT:
                return False
            values += [value_at(line, column) for line in lines for column in columns]
        needed = all if "*" in rest else any
        return bool(values) and needed(values) and not any(value and value < 0 for value in values)


def _adds_other_rows(formula: str, line: int, column: int) -> bool:
    references = _REFERENCE.findall(formula)
    if {letters for letters, _ in references} != {get_column_letter(column + 1)}:
        return False
    rest = re.sub(r"SUM\(|SUBTOTAL\((9|109),|\(0\)", "", _REFERENCE.sub("", formula))
    if not re.fullmatch(r"[-+():, ]*", rest):
        return False
    if len(references) == 1 and not re.search(r"SUM|SUBTOTAL|\(0\)", formula):
        return False
    # A difference that looks down the sheet is a remainder ("Other"), which is data.
    return "-" not in rest or all(int(other) < line for _, other in references)
