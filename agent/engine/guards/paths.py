"""The way by which records reach a total, and the places on it where they can be repeated or lost."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from agent.engine.records import Result
from agent.engine.sql.choices import parts
from agent.engine.sql.expressions import Expr, Field, all_of, conjuncts
from agent.engine.sql.stages import Compute, Group, Join, Rowwise, Scan, Series, Stage, Union, Where


@dataclass(frozen=True)
class Crossing:
    """A join or a series that records go through, or the earlier result that they come from."""

    stage: Join | Series | Scan
    own: Stage
    """The input that holds the records."""
    above: tuple[tuple[Stage, Stage], ...]
    """Each stage from there up to the total, with the input by which the records enter it."""
    used: Set[Field]
    """The fields that the query computes."""
    shared: bool = False
    """Whether the total is of both sides of the join at once, as one of prices times quantities is."""

    @property
    def other(self) -> Stage:
        assert isinstance(self.stage, Join)
        return self.stage.right if self.own is self.stage.left else self.stage.left

    def later_tests(self) -> list[Expr]:
        return [part for stage, _ in self.above if isinstance(stage, Where) for part in conjuncts(stage.test)]

    def links(self) -> list[Expr]:
        """The conditions that tie the join's two sides together, be they in its ON or in a WHERE."""
        assert isinstance(self.stage, Join)
        both = self.stage.fields.keys()

        def ties(test: Expr) -> bool:
            return _within(test, both) and not any(
                _within(test, s.fields.keys()) for s in self.stage.inputs()
            )

        later = [test for test in self.later_tests() if test.op == "=" and ties(test)]
        return [test for test in conjuncts(self.stage.test) if ties(test)] or later

    def replay(self, select: str) -> tuple[str, set[Field]]:
        """Take some rows of `own` up to the total as if no join stood in their way.

        Returns a SELECT of those that the conditions on their own columns let through, and its fields.
        """
        known = {field for field in self.own.fields if field in self.used}
        for stage, below in ((self.stage, self.own), *self.above):
            made: dict[Field, Expr] = {}
            if isinstance(stage, Union):
                made = next(branch.values for branch in stage.branches if branch.stage is below)
            elif isinstance(stage, Compute):
                made = stage.values
            elif isinstance(stage, Where) or (isinstance(stage, Join) and stage.kind in ("INNER", "SEMI")):
                tests = [test for test in conjuncts(stage.test) if _within(test, known)]
                select = f"SELECT * FROM ({select}) WHERE {all_of(tests).sql}"
            if made := {f: v for f, v in made.items() if f in self.used and _within(v, known) and _safe(v)}:
                added = ", ".join(f"{value.sql} AS {field.name}" for field, value in made.items())
                select = f"SELECT *, {added} FROM ({select})"
                known |= made.keys()
        return select, known


def crossings(
    stage: Stage, grain: Set[Field], used: Set[Field], above: tuple[tuple[Stage, Stage], ...] = ()
) -> Iterator[Crossing]:
    """Those on the way to a stage's rows, for the records whose ids are `grain`."""
    if not (grain := grain & stage.fields.keys()):
        return
    match stage:
        case Scan(origin=Result()):
            yield Crossing(stage, stage, above, used, shared=stage.ids[0] in grain)
        case Union():
            for branch in stage.branches:
                theirs = {
                    id for field in grain & branch.values.keys() for id in branch.values[field].fields()
                }
                yield from crossings(branch.stage, theirs, used, ((stage, branch.stage), *above))
        case Join():
            sides = [side for side in stage.shown if grain & side.fields.keys()]
            for side in sides:
                if len(stage.shown) > 1 and not (stage.kind == "LOOKUP" and side is stage.left):
                    yield Crossing(stage, side, above, used, shared=len(sides) > 1)
                yield from crossings(side, grain, used, ((stage, side), *above))
        case Rowwise():
            if isinstance(stage, Series) and stage.place not in grain:
                yield Crossing(stage, stage.input, above, used)
            yield from crossings(stage.input, grain, used, ((stage, stage.input), *above))


def subtotals(stage: Stage, field: Field) -> Iterator[tuple[Group, Field, Field]]:
    """Each GROUP BY whose value is a term of a field: it, that value, and the field that holds its id."""
    match stage:
        case Group():
            yield stage, field, stage.ids[0]
        case Union():
            for branch in stage.branches:
                copies = {value.field: copy for copy, value in branch.values.items()}
                for term in _terms(branch.values[field]) if field in branch.values else ():
                    found = subtotals(branch.stage, term)
                    yield from ((group, value, copies[id]) for group, value, id in found if id in copies)
        case Compute() if field in stage.values:
            for term in dict.fromkeys(_terms(stage.values[field])):
                yield from subtotals(stage.input, term)
        case Rowwise() | Join():
            for side in stage.inputs():
                yield from subtotals(side, field) if field in side.fields else ()


def _terms(value: Expr) -> Iterator[Field]:
    scaled = value.op in ("*", "/") and value.args[1].constant
    if value.field:
        yield value.field
    elif scaled or value.op in ("+", "-", "neg", "abs", "widen", "round", "case", "coalesce"):
        yield from (term for part, _, gives in parts(value) if gives for term in _terms(part))


def _safe(value: Expr) -> bool:
    """Whether it can be computed for rows that the query itself never computes it for."""
    return not any(node.op == "error" or (node.op == "cast" and node.numeric) for node in value.walk())


def _within(value: Expr, fields: Set[Field]) -> bool:
    subqueries = {field for node in value.walk() if node.stage for field in node.stage.fields}
    return all(field in fields or field in subqueries for field in value.fields())
