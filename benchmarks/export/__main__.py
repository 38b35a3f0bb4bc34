"""python -m benchmarks.export [--rows N] [--repeats N] [CASE ...]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from statistics import median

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


def step(name: str, *arguments: str) -> dict[str, float]:
    """Each is a process of its own, so that its peak is its own."""
    command = [sys.executable, "-m", "benchmarks.export.steps", name, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        said = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"The step {name} failed.")
    return {**json.loads(said), "peak": usage.ru_maxrss * 1024}


def measure(case: str, rows: int, repeats: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        step("answer", folder, str(rows), CASES[case])
        rounds = [step("export", folder, str(rows))]
        cells = step("unpack", folder, str(rows))["cells"]
        floors = [step("bare", folder)]
        for _ in range(repeats - 1):
            rounds.append(step("export", folder, str(rows)))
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
