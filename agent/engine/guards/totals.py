"""Warnings about the cells that went into a total: gaps, and records that are void."""

from collections.abc import Iterator, Set

from agent.engine.records import Concern
from agent.engine.sql.calls import Call
from agent.engine.sql.caveats import BLANK, INCOMPLETE, NOT_REAL
from agent.engine.sql.expressions import Field, quote
from agent.engine.sql.guard import FOUND, Guard, tally_name
from agent.engine.sql.stages import Group, Stage, Window

_GAPS = {
    BLANK: "the value is blank or unreadable",
    INCOMPLETE: "part of its formula has no value, as when a join finds no match",
}


def guards(stage: Stage, named: Set[str]) -> Iterator[Guard]:
    """`named` is the text that the SQL holds. One that names void records has decided about them."""
    if isinstance(stage, Group | Window):
        for field, call in stage.calls.items():
            if call.value and call.function in ("sum", "lower_median", "min", "max"):
                yield from _caveats(stage, field, call, call.value, named)


def _caveats(
    stage: Group | Window, field: Field, call: Call, value: Field, named: Set[str]
) -> Iterator[Guard]:
    if not (caveat := value.traits.caveat):
        return
    gaps = ", ".join(map(quote, _GAPS))
    # A gap matters only if it emptied the value, and a void record only if it has one.
    matters = f"CASE WHEN {caveat.sql} IN ({gaps}) THEN {value.name} IS NULL ELSE {value.name} <> 0 END"
    counted = f"{caveat.sql} IS NOT NULL AND {call.where.name if call.where else 'true'} AND {matters}"
    counts = f"list({caveat.sql}) FILTER (WHERE {counted})"
    tally = tally_name(counts)
    grouped = isinstance(stage, Group)
    rows = stage.name if grouped else f"(SELECT {counts} AS {tally} FROM {stage.name})"
    found = f"(SELECT *, unnest({tally}) AS caveat FROM {rows})"

    def guard(among: str, said: str, message: str, concern: Concern) -> Guard:
        flagged = f"FROM {found} WHERE caveat IN ({among})"
        return Guard(
            f"SELECT count(*), {said} {flagged} HAVING count(*) > 0",
            [*call.fields(), *caveat.fields()],
            f"{call.formula} {message}",
            concern,
            about=field,
            tallies=[counts] if grouped else [],
            rows=f"SELECT {stage.ids[0].name} {flagged}" if grouped else "",
        )

    why = " ".join(f"WHEN {quote(gap)} THEN {quote(text)}" for gap, text in _GAPS.items())
    yield guard(
        gaps, f"CASE min(caveat) {why} END", f"leaves out {FOUND} row(s) in which {FOUND}.", Concern.BLANK
    )
    states = ", ".join(quote(state) for state in NOT_REAL if state not in named)
    if states and not any("status" in key.label.lower() for key in stage.groups(call)):
        yield guard(
            states,
            "string_agg(DISTINCT caveat, ' or ' ORDER BY caveat)",
            f"includes {FOUND} record(s) that are {FOUND}. Filter them out unless that is meant.",
            Concern.NOT_REAL,
        )
