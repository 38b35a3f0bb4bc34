"""Tells which line of a file is which after an edit. Its number does not: one new line moves all below it."""

import re
from collections.abc import Sequence

from agent.engine.session import Session
from connectors.core.tables import Column, Type, Unit

_ID = re.compile(r"(?:^|_)(?:id|no|number|ref|reference|key|invoice)$")
_FEWEST_COLUMNS = 3


def pair_lines(session: Session, then: str, now: str, columns: Sequence[Column]) -> tuple[str, list[str]]:
    """A relation of `then_n` and `now_n`, and what the reader should know of how edited lines were found.

    `then` and `now` hold each line's `n`, whether it is `counted`, and its values as `v0`, `v1` and so on.
    """
    lines, every = _Lines(session, then, now), range(len(columns))
    lines.pair(every, alike=True)
    if not lines.any_left():
        return lines.pairs, []
    names = [n for n in every if not _measures(columns[n])]
    candidates = sorted(names, key=lambda n: not _ID.search(columns[n].name))
    # In a short file a date or a memo is unique by chance.
    candidates = [n for n in candidates if n == 0 or _ID.search(columns[n].name)]
    if (key := next((n for n in candidates if lines.unique(n)), None)) is not None:
        lines.pair([key])
        return lines.pairs, [f"Edited lines are matched by {columns[key].name}, which no two lines share."]
    if names and len(names) < len(columns):
        lines.pair(names)
    for edited in names if len(columns) >= _FEWEST_COLUMNS else ():
        if lines.any_left():
            lines.pair([n for n in every if n != edited])
    return lines.pairs, [
        "No column tells this file's lines apart. A line is taken as edited if it differs only in its "
        "amounts, or in one other column. Any other edit shows as one line removed and one added."
    ]


def _measures(column: Column) -> bool:
    numbers = column.type.numeric and column.unit is not Unit.LABEL
    return numbers and not (column.type is Type.INTEGER and _ID.search(column.name))


class _Lines:
    def __init__(self, session: Session, then: str, now: str) -> None:
        self._session, self._whole = session, (then, now)
        self._left = [then, now]
        self._found: list[str] = []

    @property
    def pairs(self) -> str:
        return f"({' UNION ALL '.join(f'FROM {found}' for found in self._found)})"

    def any_left(self) -> bool:
        return all(self._session.rows(f"SELECT 1 FROM {side} LIMIT 1") for side in self._left)

    def unique(self, column: int) -> bool:
        test = f"SELECT count(DISTINCT v{column}) = count(*) FROM"
        return all(self._session.rows(f"{test} {side}")[0][0] for side in self._whole)

    def pair(self, columns: Sequence[int], *, alike: bool = False) -> None:
        """Lines that share a key are paired only if they are `alike`: the first with the first, and so on."""
        parts = ", ".join(f"strlen(v{n}), ':', v{n}, ','" for n in columns)
        turn = "row_number() OVER (PARTITION BY key ORDER BY counted DESC, n)"
        turn = turn if alike else "nullif(count(*) OVER (PARTITION BY key) > 1, true)"
        keyed = f"SELECT n, key, {turn} AS turn FROM (SELECT n, counted, md5_number(concat({parts})) AS key"
        then, now = (f"({keyed} FROM {side}))" for side in self._left)
        found = self._session.keep(
            f"SELECT a.n AS then_n, b.n AS now_n FROM {then} a JOIN {now} b USING (key, turn)"
        )
        self._found.append(found)
        self._left = [
            self._session.keep(f"SELECT * FROM {side} ANTI JOIN {found} ON n = {id}")
            for side, id in zip(self._left, ("then_n", "now_n"), strict=True)
        ]
