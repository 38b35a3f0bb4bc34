"""Finds where each field of a stage was made, and gives the maker of its terms."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from agent.engine.records import Result
from agent.engine.sql import types
from agent.engine.sql.choices import Path
from agent.engine.sql.expressions import Expr, Field, any_of, is_present
from agent.engine.sql.stages import Compute, Group, Join, Rowwise, Scan, Stage, Union, Values, Window
from agent.refooting.arithmetic import Arithmetic
from agent.refooting.frames import PLACE, Frame
from agent.refooting.grids import Places
from agent.refooting.terms import ONE, Cell, Maker, Term
from connectors.core.tables import Unit

if TYPE_CHECKING:
    from agent.refooting.query import Query

LABEL = "A year, a rank or an id, which no amount gives."
TOO_MANY = "A spreadsheet has no formula for this, or none over so many rows."


class Rows:
    """Its makers take a row of the frame."""

    def __init__(self, query: "Query", stage: Stage) -> None:
        self.query, self.name = query, query.result.name
        self.frame: Frame = Frame(query.session, stage)
        self._fields: dict[Field, Maker] = {}
        self._places: dict[object, Places] = {}

    def field(self, field: Field) -> Maker:
        if field not in self._fields:
            self._fields[field] = self._field(field)
        return self._fields[field]

    def record(self) -> Maker:
        """For a count: the record that each row is, or else a bare 1."""
        stage = self.frame.stage
        while isinstance(stage, Rowwise | Join):
            stage = stage.input if isinstance(stage, Rowwise) else stage.left
        make: Maker
        if isinstance(stage, Scan):
            grid, places = self.query.grid(stage), self._scanned(stage)
            make = _through(places, lambda row: Cell(1.0, grid=grid, column=None, row=row))
        elif isinstance(stage, Union):
            make = self._of_union(stage, [self.query.rows(branch.stage).record for branch in stage.branches])
        else:
            return lambda row: ONE
        return lambda row: make(row) or ONE

    def _field(self, field: Field) -> Maker:
        stage, path = self._origin(field)
        arithmetic = Arithmetic(self, stage, field.label)
        if isinstance(stage, Compute):
            return _remembering(arithmetic.maker(stage.values[field], path))
        if isinstance(stage, Union):
            makers = [partial(self._of_branch, b.stage, b.values.get(field), field) for b in stage.branches]
            return self._of_union(stage, makers)
        if isinstance(stage, Values):
            place = stage.columns.index(field) - len(stage.ids)
            typed = cache(lambda id: arithmetic.maker(stage.rows[id][place], path))
            ids = self._ids(stage)
            return lambda row: typed(id)(row) if (id := ids.item(row)) >= 0 else None
        if field.traits.type == types.DATE or field.traits.unit is Unit.LABEL:
            return arithmetic.fixed(field.ref(), path, LABEL)
        if isinstance(stage, Scan) and field in stage.columns:
            return _through(self._scanned(stage), self.query.cells(stage, stage.columns[field]))
        if isinstance(stage, Group) and (make := self.query.groups(stage).maker(field)):
            return _through(self._ids(stage), make)
        if isinstance(stage, Window) and (make := self.query.windows(stage).maker(field)):
            return _through(self._among(stage, stage, [(id.name, id.name) for id in stage.ids]), make)
        return arithmetic.fixed(field.ref(), path, TOO_MANY if isinstance(stage, Group | Window) else LABEL)

    def _origin(self, field: Field) -> tuple[Stage, Path]:
        """The stage that makes it, and the test for whether an outer join found a row of that stage."""
        stage: Stage = self.frame.stage
        path: Path = ()
        while True:
            if isinstance(stage, Rowwise) and field in stage.input.fields:
                stage = stage.input
            elif isinstance(stage, Join):
                left = field in stage.left.fields
                outer = stage.kind in (("RIGHT", "FULL") if left else ("LEFT", "LOOKUP", "FULL"))
                stage = stage.left if left else stage.right
                path = (any_of(is_present(id.ref()) for id in stage.ids),) if outer else path
            else:
                return stage, path

    def _of_branch(self, stage: Stage, value: Expr | None, field: Field) -> Maker:
        return Arithmetic(self.query.rows(stage), stage, field.label).maker(value) if value else _nothing

    def _of_union(self, union: Union, makers: Sequence[Callable[[], Maker]]) -> Maker:
        """A branch is looked into only when a row of it is wanted."""

        @cache
        def of_branch(index: int) -> Maker:
            branch = union.branches[index]
            pairs = [(id.name, value.sql) for id, value in branch.values.items() if id in union.ids]
            return _through(self._among((union, index), branch.stage, pairs), makers[index]())

        if len(makers) == 1:
            return of_branch(0)
        if union not in self._places:
            ids = ([id for id in branch.values if id in union.ids] for branch in union.branches)
            tests = (any_of(is_present(id.ref()) for id in own).sql for own in ids)
            whens = " ".join(f"WHEN {test} THEN {index}" for index, test in enumerate(tests))
            self._places[union] = self.frame.numbers(f"CASE {whens} END")
        branches = self._places[union]
        return lambda row: of_branch(index)(row) if (index := branches.item(row)) >= 0 else None

    def _among(self, key: object, stage: Stage, pairs: Sequence[tuple[str, str]]) -> Places:
        """Each row's place in the frame of a stage beneath."""
        if key not in self._places:
            self._places[key] = self.frame.matched(self.query.rows(stage).frame.table, pairs, PLACE)
        return self._places[key]

    def _ids(self, stage: Stage) -> Places:
        if stage not in self._places:
            self._places[stage] = self.frame.numbers(stage.ids[0].name)
        return self._places[stage]

    def _scanned(self, scan: Scan) -> Places:
        """Each row's place in the scan's grid."""
        if scan not in self._places:
            ids = self.frame.numbers(scan.ids[0].name)
            if isinstance(scan.origin, Result):
                self._places[scan] = np.maximum(ids - 1, -1)
            else:
                fetches = self.query.result.recipe.fetches[scan.origin.name]
                self._places[scan] = self.query.extract(scan).places(fetches, ids)
        return self._places[scan]


def _through(places: Places, make: Maker) -> Maker:
    at = places.item
    return lambda row: make(place) if (place := at(row)) >= 0 else None


def _nothing(row: int) -> None:
    return None


def _remembering(make: Maker) -> Maker:
    """Otherwise a chain of fields that each name the last twice would take for ever."""
    last: tuple[int, Term | None] = (-1, None)

    def remembered(row: int) -> Term | None:
        nonlocal last
        if last[0] != row:
            last = row, make(row)
        return last[1]

    return remembered
