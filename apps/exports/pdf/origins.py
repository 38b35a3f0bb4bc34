"""Finds the row and the stage in which a cell was computed, for many cells at little cost.

A trace reads its cell again in every stage on the way down. A row's ids alone say which side of a join or
branch of a union it came from, and only a sort has to be asked for them.
"""

from functools import cache

from agent.engine.lineage import Cells, Lineage
from agent.engine.places import Place, Places
from agent.engine.records import Result
from agent.engine.sql.expressions import Field
from agent.engine.sql.stages import Branch, Group, Scan, Sort, Stage, Union, names
from agent.engine.written import unwidened

_ROWS_ASKED = 500

Ids = dict[Field, int]
"""Those of a row's that are not NULL. With none, an outer join found no row."""


class Origins:
    def __init__(self, lineage: Lineage, places: Places) -> None:
        self._session, self._places = lineage.session, places
        self._sorted = cache(self._ask)

    def of(self, result: Result, row: int, column: str) -> Cells | None:
        """None if no row gave it a value."""
        place = self._places.column(result, column)
        ids = {place.stage.ids[0]: row}
        while ids and (below := self._below(place, ids)):
            place, ids = below, self._ids(place.stage, below.stage, ids)
        if not ids:
            return None
        own = ", ".join(f"CAST({ids.get(id, 'NULL')} AS BIGINT) AS {id.name}" for id in place.stage.ids)
        return Cells(self._places.results[place.result], place.stage, place.field, f"(SELECT {own})")

    def _below(self, place: Place, ids: Ids) -> Place | None:
        """Where the same value is, one stage down, if this one only hands it on."""
        if isinstance(place.stage, Union):
            branch = _branch(place.stage, ids)
            field = place.field and unwidened(branch.values[place.field]).field
            return Place(place.result, branch.stage, field) if field else None
        return None if isinstance(place.stage, Group) else next(iter(self._places.descent(place)[1:]), None)

    def _ids(self, stage: Stage, below: Stage, ids: Ids) -> Ids:
        match stage:
            case Scan():
                return {below.ids[0]: ids[stage.ids[0]]}
            case Sort():
                number = ids[stage.ids[0]]
                return self._sorted(stage, number - number % _ROWS_ASKED)[number]
            case Union():
                carried = _branch(stage, ids).values
                return {own: value for id, value in ids.items() if (own := carried[id].field)}
        return {id: ids[id] for id in below.ids if id in ids}

    def _ask(self, sort: Sort, first: int) -> dict[int, Ids]:
        number, ids = sort.ids[0].name, sort.input.ids
        within = f"{number} >= {first} AND {number} < {first + _ROWS_ASKED}"
        rows = self._session.rows(f"SELECT {number}, {names(ids)} FROM {sort.name} WHERE {within}")
        return {n: {id: v for id, v in zip(ids, own, strict=True) if v is not None} for n, *own in rows}


def _branch(union: Union, ids: Ids) -> Branch:
    return next(branch for branch in union.branches if ids.keys() <= branch.values.keys())
