"""Aggregates and window functions, as totals over ranges of a list of contributions."""

import itertools
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from agent.engine.records import Result
from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Field
from agent.engine.sql.stages import new_id
from agent.refooting.frames import Frame, readable
from agent.refooting.grids import Flags, Grid, Keys, Places
from agent.refooting.terms import ONE, ZERO, Cell, Maker, Step, Term, apply, is_constant, without_remnant

FUNCTIONS = {
    **dict.fromkeys(("sum", "count"), "SUM"),
    **dict.fromkeys(("lower_median", "upper_median"), "SMALL"),
    "min": "MIN",
    "max": "MAX",
}
_INLINE = 3
_INLINE_SIZE = 12
_SHARED = 64
_CARRIED = 1_000
# Each SUMIFS reads its whole sheet. Past this many cells in all, sorted blocks recalculate far sooner.
_MOST_SEARCHED = 50_000_000
_ID = new_id()
_UNSEEN, _LEFT_OUT, _TAKEN = range(3)


@dataclass(eq=False)
class Working:
    """The rows that a stage adds up, with each group's together. A row's place in that order is its line."""

    result: Result
    frame: Frame
    order: Places
    keys: tuple[Field, ...]
    """What the rows are grouped or partitioned by."""
    labels: tuple[Field, ...]
    columns: list["Contributions"] = field(default_factory=list)

    @property
    def used(self) -> list["Contributions"]:
        return [column for column in self.columns if column.listed.any()]

    @cached_property
    def listed(self) -> Flags:
        """Only to be read once all totals are in use."""
        return np.asarray(np.logical_or.reduce([column.listed for column in self.columns]))

    def described(self) -> dict[str, pa.ChunkedArray]:
        """Under each heading, what to show beside the listed lines, so that a person knows them."""
        counted = [c.call.value for c in self.used if c.call.function == "count" and c.call.value]
        fields = [f for f in dict.fromkeys((*self.keys, *self.labels, *counted)) if _tells(f)]
        codes = {c.currency: c.title for c in reversed(self.used) if c.currency}
        # The columns of a VALUES list keep no names of their own.
        titles = [re.sub(r"^col\d+$", "label", f.label) for f in fields]
        titles += ["currency" if len(codes) == 1 else f"currency of {title}" for title in codes.values()]
        described: dict[str, pa.ChunkedArray] = {}
        rows = self.order[self.listed]
        for title, sql in zip(titles, [*map(readable, fields), *codes], strict=True):
            cells = self.frame.values(sql).take(rows)
            pa.default_memory_pool().release_unused()
            if cells.null_count < len(cells) and not any(map(cells.equals, described.values())):
                titled = (title if n == 1 else f"{title} ({n})" for n in itertools.count(1))
                described[next(one for one in titled if one not in described)] = cells
        return described


@dataclass(slots=True, eq=False, kw_only=True)
class Total(Term):
    """A function of some lines of a working, from `low` up to but not including `high`."""

    function: str
    column: "Contributions"
    low: int
    high: int
    rank: int = 0
    """For SMALL."""


@dataclass(slots=True, eq=False, kw_only=True)
class KeyedTotal(Term):
    """A sum of cells where they already stand, or with no `column` a count of rows."""

    grid: Grid
    column: str | None
    rows: Places
    result: str

    def key(self) -> tuple[Keys, str]:
        return self.grid.key(self.rows, self.result)


@dataclass(frozen=True)
class Manner:
    """How a stage's totals are best laid out."""

    groups: int
    """0 if the ranges overlap."""
    spelt_out: bool
    """Whether even a short sum has its rows listed, as a figure's own does."""
    shared: dict[tuple[object, ...], Term] | None
    """For a view's, which each of its readers computes again: the totals that are already known."""


class Contributions:
    """What each line gives to one aggregate."""

    def __init__(self, working: Working, call: Call, make: Maker, counted: Flags, manner: Manner) -> None:
        self.working, self.call, self._make, self._manner = working, call, make, manner
        self._adds = FUNCTIONS[call.function] == "SUM"
        self.listed: Flags = np.zeros(len(counted), bool)
        self._states = np.where(counted[working.order], _UNSEEN, _LEFT_OUT).astype(np.int8)
        self._values = np.zeros(len(counted))
        self._rows = np.zeros(len(counted), np.int32)
        """For a line that is just a cell, its row, and in `_homes` its grid and column, from 1."""
        self._homes = np.zeros(len(counted), np.int32)
        self._known_homes: dict[tuple[Grid, str | None], int] = {}
        self._keyed: dict[Grid, Flags] = {}
        self._pasted: dict[int, str] = {}
        self._totals: dict[tuple[str, int, int], Term | None] = {}
        self._carried: dict[tuple[str, int, int], Term | None] = {}
        working.columns.append(self)

    @property
    def title(self) -> str:
        call = self.call
        what = "counted" if call.function == "count" or not call.value else call.value.label
        return f"{what}, where {self._where}" if self._where else what

    @property
    def currency(self) -> str:
        """As SQL."""
        code = self.call.function != "count" and self.call.value and self.call.value.traits.currency
        return f"nullif(CAST({code.sql} AS VARCHAR), '')" if code else ""

    @property
    def pasted(self) -> bool:
        return bool(self.listed[list(self._pasted)].any())

    @property
    def largest(self) -> float:
        return float(np.abs(self._values[self.listed]).max())

    def term(self, line: int) -> Term:
        """It is made anew each time, since half a million of them would not be worth their memory."""
        term = self._make(self.working.order.item(line))
        assert term
        return term

    def lines(self, low: int, high: int) -> Places:
        """Those in a range that take part."""
        for line in (np.flatnonzero(self._states[low:high] == _UNSEEN) + low).tolist():
            term = self._make(self.working.order.item(line))
            if term is None or (self._adds and term is ZERO):
                self._states[line] = _LEFT_OUT
                continue
            self._states[line], self._values[line] = _TAKEN, term.value
            if term.pasted:
                self._pasted[line] = term.pasted
            if isinstance(term, Cell):
                home = self._known_homes.setdefault((term.grid, term.column), len(self._known_homes))
                self._homes[line], self._rows[line] = home + 1, term.row
        return np.flatnonzero(self._states[low:high] == _TAKEN) + low

    def total(self, function: str, low: int, high: int) -> Term | None:
        """`function` is SQL's. A sum is None if no line takes part, even if some were zeros."""
        if (function, low, high) not in self._totals:
            self._totals[function, low, high] = self._total(function, low, high)
        return self._totals[function, low, high]

    @property
    def _where(self) -> str:
        """Its FILTER, as it was written."""
        return where.label if (where := self.call.where) and where.label != self.call.formula else ""

    def _total(self, function: str, low: int, high: int) -> Term | None:
        name = FUNCTIONS[function]
        if not self._manner.groups and name != "SMALL" and high - low > _CARRIED:
            return self._running(function, low, high)
        return self._whole(function, low, high)

    def _running(self, function: str, low: int, high: int) -> Term | None:
        """Ranges that each began at the top would take a time that grows with the square of the rows."""
        edge = high - 1 - (high - 1 - low) % _CARRIED
        if (function, low, edge) not in self._carried:
            before = self._whole(function, low, edge)
            about = f"{self.call.formula}, brought forward"
            self._carried[function, low, edge] = before and Step(
                before.value, before.pasted, term=before, about=about, result=self.working.result.name
            )
        parts = [
            part for part in (self._carried[function, low, edge], self._whole(function, edge, high)) if part
        ]
        return apply(FUNCTIONS[function], *parts) if parts else None

    def _whole(self, function: str, low: int, high: int) -> Term | None:
        lines, name, manner = self.lines(low, high), FUNCTIONS[function], self._manner
        if not len(lines):
            return None
        short = len(lines) <= (_INLINE if manner.shared is None else _SHARED)
        terms = [self.term(line) for line in lines.tolist()] if short else []
        constant = any(map(is_constant, terms))
        if constant and (function == "count" or (self._adds and ONE in terms)):
            terms = []  # a bare 1 would not say what was counted
        if len(terms) == 1 and not (manner.spelt_out and self._adds):
            return terms[0]
        inline = 0 < len(terms) <= _INLINE and sum(term.size for term in terms) <= _INLINE_SIZE
        if inline and name != "SMALL" and not manner.spelt_out:
            return apply(name, *terms)
        if terms and not constant and manner.shared is not None:
            if (function, *terms) not in manner.shared:
                manner.shared[function, *terms] = self._listed(function, lines, low, high)
            return manner.shared[function, *terms]
        return self._listed(function, lines, low, high)

    def _listed(self, function: str, lines: Places, low: int, high: int) -> Term:
        values, name, rank = self._values[lines], FUNCTIONS[function], 0
        pasted = next(filter(None, map(self._pasted.get, lines.tolist())), "") if self._pasted else ""
        if name == "SUM":
            value = without_remnant(float(values.sum()), float(np.abs(values).max()))
            if keyed := self._in_place(lines, value, pasted):
                return keyed
        elif name == "SMALL":
            rank = (len(lines) + 1) // 2 if function == "lower_median" else len(lines) // 2 + 1
            value = float(np.partition(values, rank - 1)[rank - 1])
        else:
            value = float(values.min() if name == "MIN" else values.max())
        return Total(value, pasted, size=3, function=name, column=self, low=low, high=high, rank=rank)

    def _in_place(self, lines: Places, value: float, pasted: str) -> KeyedTotal | None:
        """If the lines are cells of one column, and none is in two groups, they need no second copy."""
        homes, rows = self._homes[lines], self._rows[lines].astype(np.int64)
        if not self._manner.groups or not homes[0] or (homes != homes[0]).any():
            return None
        grid, column = list(self._known_homes)[homes[0] - 1]
        if self._manner.groups * grid.size > _MOST_SEARCHED:
            return None
        keyed = self._keyed.setdefault(grid, np.zeros(grid.size, bool))
        if keyed[rows].any() or len(np.unique(rows)) < len(rows):
            return None
        keyed[rows] = True
        size = 4 + grid.size // 250_000  # it is said once for each sheet that the rows fill
        result = self.working.result.name
        return KeyedTotal(value, pasted, size=size, grid=grid, column=column, rows=rows, result=result)


def _tells(field: Field) -> bool:
    """The ids by which the engine tells rows apart mean nothing to a person."""
    return bool(field.label) and (field.label, field.traits) != (_ID.label, _ID.traits)
