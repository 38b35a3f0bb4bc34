"""A DuckDB connection that can reach nothing but the files of one query."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from agent.engine.exact import exact
from agent.engine.records import Fetch, Result
from agent.engine.sql import types
from agent.engine.sql.expressions import Field, fresh, quote
from agent.engine.sql.stages import ROW, Scan, Stage, depends_on
from agent.errors import Refused
from agent.storage import Files
from connectors.core.pages import RECORD

MEMORY_LIMIT = "2GB"
DISK_LIMIT = "20GB"
TIME_LIMIT = 120
THREADS: int | None = None  # one for each core
_FILE_SPAN = 2**40


class Session:
    def __init__(self, files: Files, hashes: Iterable[str], time_zone: str) -> None:
        self._paths = {sha256: files.path(sha256) for sha256 in hashes}
        self._folder = tempfile.TemporaryDirectory(prefix="tieout-")
        self.scratch = Path(self._folder.name)
        self._db = duckdb.connect(
            config={
                **types.SEALED,
                "memory_limit": MEMORY_LIMIT,
                "temp_directory": str(self.scratch / "spill"),
                "max_temp_directory_size": DISK_LIMIT,
                **({"threads": THREADS} if THREADS else {}),
            }
        )
        self._db.create_function(
            "exact", exact, ["VARCHAR", "VARCHAR[]"], "VARCHAR", type="arrow", null_handling="special"
        )  # type: ignore
        self._db.execute(
            f"SET TimeZone = {quote(time_zone)}; SET enable_progress_bar = false;"
            f"SET allowed_directories = [{quote(str(self.scratch))}];"
            f"SET allowed_paths = [{', '.join(quote(str(path)) for path in self._paths.values())}];"
            "SET python_enable_replacements = false;"
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()
        self._folder.cleanup()

    def run(self, sql: str) -> None:
        with self._limited():
            self._db.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._limited():
            return tuples(self._db.sql(sql).to_arrow_table())

    def keep(self, select: str) -> str:
        """Compute the rows once, and return their name."""
        name = fresh("kept")
        self.run(f"CREATE TEMP TABLE {name} AS {select}")
        return name

    def build(
        self, stages: Sequence[Stage], wanted: Set[Field], fetches: Mapping[str, Sequence[Fetch]]
    ) -> Iterator[Stage]:
        """Create each stage with the fields that are wanted, and yield it as soon as it can be read."""
        readers = Counter(earlier for stage in stages for earlier in depends_on(stage))
        for stage in stages:
            if isinstance(stage, Scan):
                origin = stage.origin
                rows = (
                    self.result(origin) if isinstance(origin, Result) else self.evidence(fetches[origin.name])
                )
                self.run(f"CREATE OR REPLACE TEMP VIEW {stage.relation} AS {rows}")
            shared = readers[stage] > 1 and not isinstance(stage, Scan)
            kind = "TABLE" if stage.stored or shared else "VIEW"
            self.run(f"CREATE OR REPLACE TEMP {kind} {stage.name} AS {stage.select(wanted)}")
            yield stage

    def result(self, result: Result) -> str:
        return self._read(result.data, first_row=1)

    def evidence(self, fetches: Sequence[Fetch]) -> str:
        """A SELECT of the fetches' records, each once, in the version that was seen first."""
        reads = [self._read(fetch.evidence, first_row=n * _FILE_SPAN) for n, fetch in enumerate(fetches)]
        unseen = [
            f"{read} WHERE {RECORD} NOT IN (SELECT {RECORD} FROM ({' UNION ALL '.join(reads[:n])}))"
            for n, read in enumerate(reads[1:], 1)
        ]
        return " UNION ALL ".join([reads[0], *unseen])

    def _read(self, sha256: str, first_row: int) -> str:
        path = quote(str(self._paths[sha256]))
        file = f"read_parquet({path}, file_row_number = true, hive_partitioning = false)"
        return f"SELECT * EXCLUDE (file_row_number), file_row_number + {first_row} AS {ROW} FROM {file}"

    @contextmanager
    def _limited(self) -> Iterator[None]:
        timer = threading.Timer(TIME_LIMIT, self._db.interrupt)
        timer.daemon = True
        timer.start()
        try:
            yield
        except duckdb.Error as error:
            raise Refused(_explain(error)) from None
        except OverflowError:
            raise Refused("A date lies outside the years 1 to 9999. Use NULL for no date.") from None
        finally:
            timer.cancel()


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
    if (
        "too large" in reason
        or "overflow" in reason.lower()
        or ("out of range" in reason and "DECIMAL" in reason)
    ):
        return f"A number is too large to hold exactly in 38 digits, so none is given. ({reason})"
    return reason
