"""Runs a plan under its guards, and gathers what must be said about each column."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from agent.engine.guards import absence, currency, dates, totals
from agent.engine.plan import Plan
from agent.engine.pushdown import Finder
from agent.engine.records import Concern, Fetch, Result
from agent.engine.results import stored_fields
from agent.engine.session import Session
from agent.engine.sql.expressions import Expr, Field
from agent.engine.sql.stages import Scan, Stage, Where, beneath
from agent.errors import Refused

MAX_LISTED = 1000
_CONVERTED = (
    "Converted by a rate in the SQL. Nothing checks which way round the rate is, or which currency results."
)


def compute(
    session: Session, plan: Plan, fetches: Mapping[str, Sequence[Fetch]], zone: ZoneInfo, *, vouched: bool
) -> tuple[dict[str, tuple[str, ...]], dict[str, Concern]]:
    """Build the plan's stages, and return each column's warnings, and the kinds of those that guards raised.

    `vouched` says that the SQL is a blueprint's, which knows what an empty answer means and says so itself.
    """
    used = plan.needs(stored_fields(plan))
    own = [node for stage in plan.own_stages for value in stage.expressions() for node in value.walk()]
    named = {node.value.lower() for node in own if isinstance(node.value, str)}
    filtered = {stage.input: stage.test for stage in plan.stages if isinstance(stage, Where)}
    checks = {}
    for stage in plan.stages:
        offered = [*stage.guards, *currency.guards(stage, filtered.get(stage)), *totals.guards(stage, named)]
        offered += dates.guards(stage)
        checks[stage] = [guard for guard in offered if guard.about is None or guard.about in used]
    finder = Finder(lambda value, _: look_ahead(session, plan, value, None), zone)
    for stage in () if vouched else plan.own_stages:
        checks[stage] += absence.guards(stage, finder.bounds_of, fetches)
    wanted = plan.needs(
        [*used, *(field for found in checks.values() for guard in found for field in guard.reads)]
    )

    warnings: list[tuple[Field | None, str]] = [(None, warning) for warning in plan.view_warnings]
    concerns: dict[str, Concern] = {}
    for stage in session.build(plan.stages, wanted, fetches):
        if isinstance(stage, Scan):
            warnings += [(field, text) for field, texts in stage.warnings.items() for text in texts]
            concerns |= stage.origin.concerns if isinstance(stage.origin, Result) else {}
        for guard in checks[stage]:
            for found in session.rows(f"SELECT * FROM ({guard.query}) LIMIT 1"):
                if guard.concern is None:
                    raise Refused(guard.say(found))
                warnings.append((guard.about, guard.say(found)))
                if not vouched and stage in plan.own_stages:
                    concerns[guard.say(found)] = guard.concern

    def bearing_on(output: Field) -> tuple[str, ...]:
        needs = plan.needs([output]) if warnings else set()
        found = [text for field, text in warnings if field is None or field in needs]
        return tuple(dict.fromkeys([*found, *[_CONVERTED] * output.traits.converted]))

    by_column = {name: bearing_on(field) for name, field in plan.columns.items()}
    concerns[_CONVERTED] = Concern.CURRENCY
    return by_column, {t: concerns[t] for texts in by_column.values() for t in texts if t in concerns}


def look_ahead(session: Session, plan: Plan, value: Expr, stage: Stage | None) -> list[Any] | None:
    """The values of a constant, or of a subquery over earlier results, before anything is fetched."""
    if stage is None:
        with suppress(Refused):  # The query itself will say what is wrong, if anything is.
            return [found for (found,) in session.rows(f"SELECT {value.sql}")]
        return None
    stages = beneath(stage)
    if any(isinstance(one, Scan) and not isinstance(one.origin, Result) for one in stages):
        return None
    for _ in session.build(stages, plan.needs(value.fields()), {}):
        pass
    rows = session.rows(f"SELECT DISTINCT {value.sql} FROM {stage.name} ORDER BY 1 LIMIT {MAX_LISTED + 1}")
    return [found for (found,) in rows] if len(rows) <= MAX_LISTED else None
