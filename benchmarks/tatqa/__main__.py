"""python -m benchmarks.tatqa FILE.json"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.tatqa.check import Outcome, verdicts

parser = argparse.ArgumentParser(description="Run TAT-QA's derivations as SQL over their tables.")
parser.add_argument("data", type=Path, help="a JSON file in the format of tatqa_dataset_dev.json")
parser.add_argument("--list", action="store_true", help="name each question that is not reproduced")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    found = list(verdicts(json.loads(arguments.data.read_text(encoding="utf-8")), Path(folder)))
for verdict in found if arguments.list else ():
    if verdict.outcome not in (Outcome.FROM_CELLS, Outcome.FROM_PARTS):
        question = verdict.question
        print(verdict.outcome.name, *(question[key] for key in ("uid", "derivation", "answer")), sep="\t")
counts = Counter(verdict.outcome for verdict in found)
print("| Outcome | Questions |\n|---|---:|")
print(*(f"| {outcome.value} | {counts[outcome]} |" for outcome in Outcome), sep="\n")
print(f"| All | {len(found)} |")
raise SystemExit(bool(counts[Outcome.WRONG_VALUE] + counts[Outcome.WRONG_TRACE]))
