"""Warnings about what went into a total: blank cells, void records, and rows that a join repeated."""

from collections.abc import Iterator

from agent.engine.sql.calls import Call
from agent.engine.sql.expressions import Field
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.scans import BLANK
from agent.engine.sql.stages import Group, Stage, Window, names

_ADDING = ("sum", "lower_median")


def guards(stage: Stage) -> Iterator[Guard]:
    if isinstance(stage, Group | Window):
        for field, call in stage.calls.items():
            if call.value and call.function in (*_ADDING, "min", "max"):
                yield from _caveats(stage, field, call, call.value)
                yield from _repeats(stage, field, call, call.value)


def _caveats(stage: Group | Window, field: Field, call: Call, value: Field) -> Iterator[Guard]:
    if not (caveat := value.traits.caveat):
        return
    rows = f"FROM {stage.input.name} WHERE {call.where.name if call.where else 'true'}"
    reads = [*call.fields(), *caveat.fields()]
    yield Guard(
        f"SELECT count(*) {rows} AND {caveat.sql} = '{BLANK}' HAVING count(*) > 0",
        reads,
        f"{call.formula} leaves out {FOUND} row(s) in which the value is blank or unreadable.",
        fatal=False,
        about=field,
    )
    if not any("status" in key.label.lower() for key in stage.groups(call)):
        states = f"string_agg(DISTINCT {caveat.sql}, ' or ' ORDER BY {caveat.sql})"
        yield Guard(
            f"SELECT count(*), {states} {rows} AND {caveat.sql} <> '{BLANK}' AND {value.name} <> 0 "
            "HAVING count(*) > 0",
            reads,
            f"{call.formula} includes {FOUND} record(s) that are {FOUND}. "
            "Filter them out unless that is meant.",
            fatal=False,
            about=field,
        )


def _repeats(stage: Group | Window, field: Field, call: Call, value: Field) -> Iterator[Guard]:
    grain, groups = value.traits.grain, stage.groups(call)
    if call.function not in _ADDING or call.distinct or not grain or set(stage.input.ids) <= set(grain):
        return
    matched = " OR ".join(f"{id.name} IS NOT NULL" for id in grain)
    yield Guard(
        f"SELECT count(*) FROM {stage.input.name} "
        f"WHERE {value.name} <> 0 AND {call.where.name if call.where else 'true'} AND ({matched}) "
        f"GROUP BY {names((*groups, *grain))} HAVING count(*) > 1 ORDER BY 1 DESC",
        [*call.fields(), *groups, *grain],
        f"A join repeats the same record up to {FOUND} times in {call.formula}, so it may be overstated. "
        "Aggregate before joining, or join on a unique key.",
        fatal=False,
        about=field,
    )
