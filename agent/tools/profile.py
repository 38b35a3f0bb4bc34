"""A look inside a file, so that the model filters on values and dates that are really there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent.context.quoting import fitting
from agent.engine.engine import Engine
from agent.engine.records import Cell, Result, Row
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from agent.tools.preview import cell_text, row_text
from connectors.core.connector import Kind
from connectors.core.tables import Column, Type, Unit

SAMPLE_ROWS = 3
SAMPLE_CHARACTERS = 1_200
FEW_VALUES = 12
_VALUE_CHARACTERS = 40


@dataclass(frozen=True)
class Profile:
    row_count: int
    notes: dict[str, str]
    """What each column holds."""
    rows: list[Row]

    def sample(self, columns: Sequence[str]) -> list[str]:
        lines = [row_text(row, columns, _VALUE_CHARACTERS) for row in self.rows]
        return ["Sample rows:", *(fitting(lines, SAMPLE_CHARACTERS) or lines[:1])] if lines else []


class _Unkept:
    """Storage for results that the run is not to hold."""

    def add(self, result: Result) -> None:
        pass

    def get(self, id: str) -> Result:
        raise KeyError(id)

    def latest(self, name: str) -> Result | None:
        return None

    def names(self) -> Sequence[str]:
        return ()


def profile(engine: Engine, source: str, table: str, columns: Sequence[Column]) -> Profile | None:
    """None unless the table rests on files alone: to look into an API's table is to fetch all of it."""
    files = {name: s for name, s in engine.sources.items() if s.connector.kind is Kind.DRIVE}
    if source not in files:
        return None
    try:
        return _profile(replace(engine, sources=files, results=_Unkept()), _name(source, table), columns)
    except Refused:
        return None


def _profile(engine: Engine, table: str, columns: Sequence[Column]) -> Profile:
    def rows(sql: str) -> list[Row]:
        return engine.rows(engine.query("profile", sql))

    measures = [f"{sql} AS {key}_{n}" for n, column in enumerate(columns) for key, sql in _measures(column)]
    [measured] = rows(f"SELECT count(*) AS size, {', '.join(measures)} FROM {table}")
    size = _count(measured, "size")

    few = [n for n in range(len(columns)) if 0 < _count(measured, f"distinct_{n}") <= FEW_VALUES]
    selects = [f"SELECT DISTINCT '{n}' AS place, {_name(columns[n].name)} AS seen FROM {table}" for n in few]
    values = rows(" UNION ALL ".join(selects)) if selects else []

    notes = {}
    for n, column in enumerate(columns):
        own = {key: measured[f"{key}_{n}"] for key, _ in _measures(column)}
        notes[column.name] = _note(own, [row["seen"] for row in values if row["place"].value == str(n)], size)
    names = ", ".join(_name(column.name) for column in columns)
    return Profile(size, notes, rows(f"SELECT {names} FROM {table} LIMIT {SAMPLE_ROWS}"))


def _measures(column: Column) -> Iterator[tuple[str, str]]:
    name = _name(column.name)
    yield "filled", f"count({name})"
    if column.type is Type.TEXT:
        yield "distinct", f"count(DISTINCT {name})"
    elif column.type in (Type.DATE, Type.TIMESTAMP) or column.unit is Unit.LABEL:
        yield "first", f"min({name})"
        yield "last", f"max({name})"
    elif column.type.numeric:
        # Amounts in several currencies have no range, but their signs show how credits are written.
        yield "negative", f"count(*) FILTER (WHERE {name} < 0)"


def _note(measured: Row, values: list[Cell], size: int) -> str:
    filled = _count(measured, "filled")
    if not filled:
        return "All blank." if size else ""
    said = []
    if values:
        shown = sorted(cell_text(cell, _VALUE_CHARACTERS) for cell in values if cell.value is not None)
        said.append(f"Values: {', '.join(shown)}.")
    elif "first" in measured:
        said.append(f"From {cell_text(measured['first'])} to {cell_text(measured['last'])}.")
    else:
        said += [f"{count:,} {key}." for key in ("distinct", "negative") if (count := _count(measured, key))]
    if filled < size:
        said.append(f"{size - filled:,} blank.")
    return " ".join(said)


def _count(measured: Row, key: str) -> int:
    value = measured[key].value if key in measured else 0
    assert isinstance(value, int)
    return value


def _name(*parts: str) -> str:
    return ".".join(map(identifier, parts))
