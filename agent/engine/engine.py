"""The engine's one door."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from agent.engine.records import BY_MODEL, Fetch, Result, Row
from agent.engine.trace import Trace
from agent.storage import Fetches, Files, Results, Source
from connectors.core.tables import Listing, Table, Value


@dataclass
class Engine:
    """Runs one run's queries. Raises `Refused` for bad SQL and `SourceError` for a failed fetch."""

    sources: Mapping[str, Source]
    """The sources that the run may read."""
    files: Files
    fetches: Fetches
    results: Results
    time_zone: ZoneInfo
    now: datetime
    """The run's start, to which the clock is bound."""

    @property
    def today(self) -> date:
        return self.now.astimezone(self.time_zone).date()

    def tables(self, source: str) -> Sequence[Listing]:
        """A source's tables, mappings included."""
        raise NotImplementedError

    def describe(self, source: str, table: str) -> Table:
        """The columns of a table, a view or a mapping. Fetches nothing."""
        raise NotImplementedError

    def query(
        self,
        name: str,
        sql: str,
        *,
        purpose: str = "",
        parameters: Mapping[str, Value] | None = None,
        made_by: str = BY_MODEL,
    ) -> Result:
        """Compute one SELECT over `source.table` and earlier results, and keep it as a result."""
        raise NotImplementedError

    def result(self, name: str) -> Result:
        """The newest result of that name."""
        raise NotImplementedError

    def rows(self, result: Result, limit: int | None = None) -> list[Row]:
        raise NotImplementedError

    def fetches_beneath(self, result: Result) -> list[Fetch]:
        """Every fetch that a result rests on, through earlier results too."""
        raise NotImplementedError

    def trace(self, result: Result, row: int, column: str) -> Trace:
        """Open a cell; rows count from 1. Use it in a `with` block. Needs no source."""
        raise NotImplementedError
