"""The agent's storage protocols, in memory."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from agent.engine.engine import Engine
from agent.engine.files import FolderFiles
from agent.storage import HeldResults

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


def make_engine(folder, *sources, time_zone="UTC", now=NOW, fetches=None):
    return Engine(
        sources={source.name: source for source in sources},
        files=FolderFiles(folder / "evidence"),
        fetches=fetches or MemoryFetches(),
        results=HeldResults(),
        time_zone=ZoneInfo(time_zone),
        now=now,
    )
