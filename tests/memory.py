"""The agent's storage protocols, in memory."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from agent.engine.engine import Engine
from agent.engine.files import FolderFiles

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)


class MemoryFetches:
    def __init__(self, stored=None):
        self.stored = [] if stored is None else stored
        self.mine = []

    def recent(self, source, table, shape):
        return [f for f in reversed(self.stored) if (f.source, f.table, f.shape) == (source, table, shape)]

    def used(self, source, table, shape):
        return [f for f in self.mine if (f.source, f.table, f.shape) == (source, table, shape)]

    def use(self, fetch):
        for held in (self.stored, self.mine):
            if fetch not in held:
                held.append(fetch)


class MemoryResults:
    def __init__(self):
        self.by_id = {}

    def add(self, result):
        self.by_id[result.id] = result

    def get(self, id):
        return self.by_id[id]

    def latest(self, name):
        return next((r for r in reversed(self.by_id.values()) if r.name == name), None)

    def names(self):
        return list(dict.fromkeys(r.name for r in self.by_id.values()))


def make_engine(folder, *sources, time_zone="UTC", now=NOW, fetches=None):
    return Engine(
        sources={source.name: source for source in sources},
        files=FolderFiles(folder / "evidence"),
        fetches=fetches or MemoryFetches(),
        results=MemoryResults(),
        time_zone=ZoneInfo(time_zone),
        now=now,
    )
