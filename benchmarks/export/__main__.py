"""python -m benchmarks.export [--rows N] [--repeats N] [CASE ...]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

MOST_BYTES = 500_000_000
MOST_TIMES = 1.5
CASES = {
    "sum": """
        SELECT department AS key, sum(amount) AS amount, count(*) AS records
        FROM books.ledger GROUP BY department""",
    "product": """
        SELECT plan AS key, sum(seats * unit_price - discount) AS amount, count(*) AS records
        FROM books.invoices GROUP BY plan, currency""",
}


def run(folder: str, *command: str) -> tuple[str, dict[str, float]]:
    """What a new process printed, and what it took from its start to its end."""
    settings = {**os.environ, "TIEOUT_HOME": f"{folder}/home", "DATABASE_URL": "", "REDIS_URL": ""}
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as child:
        assert child.stdout
        said = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"This failed: {' '.join(command)}")
    seconds, peak = time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return said, {"seconds": seconds, "cpu": usage.ru_utime + usage.ru_stime, "peak": peak}


def step(name: str, folder: str, *arguments: str) -> dict[str, Any]:
    said, _ = run(folder, sys.executable, "-m", "benchmarks.export.steps", name, folder, *arguments)
    return dict(json.loads(said))


def measure(case: str, rows: int, repeats: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        id = step("answer", folder, str(rows), CASES[case])["run"]
        export = str(Path(sys.executable).with_name("tieout")), "export", id, "--to", f"{folder}/ours.xlsx"
        rounds = [run(folder, *export)[1]]
        cells = step("unpack", folder, str(rows))["cells"]
        floors = [step("bare", folder)]
        for _ in range(repeats - 1):
            rounds.append(run(folder, *export)[1])
            floors.append(step("bare", folder))
    ours, bare = ({key: median(one[key] for one in runs) for key in runs[0]} for runs in (rounds, floors))
    ratio, peak = ours["cpu"] / bare["cpu"], max(one["peak"] for one in rounds)
    shown = [
        *(case, f"{cells:,.0f}"),
        *(f"{one['seconds']:.1f} s ({one['cpu']:.1f} CPU)" for one in (bare, ours)),
        f"{ratio:.2f}{'*' * (ratio > MOST_TIMES)}",
        f"{peak / 1e6:.0f} MB{'*' * (peak > MOST_BYTES)}",
    ]
    print("|", *(f"{cell} |" for cell in shown), flush=True)
    return ratio <= MOST_TIMES and peak <= MOST_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.export")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=" or ".join(CASES))
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"There is no case {unknown.pop()}.")
    print("| Case | Cells | Bare XlsxWriter | Tieout | Ratio | Peak |\n|---|--:|--:|--:|--:|--:|")
    met = [measure(case, given.rows, given.repeats) for case in given.cases or CASES]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
