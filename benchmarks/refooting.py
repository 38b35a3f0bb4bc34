"""python -m benchmarks.refooting [BLUEPRINT ...]

LibreOffice recalculates each blueprint's workbook from scratch: as exported, and with one amount changed.
"""

import os
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import openpyxl
from openpyxl.utils import range_boundaries

from apps.demo.company.simulation import simulate
from apps.exam.question import Kind
from apps.exam.questions import questions
from apps.site import startup
from benchmarks.blueprints import answered
from tests.exports.libreoffice import changed, differences, errors, recalculate

CHANGE = 1000
_OWN_TEXT = re.compile(r'"[^"]*"')
_READ = re.compile(r"(?:'([^']+)'!)?\$?([A-Z]+)\$?(\d+)(?::\$?[A-Z]+\$?(\d+))?")
_KEYED = re.compile(r"""SUMIFS\('([^']+)'!([$\w:]+),'[^']+'!([$\w:]+),"([^"]+)"\)""")


@dataclass
class Export:
    path: Path
    seconds: float
    figures: list[tuple[str, str, object]]
    """Each with its sheet, its cell and the engine's value."""
    pasted: Counter[str]
    extracts: set[str]

    @cached_property
    def book(self):
        return openpyxl.load_workbook(self.path)

    @cached_property
    def empty(self) -> int:
        """The figures that no record goes into, which have nothing to be live over."""
        return sum(self.book[sheet][cell].value in ("=0", "n/a") for sheet, cell, _ in self.figures)


def export(run, path: Path) -> Export:
    from apps.exports import workbook
    from apps.exports.formats import WORKBOOK
    from apps.runs.services import answer_of

    answer, made = answer_of(run), []

    def noting(*arguments, write=workbook.write_calculations):
        made.append(write(*arguments))
        return made[0]

    began = time.process_time()
    with patch.object(workbook, "write_calculations", noting):
        WORKBOOK.write(run, answer, path)
    seconds, [calculations] = time.process_time() - began, made
    figures, pasted = [], Counter()
    for figure in answer.figures:
        address = calculations.sheets[figure.result_id].address(figure.row, figure.column)
        figures.append((*address[1:].split("'!"), figure.value))
        pasted[calculations.pasted(figure.result_id, figure.row, figure.column)] += 1
    del pasted[""]
    extracts = {one.formula.split("'")[1] for one in calculations.controls if one.kind == "Control total"}
    return Export(path, seconds, figures, pasted, extracts)


def an_amount(one: Export) -> tuple[str, str, float]:
    """An extract's cell that the largest figure which has one rests on, found by following its formulas."""
    book, seen = one.book, set()
    waiting = [(sheet, cell) for sheet, cell, _ in sorted(one.figures, key=lambda f: abs(f[2] or 0))]
    while waiting:
        if (place := waiting.pop()) in seen:
            continue
        seen.add(place)
        sheet, cell = place[0], book[place[0]][place[1]]
        if cell.data_type == "n" and cell.value and sheet in one.extracts:
            return *place, cell.value
        if cell.data_type == "f":
            waiting += reversed(_read_by(cell.value, sheet, book))
    sys.exit(f"No figure of {one.path.stem} rests on an extract's amount.")


def _read_by(formula: str, sheet: str, book) -> list[tuple[str, str]]:
    found = []
    for name, amounts, keys, key in _KEYED.findall(formula):
        column, keyed = amounts.split("$")[1], range_boundaries(keys)
        cells = book[name].iter_rows(keyed[1], keyed[3], keyed[0], keyed[0])
        found += [(name, f"{column}{cell.row}") for (cell,) in cells if cell.value == key]
    for name, column, first, last in _READ.findall(_OWN_TEXT.sub("", _KEYED.sub("", formula))):
        found += [(name or sheet, f"{column}{row}") for row in range(int(first), int(last or first) + 1)]
    return found


def misses(one: Export, same, after) -> list[str]:
    def off(book) -> list[str]:
        pairs = ((f"{sheet}!{cell}", book[sheet].get(cell), value) for sheet, cell, value in one.figures)
        return [f"{at} is {found}, not {value}" for at, found, value in pairs if not _is(found, value)]

    def failing(book) -> int:
        return sum(value == "Does not hold" for value in book["Checks"].values())

    return [
        *off(same),
        *(f"error in {cell}" for cell in (*errors(same), *errors(after))),
        *(f"stored and recalculated differ: {cell}" for cell in differences(one.path, same)),
        *["a changed amount moved no figure"] * (not off(after)),
        *["a changed amount tripped no check"] * (failing(after) <= failing(same)),
    ]


def _is(found, value) -> bool:
    if value is None or not isinstance(found, int | float):
        return value is None and found == "n/a"
    return abs(found - float(value)) <= 1e-6


def sweep(runs: dict, folder: Path) -> bool:
    exports = {name: export(run, folder / f"{name}.xlsx") for name, run in runs.items()}
    books = {(name, False): one.path for name, one in exports.items()}
    empty = 0
    for name, one in exports.items():
        sheet, cell, amount = an_amount(one)
        books[name, True] = changed(one.path, sheet, cell, amount + CHANGE)
        empty += one.empty
        del one.book
    again, missed = recalculate(books, folder), False
    print("| Blueprint | Figures | Pasted | Sheets | Export, CPU | Recalculated |\n|---|--:|--:|--:|--:|---|")
    for name, one in exports.items():
        found = misses(one, again[name, False], again[name, True])
        counts = len(one.figures), one.pasted.total(), len(again[name, False])
        shown = (f"`{name}`", *counts, f"{one.seconds:.1f} s", "; ".join(found[:3]) or "same")
        print("|", *(f"{cell} |" for cell in shown), flush=True)
        missed = missed or bool(found)
    pasted = sum((one.pasted for one in exports.values()), Counter())
    count = sum(len(one.figures) for one in exports.values())
    print(f"\n{count - pasted.total():,} of {count:,} figures are not pasted.")
    print(f"- {empty} of those are zero or n/a because no record goes into them.")
    for why, times in pasted.most_common():
        print(f"- {times} pasted: {why}")
    return not missed


def answer_all(names: list[str]) -> dict:
    from agent.blueprints import registry
    from apps.demo.serving import held_still

    company = simulate(datetime.now(UTC).date())
    asked = [one.form for one in questions(company) if one.form and one.kind is not Kind.UNANSWERABLE]
    forms = {form.blueprint: form for form in reversed(asked)}
    if unknown := {*(names or registry.built_in())} - forms.keys():
        sys.exit(f"The exam has no question for {unknown.pop()}.")
    with held_still(company) as member:
        return {name: answered(member, forms[name])[1] for name in names or registry.built_in()}


if __name__ == "__main__":
    startup.economise()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TIEOUT_HOME=home, DATABASE_URL="", REDIS_URL="")
        startup.start(log_to_file=True)
        sys.exit(not sweep(answer_all(sys.argv[1:]), Path(home)))
