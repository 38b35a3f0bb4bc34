"""A result's columns, and its rows in a file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow.parquet as pq

from agent.engine.plan import Plan
from agent.engine.records import Cell, Result, ResultColumn, Row
from agent.engine.session import Session
from agent.engine.sql import types
from agent.engine.sql.expressions import Field, quote
from agent.engine.sql.scans import stored_name
from agent.errors import Refused
from connectors.core.tables import Unit

MAX_ROWS = 10_000_000


def stored_sql(field: Field) -> str:
    return f"CAST({field.name} AS {types.of_column(*types.to_column(field.traits.type))})"


def currency_sql(field: Field) -> str:
    return f"CAST({field.traits.currency.sql if field.traits.currency else 'NULL'} AS VARCHAR)"


def stored_fields(plan: Plan) -> list[Field]:
    codes = [code for field in plan.columns.values() if (code := field.traits.currency)]
    return [*plan.columns.values(), *(field for code in codes for field in code.fields())]


def describe(name: str, field: Field, warnings: tuple[str, ...], *, vouched: bool) -> ResultColumn:
    """`vouched` says that the SQL is a blueprint's, whose constants are part of its method."""
    traits = field.traits
    constants = () if vouched else tuple(sorted(traits.constants))
    return ResultColumn(
        name,
        *types.to_column(traits.type),
        traits.unit,
        traits.precision,
        warnings,
        traits.from_evidence,
        constants,
    )


def write(session: Session, plan: Plan) -> tuple[Path, int]:
    [(count,)] = session.rows(f"SELECT count(*) FROM {plan.last.name}")
    if count > MAX_ROWS:
        raise Refused(f"The result has {count:,} rows, and the limit is {MAX_ROWS:,}. Filter or group it.")
    columns = []
    for place, field in enumerate(plan.columns.values()):
        columns.append(f"{stored_sql(field)} AS {stored_name(place)}")
        if field.traits.unit is Unit.MONEY:
            columns.append(f"{currency_sql(field)} AS {stored_name(place, 'currency')}")
    path = session.scratch / "result.parquet"
    select = f"SELECT {', '.join(columns)} FROM {plan.last.name} ORDER BY {plan.last.ids[0].name}"
    session.run(f"COPY ({select}) TO {quote(str(path))} (FORMAT parquet, COMPRESSION zstd)")
    return path, count


def read(result: Result, path: Path) -> Iterator[Row]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(2048):
            yield from (_row(result, stored) for stored in batch.to_pylist())


def _row(result: Result, stored: Mapping[str, object]) -> Row:
    return {
        column.name: Cell(stored[stored_name(place)], stored.get(stored_name(place, "currency")) or None)  # type: ignore[arg-type]
        for place, column in enumerate(result.columns)
    }
