"""A look inside a file, so that the model filters on values and dates that are really there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from agent.context.quoting import fitting
from agent.engine.engine import Engine
from agent.engine.records import Result, Row
from agent.errors import Refused
from agent.tools.preview import cell_text, row_text
from connectors.core.connector import Kind
from connectors.core.tables import Column, Type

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

    measures = ["count(*) AS size"]
    for n, column in enumerate(columns):
        name = _name(column.name)
        measures.append(f"count({name}) AS filled_{n}")
        if column.type is Type.TEXT:
            measures.append(f"count(DISTINCT {name}) AS distinct_{n}")
        elif column.type in (Type.DATE, Type.TIMESTAMP):
            measures += [f"min({name}) AS first_{n}", f"max({name}) AS last_{n}"]
    [measured] = rows(f"SELECT {', '.join(measures)} FROM {table}")
    counts = {key: cell.value for key, cell in measured.items() if isinstance(cell.value, int)}

    few = [n for n in range(len(columns)) if 0 < counts.get(f"distinct_{n}", 0) <= FEW_VALUES]
    selects = [f"SELECT DISTINCT '{n}' AS place, {_name(columns[n].name)} AS seen FROM {table}" for n in few]
    values = rows(" UNION ALL ".join(selects)) if selects else []

    notes = {}
    for n, column in enumerate(columns):
        filled, said = counts[f"filled_{n}"], []
        if n in few:
            cells = (row["seen"] for row in values if row["place"].value == str(n))
            shown = sorted(cell_text(cell, _VALUE_CHARACTERS) for cell in cells if cell.value is not None)
            said.append(f"Values: {', '.join(shown)}.")
        elif filled and f"distinct_{n}" in counts:
            said.append(f"{counts[f'distinct_{n}']:,} distinct.")
        elif filled and f"first_{n}" in measured:
            said.append(f"From {cell_text(measured[f'first_{n}'])} to {cell_text(measured[f'last_{n}'])}.")
        if filled < counts["size"]:
            said.append(f"{counts['size'] - filled:,} blank." if filled else "All blank.")
        notes[column.name] = " ".join(said)
    names = ", ".join(_name(column.name) for column in columns)
    return Profile(counts["size"], notes, rows(f"SELECT {names} FROM {table} LIMIT {SAMPLE_ROWS}"))


def _name(*parts: str) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql("duckdb") for part in parts)
