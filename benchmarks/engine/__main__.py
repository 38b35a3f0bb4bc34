"""python -m benchmarks.engine [--rows N] [--repeats N] [--data FOLDER] [WORD ...]"""

import argparse
import math
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from agent.engine.engine import Engine
from agent.engine.records import Result
from benchmarks.engine.books import TABLES, open_engine

PAGE = 100
_APART = "row by row"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine")
    parser.add_argument("words", nargs="*", help="run only the queries whose names hold one of these")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--data", type=Path, help="keep the generated evidence here for another run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        engine = open_engine(given.data or Path(scratch), given.rows)
        bare = _bare(engine)
        print("| Query | DuckDB | Tieout | Ratio | Trace | Ratio | Records |\n|---|--:|--:|--:|--:|--:|--:|")
        met = {
            name: _measure(engine, bare, name, sql, given.repeats)
            for name, sql in _queries().items()
            if not given.words or any(word in name for word in given.words)
        }
    counted = [found for name, found in met.items() if not name.startswith(_APART)]
    queries, traces = (sum(found[side] for found in counted) for side in (0, 1))
    print(f"\nWithin target, of {len(counted)}: {queries} queries and {traces} traces. * marks a miss.")


def _queries() -> dict[str, str]:
    text = Path(__file__).with_name("queries.sql").read_text()
    return dict(re.findall(r"^-- ([^\n]+)\n([A-Z].+?);", text, re.MULTILINE | re.DOTALL))


def _bare(engine: Engine) -> duckdb.DuckDBPyConnection:
    """A connection that stays open, with DuckDB's own settings, over the engine's evidence files."""
    db = duckdb.connect()
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false; CREATE SCHEMA books")
    for table in TABLES:
        [fetch] = engine.fetches_beneath(engine.query("fetched", f"SELECT count(*) FROM books.{table}"))
        db.execute(f"CREATE VIEW books.{table} AS FROM read_parquet('{engine.files.path(fetch.evidence)}')")
    return db


def _measure(
    engine: Engine, bare: duckdb.DuckDBPyConnection, name: str, sql: str, repeats: int
) -> tuple[bool, bool]:
    result = engine.query("r", sql)
    _agree(
        name, [[cell.value for cell in row.values()] for row in engine.rows(result)], bare.sql(sql).fetchall()
    )
    records = _trace(engine, result)
    jobs = (
        lambda: bare.sql(sql).fetchall(),
        lambda: engine.rows(engine.query("r", sql)),
        lambda: _trace(engine, result),
    )
    # In turns, so that a busy moment slows all three.
    rounds = [[_seconds(job) for job in jobs] for _ in range(repeats)]
    peer, query, trace = map(statistics.median, zip(*rounds, strict=True))
    met = query <= max(1.5 * peer, peer + 0.25), trace <= max(3 * query, 1)
    print(
        f"| {name} | {peer:.2f} s | {query:.2f} s | {query / peer:.1f}{'' if met[0] else '*'} "
        f"| {trace:.2f} s | {trace / query:.1f}{'' if met[1] else '*'} | {records:,} |",
        flush=True,
    )
    return met


def _trace(engine: Engine, result: Result) -> int:
    with engine.trace(result, 1, result.columns[-1].name) as trace:
        count = trace.record_count()
        assert len(list(trace.records(0, PAGE))) == min(count, PAGE)
    return count


def _agree(name: str, ours: Sequence[Sequence[Any]], theirs: Sequence[Sequence[Any]]) -> None:
    """Equal, but for what DuckDB loses: it divides in floating point, and cuts a median to cents."""
    for mine, other in zip(ours, theirs, strict=True):
        for a, b in zip(mine, other, strict=True):
            cut = "median" in name and isinstance(b, Decimal) and abs(a - b) <= Decimal("0.005")
            if not (a == b or cut or (isinstance(b, float) and math.isclose(a, b, rel_tol=1e-9))):
                raise SystemExit(f"{name}: Tieout gives {a} and DuckDB {b}.")


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
