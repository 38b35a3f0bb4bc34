"""Puts one question to the product, and says what became of it."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any

from agent.engine.engine import Engine
from agent.storage import Source
from benchmarks.tatqa.published import Derivation, Grid, Operand, Printed, in_prose, locate, printed, rounded
from connectors.core.connector import Context
from connectors.core.pages import RECORD
from connectors.drives.folder import Folder, FolderSettings
from connectors.files.inspect import inspect
from tests.memory import make_engine


class Outcome(Enum):
    FROM_CELLS = "Reproduced from the very cells, with the right trace"
    FROM_PARTS = "Reproduced with the right trace, a total being added up again from its rows"
    TOTAL = "Not run: an operand is a total that the reader set aside, and no run of rows above adds up to it"
    SET_ASIDE = "Not run: an operand is in a header, or in another row that the reader set aside"
    TEXT = "Not run: the reader left an operand's column as text"
    IN_PROSE = "Not run: an operand is only in the report's prose"
    NOWHERE = "Not run: an operand is printed nowhere"
    NOT_ARITHMETIC = "Not run: the derivation is not plain arithmetic"
    DISAGREES = "The engine gives the derivation's value, which is not the published answer"
    WRONG_VALUE = "Wrong value"
    WRONG_TRACE = "Wrong trace"


class NotRun(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


@dataclass(frozen=True)
class Verdict:
    question: Mapping[str, Any]
    outcome: Outcome
    sql: str = ""


class Report:
    """One table, written as a CSV file cell for cell and read through a folder source."""

    def __init__(self, grid: Grid, paragraphs: list[str], folder: Path) -> None:
        path = folder / "files" / "report.csv"
        path.parent.mkdir(parents=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(grid)
        connector = Folder(FolderSettings(path=str(path.parent)), Context(trusted=True))
        self.engine: Engine = make_engine(folder, Source("tatqa", connector))
        self.cells, self.prose = printed(grid), in_prose(paragraphs)
        table = self.engine.describe("tatqa", "report")
        records = [record for page in connector.fetch(table, ()) for record in page.rows[RECORD].to_pylist()]
        self.lines = [int(record.partition(":")[2]) for record in records]
        skipped = inspect(path, self.engine.time_zone)["tables"][0]["skipped"]
        self.totals = {one["row"] for one in skipped if one["why"].startswith("a total")}
        # The reader drops a column with neither a heading nor a value.
        places = list(range(len(grid[0])))
        if len(table.columns) < len(places):
            places = [n for n in places if any(grid[line - 1][n].strip() for line in self.lines)]
        self.columns = dict(zip(places, table.columns, strict=False))

    def judge(self, question: Mapping[str, Any]) -> Verdict:
        try:
            return self._run(question)
        except NotRun as reason:
            return Verdict(question, reason.outcome)

    def _run(self, question: Mapping[str, Any]) -> Verdict:
        try:
            derivation = Derivation(question["derivation"])
        except SyntaxError:
            raise NotRun(Outcome.NOT_ARITHMETIC) from None
        operands = {
            name: one for name, one in derivation.operands.items() if name not in derivation.constants
        }
        if not (cells := locate(operands, self.cells)):
            absent = {one.size for one in operands.values()} - {cell.size for cell in self.cells}
            raise NotRun(Outcome.IN_PROSE if absent <= self.prose else Outcome.NOWHERE)
        lines = {name: self._lines(cell) for name, cell in cells.items()}
        formula = derivation.sql(
            {name: self._sql(operands[name], cells[name], lines[name]) for name in cells}
        )

        # A derivation leaves out the 100 of a percentage, unless its operands are in points already.
        answer = Fraction(str(question["answer"]))
        in_percent = question["scale"] == "percent" and rounded(derivation.value) != answer
        factor = 100 if in_percent or rounded(derivation.value * 100) == answer != 0 else 1
        sql = (
            f"SELECT {formula} AS value, round(({formula}) * {factor}, 2) AS answer "
            "FROM (SELECT *, row_number() OVER () AS _place FROM tatqa.report)"
        )
        result = self.engine.query("answer", sql)
        value, shown = (cell.value for cell in self.engine.rows(result)[0].values())
        if value is None or abs(Fraction(value) - derivation.value) > Fraction(1, 2 * 10**18):
            return Verdict(question, Outcome.WRONG_VALUE, sql)
        if Fraction(shown) != rounded(derivation.value * factor):
            return Verdict(question, Outcome.WRONG_VALUE, sql)

        with self.engine.trace(result, 1, "answer") as trace:
            traced = {(record.record, name) for record in trace.records() for name in record.used or [""]}
        meant = {(f"report.csv:{n}", self.columns[cells[x].column].name) for x in cells for n in lines[x]}
        if traced != meant:
            return Verdict(question, Outcome.WRONG_TRACE, sql)
        if Fraction(shown) != answer:
            return Verdict(question, Outcome.DISAGREES, sql)
        rebuilt = any(cell.line in self.totals for cell in cells.values())
        return Verdict(question, Outcome.FROM_PARTS if rebuilt else Outcome.FROM_CELLS, sql)

    def _lines(self, cell: Printed) -> list[int]:
        """The cell's line. For a total, the fewest lines just above whose printed amounts make it."""
        if cell.line not in (*self.lines, *self.totals):
            raise NotRun(Outcome.SET_ASIDE)
        if not self.columns[cell.column].type.numeric:
            raise NotRun(Outcome.TEXT)
        if cell.line in self.lines:
            return [cell.line]
        above = [
            c for c in self.cells if c.column == cell.column and cell.line > c.line and c.line in self.lines
        ]
        for start in reversed(range(len(above))):
            if sum(part.value for part in above[start:]) == cell.value:
                return [part.line for part in above[start:]]
        raise NotRun(Outcome.TOTAL)

    def _sql(self, operand: Operand, cell: Printed, lines: list[int]) -> str:
        """The cell, with the sign and the scale in which the derivation writes it: (197) may be 197 there."""
        places = ", ".join(str(self.lines.index(line) + 1) for line in lines)
        sql = f'sum("{self.columns[cell.column].name}") FILTER (WHERE _place IN ({places}))'
        scale = "" if operand.percent == cell.percent else " * 100" if cell.percent else " / 100"
        return f"({'-' * cell.negative}{sql}{scale})"


def verdicts(contexts: list[Any], folder: Path) -> Iterator[Verdict]:
    for number, context in enumerate(contexts):
        questions = [question for question in context["questions"] if question["answer_type"] == "arithmetic"]
        if questions:
            paragraphs = [paragraph["text"] for paragraph in context["paragraphs"]]
            yield from map(
                Report(context["table"]["table"], paragraphs, folder / str(number)).judge, questions
            )
