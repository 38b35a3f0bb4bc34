"""A source's tables for a page, where one broken source must not hide the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.engine.engine import Engine
from agent.errors import Refused
from connectors.core.errors import SourceError
from connectors.core.tables import Listing


@dataclass(frozen=True)
class Listed:
    tables: Sequence[Listing] = ()
    problem: str = ""

    def has(self, table: str) -> bool:
        return any(listing.name == table for listing in self.tables)


def listed(engine: Engine, source: str) -> Listed:
    try:
        return Listed(engine.tables(source))
    except (Refused, SourceError) as error:
        return Listed(problem=str(error))
