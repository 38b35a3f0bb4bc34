"""Rows that a workbook lists for their own sake, and that formulas point at: an extract or a result."""

from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(eq=False)
class Keys:
    """A column that says which total each row is in, for SUMIFS to go by."""

    result: str
    """The name of the result whose totals they are."""
    of_rows: NDArray[np.int32]
    """Each row's place in `texts`."""
    texts: list[str] = field(default_factory=lambda: [""])


class Grid:
    def __init__(self, name: str, size: int) -> None:
        self.name = name
        self.size = size
        self.listed: Flags = np.zeros(size, bool)
        self.keys: list[Keys] = []
        self._keyed: dict[bytes, tuple[Keys, str]] = {}

    def use(self, column: str | None, rows: Places | int) -> None:
        self.listed[rows] = True

    def key(self, rows: Places, result: str) -> tuple[Keys, str]:
        """A key that those rows have and no others, and its column."""
        same = sha256(np.sort(rows).tobytes()).digest()
        if same not in self._keyed:
            free = (one for one in self.keys if one.result == result and not one.of_rows[rows].any())
            if not (keys := next(free, None)):
                self.keys.append(keys := Keys(result, np.zeros(self.size, np.int32)))
            keys.of_rows[rows] = len(keys.texts)
            # Not the group's own label: a criterion gives *, >, 007 and capitals meanings of their own, and
            # no source's text belongs in a formula.
            keys.texts.append(f"T{len(self._keyed) + 1}")
            self._keyed[same] = keys, keys.texts[-1]
        return self._keyed[same]
