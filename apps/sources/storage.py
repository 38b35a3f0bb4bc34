"""The engine's evidence and fetches, kept for a workspace."""

import json
from collections.abc import Iterable, Mapping, Sequence

from agent.engine import records
from agent.engine.files import FolderFiles
from agent.storage import dump, load
from apps.accounts.models import Workspace
from apps.sources.models import Fetch, Source

RECENT_FETCHES = 200


def evidence_of(workspace: Workspace) -> FolderFiles:
    return FolderFiles(workspace.folder / "evidence")


class StoredFetches:
    """Shares fetches across the workspace. Which ones were used is remembered only by this object."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._used: dict[str, records.Fetch] = {}

    def recent(self, source: str, table: str, shape: str) -> Sequence[records.Fetch]:
        row = self.sources[source]
        # Other settings may mean another account, whose records must not stand in for this one's.
        fetches = row.fetches.filter(revision=row.revision, table=table, shape=shape)
        return read_fetches(fetches.order_by("-fetched_at")[:RECENT_FETCHES])

    def used(self, source: str, table: str, shape: str) -> Sequence[records.Fetch]:
        return [f for f in self._used.values() if (f.source, f.table, f.shape) == (source, table, shape)]

    def use(self, fetch: records.Fetch) -> None:
        self.store(fetch)
        self._used.setdefault(fetch.id, fetch)

    def store(self, fetch: records.Fetch) -> Fetch:
        source = self.sources[fetch.source]
        details = {
            "workspace_id": source.workspace_id,
            "revision": source.revision,
            "table": fetch.table,
            "shape": fetch.shape,
            "fetched_at": fetch.fetched_at,
            "record": json.dumps(dump(fetch)),
        }
        return source.fetches.get_or_create(id=fetch.id, defaults=details)[0]


def read_fetches(rows: Iterable[Fetch]) -> list[records.Fetch]:
    return [load(records.Fetch, json.loads(row.record)) for row in rows]
