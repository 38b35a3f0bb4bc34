"""Rows that a workbook lists for their own sake, and that formulas point at: an extract or a result."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]
Flags = NDArray[np.bool_]

_LONGEST_KEY = 80
_SIGNS = {"<>": "not", ">=": "at least", "<=": "at most", "=": "is", ">": "over", "<": "under", "-": "minus"}
_WORD = re.compile(r"[^\W_]+(?:[-./:][^\W_]+)*|<>|[<>]=?|=|-(?=\d)")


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
        self._keyed: dict[tuple[bytes, str], tuple[Keys, str]] = {}

    def use(self, column: str | None, rows: Places | int) -> None:
        self.listed[rows] = True

    def key(self, rows: Places, words: str, result: str) -> tuple[Keys, str]:
        """A key that those rows have and no others, and its column."""
        same = np.sort(rows).tobytes(), words
        if same not in self._keyed:
            free = (one for one in self.keys if one.result == result and not one.of_rows[rows].any())
            if not (keys := next(free, None)):
                self.keys.append(keys := Keys(result, np.zeros(self.size, np.int32)))
            keys.of_rows[rows] = len(keys.texts)
            # As a criterion, it must hold no wildcard or operator, look like no number or date, and differ
            # from the others by more than case.
            plain = " ".join(_SIGNS.get(word, word) for word in _WORD.findall(words))
            keys.texts.append(f"T{len(self._keyed) + 1}: {plain or 'total'}"[:_LONGEST_KEY].rstrip())
            self._keyed[same] = keys, keys.texts[-1]
        return self._keyed[same]
