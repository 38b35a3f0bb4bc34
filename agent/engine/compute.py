"""Runs a plan under its guards, and gathers what must be said about each column."""

from collections.abc import Mapping, Sequence
from typing import Any

from agent.engine.guards import absence, currency, totals
from agent.engine.plan import Plan
from agent.engine.records import Fetch, Result
from agent.engine.results import stored_fields
from agent.engine.session import Session
from agent.engine.sql.expressions import Expr, Field
from agent.engine.sql.stages import Origin, Scan, Stage, beneath
from agent.errors import Refused
from connectors.core.filters import Filter

MAX_LISTED = 1000


def compute(
    session: Session,
    plan: Plan,
    fetches: Mapping[str, Sequence[Fetch]],
    filters: Mapping[Scan, Sequence[Filter]],
) -> dict[str, tuple[str, ...]]:
    """Build the plan's stages, and return each column's warnings. `filters` are those to check for data."""
    used = plan.needs(stored_fields(plan))
    checks = {}
    for stage in plan.stages:
        offered = [*stage.guards, *currency.guards(stage), *totals.guards(stage)]
        checks[stage] = [guard for guard in offered if guard.about is None or guard.about in used]
    for scan, asked in filters.items():
        if isinstance(scan.origin, Origin):
            narrowed = bool(fetches[scan.origin.name][-1].filters)
            checks[scan] += absence.guards(scan, scan.origin.name, asked, narrowed=narrowed)
    wanted = plan.needs(
        [*used, *(field for found in checks.values() for guard in found for field in guard.reads)]
    )

    warnings: list[tuple[Field | None, str]] = [(None, warning) for warning in plan.view_warnings]
    for stage in session.build(plan.stages, wanted, fetches):
        if isinstance(stage, Scan):
            warnings += [(field, text) for field, texts in stage.warnings.items() for text in texts]
        for guard in checks[stage]:
            for found in session.rows(f"SELECT * FROM ({guard.query}) LIMIT 1"):
                if guard.fatal:
                    raise Refused(guard.say(found))
                warnings.append((guard.about, guard.say(found)))

    def bearing_on(output: Field) -> tuple[str, ...]:
        needs = plan.needs([output]) if warnings else set()
        return tuple(dict.fromkeys(text for field, text in warnings if field is None or field in needs))

    return {name: bearing_on(field) for name, field in plan.columns.items()}


def look_ahead(session: Session, plan: Plan, value: Expr, stage: Stage | None) -> list[Any] | None:
    """The values of a constant, or of a subquery over earlier results, before anything is fetched."""
    if stage is None:
        return [found for (found,) in session.rows(f"SELECT {value.sql}")]
    stages = beneath(stage)
    if any(isinstance(one, Scan) and not isinstance(one.origin, Result) for one in stages):
        return None
    for _ in session.build(stages, plan.needs(value.fields()), {}):
        pass
    rows = session.rows(f"SELECT DISTINCT {value.sql} FROM {stage.name} ORDER BY 1 LIMIT {MAX_LISTED + 1}")
    return [found for (found,) in rows] if len(rows) <= MAX_LISTED else None
