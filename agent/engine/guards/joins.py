"""Warnings for a join that puts a record into a total twice, or keeps it out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.engine.guards.columns import through
from agent.engine.guards.paths import Crossing, crossings, subtotals
from agent.engine.plan import Plan
from agent.engine.records import Concern, Fetch, Result
from agent.engine.sql import choices, types
from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Expr, Field, all_of, conjuncts
from agent.engine.sql.guard import FOUND, Guard, tally_name
from agent.engine.sql.stages import Group, Join, Scan, Series, Sort, Stage, Where, Window, beneath, names
from connectors.core.tables import Unit

_ADDING = ("sum", "lower_median")
_STANDING_FOR_A_RECORD = ("sum", "min", "max", "first", "last")
_CHOOSING = ("=", "in", "in subquery", *choices.MIRRORED)
_OVERLAPS = (
    "counts some records more than once, since a join put them in several of the groups that it adds up. "
    "Total the records before the join."
)
_MEND = "Use a LEFT JOIN to keep them in view, or IN (SELECT ...) if leaving them out is meant."
_MEND_OUTER = "A later <> or NOT on that side is never true for them. Add OR ... IS NULL to keep them."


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
            # An average of groups that overlap is no double count.
            if call.value and call.function == "sum" and field.label == call.formula:
                rows = stage.name if isinstance(stage, Window) else stage.input.name
                for guard in self._overlaps(stage.input, rows, call, stage.groups(call)):
                    yield replace(guard, about=field, message=f"{call.formula} {guard.message}")
            counts = call.function == "count" and call.of_rows
            for grain in call.value.traits.grains if call.value and adds else [stage.input.ids] * counts:
                for crossing in crossings(stage.input, set(grain), self.used):
                    found = [*self._dropped(crossing, call, f"{call.formula} leaves out")]
                    if call.value and adds and not crossing.shared:
                        found.append(_repeated(stage, crossing, call, call.value, grain))
                    yield from (
                        _fingerprinted(replace(g, about=field), stage, crossing, grain) for g in found
                    )
                    if call.value and counts and field.label == call.formula and _leads(crossing, call.value):
                        guard = _repeated(stage, crossing, call, call.value, crossing.own.ids)
                        yield _fingerprinted(replace(guard, about=field), stage, crossing, crossing.own.ids)

    def omissions(self, column: Field) -> Iterator[Guard]:
        """What a later total of a result's column would lack or repeat, though each cell is right."""
        if column.traits.scale is not None:
            found = self._overlaps(self.plan.last, self.plan.last.name, Call("sum", column), ())
            yield from (guard for guard in found if self.used >= set(guard.reads))
        for grain in column.traits.grains if column.traits.scale is not None else ():
            for crossing in crossings(self.plan.last, set(grain), self.used):
                yield from self._dropped(crossing, Call("sum", column), "leaves out")

    def _overlaps(self, stage: Stage, rows: str, call: Call, groups: Sequence[Field]) -> Iterator[Guard]:
        """For a sum of subtotals, each of which holds a record once, but the same one as another."""
        assert call.value
        counted = f"{rows} WHERE {call.where.name if call.where else 'true'}"
        for earlier in self._overlapping_results(stage, call.value):
            # Which of its rows overlap is not kept, so only a total of them all is certain to be wrong.
            query = f"SELECT 1 FROM {counted} GROUP BY {names(groups) or '()'} HAVING count(*) >= {earlier}"
            yield Guard(query, [*call.fields(), *groups], _OVERLAPS, Concern.REPEATED)
        for group, field, id in () if self.vouched else dict.fromkeys(subtotals(stage, call.value)):
            inner = group.calls.get(field) or Call("first", group.keys.get(field))
            value = inner.value
            if not value or inner.function not in _STANDING_FOR_A_RECORD or value.traits.unit is Unit.LABEL:
                continue
            for grain in value.traits.grains:
                for crossing in crossings(group.input, set(grain), self.used):
                    if not _may_split(crossing, group):
                        continue
                    outer = f"SELECT * FROM {counted} AND {call.value.name} <> 0"
                    query = _in_two_groups(outer, groups, id, group, inner, grain)
                    screens = [_twice(crossing, crossing.other)]
                    reads = [*call.fields(), *groups, id, *grain]
                    guard = Guard(query, reads, _OVERLAPS, Concern.REPEATED, screens=screens)
                    if inner.function == "sum" and not inner.distinct:
                        # The subtotal's own guards have run these screens already.
                        guard = replace(_fingerprinted(guard, group, crossing, grain), tallies=())
                    yield guard

    def _overlapping_results(self, stage: Stage, value: Field) -> Iterator[int]:
        """The row count of each earlier result whose cells overlap and are terms of the value."""
        for grain in value.traits.grains:
            for crossing in crossings(stage, set(grain), self.used):
                scan = crossing.stage
                if isinstance(scan, Scan) and isinstance(scan.origin, Result):
                    columns = zip(scan.columns, scan.origin.columns, strict=True)
                    marked = {field for field, column in columns if _OVERLAPS in column.omissions}
                    if marked and marked & self.plan.needs([value]):
                        yield scan.origin.row_count

    def _dropped(self, crossing: Crossing, call: Call, opening: str) -> Iterator[Guard]:
        join, own = crossing.stage, crossing.own
        if isinstance(join, Scan) and isinstance(join.origin, Result):
            read = self.plan.needs([call.value]) if call.value else set()
            for field, column in zip(join.columns, join.origin.columns, strict=True):
                for text in column.omissions if field in read else ():
                    if text != _OVERLAPS:
                        yield Guard("SELECT 1", (), text.replace("leaves out", opening, 1), Concern.DROPPED)
        if not isinstance(join, Join) or not self._may_lose(crossing, join):
            return
        unmatched = (
            f"SELECT * FROM {own.name} ANTI JOIN {crossing.other.name} ON {all_of(crossing.links()).sql}"
        )
        rows, known = crossing.replay(f"{unmatched} WHERE {' AND '.join(_in_scope(crossing)) or 'true'}")
        tests = [call.where.name] if call.where in known and call.where else []
        if call.value in known and call.value:
            tests.append(f"{call.value.name} {'<> 0' if call.function in _ADDING else 'IS NOT NULL'}")
        query = f"SELECT count(*) FROM ({rows}) WHERE {' AND '.join(tests) or 'true'} HAVING count(*) > 0"
        screens = []
        if crossing.shared:
            # Of a table and the list that it looks up, only the table's rows are missed.
            screens = [f"SELECT 1 WHERE NOT EXISTS ({_twice(crossing, crossing.other)})"]
            screens += [_twice(crossing, own)] * (own is join.right)
        why = "an inner join" if join.kind == "INNER" else "the join"
        message = (
            f"{opening} {FOUND} row(s) of {_title(own)} that {why} could not match in "
            f"{_title(crossing.other)}. {_MEND if join.kind == 'INNER' else _MEND_OUTER}"
        )
        yield Guard(query, (), message, Concern.DROPPED, screens=screens)

    def _may_lose(self, crossing: Crossing, join: Join) -> bool:
        """Whether it is an inner join on a key, and not one whose plain purpose is to choose rows."""
        other = crossing.other
        # A correlated subquery is such a join, and a connector's view shares its records between sides.
        inner = join.kind == "INNER" or (join.kind == "LEFT" and other is join.right and _excludes(crossing))
        if not inner or join.counted != join.shown or not crossing.own.from_evidence:
            return False
        if self.vouched if join in self.plan.own_stages else crossing.shared:
            return False
        # Typed rows with no ON are parameters.
        if not _keys(crossing, other) or (join.test.constant and not other.from_evidence):
            return False
        below = beneath(other)
        if is_short_list(below):
            return False
        later = [stage for stage in self.plan.stages if stage not in (*below, join)]
        supplies = any(
            field in other.fields for stage in later for field in stage.reads(self.used - {*other.ids})
        )
        if not supplies and is_filtered(below):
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


def is_short_list(stages: Sequence[Stage]) -> bool:
    """Whether their rows are a spine or a top-N."""
    return any(
        isinstance(one, Series)
        or (isinstance(one, Sort) and one.limit is not None)
        or (isinstance(one, Scan) and isinstance(one.origin, Result) and one.origin.short_list)
        for one in stages
    )


def is_filtered(stages: Sequence[Stage]) -> bool:
    return any(
        isinstance(one, Where)
        or (isinstance(one, Scan) and isinstance(one.origin, Result) and one.origin.filtered)
        for one in stages
    )


def _leads(crossing: Crossing, counted: Field) -> bool:
    """Whether a count is of a join's first table. One of the second is a way to count the matches."""
    join, own = crossing.stage, crossing.own
    first = isinstance(join, Join) and own is join.left and join.counted == join.shown
    return first and counted in own.fields and own.from_evidence and bool(_keys(crossing, crossing.other))


def _excludes(crossing: Crossing) -> bool:
    """Whether a later `region <> 'north'` on a join's optional side drops the unmatched rows as well."""
    for test in crossing.later_tests():
        positive = test.args[0] if test.op == "not" else test
        if positive.op in (("=", "in", "like") if test.op == "not" else ("<>",)):
            subject, *values = positive.args
            if all(value.constant for value in values) and through([crossing.other], subject):
                return True
    return False


def _in_scope(crossing: Crossing) -> Iterator[str]:
    """A condition on one side's key, such as a year, chooses the other side's rows too."""
    assert isinstance(crossing.stage, Join)
    other = crossing.other
    later = [test for test in (*conjuncts(crossing.stage.test), *crossing.later_tests()) if _chooses(test)]
    earlier = {
        column.field
        for where in beneath(other)
        if isinstance(where, Where)
        for test in filter(_chooses, conjuncts(where.test))
        for column in through(where.inputs(), test.fields()[0].ref())
    }
    for own, theirs, fields in _pairs(crossing, other):
        tests = [test for test in later if test.fields()[0] in fields and not test.stage]
        if tests or any(c.field in earlier for field in fields for c in through([other], field.ref())):
            yield f"{own} IN (SELECT {theirs} FROM {other.name} WHERE {all_of(tests).sql})"


def _chooses(test: Expr) -> bool:
    """Whether it holds one column to given values."""
    read = test.args[0].fields() if test.stage else test.fields()
    return test.op in _CHOOSING and len(set(read)) == 1


def _may_split(crossing: Crossing, group: Group) -> bool:
    """Whether a join on a key can put one record in two groups. A spine is meant to."""
    if not isinstance(crossing.stage, Join) or crossing.shared or not _keys(crossing, crossing.other):
        return False
    if any(test.op != "=" for test in crossing.links()) or is_short_list(beneath(crossing.other)):
        return False
    return not crossing.replay("")[1] >= set(group.keys.values())


def _in_two_groups(
    outer: str, groups: Sequence[Field], id: Field, group: Group, inner: Call, grain: Sequence[Field]
) -> str:
    assert inner.value
    records = (
        f"SELECT * FROM {group.input.name} WHERE {inner.value.name} <> 0 "
        f"AND {inner.where.name if inner.where else 'true'} AND coalesce({names(grain)}) IS NOT NULL"
    )
    same = " AND ".join(f"g.{key.name} IS NOT DISTINCT FROM r.{of.name}" for key, of in group.keys.items())
    keys = ", ".join([*(f"o.{key.name}" for key in groups), *(f"r.{one.name}" for one in grain)])
    return (
        f"SELECT 1 FROM ({outer}) AS o JOIN {group.name} AS g ON g.{group.ids[0].name} = o.{id.name} "
        f"JOIN ({records}) AS r ON {same} GROUP BY {keys} HAVING min(o.{id.name}) <> max(o.{id.name})"
    )


def _repeated(
    stage: Group | Window, crossing: Crossing, call: Call, value: Field, grain: Sequence[Field]
) -> Guard:
    groups = stage.groups(call)
    rows = stage.name if isinstance(stage, Window) else stage.input.name
    matters = "IS NOT NULL" if call.function == "count" else "<> 0"
    twice = (
        f"FROM {rows} WHERE {value.name} {matters} AND {call.where.name if call.where else 'true'} "
        f"AND coalesce({names(grain)}) IS NOT NULL GROUP BY {names((*groups, *grain))} HAVING count(*) > 1"
    )
    screens, flagged = [], ""
    if isinstance(crossing.stage, Join) and _keys(crossing, crossing.other):
        screens = [_twice(crossing, crossing.other)]
    if isinstance(stage, Group) and not groups:
        flagged = f"SELECT {stage.ids[0].name} FROM {stage.name}"
    elif isinstance(stage, Group):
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
    return [sql for _, sql, _ in _pairs(crossing, side)]


def _pairs(crossing: Crossing, side: Stage) -> Iterator[tuple[str, str, set[Field]]]:
    """For each key: SQL for the opposite side's, SQL for this side's, and the fields that this one reads."""
    for test in crossing.links():
        if test.op == "=" and _alike(*test.args):
            sql, fields = choices.comparable(test.args), [set(arg.fields()) for arg in test.args]
            for n in (0, 1):
                if fields[n] and fields[n] <= side.fields.keys() and not fields[1 - n] & side.fields.keys():
                    yield sql[1 - n], sql[n], fields[n]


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
