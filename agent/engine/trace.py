"""Opens a cell, a level at a time, down to its records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

from agent.engine.contributors import contributors, of_rows
from agent.engine.found import Found
from agent.engine.lineage import Cells, Lineage, leaves
from agent.engine.records import Cell, to_json
from agent.engine.results import currency_sql, stored_sql
from agent.engine.sql.expressions import Expr, Field, all_of
from agent.engine.sql.stages import Compute, Group, Origin, Scan, Stage, Window, names
from agent.engine.working import Input, Order, Part, Record, Working
from agent.errors import Refused
from connectors.core.tables import Unit


class Trace:
    def __init__(self, lineage: Lineage, cell: Cells) -> None:
        self._lineage, self._session, self._cell = lineage, lineage.session, cell

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._session.close()

    def working(self, offset: int = 0, limit: int = 50) -> Working:
        made = self._made
        stage, field = made.stage, made.field
        found = self._read(made)
        cell, label = found or (Cell(None), "")
        kind: Literal["formula", "sum", "rows", "record", "constant"] = "constant"
        formula = field.label if field else label
        count, parts = 0, []
        if not found:
            formula = "No row matched, so there is no value."
        elif isinstance(stage, Scan) and isinstance(stage.origin, Origin):
            kind, formula = "record", f"{formula} of {label}" if field else label
        elif self._operands:
            kind, count = "formula", len(self._operands)
            page = list(enumerate(self._operands))[offset : offset + limit]
            parts = [self._operand(index, operand, name) for index, (operand, name) in page]
        elif self._terms:
            kind, count = self._foot(cell)
            parts = [part for part, _ in self._page(offset, limit)]
        return Working(kind, cell, _unit(field), formula, made.result, count, tuple(parts))

    def open(self, index: int) -> "Trace":
        """The trace of one part. It lives as long as this one."""
        cells = [cell for cell, _ in self._operands][index : index + 1] if index >= 0 else []
        if not self._operands and self._terms and 0 <= index < 2**62:
            cells = [cell for _, cell in self._page(index, 1)]
        if not cells:
            raise Refused("This figure has no such part.")
        return Trace(self._lineage, cells[0])

    def inputs(self) -> list[Input]:
        return self._found.inputs()

    def record_count(self) -> int:
        return self._found.record_count()

    def records(
        self, offset: int = 0, limit: int | None = None, order: Order | None = None
    ) -> Iterator[Record]:
        """The source records that went into the cell, each once, by table and in the source's order."""
        return self._found.records(offset, limit, order)

    @cached_property
    def _found(self) -> Found:
        return self._lineage.follow([self._cell])

    @cached_property
    def _made(self) -> Cells:
        """The same cell where it was computed, below all the stages that only hand it on."""
        cell = self._cell
        while not _computes(cell.stage, cell.field):
            below = [one for one in self._lineage.step(cell) if self._read(one)]
            if len(below) != 1 or (cell.field and not below[0].field):
                break
            cell = below[0]
        return cell

    @cached_property
    def _operands(self) -> list[tuple[Cells, str]]:
        made = self._made
        if not isinstance(made.stage, Compute) or made.field not in made.stage.values:
            return []
        rows, found = made.stage.input, {}
        for leaf, path in leaves(made.stage.values[made.field]):
            reached = f"SELECT 1 {of_rows(rows, made.rows)} WHERE {all_of(path).sql}"
            if leaf.field and leaf.field not in found and self._session.rows(reached):
                found[leaf.field] = (replace(made, stage=rows, field=leaf.field), leaf.label)
        return list(found.values())

    @cached_property
    def _terms(self) -> Cells | None:
        """For an aggregate or a window function, the cells that it was taken from."""
        made = self._made
        if not isinstance(made.stage, Group | Window) or not _computes(made.stage, made.field):
            return None
        value, select = contributors(made.stage, made.field, made.rows)
        terms = Cells(made.result, made.stage.input, value, self._session.keep(select))
        # The zeros of `CASE WHEN ... THEN amount ELSE 0 END` are rows that were left out.
        if value and self._adds and _definition(terms.stage, value).op == "case":
            select = (
                f"SELECT {names(terms.stage.ids)} {of_rows(terms.stage, terms.rows)} WHERE {value.name} <> 0"
            )
            terms = replace(terms, rows=self._session.keep(select))
        return terms

    @property
    def _adds(self) -> bool:
        stage, field = self._made.stage, self._made.field
        call = stage.calls.get(field) if field and isinstance(stage, Group | Window) else None
        return bool(call and call.function == "sum" and not call.distinct)

    def _foot(self, cell: Cell) -> tuple[Literal["sum", "rows"], int]:
        terms = self._terms
        assert terms
        total = f"sum({terms.field.name})" if terms.field and self._adds else "NULL"
        [(count, footed)] = self._session.rows(f"SELECT count(*), {total} {of_rows(terms.stage, terms.rows)}")
        if self._adds and (footed or 0) != (cell.value or 0):
            raise Refused(
                "The terms of this sum do not add up to it, so no trace is shown. Do not rely on it."
            )
        return "sum" if self._adds else "rows", count

    def _page(self, offset: int, limit: int) -> Iterator[tuple[Part, Cells]]:
        terms = self._terms
        assert terms
        stage, field, ids = terms.stage, terms.field, terms.stage.ids
        largest = f"abs({field.name}) DESC, " if field and self._adds else ""
        select = f"SELECT {names(ids)}, {_shown(stage, field)} {of_rows(stage, terms.rows)}"
        rows = self._session.rows(f"{select} ORDER BY {largest}{names(ids)} LIMIT {limit} OFFSET {offset}")
        for index, row in enumerate(rows, offset):
            cell, label = _cell(row[len(ids) :])
            own = ", ".join(
                f"CAST({'NULL' if v is None else v} AS BIGINT) AS {id.name}"
                for id, v in zip(ids, row, strict=False)
            )
            yield (
                Part(index, label or f"Row {index + 1}", cell, _unit(field)),
                replace(terms, rows=f"(SELECT {own})"),
            )

    def _operand(self, index: int, operand: Cells, name: str) -> Part:
        cell, _ = self._read(operand) or (Cell(None), "")
        return Part(index, name, cell, _unit(operand.field))

    def _read(self, one: Cells) -> tuple[Cell, str] | None:
        """A cell and the label of its row, or None if an outer join found no such row."""
        rows = self._session.rows(f"SELECT {_shown(one.stage, one.field)} {of_rows(one.stage, one.rows)}")
        return _cell(rows[0]) if rows else None


def _computes(stage: Stage, field: Field | None) -> bool:
    """Whether the stage does something to the field that a reader would want to see."""
    if isinstance(stage, Compute) and field in stage.values:
        return not _hands_on(stage.values[field])
    if isinstance(stage, Window):
        return field in stage.calls
    return isinstance(stage, Group) or (isinstance(stage, Scan) and isinstance(stage.origin, Origin))


def _hands_on(value: Expr) -> bool:
    if value.op in ("widen", "coalesce"):
        return any(arg.fields() for arg in value.args) and all(_hands_on(a) or a.constant for a in value.args)
    return value.op == "ref"


def _definition(stage: Stage, field: Field) -> Expr:
    while isinstance(stage, Compute | Window):
        if isinstance(stage, Compute) and field in stage.values:
            return stage.values[field]
        stage = stage.input
    return field.ref()


def _shown(stage: Stage, field: Field | None) -> str:
    value = [stored_sql(field), currency_sql(field)] if field else ["1", "NULL"]
    return ", ".join([*value, *map(stored_sql, stage.labels)])


def _cell(row: Sequence[Any]) -> tuple[Cell, str]:
    value, currency, *labels = row
    texts = dict.fromkeys(str(to_json(label)) for label in labels if label is not None)
    return Cell(value, currency or None), ", ".join(texts)


def _unit(field: Field | None) -> Unit:
    return field.traits.unit if field else Unit.COUNT
