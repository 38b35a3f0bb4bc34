"""What a trace shows."""

from dataclasses import dataclass
from typing import Literal

from agent.engine.records import Cell, Result
from connectors.core.tables import Unit, Value


@dataclass(frozen=True)
class Part:
    """An operand of a formula or a term of a sum."""

    index: int
    """Pass it to `Trace.open` to go down a level."""
    label: str
    cell: Cell
    unit: Unit


@dataclass(frozen=True)
class Working:
    """One level of how a cell came about."""

    kind: Literal["formula", "sum", "rows", "record", "constant"]
    """The parts of a `formula` are its operands. Those of a `sum` are its signed terms, largest first,
    which add up to the cell. `rows` are what a count, an average or a pick was taken from. A `record`
    (one cell of a source) and a `constant` have no parts."""
    cell: Cell
    unit: Unit
    formula: str
    result: Result
    """The result whose SQL holds the formula. It may lie beneath the one that was traced."""
    part_count: int
    parts: tuple[Part, ...]
    """The page of parts that was asked for."""


@dataclass(frozen=True)
class Input:
    """A cell of an earlier result that the traced cell was computed from."""

    result: str
    row: int
    column: str
    cell: Cell


@dataclass(frozen=True)
class Order:
    """Sorts one table's records by a column, blanks last. Other tables keep the source's order."""

    table: str
    """As `source.table`."""
    column: str
    descending: bool = False


@dataclass(frozen=True)
class Record:
    source: str
    table: str
    record: str
    link: str | None
    values: dict[str, Value]
    """Every column of the record, in the table's order."""
    used: tuple[str, ...]
    """The columns whose values went into the cell. Empty if the record was only counted."""
