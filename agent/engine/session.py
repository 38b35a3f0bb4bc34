"""A DuckDB connection that can reach nothing but the files of one query."""

import os
import shutil
import tempfile
import threading
import time
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from agent.engine.exact import exact
from agent.engine.records import Fetch, Result
from agent.engine.requested import by_holders
from agent.engine.sql import types
from agent.engine.sql.calls import MIXED
from agent.engine.sql.expressions import Field, fresh, identifier, quote
from agent.engine.sql.stages import ROW, Group, Scan, Stage, Where, Window, depends_on, names
from agent.engine.watch import GLANCE_SECONDS, Watch, current_watch
from agent.errors import Refused
from agent.storage import Files
from connectors.core.pages import RECORD
from connectors.core.tables import Column

MEMORY_LIMIT = "2GB"
DISK_LIMIT = "20GB"
TIME_LIMIT = 120
THREADS: int | None = None  # one for each core
FILE_SPAN = 2**40
"""Where a table has several fetches, the ids of each one's rows start this far after the last's."""
_SMALL_BYTES = 4_000_000
# Otherwise each view would bind all those beneath it again, though most are only ever read through the next.
_VIEW = "CREATE OR REPLACE TEMP VIEW {} WITH (DEFER_BINDING) AS"


def connect(scratch: Path, paths: Iterable[Path], time_zone: str) -> duckdb.DuckDBPyConnection:
    """A new database, which can reach only that folder and those files."""
    db = duckdb.connect(
        config={
            **types.SEALED,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(scratch / "spill"),
            "max_temp_directory_size": DISK_LIMIT,
            **({"threads": THREADS} if THREADS else {}),
        }
    )
    db.create_function(
        "exact", exact, ["VARCHAR", "VARCHAR[]"], "VARCHAR", type="arrow", null_handling="special"
    )  # type: ignore
    db.execute(
        f"SET GLOBAL TimeZone = {quote(time_zone)}; SET enable_progress_bar = false;"
        "SET GLOBAL parquet_metadata_cache = true; SET GLOBAL asof_loop_join_threshold = 0;"
        f"SET allowed_directories = [{quote(str(scratch))}];"
        f"SET allowed_paths = [{', '.join(quote(str(path)) for path in paths)}];"
        "SET GLOBAL python_enable_replacements = false;"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return db


class Room:
    """One database for a blueprint's many small queries, since starting one takes as long as most of them.

    It reaches only its own folder, into which their files are copied. It ends with its last reference.
    """

    def __init__(self, time_zone: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="tieout-"))
        self.db = connect(self.folder, [], time_zone)
        self._lock = threading.Lock()
        weakref.finalize(self, _clear, self.db, self.folder, os.getpid())

    def admit(self, path: Path) -> Path:
        """The copy is named by its content's hash, as the file is, and is never seen half written."""
        with self._lock:
            if not (copy := self.folder / path.name).exists():
                shutil.copyfile(path, part := self.folder / "part")
                part.rename(copy)
        return copy


def _clear(db: duckdb.DuckDBPyConnection, folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked child
        db.close()
        shutil.rmtree(folder, ignore_errors=True)


class Session:
    def __init__(
        self, files: Files, hashes: Iterable[str], time_zone: str, rooms: dict[str, Room] | None = None
    ) -> None:
        """With `rooms`, by time zone, it takes one if its files are small."""
        self.paths = {sha256: files.path(sha256) for sha256 in hashes}
        room = None
        if rooms is not None and sum(path.stat().st_size for path in self.paths.values()) <= _SMALL_BYTES:
            room = rooms[time_zone] = rooms.get(time_zone) or Room(time_zone)
            self.paths = {sha256: room.admit(path) for sha256, path in self.paths.items()}
        self._table = "CREATE OR REPLACE TEMP TABLE {} AS"
        self._kept: dict[str, str] = {}
        self._counts: dict[str, int] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="tieout-", dir=room.folder if room else None)
        self.scratch = Path(self._folder.name)
        self._db = room.db.cursor() if room else connect(self.scratch, self.paths.values(), time_zone)
        self._running: tuple[Watch, float] | None = None
        """For the statement in hand, who may call it off, and when its time is up."""
        self._views: list[str] = []
        """Those not made yet. They go to the database together, ahead of the next statement."""
        self._guarded = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()
        self._folder.cleanup()

    def spare_memory(self) -> None:
        """From now on tables are compressed into a file, which takes longer. Not for a session in a room."""
        self.run(f"ATTACH {quote(str(self.scratch / 'tables'))} AS disk (ROW_GROUP_SIZE 16384); USE disk")
        self._table = "CREATE OR REPLACE TABLE {} AS"

    def run(self, sql: str) -> None:
        with self._limited():
            self._db.execute(sql)

    def table(self, sql: str) -> pa.Table:
        with self._limited():
            return self._db.sql(sql).to_arrow_table()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._limited():  # a date may overflow only as it is read
            return tuples(self._db.sql(sql).to_arrow_table())

    def finds(self, select: str) -> bool:
        """Whether it gives a row. This takes half the time of `rows`, which has its SQL bound twice."""
        with self._limited():
            return bool(self._db.execute(f"SELECT * FROM ({select}) LIMIT 1").fetchall())

    def keep(self, select: str) -> str:
        """Compute the rows once, and return their name."""
        if select not in self._kept:
            name = fresh("kept")
            self.run(f"{self._table.format(name)} {select}")
            self._kept[select] = name
        return self._kept[select]

    def hold(self, table: pa.Table) -> str:
        """Let SQL read rows from Python, and return their name."""
        name = fresh("held")
        self._db.register(name.strip('"'), table)
        return name

    def numbers(self, select: str) -> Iterator[NDArray[np.int64]]:
        """One column of whole numbers, in batches."""
        return (chunk.to_numpy() for chunk in self.table(select).column(0).chunks)

    def row_count(self, sha256: str) -> int:
        if sha256 not in self._counts:
            [(self._counts[sha256],)] = self.rows(f"SELECT count(*) FROM ({self.file(sha256, 0)})")
        return self._counts[sha256]

    def build(
        self,
        stages: Sequence[Stage],
        wanted: Set[Field],
        fetches: Mapping[str, Sequence[Fetch]],
        tallies: Mapping[Stage, Sequence[str]] | None = None,
    ) -> Iterator[Stage]:
        """Create each stage with the fields that are wanted, and yield it as soon as it can be read."""
        tables = _worth_keeping(stages)
        for stage in stages:
            if isinstance(stage, Scan):
                origin = stage.origin
                if isinstance(origin, Result):
                    rows = self.result(origin)
                else:
                    rows = self.evidence(fetches[origin.name], stage.requested)
                self._views.append(f"{_VIEW.format(stage.relation)} {rows}")
            create = (self._table if stage in tables else _VIEW).format(stage.name)
            if isinstance(stage, Group):
                more = (tallies or {}).get(stage, ())
                self.run(f"{create} {stage.tallied(wanted, more, quick=True)}")
                codes = names(stage.codes(wanted))
                if codes and self.finds(f"SELECT 1 FROM {stage.name} WHERE '{MIXED}' IN ({codes})"):
                    self.run(f"{create} {stage.tallied(wanted, more, quick=False)}")
            else:
                (self.run if stage in tables else self._views.append)(f"{create} {stage.select(wanted)}")
            yield stage

    def result(self, result: Result) -> str:
        return self.file(result.data, first_row=1)

    def evidence(self, fetches: Sequence[Fetch], requested: Sequence[Column] = ()) -> str:
        """A SELECT of the fetches' records, each once, with every cell as it was seen first.

        A record is left out if no fetch has one of its `requested` cells, which must not pass for blank.
        """
        groups = by_holders(fetches, requested)
        select = self._first_seen(fetches, groups.pop(tuple(fetches), []))
        for holders, columns in groups.items():
            select = f"SELECT * FROM ({select}) JOIN ({self.cells(holders, columns)}) USING ({RECORD})"
        return select

    def cells(self, holders: Sequence[Fetch], columns: Sequence[Column]) -> str:
        """A SELECT of each record's id and of some columns on request, from fetches that all hold them."""
        listed = ", ".join(identifier(column.name) for column in columns)
        return f"SELECT {RECORD}, {listed} FROM ({self._first_seen(holders, columns)})"

    def _fetched(self, fetch: Fetch, first_row: int, requested: Sequence[Column] = ()) -> str:
        """A SELECT of one fetch's rows, with no other columns on request than those."""
        if not fetch.requested:
            return self.file(fetch.evidence, first_row)
        held = ", ".join(identifier(column.name) for column in fetch.requested)
        wanted = "".join(f", {identifier(column.name)}" for column in requested)
        return f"SELECT * EXCLUDE ({held}){wanted} FROM ({self.file(fetch.evidence, first_row)})"

    def _first_seen(self, fetches: Sequence[Fetch], requested: Sequence[Column]) -> str:
        if not fetches:
            raise Refused(f"The column {requested[0].name} was not fetched, so nothing is computed from it.")
        reads = [self._fetched(fetch, n * FILE_SPAN, requested) for n, fetch in enumerate(fetches)]
        unseen = [
            f"{read} WHERE {RECORD} NOT IN (SELECT {RECORD} FROM ({' UNION ALL '.join(reads[:n])}))"
            for n, read in enumerate(reads[1:], 1)
        ]
        return " UNION ALL ".join([reads[0], *unseen])

    def file(self, sha256: str, first_row: int) -> str:
        path = quote(str(self.paths[sha256]))
        file = f"read_parquet({path}, file_row_number = true, hive_partitioning = false)"
        return f"SELECT * EXCLUDE (file_row_number), file_row_number + {first_row} AS {ROW} FROM {file}"

    @contextmanager
    def _limited(self) -> Iterator[None]:
        watch = current_watch()
        watch.progress()
        with self._lock:
            self._running = (watch, time.monotonic() + TIME_LIMIT)
            if not self._guarded:
                threading.Thread(target=self._guard, daemon=True).start()
                self._guarded = True
        try:
            if self._views:
                views, self._views = self._views, []
                self._db.execute(";".join(views))
            yield
        except duckdb.Error as error:
            watch.check()
            raise Refused(_explain(error)) from None
        except OverflowError:
            raise Refused("A date lies outside the years 1 to 9999. Use NULL for no date.") from None
        finally:
            with self._lock:
                self._running = None

    def _guard(self) -> None:
        """Serves one statement after another, as a query has hundreds, and ends when it finds none."""
        while True:
            time.sleep(GLANCE_SECONDS)
            with self._lock:
                if self._running is None:
                    self._guarded = False
                    return
                watch, deadline = self._running
                if watch.abandoned.is_set() or time.monotonic() >= deadline:
                    self._db.interrupt()


def _worth_keeping(stages: Sequence[Stage]) -> set[Stage]:
    """The stages to compute once into tables. The others are views."""
    readers = Counter(earlier for stage in stages for earlier in depends_on(stage))
    tables = {
        stage for stage in stages if stage.stored or (readers[stage] > 1 and not isinstance(stage, Scan))
    }
    for stage in stages:
        # Of `QUALIFY row_number() OVER (...) = 1`, only the rows that pass need be kept, or even sorted.
        window = stage.input if isinstance(stage, Where) else None
        numbers = isinstance(window, Window) and {c.function for c in window.calls.values()} == {"row_number"}
        if window and numbers and readers[window] == 1:
            tables = tables - {window} | {stage}
    return tables


def tuples(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _explain(error: duckdb.Error) -> str:
    reason = types.reason(error)
    if isinstance(error, duckdb.InterruptException | duckdb.OutOfMemoryException):
        return (
            f"The query needs more than {TIME_LIMIT} seconds or {MEMORY_LIMIT} of memory. "
            "Filter or group before joining, and check that each join has a condition."
        )
    if '"undefined"' in reason or "'undefined'" in reason:
        return "A root, a power or a logarithm has no value for one of the rows. Leave those rows out."
    if "overflow" in reason.lower() and "INT64" in reason:
        return "A whole number has more than 18 digits, so none is given. CAST it to DECIMAL(38, 0) first."
    if (
        "too large" in reason
        or "overflow" in reason.lower()
        or ("out of range" in reason and "DECIMAL" in reason)
    ):
        return f"A number is too large to hold exactly in 38 digits, so none is given. ({reason})"
    return reason
