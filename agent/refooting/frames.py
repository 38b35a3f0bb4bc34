"""A stage's rows, numbered from 0. Each question about them is put to DuckDB once, for all of them.

A stage keeps the fields of the row-wise stages and joins beneath it, so their tests can be asked here too.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from agent.engine.results import stored_sql
from agent.engine.session import Session
from agent.engine.sql import types
from agent.engine.sql.choices import Path
from agent.engine.sql.expressions import Field, fresh
from agent.engine.sql.stages import Sort, Stage, names
from agent.refooting.grids import Places

PLACE = fresh("place")


class Frame:
    def __init__(self, session: Session, stage: Stage) -> None:
        self.session, self.stage = session, stage

    @cached_property
    def table(self) -> str:
        """The places are in no order but for a sort's, since sorting whole rows takes much memory."""
        place = self.stage.ids[0].name if isinstance(self.stage, Sort) else "row_number() OVER ()"
        return self.session.keep(f"SELECT {place} - 1 AS {PLACE}, * FROM {self.stage.name}")

    def in_order(self) -> Places:
        """The places, in an order that is the same each time."""
        select = f"SELECT {PLACE} FROM {self.table} ORDER BY {names(self.stage.ids)}"
        return _whole(self.session.table(select).column(0))

    def columns(self, columns: Sequence[str], rows: str = "") -> list[pa.ChunkedArray]:
        """Each by place. `rows` is the FROM clause, if it is more than the table, which it calls `mine`."""
        listed = "".join(f", {sql} AS c{n}" for n, sql in enumerate(columns))
        found = self.session.table(f"SELECT mine.{PLACE}{listed} FROM {rows or f'{self.table} AS mine'}")
        places = _whole(found.column(0))
        ordered = (places[1:] > places[:-1]).all()
        return [cells if ordered else cells.take(np.argsort(places)) for cells in found.columns[1:]]

    def values(self, sql: str, path: Path = ()) -> pa.ChunkedArray:
        """NULL off the path, where it may be an error to compute it."""
        for test in reversed(path):
            sql = f"CASE WHEN {test.sql} THEN {sql} END"
        return self.columns([sql])[0]

    def numbers(self, sql: str, path: Path = ()) -> Places:
        """Whole numbers, with -1 for NULL."""
        return _whole(self.values(f"CAST({sql} AS BIGINT)", path))

    def matched(self, relation: str, pairs: Sequence[tuple[str, str]], column: str) -> Places:
        """For each row, a column of the one row of `relation` in which the pairs are the same, or else -1."""
        same = " AND ".join(f"mine.{own} IS NOT DISTINCT FROM other.{other}" for own, other in pairs)
        rows = f"{self.table} AS mine LEFT JOIN {relation} AS other ON {same or 'true'}"
        return _whole(self.columns([f"other.{column}"], rows)[0])


def readable(field: Field) -> str:
    """DuckDB has dates, such as infinity, that nothing else can read."""
    if field.traits.type in (types.DATE, types.INSTANT, types.WALL_CLOCK):
        return f"CASE WHEN year({field.name}) BETWEEN 1 AND 9999 THEN {stored_sql(field)} END"
    return stored_sql(field)


def _whole(cells: pa.ChunkedArray) -> Places:
    return np.asarray(cells.fill_null(-1).to_numpy())
