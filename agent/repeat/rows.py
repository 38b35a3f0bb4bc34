"""Tells which row of a result is which in another run. Position says nothing: rows come, go and swap."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import takewhile

from agent.answer.citations import MAX_CITED_ROWS, Citations
from agent.engine.records import Result, ResultColumn
from agent.errors import Refused
from connectors.core.tables import Type, Unit, Value


class Rows:
    """One result's rows, and the columns that name them."""

    def __init__(self, citations: Citations, result: Result) -> None:
        if result.row_count > MAX_CITED_ROWS:
            raise Refused(f"{result.name} now has {result.row_count:,} rows, too many for an answer to cite.")
        self.citations, self.result = citations, result
        self.rows = citations.rows(result)

    @cached_property
    def labels(self) -> list[ResultColumn]:
        columns = self.result.columns
        labels = [c for c in columns if not self.citations.is_figure(self.result, c) and not self.ranks(c)]
        if len({tuple(row[c.name].value for c in labels) for row in self.rows}) == len(self.rows):
            return labels
        # A whole number that measures nothing known, ahead of the amounts, is what the rows were grouped by.
        leading = takewhile(
            lambda c: c in labels or (c.type, c.unit) == (Type.INTEGER, Unit.NUMBER), columns[:-1]
        )
        keys = [*labels, *leading]
        return [column for column in columns if column in keys]

    def ranks(self, column: ResultColumn) -> bool:
        """Whether the column only numbers the rows."""
        named = any(other.type is Type.TEXT for other in self.result.columns)
        if not named or column.type is not Type.INTEGER or self.citations.is_figure(self.result, column):
            return False
        values = [row[column.name].value for row in self.rows]
        return "rank" in column.name.lower() or values == list(range(1, len(values) + 1))

    def label(self, row: int) -> str:
        told = self.labels[:1] + [column for column in self.labels[1:] if not column.name.endswith("_id")]
        known = [column for column in told if self.rows[row - 1][column.name].value is not None]
        texts = dict.fromkeys(self._key_text(row, column) for column in known or told[:1])
        return ", ".join(list(texts)[:4]) or f"row {row}" * (len(self.rows) > 1)

    def _key_text(self, row: int, column: ResultColumn) -> str:
        """A number, a flag or a NULL says nothing without its column. A NULL may mark a ROLLUP's total."""
        value = self.rows[row - 1][column.name].value
        text = self.citations.label(value)[:60]
        return text if isinstance(value, str | date) else f"{column.name.replace('_', ' ')} {text}"


class Match:
    """`renamed` gives the new text of each label and column name that an assumption changed."""

    def __init__(self, then: Rows, now: Rows, renamed: Mapping[str, str]) -> None:
        self.then, self.now, self._renamed = then, now, renamed
        theirs = {column.name for column in now.result.columns}
        names = {column.name: renamed.get(column.name, column.name) for column in then.result.columns}
        self.columns = {old: new for old, new in names.items() if new in theirs}
        self.forward: dict[int, int] = {}
        """For a row then, the same row now. Rows count from 1."""
        self._left = [dict.fromkeys(range(1, len(side.rows) + 1)) for side in (then, now)]

        labels = [column.name for column in then.labels if column.name in self.columns]
        telling = [c.name for c in then.result.columns if c.name in self.columns and not then.ranks(c)]
        self._pair(telling, alike=True)
        if labels:
            self._pair(labels)
        if all(self._left) and (key := self._key(labels)) is not None:
            self._pair(key)
        self.backward = {now: then for then, now in self.forward.items()}

    def _key(self, labels: Sequence[str]) -> Sequence[str] | None:
        """The fewest leading labels that tell the rows apart. The rest describe a row, and may change."""
        texts = [column.name for column in self.then.labels if column.type is Type.TEXT]
        # The date in a lone row of totals only describes it. In "the latest month" it is the row's name.
        picked = int(bool(labels) and self.then.result.ordered)
        fewest = next((at for at, name in enumerate(labels, 1) if name in texts), picked)
        for count in range(fewest, len(labels) + 1):
            keys = zip((self.then, self.now), self._keys(labels[:count]), strict=True)
            if all(len({key(n + 1) for n in range(len(side.rows))}) == len(side.rows) for side, key in keys):
                return labels[:count]
        return None

    def _pair(self, columns: Sequence[str], *, alike: bool = False) -> None:
        """Rows that share a key are paired only if they are `alike`, so that it cannot matter how."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, key in enumerate(self._keys(columns)):
            for row in self._left[side]:
                groups[key(row)][side].append(row)
        for then, now in groups.values():
            if alike or len(then) == len(now) == 1:
                for old, new in zip(then, now, strict=False):
                    self.forward[old] = new
                    del self._left[0][old], self._left[1][new]

    def _keys(self, columns: Sequence[str]) -> tuple[Callable[[int], Hashable], Callable[[int], Hashable]]:
        then, now = self.then.rows, self.now.rows
        return (
            lambda row: tuple(self._today(then[row - 1][name].value) for name in columns),
            lambda row: tuple(now[row - 1][self.columns[name]].value for name in columns),
        )

    def _today(self, value: Value) -> Value:
        return self._renamed.get(value, value) if isinstance(value, str) else value


def cell_label(label: str, column: str) -> str:
    words = " ".join(column.replace("_", " ").split())
    return f"{label}, {words}" if label else words[:1].upper() + words[1:]
