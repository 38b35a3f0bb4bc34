"""Opens a cell, a level at a time, down to its records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

from agent.engine import picks
from agent.engine.conditions import behind_cell, of_operands
from agent.engine.contributors import contributors, of_rows
from agent.engine.equation import Equation
from agent.engine.found import Found
from agent.engine.lineage import Cells, Lineage, leaves
from agent.engine.places import Place, Places
from agent.engine.records import Cell, Result, to_json
from agent.engine.results import currency_sql, stored_sql
from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Expr, Field, all_of
from agent.engine.sql.stages import Group, Origin, Rowwise, Scan, Stage, Window, names
from agent.engine.working import Basis, Condition, Input, Order, Part, Reason, Record, Working
from agent.engine.written import as_sql, filled, unwidened
from agent.errors import Refused
from connectors.core.tables import Unit

_MOST_LABELS = 4
_MOST_OPERANDS_OPENED = 40

Kind = Literal["formula", "sum", "rows", "record", "constant"]


class NoSuchPart(Refused):
    pass


class Trace:
    def __init__(self, lineage: Lineage, cell: Cells, places: Places | None = None) -> None:
        self._lineage, self._session, self._cell = lineage, lineage.session, cell
        self._places = places or Places(lineage.plan)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._session.close()

    def working(self, offset: int = 0, limit: int = 50) -> Working:
        made = self._made
        stage, field = made.stage, made.field
        found = self._read(made)
        cell, label = found or (Cell(None), "")
        formula = self._name(made, field.label) if field else label
        maker = self._places.maker(self._place(made))
        level = Working("constant", cell, _unit(field), formula, made.result, 0, (), maker)
        level = replace(level, handed_on=self._handed_on())
        if not found:
            return replace(level, formula="No row matched, so there is no value.")
        if isinstance(stage, Scan) and isinstance(stage.origin, Origin):
            [(record,)] = self._session.rows(f"SELECT {stage.labels[0].name} {of_rows(stage, made.rows)}")
            return replace(level, kind="record", formula=f"{formula} of {record}" if field else record)
        if self._equation:
            return self._of_formula(level, self._equation, offset, limit)
        if self._terms:
            return self._of_rows(level, offset, limit)
        return level if field else replace(level, kind="record")

    def part(self, index: int) -> Part:
        """An operand, a value that a CASE read, or a term."""
        return self._part(index)[0]

    def open(self, index: int) -> "Trace":
        """The trace of one part. It lives as long as this one."""
        return Trace(self._lineage, self._part(index)[1], self._places)

    def basis(self) -> Basis:
        """The filters that bear on this cell, who wrote its SQL, and the evidence that was searched."""
        return self._basis(_MOST_OPERANDS_OPENED)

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
    def _path(self) -> list[Cells]:
        """The same cell in each stage that only hands it on, down to where it was computed."""
        path = [self._cell]
        while not self._computes(cell := path[-1]):
            # A row that was found in such a stage is in its input too, and need not be read again.
            found = cell.rows if len(path) > 1 and isinstance(cell.stage, Rowwise) else None
            below = [one for one in self._lineage.step(cell) if one.rows == found or self._read(one)]
            if len(below) != 1 or (cell.field and not below[0].field):
                break
            path.append(below[0])
        return path

    @property
    def _made(self) -> Cells:
        return self._path[-1]

    def _computes(self, cell: Cells) -> bool:
        """Whether the stage does something to the field that a reader would want to see."""
        stage = cell.stage
        if value := self._place(cell).value:
            return not _hands_on(value) or bool(self._equate(cell, value).steps)
        if isinstance(stage, Window):
            return cell.field in stage.calls
        return isinstance(stage, Group) or (isinstance(stage, Scan) and isinstance(stage.origin, Origin))

    def _handed_on(self) -> str:
        for cell in reversed(self._path):
            stage = cell.stage
            if isinstance(stage, Scan) and isinstance(stage.origin, Result) and cell.field in stage.columns:
                for (row,) in self._session.rows(f"SELECT {stage.ids[0].name} {of_rows(stage, cell.rows)}"):
                    return f"{stage.origin.name}[{row}].{stage.columns[cell.field]}"
        return ""

    def _part(self, index: int) -> tuple[Part, Cells]:
        found: list[tuple[Part, Cells]] = []
        if 0 <= index < 2**62:
            found = list(self._page(index, 1)) if self._terms else self._operands[index : index + 1]
        if not found:
            raise NoSuchPart("This figure has no such part.")
        return found[0]

    @cached_property
    def _equation(self) -> Equation | None:
        value = self._place(self._made).value
        return self._equate(self._made, value) if value else None

    def _equate(self, cell: Cells, value: Expr) -> Equation:
        row = of_rows(cell.stage.inputs()[0], cell.rows)

        def ask(test: Expr) -> bool | None:
            return next((outcome for (outcome,) in self._session.rows(f"SELECT {test.sql} {row}")), None)

        return Equation(value, ask)

    @cached_property
    def _giving(self) -> dict[Field, Expr]:
        """The fields whose values went into a formula, where others only chose its branch."""
        made, found = self._made, {}
        value = self._place(made).value
        for leaf, path in leaves(value) if value else ():
            reached = f"SELECT 1 {of_rows(made.stage.inputs()[0], made.rows)} WHERE {all_of(path).sql}"
            if leaf.field and leaf.field not in found and (not path or self._session.rows(reached)):
                found[leaf.field] = leaf
        return found

    @cached_property
    def _operands(self) -> list[tuple[Part, Cells]]:
        """Every field that the formula read in this row, those that gave its value first."""
        if not (equation := self._equation):
            return []
        named = dict(self._giving)
        for piece in (*equation.pieces, *(read for step in equation.steps for read in step.reads)):
            if isinstance(piece, Expr) and piece.field:
                named.setdefault(piece.field, piece)
        found = []
        for index, (field, reference) in enumerate(named.items()):
            one = replace(self._made, stage=self._made.stage.inputs()[0], field=field)
            cell, _ = self._read(one) or (Cell(None), "")
            found.append((Part(index, self._name(one, reference.label), cell, _unit(field)), one))
        return found

    def _of_formula(self, level: Working, equation: Equation, offset: int, limit: int) -> Working:
        parts = {one.field: part for part, one in self._operands}
        recipe, count = level.result.recipe, len(self._giving)
        return replace(
            level,
            kind="formula" if count else "constant",
            part_count=count,
            parts=tuple(parts.values())[:count][offset : offset + limit],
            equation=tuple(
                filled(p, recipe) if isinstance(p, str) else parts[p.field] for p in equation.pieces
            ),
            reasons=tuple(
                Reason(
                    filled(s.test, recipe), s.outcome, tuple(dict.fromkeys(parts[r.field] for r in s.reads))
                )
                for s in equation.steps
            ),
        )

    def _of_rows(self, level: Working, offset: int, limit: int) -> Working:
        kind, count = self._foot(level.cell)
        call, picked = self._call, None
        if call and count and call.function in picks.TAKE_ONE:
            middle = {"lower_median": (count - 1) // 2, "upper_median": count // 2}
            picked = self.part(middle.get(call.function, 0))
        return replace(
            level,
            kind=kind,
            part_count=count,
            parts=tuple(part for part, _ in self._page(offset, limit)),
            how=filled(picks.explain(call, count), level.result.recipe),
            picked=picked,
        )

    @cached_property
    def _terms(self) -> Cells | None:
        """For an aggregate or a window function, the cells that it was taken from."""
        made = self._made
        if not isinstance(made.stage, Group | Window) or not self._computes(made):
            return None
        value, select = contributors(made.stage, made.field, made.rows)
        terms = Cells(made.result, made.stage.input, value, self._session.keep(select))
        # The zeros of `CASE WHEN ... THEN amount ELSE 0 END` are rows that were left out.
        formula = self._places.descent(self._place(terms))[-1].value
        if value and self._adds and formula and unwidened(formula).op == "case":
            select = (
                f"SELECT {names(terms.stage.ids)} {of_rows(terms.stage, terms.rows)} WHERE {value.name} <> 0"
            )
            terms = replace(terms, rows=self._session.keep(select))
        return terms

    @property
    def _call(self) -> Call | None:
        return _call_at(self._place(self._made))

    @property
    def _adds(self) -> bool:
        return bool(self._call and self._call.function == "sum" and not self._call.distinct)

    def _foot(self, cell: Cell) -> tuple[Kind, int]:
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
        terms, call = self._terms, self._call
        assert terms
        stage, field, ids = terms.stage, terms.field, terms.stage.ids
        order = [id.name for id in ids]
        if field and self._adds:
            order.insert(0, f"abs({field.name}) DESC")
        elif field and call and call.function in picks.MEDIANS:
            order.insert(0, field.name)
        select = f"SELECT {names(ids)}, {_shown(stage, field)} {of_rows(stage, terms.rows)}"
        page = f"{select} ORDER BY {', '.join(order)} LIMIT {limit} OFFSET {offset}"
        for index, row in enumerate(self._session.rows(page) if limit else (), offset):
            cell, label = _cell(stage, row[len(ids) :])
            own = ", ".join(
                f"CAST({'NULL' if v is None else v} AS BIGINT) AS {id.name}"
                for id, v in zip(ids, row, strict=False)
            )
            term = replace(terms, rows=f"(SELECT {own})")
            yield Part(index, label or self._unlabelled(term), cell, _unit(field)), term

    def _unlabelled(self, term: Cells) -> str:
        """A name for a row that has no text or date: that of the row beneath it, or else its formula."""
        path = Trace(self._lineage, term, self._places)._path
        for cell in path:
            if label := (self._read(cell) or (None, ""))[1]:
                return label
        made = path[-1]
        if isinstance(made.stage, Group) and made.stage.labels:
            return f"No {made.stage.labels[0].label}"
        return self._name(made, made.field.label) if made.field else "One row"

    def _basis(self, budget: int) -> Basis:
        """Operands are opened one by one, so that each shows only its own branch of a union."""
        operands = self._operands if len(self._operands) <= budget else []
        own = behind_cell(self._places, [self._place(cell) for cell in self._path], above_only=bool(operands))
        left = (budget - len(operands)) // max(len(operands), 1)
        below = [(part.label, self.open(part.index)._basis(left)) for part, _ in operands]
        every = [own, *(basis for _, basis in below)]
        return Basis(
            tuple(dict.fromkeys([*of_operands(below, own.conditions), *own.conditions, *self._keys()])),
            tuple(dict.fromkeys(maker for basis in every for maker in basis.makers)),
            tuple({fetch.id: fetch for basis in every for fetch in basis.fetches}.values()),
        )

    def _keys(self) -> Iterator[Condition]:
        """The keys of the group or the partition that the cell was computed over."""
        made, call = self._made, self._call
        keys = made.stage.labels if isinstance(made.stage, Group) else ()
        if call and call.over:
            keys = call.over.partition
        select = f"SELECT {', '.join(map(stored_sql, keys))} {of_rows(made.stage, made.rows)}"
        for row in self._session.rows(select) if keys else ():
            terms = (
                f"{filled(key.label, made.result.recipe)} {'IS' if value is None else '='} {as_sql(value)}"
                for key, value in zip(keys, row, strict=True)
            )
            tables = self._places.tables(made.result.id, made.stage)
            yield Condition(
                "GROUP", tuple(terms), tables, self._places.maker(self._place(made)), made.result.name
            )

    def _place(self, cell: Cells) -> Place:
        return self._places.at(cell.result, cell.stage, cell.field)

    def _name(self, cell: Cells, label: str) -> str:
        call = _call_at(self._places.descent(self._place(cell))[-1])
        return filled(picks.name_of(call, label) if call else label, cell.result.recipe)

    def _read(self, one: Cells) -> tuple[Cell, str] | None:
        """A cell and the label of its row, or None if an outer join found no such row."""
        rows = self._session.rows(f"SELECT {_shown(one.stage, one.field)} {of_rows(one.stage, one.rows)}")
        return _cell(one.stage, rows[0]) if rows else None


def _call_at(place: Place) -> Call | None:
    stage = place.stage
    return stage.calls.get(place.field) if place.field and isinstance(stage, Group | Window) else None


def _hands_on(value: Expr) -> bool:
    if value.op in ("widen", "coalesce"):
        return any(arg.fields() for arg in value.args) and all(_hands_on(a) or a.constant for a in value.args)
    return value.op == "ref"


def _shown(stage: Stage, field: Field | None) -> str:
    value = [stored_sql(field), currency_sql(field)] if field else ["1", "NULL"]
    return ", ".join([*value, *map(stored_sql, stage.labels)])


def _cell(stage: Stage, row: Sequence[Any]) -> tuple[Cell, str]:
    """A row's label says whom and when it concerns, and then which record it is."""
    value, currency, *labels = row
    known = [(f, str(to_json(one))) for f, one in zip(stage.labels, labels, strict=True) if one is not None]
    records = [text for field, text in known if field.label == "record"]
    words = dict.fromkeys(text for _, text in known if text.strip() and text not in records)
    label = " · ".join(filter(None, [", ".join(list(words)[:_MOST_LABELS]), ", ".join(records[:2])]))
    return Cell(value, currency or None), label


def _unit(field: Field | None) -> Unit:
    return field.traits.unit if field else Unit.COUNT
