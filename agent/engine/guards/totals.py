"""Warnings about what went into a total: gaps, void records, and rows that a join repeated."""

from collections.abc import Iterator, Set

from agent.engine.records import Concern
from agent.engine.sql.calls import Call
from agent.engine.sql.caveats import BLANK, INCOMPLETE, NOT_REAL
from agent.engine.sql.expressions import Field, quote
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Group, Stage, Window, names

_ADDING = ("sum", "lower_median")
_GAPS = {
    BLANK: "the value is blank or unreadable",
    INCOMPLETE: "part of its formula has no value, as when a join finds no match",
}


def guards(stage: Stage, named: Set[str]) -> Iterator[Guard]:
    """`named` is the text that the SQL holds. One that names void records has decided about them."""
    if isinstance(stage, Group | Window):
        for field, call in stage.calls.items():
            if call.value and call.function in (*_ADDING, "min", "max"):
                yield from _caveats(stage, field, call, call.value, named)
                yield from _repeats(stage, field, call, call.value)


def _caveats(
    stage: Group | Window, field: Field, call: Call, value: Field, named: Set[str]
) -> Iterator[Guard]:
    if not (caveat := value.traits.caveat):
        return
    rows = f"FROM {stage.input.name} WHERE {call.where.name if call.where else 'true'}"
    reads = [*call.fields(), *caveat.fields()]
    why = " ".join(f"WHEN {quote(gap)} THEN {quote(text)}" for gap, text in _GAPS.items())
    yield Guard(
        f"SELECT count(*), CASE min({caveat.sql}) {why} END {rows} AND {value.name} IS NULL "
        f"AND {caveat.sql} IN ({', '.join(map(quote, _GAPS))}) HAVING count(*) > 0",
        reads,
        f"{call.formula} leaves out {FOUND} row(s) in which {FOUND}.",
        Concern.BLANK,
        about=field,
    )
    states = ", ".join(quote(state) for state in NOT_REAL if state not in named)
    if states and not any("status" in key.label.lower() for key in stage.groups(call)):
        yield Guard(
            f"SELECT count(*), string_agg(DISTINCT {caveat.sql}, ' or ' ORDER BY {caveat.sql}) {rows} "
            f"AND {caveat.sql} IN ({states}) AND {value.name} <> 0 HAVING count(*) > 0",
            reads,
            f"{call.formula} includes {FOUND} record(s) that are {FOUND}. "
            "Filter them out unless that is meant.",
            Concern.NOT_REAL,
            about=field,
        )


def _repeats(stage: Group | Window, field: Field, call: Call, value: Field) -> Iterator[Guard]:
    if call.function not in _ADDING or call.distinct:
        return
    groups = stage.groups(call)
    for grain in value.traits.grains:
        if not set(stage.input.ids) <= set(grain):
            matched = " OR ".join(f"{id.name} IS NOT NULL" for id in grain)
            yield Guard(
                f"SELECT count(*) FROM {stage.input.name} "
                f"WHERE {value.name} <> 0 AND {call.where.name if call.where else 'true'} AND ({matched}) "
                f"GROUP BY {names((*groups, *grain))} HAVING count(*) > 1 ORDER BY 1 DESC",
                [*call.fields(), *groups, *grain],
                f"A join repeats the same record up to {FOUND} times in {call.formula}, so it may be "
                "overstated. Aggregate before joining, or join on a unique key.",
                Concern.REPEATED,
                about=field,
            )
