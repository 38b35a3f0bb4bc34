"""Which rows each aggregate and window function reads, and the term that it makes of them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from agent.engine.sql.calls import PICKS, Call, Key, Over, order_by
from agent.engine.sql.expressions import Field
from agent.engine.sql.stages import Group, Window
from agent.refooting.frames import PLACE
from agent.refooting.grids import Places
from agent.refooting.terms import ZERO, Maker, Term
from agent.refooting.totals import FUNCTIONS, Contributions, Manner, Working

if TYPE_CHECKING:
    from agent.refooting.rows import Rows

_MOST_SPELT_OUT = 200
# The cells that one window function's ranges may span in all, which is some seconds of recalculation.
_MOST_SPANNED = 300_000_000

Ranged = Callable[[int, int], Term | None]


class Groups:
    """Its makers take a group's id."""

    def __init__(self, stage: Group, rows: "Rows") -> None:
        """`rows` are those of its input."""
        self._stage, self._rows = stage, rows
        self._keys = tuple(stage.keys.values())
        pairs = [(own.name, key.name) for key, own in stage.keys.items()]
        self._ids = rows.frame.matched(stage.name, pairs, stage.ids[0].name)
        order = rows.frame.in_order()
        order = order[np.argsort(self._ids[order], kind="stable")]
        self._count = max(int(self._ids.max(initial=0)), 1)
        self._edges = np.searchsorted(self._ids[order], np.arange(self._count + 2))
        self._working = Working(rows.query.result, rows.frame, order, self._keys, stage.input.labels)

    def maker(self, field: Field) -> Maker | None:
        """None if a spreadsheet cannot say it."""
        stage, edges = self._stage, self._edges
        call = stage.calls.get(field) or Call("key", stage.keys.get(field))
        if call.function in ("key", *PICKS) and call.value:
            picked, make = self._picked(call), self._rows.field(call.value)
            return lambda id: make(row) if (row := picked.item(id)) >= 0 else None
        if call.function not in FUNCTIONS or (call.function.endswith("median") and not self._fits):
            return None
        query = self._rows.query
        spelt_out = query.figured and stage in query.own and self._count <= _MOST_SPELT_OUT
        manner = Manner(self._count, spelt_out, query.shared(stage))
        total = _ranged(self._rows, self._working, call, manner)
        return lambda id: total(edges.item(id), edges.item(id + 1))

    @cached_property
    def _fits(self) -> bool:
        """SMALL takes one range, which cannot go on to a further sheet."""
        return len(self._ids) <= self._rows.query.room

    def _picked(self, call: Call) -> Places:
        """By a group's id, the row that its value is taken from."""
        frame, picked = self._rows.frame, np.full(self._count + 1, -1)
        if call.function == "key":
            firsts = self._edges[:-1] < self._edges[1:]
            picked[firsts] = self._working.order[self._edges[:-1][firsts]]
        else:
            groups = f"GROUP BY {', '.join(key.name for key in self._keys)}" if self._keys else ""
            select = f"SELECT {call.sql(frame.stage.ids, PLACE)} AS place FROM {frame.table} {groups}"
            for rows in frame.session.numbers(f"FROM ({select}) WHERE place IS NOT NULL"):
                picked[self._ids[rows]] = rows
        return picked


class Windows:
    """Its makers take one of the stage's own rows."""

    def __init__(self, stage: Window, rows: "Rows") -> None:
        self._stage, self._rows = stage, rows
        self._workings: dict[str, Working] = {}

    def maker(self, field: Field) -> Maker | None:
        """None if a spreadsheet cannot say it."""
        rows, ids, call = self._rows, self._stage.ids, self._stage.calls[field]
        frame, over = rows.frame, call.over
        assert over
        if call.function in PICKS and call.value:
            place = (
                f"CASE WHEN {call.value.name} IS NOT NULL THEN {PLACE} END" if call.ignore_nulls else PLACE
            )
            picked, make = frame.numbers(call.sql(ids, place)), rows.field(call.value)
            return lambda row: make(other) if (other := picked.item(row)) >= 0 else None
        if call.function not in FUNCTIONS or (call.distinct and (over.order or over.frame)):
            return None
        order = order_by([*map(Key, over.partition), *over.order], ids)
        lined = frame.session.keep(f"SELECT *, row_number() OVER ({order}) - 1 AS line FROM {frame.table}")
        edges = f"coalesce(min(line) {call.window(ids)}, 0)", f"coalesce(max(line) {call.window(ids)} + 1, 0)"
        lines, lows, highs = (
            cells.to_numpy() for cells in frame.columns(["line", *edges], f"{lined} AS mine")
        )
        median = call.function.endswith("median")
        if _spanned(lows, highs, carried=not median) > _MOST_SPANNED or (
            median and len(lines) > rows.query.room
        ):
            return None
        if order not in self._workings:
            labels = (*(key.field for key in over.order), *self._stage.labels)
            self._workings[order] = Working(
                rows.query.result, frame, np.argsort(lines), over.partition, labels
            )
        groups = 0 if over.order or over.frame else len(np.unique(lows))
        total = _ranged(
            rows, self._workings[order], call, Manner(groups, False, rows.query.shared(self._stage))
        )
        return lambda row: total(lows.item(row), highs.item(row))


def _spanned(lows: Places, highs: Places, *, carried: bool) -> int:
    """Ranges that start on the same line can share what is brought forward."""
    ranges = np.unique(np.stack([lows, lows if carried else highs]), axis=1, return_inverse=True)[1].ravel()
    longest = np.zeros(len(lows), np.int64)
    np.maximum.at(longest, ranges, highs - lows)
    return int(longest.sum())


def _ranged(rows: "Rows", working: Working, call: Call, manner: Manner) -> Ranged:
    tests = [call.where.name] if call.where else []
    tests += [f"{call.value.name} IS NOT NULL"] if call.value else []
    test = f"({' AND '.join(tests) or 'true'}) IS TRUE"
    if call.distinct and call.value:
        same = Over((*working.keys, call.value)).sql(rows.frame.stage.ids)
        test += f" AND count(*) FILTER (WHERE {test}) {same} = 1"
    counted = rows.frame.numbers(test) > 0
    before = np.insert(np.cumsum(counted[working.order], dtype=np.int32), 0, 0)
    make = rows.field(call.value) if call.value and call.function != "count" else rows.record()
    # The two middles of a median, or a minimum and a maximum, are of one list.
    alike = (c for c in working.columns if _list(c.call) == _list(call))
    column = next(alike, None) or Contributions(working, call, make, counted, manner)
    rows.query.workings[working] = None

    def total(low: int, high: int) -> Term | None:
        if before.item(high) == before.item(low):
            return ZERO if call.function == "count" else None
        return column.total(call.function, low, high) or (ZERO if call.function == "sum" else None)

    return total


def _list(call: Call) -> tuple[object, ...]:
    kind = call.function if FUNCTIONS[call.function] == "SUM" else ""
    return kind, call.value, call.where, call.distinct, call.over
