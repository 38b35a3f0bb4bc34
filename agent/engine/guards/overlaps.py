"""Warnings for a total of groups that a join has filled with the same record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent.engine.guards.keys import fingerprinted, is_short_list, key_twice, keys_of
from agent.engine.guards.paths import Crossing, crossings, subtotals
from agent.engine.plan import Plan
from agent.engine.records import Concern, Result
from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Field
from agent.engine.sql.guard import Guard
from agent.engine.sql.stages import Group, Join, Scan, Stage, beneath, names
from connectors.core.tables import Unit

_STANDING_FOR_A_RECORD = ("sum", "min", "max", "first", "last")
OVERLAPS = (
    "counts some records more than once, since a join put them in several of the groups that it adds up. "
    "Total the records before the join."
)


@dataclass(frozen=True)
class Overlaps:
    plan: Plan
    used: set[Field]
    vouched: bool

    def guards(self, stage: Stage, rows: str, call: Call, groups: Sequence[Field]) -> Iterator[Guard]:
        """For a sum of subtotals, each of which holds a record once, but the same one as another."""
        assert call.value
        counted = f"{rows} WHERE {call.where.name if call.where else 'true'}"
        for earlier in self._results(stage, call.value):
            # Which of its rows overlap is not kept, so only a total of them all is certain to be wrong.
            query = f"SELECT 1 FROM {counted} GROUP BY {names(groups) or '()'} HAVING count(*) >= {earlier}"
            yield Guard(query, [*call.fields(), *groups], OVERLAPS, Concern.REPEATED)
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
                    screens = [key_twice(crossing, crossing.other)]
                    reads = [*call.fields(), *groups, id, *grain]
                    guard = Guard(query, reads, OVERLAPS, Concern.REPEATED, screens=screens)
                    if inner.function == "sum" and not inner.distinct:
                        # The subtotal's own guards have run these screens already.
                        guard = replace(fingerprinted(guard, group, crossing, grain), tallies=())
                    yield guard

    def _results(self, stage: Stage, value: Field) -> Iterator[int]:
        """The row count of each earlier result whose cells overlap and are terms of the value."""
        for grain in value.traits.grains:
            for crossing in crossings(stage, set(grain), self.used):
                scan = crossing.stage
                if isinstance(scan, Scan) and isinstance(scan.origin, Result):
                    columns = zip(scan.columns, scan.origin.columns, strict=True)
                    marked = {field for field, column in columns if OVERLAPS in column.omissions}
                    if marked and marked & self.plan.needs([value]):
                        yield scan.origin.row_count


def _may_split(crossing: Crossing, group: Group) -> bool:
    """Whether a join on a key can put one record in two groups. A spine is meant to."""
    if not isinstance(crossing.stage, Join) or crossing.shared or not keys_of(crossing, crossing.other):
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
