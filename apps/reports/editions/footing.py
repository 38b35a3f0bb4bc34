"""What one run's figures rest on. It is kept as JSON, so a new field needs a default."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from agent.answer.document import Answer
from agent.blueprints import registry
from agent.blueprints.sql_files import sql_of
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.storage import load
from agent.variance.section import BLUEPRINT
from apps.reports.models import Piece


@dataclass(frozen=True)
class Footing:
    sources: tuple[str, ...] = ()
    tables: dict[str, str] = field(default_factory=dict)
    """By `source.table`, a file's version. It is empty for a vendor's table."""
    mappings: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    views: dict[str, str] = field(default_factory=dict)
    """A digest of the SQL of each connector's view, as `blueprints` has of each built-in blueprint."""
    blueprints: dict[str, str] = field(default_factory=dict)
    failed_checks: tuple[str, ...] = ()
    release: str = ""

    @classmethod
    def of(cls, answer: Answer, engine: Engine) -> "Footing":
        results = beneath(answer, engine)
        recipes = [result.recipe for result in results]
        views = {key: view for recipe in recipes for key, view in recipe.views.items()}
        return cls(
            tuple(sorted({name for result in results for name in result.sources})),
            {key: table.version or "" for recipe in recipes for key, table in recipe.tables.items()},
            tuple(key for key, view in views.items() if view.mapped),
            tuple(sorted({name for recipe in recipes for name in recipe.definitions})),
            {key: _digest(view.sql) for key, view in views.items() if not view.mapped},
            digests(result.made_by for result in results),
            tuple(check.name.rstrip(".") for check in answer.checks if not (check.passed or check.mended)),
            metadata.version("tieout"),
        )

    def other_views(self, earlier: "Footing") -> list[str]:
        return [f"the view {key}" for key in _differing(self.views, earlier.views)]

    def other_blueprints(self, earlier: dict[str, str]) -> list[str]:
        return other_blueprints(self.blueprints, earlier)


def footing_in(piece: Piece) -> Footing:
    return load(Footing, json.loads(piece.footing or "{}"))


def beneath(answer: Answer, engine: Engine) -> Sequence[Result]:
    ids = [*answer.results.values(), *(check.result_id for check in answer.checks)]
    return engine.with_inputs(map(engine.results.get, ids))


def digests(names: Iterable[str]) -> dict[str, str]:
    """Of the SQL files in this release: those blueprints', and the ones that every section runs.

    The SQL that a run stores would not do, as a blueprint fits it to the period and the data.
    """
    return {name: _of_blueprint(name) for name in [BLUEPRINT, *sorted({*names} & {*registry.built_in()})]}


def other_blueprints(now: dict[str, str], then: dict[str, str]) -> list[str]:
    names = _differing(now, then)
    return ["a report's comparisons" if name == BLUEPRINT else f"the blueprint {name}" for name in names]


@cache
def _of_blueprint(name: str) -> str:
    if name != BLUEPRINT:
        return _digest(json.dumps(sql_of(name)))
    paths = sorted(Path(str(files("agent.variance"))).rglob("*.sql"))
    return _digest(json.dumps([path.read_text("utf-8") for path in paths]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _differing(now: dict[str, str], then: dict[str, str]) -> list[str]:
    return sorted(name for name in now.keys() & then.keys() if now[name] != then[name])
