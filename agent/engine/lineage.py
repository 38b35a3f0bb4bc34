"""Walks from cells back through their stages to the records beneath them.

Each stage answers one question: for this field in these rows, which fields of which input rows? Conditions,
join keys and sort keys choose rows, and are not followed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from agent.engine.contributors import contributors, of_rows
from agent.engine.found import Found
from agent.engine.plan import Plan, plan_of
from agent.engine.records import Result
from agent.engine.results import stored_fields, stored_sql
from agent.engine.session import Session
from agent.engine.sql.choices import Path, parts
from agent.engine.sql.expressions import Expr, Field, all_of
from agent.engine.sql.scans import stored_name
from agent.engine.sql.scope import not_found
from agent.engine.sql.stages import (
    ROW,
    Compute,
    Group,
    Join,
    Rowwise,
    Scan,
    Series,
    Sort,
    Stage,
    Union,
    Window,
    names,
)
from agent.errors import Refused
from agent.storage import Results


@dataclass(frozen=True)
class Cells:
    """One field in some rows of a stage. With no field, the rows themselves: what a count is made of."""

    result: Result
    stage: Stage
    field: Field | None
    rows: str
    """A relation that holds those rows' ids, perhaps more than once."""


class Lineage:
    def __init__(self, session: Session, results: Results) -> None:
        self.session = session
        self._results = results
        self._plans: dict[str, Plan] = {}

    def cells(self, result: Result, column: str, row: int | None = None) -> Cells:
        """A column of a result, in one row or in all."""
        if not (found := result.column(column)):
            raise not_found(f"column in {result.name} named", column, [c.name for c in result.columns])
        plan = self.plan(result)
        id = plan.last.ids[0].name
        rows = plan.last.name if row is None else f"(SELECT CAST({row} AS BIGINT) AS {id})"
        return Cells(result, plan.last, plan.columns[found.name], rows)

    def plan(self, result: Result) -> Plan:
        """The result's stages, computed again from its evidence. They must give what was stored."""
        if result.id not in self._plans:
            plan = self.compiled(result)
            wanted = plan.needs([*stored_fields(plan), *(label for s in plan.stages for label in s.labels)])
            codes = [code for field in wanted if (code := field.traits.currency)]
            wanted = plan.needs([*wanted, *(field for code in codes for field in code.fields())])
            for _ in self.session.build(plan.stages, wanted, result.recipe.fetches):
                pass
            self._verify(result, plan)
            self._plans[result.id] = plan
        return self._plans[result.id]

    def compiled(self, result: Result) -> Plan:
        return plan_of(result.recipe, self._results)

    def follow(self, start: Sequence[Cells], found: Found | None = None) -> Found:
        found = found or Found(self.session)
        waiting: dict[Stage, list[Cells]] = defaultdict(list)
        top = {cells.result.id for cells in start}
        for cells in start:
            waiting[cells.stage].append(cells)
        while waiting:
            result = self._latest([cells[0].result for cells in waiting.values()])
            for stage in reversed(self.plan(result).stages):
                for cells in self._merged(waiting.pop(stage, [])):
                    if isinstance(stage, Scan):
                        found.add(cells.result, stage, cells.field, cells.rows, direct=result.id in top)
                    for earlier in self.step(cells):
                        waiting[earlier.stage].append(earlier)
        return found

    def step(self, cells: Cells) -> Iterator[Cells]:
        """The cells one stage down that these were made from."""
        stage, field = cells.stage, cells.field
        match stage:
            case Scan(origin=Result() as earlier):
                plan = self.plan(earlier)
                rows = f"(SELECT {stage.ids[0].name} AS {plan.last.ids[0].name} FROM {cells.rows})"
                yield Cells(earlier, plan.last, field and plan.columns[stage.columns[field]], rows)
            case Compute() if field in stage.values:
                for leaf, path in leaves(stage.values[field]):
                    rows = self.narrowed(stage.input, cells.rows, path)
                    yield Cells(cells.result, stage.input, leaf.field, rows)
            case Group() | Window() if isinstance(stage, Group) or field in stage.calls:
                value, select = contributors(stage, field, cells.rows)
                yield Cells(cells.result, stage.input, value, self.session.keep(select))
            case Sort():
                rows = self.session.keep(f"SELECT {names(stage.input.ids)} {of_rows(stage, cells.rows)}")
                yield replace(cells, stage=stage.input, rows=rows)
            case Series() if field is stage.value:
                return
            case Rowwise():
                yield replace(cells, stage=stage.input)
            case Join():
                sides = stage.counted if field is None else [s for s in stage.shown if field in s.fields]
                yield from (replace(cells, stage=side) for side in sides)
            case Union():
                for branch in stage.branches:
                    ids = [f"{f.name} AS {v.sql}" for f, v in branch.values.items() if f in stage.ids]
                    present = " OR ".join(f"{f.name} IS NOT NULL" for f in branch.values if f in stage.ids)
                    rows = f"(SELECT {', '.join(ids)} FROM {cells.rows} WHERE {present})"
                    for source in branch.values[field].fields() if field else [None]:
                        yield Cells(cells.result, branch.stage, source, rows)

    def narrowed(self, stage: Stage, rows: str, path: Path) -> str:
        if not path:
            return rows
        return self.session.keep(f"SELECT {names(stage.ids)} {of_rows(stage, rows)} WHERE {all_of(path).sql}")

    def _merged(self, waiting: Iterable[Cells]) -> Iterator[Cells]:
        by_field: dict[Field | None, list[Cells]] = defaultdict(list)
        for cells in {(cells.field, cells.rows): cells for cells in waiting}.values():
            by_field[cells.field].append(cells)
        for same in by_field.values():
            if len(same) == 1:
                yield same[0]
            else:
                selects = (f"SELECT {names(one.stage.ids)} FROM {one.rows}" for one in same)
                yield replace(same[0], rows=self.session.keep(" UNION ALL ".join(selects)))

    @staticmethod
    def _latest(results: Sequence[Result]) -> Result:
        """One that none of the others reads, so that it is walked once and not once for each reader."""
        read = {id for result in results for id in result.recipe.results.values()}
        return next(result for result in results if result.id not in read)

    def _verify(self, result: Result, plan: Plan) -> None:
        again = ", ".join([plan.last.ids[0].name, *map(stored_sql, plan.columns.values())])
        stored = ", ".join([ROW, *map(stored_name, range(len(result.columns)))])
        one, other = (
            f"SELECT {again} FROM {plan.last.name}",
            f"SELECT {stored} FROM ({self.session.result(result)})",
        )
        if self.session.rows(f"(({one}) EXCEPT ({other})) UNION ALL (({other}) EXCEPT ({one})) LIMIT 1"):
            raise Refused(
                f"Computing {result.name} again from its evidence does not give the stored values, "
                "so no trace is shown. Do not rely on its figures."
            )


def leaves(value: Expr, path: Path = (), *, whole: bool = True) -> Iterator[tuple[Expr, Path]]:
    """The fields that a value is made of, each with the conditions under which it is used.

    A constant that stands for a whole value or branch, like the 1 of `CASE WHEN late THEN 1 END`, is a
    leaf too: it counts its row.
    """
    if value.field or (value.op == "literal" and whole and value.value):
        yield value, path
    elif value.stage:
        yield from leaves(value.args[0], path) if value.args else ()
    else:
        whole = value.op in ("case", "coalesce") or (whole and value.op == "widen")
        for part, reached, gives in parts(value):
            if gives:
                yield from leaves(part, (*path, *reached), whole=whole)
