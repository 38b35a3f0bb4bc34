"""One result: its stages, and its cells as terms that have been checked against what the engine stored."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from agent.engine.plan import Plan
from agent.engine.records import Result, ResultColumn
from agent.engine.sql.scans import stored_name
from agent.engine.sql.stages import Group, Origin, Scan, Stage, Window
from agent.errors import Refused
from agent.refooting.calls import Groups, Windows
from agent.refooting.extracts import Extract, doubles
from agent.refooting.grids import Grid, Places
from agent.refooting.rows import Rows
from agent.refooting.terms import ZERO, Cell, Given, Maker, Number, Term, is_constant
from agent.refooting.totals import Working
from connectors.core.tables import Unit

if TYPE_CHECKING:
    from agent.refooting.footing import Footing

DIFFERS = "A spreadsheet's arithmetic, which keeps 15 digits, would not give this value."
TOO_DEEP = "The calculation is too long or too large to set out."
CONSTANT = "It comes from dates or constants, which are fixed at export."

_UNSEEN, _LIVE, _CONSTANT, _PASTED = range(4)


class Query(Grid):
    def __init__(self, footing: "Footing", result: Result, *, cited: bool, figured: bool) -> None:
        """A `cited` result is listed whole. Of the others, only what a formula points at is."""
        super().__init__(result.name, result.row_count)
        self._footing, self.result, self.cited, self.figured = footing, result, cited, figured
        self.session, self.room = footing.session, footing.room
        self.amounts = {
            column.name: Amounts(self, column, place)
            for place, column in enumerate(result.columns)
            if column.type.numeric and column.unit is not Unit.LABEL
        }
        self.used: set[str] = set()
        self.workings: dict[Working, None] = {}
        self._rows: dict[Stage, Rows] = {}
        self._groups: dict[Stage, Groups] = {}
        self._windows: dict[Stage, Windows] = {}

    @cached_property
    def plan(self) -> Plan:
        return self._footing.lineage.plan(self.result)

    @cached_property
    def own(self) -> set[Stage]:
        return set(self.plan.own_stages)

    @property
    def live(self) -> list["Amounts"]:
        return [amounts for name, amounts in self.amounts.items() if self.cited or name in self.used]

    def use(self, column: str | None, rows: Places | int) -> None:
        super().use(column, rows)
        self.used.add(column or "")

    def terms(self) -> Iterator[Term]:
        """Of the listed cells. Only to be read once every result that reads this one is in use."""
        for amounts in self.live:
            yield from filter(None, map(amounts.term, np.flatnonzero(self.listed).tolist()))

    def rows(self, stage: Stage) -> Rows:
        if stage not in self._rows:
            self._rows[stage] = Rows(self, stage)
        return self._rows[stage]

    def groups(self, stage: Group) -> Groups:
        if stage not in self._groups:
            self._groups[stage] = Groups(stage, self.rows(stage.input))
        return self._groups[stage]

    def windows(self, stage: Window) -> Windows:
        if stage not in self._windows:
            self._windows[stage] = Windows(stage, self.rows(stage))
        return self._windows[stage]

    def shared(self, stage: Stage) -> dict[tuple[object, ...], Term] | None:
        return None if stage in self.own else self._footing.totals

    def extract(self, scan: Scan) -> Extract:
        assert isinstance(scan.origin, Origin)
        return self._footing.extract(scan.origin, scan.requested)

    def grid(self, scan: Scan) -> Grid:
        return (
            self._footing.queries[scan.origin.id] if isinstance(scan.origin, Result) else self.extract(scan)
        )

    def cells(self, scan: Scan, column: str) -> Maker:
        """Its maker takes a place in the scan's grid."""
        if isinstance(scan.origin, Result):
            return self._footing.queries[scan.origin.id].amounts[column].reference
        grid = self.extract(scan)
        at = grid.numbers(column).item
        return lambda row: None if math.isnan(v := at(row)) else Cell(v, grid=grid, column=column, row=row)


class Amounts:
    """A result's column of numbers. Rows count from 0."""

    def __init__(self, query: Query, column: ResultColumn, place: int) -> None:
        self._query, self.column, self._place = query, column, place
        self._states = np.zeros(query.size, np.int8)
        self._values = np.zeros(query.size)
        self._fragile = np.zeros(query.size, bool)
        self.reasons: dict[int, str] = {}
        """By row, why a cell is, or rests on, a pasted value."""
        self._failed = False

    @cached_property
    def exact(self) -> pa.ChunkedArray:
        with pq.ParquetFile(self._query.session.paths[self._query.result.data]) as file:
            return file.read([stored_name(self._place)]).column(0)

    def term(self, row: int) -> Term | None:
        """What the cell holds: a formula that gives the stored value, or else that value, pasted."""
        if math.isnan(self._stored.item(row)):
            return None
        if self._states[row] == _LIVE:
            return self._make(row)
        if self._states[row] != _PASTED and (term := self._checked(row)):
            return term
        exact, about = Decimal(self.exact[row].as_py()), self.column.name
        return Given(float(exact), self.reasons[row], exact=exact, about=about, result=self._query.name)

    def reference(self, row: int) -> Term | None:
        """How a later result reads the cell."""
        if self._hands_on:
            return self.term(row)
        if math.isnan(self._stored.item(row)):
            return None
        if self._states[row] == _UNSEEN:
            self._checked(row)
        value, pasted, fragile = self._values.item(row), self.reasons.get(row, ""), self._fragile.item(row)
        return Cell(value, pasted, fragile, grid=self._query, column=self.column.name, row=row)

    @cached_property
    def _hands_on(self) -> bool:
        """A result that no figure cites needs no sheet just to repeat the cells beneath it."""
        terms = map(self.term, range(self._query.size))
        return not self._query.cited and all(isinstance(term, Cell | Number | None) for term in terms)

    @cached_property
    def _stored(self) -> np.ndarray:
        return doubles(self.exact)

    @cached_property
    def _make(self) -> Maker:
        plan = self._query.plan
        return self._query.rows(plan.last).field(plan.columns[self.column.name])

    def _checked(self, row: int) -> Term | None:
        stored, term = self._stored.item(row), None
        try:
            term = None if self._failed else self._make(row)
        except (Refused, RecursionError, OverflowError):
            self._failed = True
        slack = max(1e-9 if self.column.unit is Unit.RATIO else 1e-5, abs(stored) * 1e-14)
        if not term or not abs(term.value - stored) <= slack:
            why = TOO_DEEP if self._failed else DIFFERS
        elif self._query.cited and term is not ZERO and is_constant(term):
            # It stays a formula, as DATE(2026,3,31)-DATE(2026,1,5) says more than 85.
            self._states[row], self._values[row], self.reasons[row] = _CONSTANT, term.value, CONSTANT
            return replace(term, pasted=CONSTANT)
        else:
            self._states[row], self._values[row], self._fragile[row] = _LIVE, term.value, term.fragile
            if term.pasted:
                self.reasons[row] = term.pasted
            return term
        self._states[row], self._values[row], self.reasons[row] = _PASTED, stored, why
        return None
