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
from agent.engine.sql.stages import Stage, names
from agent.refooting.grids import Places

PLACE = fresh("place")


class Frame:
    def __init__(self, session: Session, stage: Stage) -> None:
        self.session, self.stage = session, stage

    @cached_property
    def table(self) -> str:
        place = f"row_number() OVER (ORDER BY {names(self.stage.ids)}) - 1 AS {PLACE}"
        return self.session.keep(f"SELECT {place}, * FROM {self.stage.name}")

    def values(self, sql: str, path: Path = ()) -> pa.ChunkedArray:
        """NULL off the path, where it may be an error to compute it."""
        for test in reversed(path):
            sql = f"CASE WHEN {test.sql} THEN {sql} END"
        return self.session.table(f"SELECT {sql} FROM {self.table} ORDER BY {PLACE}").column(0)

    def numbers(self, sql: str, path: Path = ()) -> Places:
        """Whole numbers, with -1 for NULL."""
        return _whole(self.values(f"CAST({sql} AS BIGINT)", path))

    def matched(self, relation: str, pairs: Sequence[tuple[str, str]], column: str) -> Places:
        """For each row, a column of the one row of `relation` in which the pairs are the same, or else -1."""
        same = " AND ".join(f"mine.{own} IS NOT DISTINCT FROM other.{other}" for own, other in pairs)
        rows = f"{self.table} AS mine LEFT JOIN {relation} AS other ON {same or 'true'}"
        return _whole(
            self.session.table(f"SELECT other.{column} FROM {rows} ORDER BY mine.{PLACE}").column(0)
        )

    def shown(self, fields: Sequence[Field], more: Sequence[str] = ()) -> list[pa.ChunkedArray]:
        columns = ", ".join(f"{sql} AS c{n}" for n, sql in enumerate([*map(_readable, fields), *more]))
        select = f"SELECT {columns} FROM {self.table} ORDER BY {PLACE}"
        return list(self.session.table(select).columns) if columns else []


def _readable(field: Field) -> str:
    """DuckDB has dates, such as infinity, that nothing else can read."""
    if field.traits.type in (types.DATE, types.INSTANT, types.WALL_CLOCK):
        return f"CASE WHEN year({field.name}) BETWEEN 1 AND 9999 THEN {stored_sql(field)} END"
    return stored_sql(field)


def _whole(cells: pa.ChunkedArray) -> Places:
    return np.asarray(cells.fill_null(-1).to_numpy())
