"""Refuses a query in which an amount that could not be converted would count.

Such a row may yet be left out by a condition further up, so it is no error where it arises. Its fault travels
beside each value made from it, and is raised where that value is shown, or chooses, groups or orders rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from agent.engine.sql.calls import Call
from agent.engine.sql.choices import Path, parts
from agent.engine.sql.exchange.call import Conversion
from agent.engine.sql.expressions import Expr, Field, Traits, all_of, condition, is_null, is_present
from agent.engine.sql.guard import Guard
from agent.engine.sql.stages import Compute, Group, Sort, Stage, Union, Where, Window, beneath

_FAULT = Traits("STRUCT(why VARCHAR, count BIGINT)")
"""One reason, and how many rows have any."""

_Reached = tuple[Expr, Path]
"""A fault, and the conditions under which it matters."""


class Unconverted(Guard):
    def say(self, row: Sequence[object]) -> str:
        count, why = row
        return (
            f"{count:,} row(s) cannot be converted. {why} No rate is ever guessed: supply what is missing, "
            "or filter those rows out and report them as unconverted."
        )


@dataclass(frozen=True, kw_only=True)
class _Gather(Call):
    """The fault of a group."""

    of: Expr

    def fields(self) -> list[Field]:
        return self.of.fields()

    def sql(self, ids: Sequence[Field], value: str | None = None) -> str:
        why, count = f"min({self.of.sql}.why)", f"CAST(sum({self.of.sql}.count) AS BIGINT)"
        return f"CASE WHEN {why} IS NOT NULL THEN {{'why': {why}, 'count': {count}}} END"


def guard_conversions(last: Stage, shown: Iterable[Field]) -> None:
    """Add the faults and their guards to a compiled query, before any stage's fields are read."""
    faults = _Faults()
    for stage in beneath(last):
        faults.carry_through(stage)
    faults.refuse(last, last, faults.of_fields(shown))


@dataclass
class _Faults:
    beside: dict[Field, Field] = field(default_factory=dict)

    def carry_through(self, stage: Stage) -> None:
        for node in (node for value in stage.expressions() for node in value.walk()):
            if node.stage and node.args:
                self.refuse(stage, node.stage, self._of(node.args[1]))
        match stage:
            case Compute():
                for made, value in list(stage.values.items()):
                    if fault := _first(self._of(value)):
                        stage.values[self._new(made)] = fault
            case Union():
                for branch in stage.branches:
                    for made, value in list(branch.values.items()):
                        if fault := _first(self._of(value)):
                            branch.values[self._new(made)] = fault
            case Group():
                self.refuse(stage, stage.input, self.of_fields(stage.keys.values()))
                for made, call in list(stage.calls.items()):
                    if fault := _first(self._of_call(call)):
                        stage.calls[self._new(made)] = _Gather("fault", of=fault)
            case Window():
                for made, call in stage.calls.items():
                    self.refuse(stage, stage.input, self._of_call(call), about=made)
            case Sort():
                self.refuse(stage, stage.input, self.of_fields(key.field for key in stage.keys))
            case Where():
                tests = stage.test.args if stage.test.op == "and" else (stage.test,)
                sound = tuple(test for test in tests if not any(self._of(test)))
                self.refuse(stage, stage.input, (one for test in tests for one in self._of(test, sound)))
            case _:
                read = self.of_fields(used for value in stage.expressions() for used in value.fields())
                for side in stage.inputs() if read else ():
                    self.refuse(stage, side, (one for one in read if one[0].field in side.fields))

    def refuse(self, at: Stage, rows: Stage, reached: Iterable[_Reached], about: Field | None = None) -> None:
        found = list(reached)
        if fault := _first(found):
            # On its own, so that DuckDB can apply it first and is left with no rows.
            any_fault = " OR ".join(dict.fromkeys(is_present(one).sql for one, _ in found))
            query = (
                f"SELECT CAST(sum(fault.count) AS BIGINT), min(fault.why) FROM (SELECT {fault.sql} AS fault "
                f"FROM {rows.name} WHERE {any_fault}) HAVING count(fault) > 0"
            )
            at.guards.append(Unconverted(query, fault.fields(), "", about=about))

    def of_fields(self, fields: Iterable[Field | None], path: Path = ()) -> list[_Reached]:
        return [(self.beside[one].ref(), path) for one in fields if one and one in self.beside]

    def _of_call(self, call: Call) -> list[_Reached]:
        counted = (call.where.ref(),) if call.where else ()
        return self.of_fields([call.where]) + self.of_fields(call.fields(), counted)

    def _of(self, value: Expr, path: Path = ()) -> Iterator[_Reached]:
        if isinstance(value, Conversion):
            why = value.fault
            sql = f"(CASE WHEN {why.sql} IS NOT NULL THEN {{'why': {why.sql}, 'count': 1::BIGINT}} END)"
            yield from self.of_fields(why.fields(), path)
            yield Expr("fault", sql, _FAULT, (why,)), path
        elif self.beside:
            yield from self.of_fields([value.field], path)
            for part, reached in self._parts(value):
                yield from self._of(part, (*path, *reached))

    def _parts(self, value: Expr) -> Iterator[tuple[Expr, Path]]:
        """Each argument and when it is read, which its own value must not decide."""
        if value.op == "case":
            yield from ((part, reached) for part, reached, _ in parts(value))
        elif value.op == "coalesce":
            yield from ((part, tuple(map(is_null, value.args[:n]))) for n, part in enumerate(value.args))
        elif value.op in ("and", "or"):
            sound = [part for part in value.args if not any(one in self.beside for one in part.fields())]
            undecided = "{} IS NOT FALSE" if value.op == "and" else "{} IS NOT TRUE"
            yield from ((part, tuple(condition("is", undecided, s) for s in sound)) for part in value.args)
        else:
            yield from ((part, ()) for part in value.args[: 1 if value.stage else None])

    def _new(self, made: Field) -> Field:
        return self.beside.setdefault(made, Field("fault", _FAULT))


def _first(reached: Iterable[_Reached]) -> Expr | None:
    """The first of the faults that matters in a row."""
    options: dict[str, tuple[Expr, ...]] = {}
    for fault, path in reached:
        matters = all_of([is_present(fault), *path])
        options[f"CASE WHEN {matters.sql} THEN {fault.sql} END" if path else fault.sql] = (fault, *path)
    if not options:
        return None
    read = tuple(part for option in options.values() for part in option)
    return Expr("fault", f"(coalesce({', '.join(options)}))", _FAULT, read)
