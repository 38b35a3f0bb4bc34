"""The versions that a budget has, so that a wrong one is met on the form and not at month end."""

from dataclasses import dataclass
from datetime import date
from typing import cast

from agent.blueprints.parameters import names_in
from agent.blueprints.words import joined
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.variance.periods import span_of
from agent.variance.section import Section
from connectors.core.errors import SourceError

_MOST_NAMED = 20


@dataclass(frozen=True)
class Budget:
    source: str
    versions: dict[str, Period]
    """Each with the days from its first to its last."""

    @classmethod
    def of(cls, source: str, engine: Engine) -> "Budget | None":
        """None if it cannot be read just now, or has no column of versions."""
        if source not in engine.sources:
            return None
        sql = (
            "SELECT version, min(start_date) AS first_day, max(end_date) - 1 AS last_day "
            f'FROM "{source}".budget_lines WHERE version IS NOT NULL AND start_date < end_date '
            "GROUP BY version ORDER BY version"
        )
        try:
            rows = [
                [cell.value for cell in row.values()] for row in engine.rows(engine.query("versions", sql))
            ]
        except (Refused, SourceError):
            return None
        return cls(
            source, {str(name): Period(cast(date, first), cast(date, last)) for name, first, last in rows}
        )

    @property
    def listed(self) -> list[tuple[str, Period]]:
        """A template's `versions.items` would find a version of that name."""
        return list(self.versions.items())

    def __str__(self) -> str:
        return f"{self.source} has {_named(list(self.versions)) or 'no named version'}."


def problem(section: Section, engine: Engine) -> str:
    """Why its version would fail it if it ran today, as far as that can be told."""
    if section.against != "budget":
        return ""
    sources = names_in(section.budget_source or section.parameters.get("source", ""))
    budgets = [Budget.of(source, engine) for source in sources]
    read = [budget for budget in budgets if budget]
    if named := section.budget_version:
        lacking = read and read == budgets and not any(named in budget.versions for budget in read)
        return " ".join([f"There is no version “{named}”.", *map(str, read)]) if lacking else ""
    now = span_of(section, engine).now
    for budget in read:
        rivals = [
            name for name, days in budget.versions.items() if days.start <= now.end and now.start <= days.end
        ]
        if len(rivals) > 1:
            return f"{budget.source} has {_named(rivals)} for {now.name or now.dates}, so choose one."
    return ""


def _named(versions: list[str]) -> str:
    names = [f"“{name}”" for name in versions[:_MOST_NAMED]] + ["others"] * (len(versions) > _MOST_NAMED)
    return joined(names) if names else ""
