"""What a report's run goes by. It is kept as JSON, so a new field needs a default."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from django.db.models import QuerySet
from django.utils import timezone

from agent.conventions.conventions import Conventions
from agent.engine.engine import Engine
from agent.exclusions.exclusion import Exclusion
from agent.saved.record import Saved
from agent.storage import dump, load
from apps.accounts.models import Workspace
from apps.blueprints.services import standing
from apps.conventions.services import exclusions_at
from apps.definitions.models import Version as DefinitionVersion
from apps.definitions.services import in_force


@dataclass(frozen=True)
class Method:
    """Rows that never change are held by their numbers. A mapping is edited in place, so it is copied."""

    time_zone: str
    settings: int = 0
    """The version's number, or 0 for the defaults."""
    exclusions: tuple[int, ...] = ()
    definitions: dict[str, int] = field(default_factory=dict)
    saved: dict[str, int] = field(default_factory=dict)
    mappings: dict[str, dict[str, str]] = field(default_factory=dict)
    """For every source that it may read, the SQL of each mapped table."""

    @classmethod
    def today(cls, workspace: Workspace) -> "Method":
        sources = workspace.sources.filter(disconnected_at=None).prefetch_related("mappings")
        return cls(
            workspace.time_zone,
            workspace.settings_versions.values_list("number", flat=True).last() or 0,
            tuple(one.number for one in exclusions_at(workspace, timezone.now())),
            {one.name: one.version for one in in_force(workspace)},
            dict(standing(workspace).values_list("name", "number")),
            {source.name: {one.table: one.sql for one in source.mappings.all()} for source in sources},
        )

    @classmethod
    def read(cls, text: str) -> "Method":
        return load(cls, json.loads(text))

    @property
    def text(self) -> str:
        return json.dumps(dump(self))

    def with_additions(self, later: "Method") -> "Method":
        """All that it holds as it is, and whatever has a name only in the later one."""
        sources = later.mappings | self.mappings
        return replace(
            self,
            definitions=later.definitions | self.definitions,
            saved=later.saved | self.saved,
            mappings={name: later.mappings.get(name, {}) | tables for name, tables in sources.items()},
        )

    def conventions(self, workspace: Workspace) -> Conventions:
        if not self.settings:
            return Conventions()
        return workspace.settings_versions.get(number=self.settings).conventions

    def excluded(self, workspace: Workspace) -> tuple[Exclusion, ...]:
        return tuple(row.exclusion for row in workspace.exclusions.filter(number__in=self.exclusions))

    def definition_versions(self, workspace: Workspace) -> QuerySet[DefinitionVersion]:
        rows = workspace.definition_versions
        found = rows.filter(name__in=self.definitions).values_list("id", "name", "number")
        return rows.filter(id__in=[id for id, name, number in found if self.definitions[name] == number])

    def saved_blueprints(self, workspace: Workspace) -> Sequence[Saved]:
        rows = workspace.blueprint_versions.filter(name__in=self.saved)
        return [row.saved for row in rows if self.saved[row.name] == row.number]

    def imposed(self, workspace: Workspace, engine: Engine) -> Engine:
        """For an engine that was given its zone, mappings and definitions. Links and decisions stay live."""
        saved = cache(partial(self.saved_blueprints, workspace))
        return replace(
            engine,
            conventions=self.conventions(workspace),
            exclusions=self.excluded(workspace),
            judgements=replace(engine.judgements, saved=saved),
        )
