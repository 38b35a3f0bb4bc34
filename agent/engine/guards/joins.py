"""Warnings for a join that puts a record into a total twice, or keeps it out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.engine.guards.paths import Crossing, conjuncts, crossings
from agent.engine.plan import Plan
from agent.engine.records import Concern, Fetch, Result
from agent.engine.sql import choices, types
from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Expr, Field, all_of
from agent.engine.sql.guard import FOUND, Guard, tally_name
from agent.engine.sql.stages import Group, Join, Scan, Series, Sort, Stage, Where, Window, beneath, names

_ADDING = ("sum", "lower_median")
_MEND = "Use a LEFT JOIN to keep them in view, or IN (SELECT ...) if leaving them out is meant."


@dataclass(frozen=True)
class Joins:
    plan: Plan
    used: set[Field]
    fetches: Mapping[str, Sequence[Fetch]]
    vouched: bool

    def guards(self, stage: Stage) -> Iterator[Guard]:
        if not isinstance(stage, Group | Window):
            return
        for field, call in stage.calls.items():
            if field not in self.used or call.distinct:
                continue
            adds = call.value is not None and call.function in _ADDING
            counts = call.function == "count" and call.of_rows
            for grain in call.value.traits.grains if call.value and adds else [stage.input.ids] * counts:
                for crossing in crossings(stage.input, set(grain), self.used):
                    found = [*self._dropped(crossing, call, f"{call.formula} leaves out")]
                    if call.value and adds and not crossing.shared:
                        found.append(_repeated(stage, crossing, call, call.value, grain))
                    yield from (
                        _fingerprinted(replace(g, about=field), stage, crossing, grain) for g in found
                    )

    def omissions(self, column: Field) -> Iterator[Guard]:
        """What a later total of a result's column would lack, though each of its cells is right."""
        for grain in column.traits.grains if column.traits.scale is not None else ():
            for crossing in crossings(self.plan.last, set(grain), self.used):
                yield from self._dropped(crossing, Call("sum", column), "leaves out")

    def _dropped(self, crossing: Crossing, call: Call, opening: str) -> Iterator[Guard]:
        join, own = crossing.stage, crossing.own
        if isinstance(join, Scan) and isinstance(join.origin, Result):
            read = self.plan.needs([call.value]) if call.value else set()
            for field, column in zip(join.columns, join.origin.columns, strict=True):
                for text in column.omissions if field in read else ():
                    yield Guard("SELECT 1", (), text.replace("leaves out", opening, 1), Concern.DROPPED)
        if not isinstance(join, Join) or not self._may_lose(crossing, join):
            return
        unmatched = (
            f"SELECT * FROM {own.name} ANTI JOIN {crossing.other.name} ON {all_of(crossing.links()).sql}"
        )
        rows, known = crossing.replay(unmatched)
        tests = [call.where.name] if call.where in known and call.where else []
        if call.value in known and call.value:
            tests.append(f"{call.value.name} {'<> 0' if call.function in _ADDING else 'IS NOT NULL'}")
        query = f"SELECT count(*) FROM ({rows}) WHERE {' AND '.join(tests) or 'true'} HAVING count(*) > 0"
        screens = []
        if crossing.shared:
            # Of a table and the list that it looks up, only the table's rows are missed.
            screens = [f"SELECT 1 WHERE NOT EXISTS ({_twice(crossing, crossing.other)})"]
            screens += [_twice(crossing, own)] * (own is join.right)
        message = f"{opening} {FOUND} row(s) of {_title(own)} that an inner join could not match in "
        yield Guard(
            query, (), f"{message}{_title(crossing.other)}. {_MEND}", Concern.DROPPED, screens=screens
        )

    def _may_lose(self, crossing: Crossing, join: Join) -> bool:
        """Whether it is an inner join on a key, and not one whose plain purpose is to choose rows."""
        other = crossing.other
        # A correlated subquery is such a join, and a connector's view shares its records between sides.
        if join.kind != "INNER" or join.counted != join.shown or not crossing.own.from_evidence:
            return False
        if self.vouched if join in self.plan.own_stages else crossing.shared:
            return False
        if not _keys(crossing, other):
            return False
        below = beneath(other)
        if any(isinstance(one, Series) or (isinstance(one, Sort) and one.limit is not None) for one in below):
            return False
        later = [stage for stage in self.plan.stages if stage not in (*below, join)]
        supplies = any(
            field in other.fields for stage in later for field in stage.reads(self.used - {*other.ids})
        )
        if not supplies and any(isinstance(one, Where) for one in below):
            return False
        # A condition on the other side went to its vendor, so a row with no match may only have failed it.
        narrowed = any(
            fetch.filters
            for one in below
            if isinstance(one, Scan)
            for fetch in self.fetches.get(one.origin.name, ())
        )
        tests = [*conjuncts(join.test), *crossing.later_tests()]
        return not (
            narrowed and any(t.fields() and not set(t.fields()) & crossing.own.fields.keys() for t in tests)
        )


def _repeated(
    stage: Group | Window, crossing: Crossing, call: Call, value: Field, grain: Sequence[Field]
) -> Guard:
    groups = stage.groups(call)
    rows = stage.name if isinstance(stage, Window) else stage.input.name
    twice = (
        f"FROM {rows} WHERE {value.name} <> 0 AND {call.where.name if call.where else 'true'} "
        f"AND coalesce({names(grain)}) IS NOT NULL GROUP BY {names((*groups, *grain))} HAVING count(*) > 1"
    )
    screens, flagged = [], ""
    if isinstance(crossing.stage, Join) and _keys(crossing, crossing.other):
        screens = [_twice(crossing, crossing.other)]
    if isinstance(stage, Group) and groups:
        same = " AND ".join(f"{key.name} IS NOT DISTINCT FROM {of.name}" for key, of in stage.keys.items())
        found = f"(SELECT {names(groups)} {twice})"
        flagged = f"SELECT {stage.ids[0].name} FROM {stage.name} SEMI JOIN {found} ON {same}"
    return Guard(
        f"SELECT count(*) {twice} ORDER BY 1 DESC",
        [*call.fields(), *groups, *grain],
        f"A join repeats the same record up to {FOUND} times in {call.formula}, so it may be "
        "overstated. Aggregate before joining, or join on a unique key.",
        Concern.REPEATED,
        screens=screens,
        rows=flagged,
    )


def _fingerprinted(guard: Guard, stage: Group | Window, crossing: Crossing, grain: Sequence[Field]) -> Guard:
    """If the ids that reach a GROUP BY hash to the same sum as those that set out, the join did no harm."""
    if not isinstance(stage, Group) or not isinstance(crossing.stage, Join):
        return guard
    rows, known = crossing.replay(f"SELECT * FROM {crossing.own.name}")
    ids = [id for id in grain if id in known]
    # With another join below, a record that set out twice would pass.
    if not ids or any(isinstance(one, Join | Series) or _is_result(one) for one in beneath(crossing.own)):
        return guard
    # The hash of 0 is 0, which would not count.
    hashed = f"hash(xor(hash({names(ids)}), 1))"
    total = f"sum(CASE WHEN coalesce({names(ids)}) IS NOT NULL THEN {hashed} END)"
    differs = (
        f"(SELECT sum({tally_name(total)}) FROM {stage.name}) IS DISTINCT FROM (SELECT {total} FROM ({rows}))"
    )
    screens = [f"SELECT 1 WHERE {differs}", *guard.screens]
    return replace(guard, reads=[*guard.reads, *ids], screens=screens, tallies=[total])


def _keys(crossing: Crossing, side: Stage) -> list[str]:
    """SQL for what one side is matched by, in the form in which it is compared."""
    return [
        sql
        for test in crossing.links()
        if test.op == "=" and _alike(*test.args)
        for arg, opposite, sql in zip(test.args, test.args[::-1], choices.comparable(test.args), strict=True)
        if arg.fields() and set(arg.fields()) <= side.fields.keys()
        if not set(opposite.fields()) & side.fields.keys()
    ]


def _alike(one: Expr, other: Expr) -> bool:
    """Two texts can be read as the same date, so a join on both may match twice where no text repeats."""
    return one.numeric or other.numeric or (one.type == types.TEXT) == (other.type == types.TEXT)


def _twice(crossing: Crossing, side: Stage) -> str:
    """Finds a row if a key is on that side more than once."""
    keys = _keys(crossing, side)
    present = " AND ".join(f"{key} IS NOT NULL" for key in keys)
    return (
        f"SELECT 1 FROM {side.name} WHERE {present} HAVING count(*) > count(DISTINCT hash({', '.join(keys)}))"
    )


def _is_result(stage: Stage) -> bool:
    return isinstance(stage, Scan) and isinstance(stage.origin, Result)


def _title(stage: Stage) -> str:
    tables = dict.fromkeys(one.origin.name for one in beneath(stage) if isinstance(one, Scan))
    return " and ".join(list(tables)[:3]) or "the typed rows"
