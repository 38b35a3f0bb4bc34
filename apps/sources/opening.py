"""Turns a stored source into one that the engine can read."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import NoReturn
from zoneinfo import ZoneInfo

from django.conf import settings as site
from django.utils import timezone
from pydantic import ValidationError

from agent import storage
from agent.engine.mappings import mapping
from agent.engine.spool import Spool
from agent.validation import problems
from apps.sources import health
from apps.sources.facts import StoredFacts
from apps.sources.models import Source
from apps.sources.sealing import unseal
from apps.sources.throttle import NoThrottle, shared_throttle
from apps.sources.tokens import StoredTokens
from connectors import registry
from connectors.core.choices import Choices
from connectors.core.connector import AnyConnector, Connector, Context, Kind, Settings
from connectors.core.errors import SourceError
from connectors.core.facts import Facts, LocalFacts


def open_source(
    source: Source,
    facts: Facts | None = None,
    zone: ZoneInfo | None = None,
    mapped: Mapping[str, str] | None = None,
) -> storage.Source:
    """Never fails: a source that cannot be opened says why when it is read, and spoils no other."""
    try:
        connector = connect(source, unseal(source.sealed_settings), facts, zone)
    except SourceError as error:
        connector = _unavailable(source, error)
    if mapped is None:
        mapped = {saved.table: saved.sql for saved in source.mappings.all()}
    views = {table: mapping(table, sql) for table, sql in mapped.items()}
    spool = Spool(source.workspace.folder / "cache" / "fetching", f"{source.id} {source.revision}")
    heard = partial(health.note, source)
    return storage.Source(source.name, connector, source.freshness, views, spool, heard)


def connect(
    source: Source, saved: Mapping[str, str], facts: Facts | None = None, zone: ZoneInfo | None = None
) -> AnyConnector:
    """With no `facts`, what it learns is not kept: the settings may be on trial, and of another account."""
    if source.disconnected_at:
        raise SourceError("It was disconnected. An owner can reconnect it on its page.")
    kind = registry.get(source.connector)
    given = dict(saved)
    if "path" in given:
        # A relative path is one inside the workspace's folder, which may have moved.
        given["path"] = str(source.workspace.folder / given["path"])
    try:
        settings = kind.settings_type.model_validate(given)
    except ValidationError as error:
        takes = ", ".join([*kind.settings_type.model_fields, "freshness"])
        raise SourceError(f"{kind.name}: {problems(error, 'setting')}. Its settings are {takes}.") from None
    trusted = source.trusted or site.TIEOUT_PRIVATE_SOURCES
    # Read now, since a connector also runs in threads that have no connection to the database.
    chosen = [storage.load(Choices, json.loads(row.record)) for row in source.choices.all()]
    workspace = source.workspace
    context = Context(
        zone or workspace.zone,
        trusted,
        NoThrottle() if workspace.is_demo else shared_throttle(),
        folder=workspace.folder,
        choices=chosen,
        tokens=StoredTokens(source),
        facts=facts or LocalFacts(),
    )
    return kind(settings, context)


class OpenSources(Mapping[str, storage.Source]):
    """Opens each source when it is first read. Traces and exports read none."""

    def __init__(
        self,
        sources: Iterable[Source],
        asked_at: datetime | None = None,
        *,
        fresh: bool = False,
        zone: ZoneInfo | None = None,
        mappings: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        """`zone` and `mappings` are the run's, which it keeps though the workspace has since taken others."""
        self._zone, self._mappings = zone, mappings or {}
        self._facts = partial(StoredFacts, asked_at=asked_at or timezone.now(), fresh=fresh)
        self.rows = {source.name: source for source in sources}
        self._open: dict[str, storage.Source] = {}

    def __getitem__(self, name: str) -> storage.Source:
        if name not in self._open:
            row = self.rows[name]
            self._open[name] = open_source(row, self._facts(row), self._zone, self._mappings.get(name))
        return self._open[name]

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def _unavailable(source: Source, cause: SourceError) -> AnyConnector:
    try:
        real = registry.get(source.connector)
        known_as = real.title, real.kind
    except SourceError:  # Its plug-in has been removed.
        known_as = source.connector, Kind.DATABASE

    class Unavailable(Connector[Settings]):
        name, (title, kind) = source.connector, known_as

        def refuse(self, *args: object, **options: object) -> NoReturn:
            raise SourceError(f"The source {source.name} cannot be opened. {cause}")

        tables = table = fetch = refuse

    return Unavailable(Settings(), Context())
