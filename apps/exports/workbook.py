"""An answer as an Excel workbook that stands on its own."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from agent.answer.document import Answer
from agent.engine.engine import Engine
from agent.errors import Refused
from apps.exports import extracts
from apps.exports.answer_sheet import AnswerSheet
from apps.exports.proof_sheets import write_checks, write_sources
from apps.exports.result_sheets import ResultSheet
from apps.exports.sheets import Book, Sheet

FICTIONAL = "This is demonstration data. The company and every figure are fictional."


def write_workbook(
    answer: Answer, engine: Engine, *, question: str, target: Path | BinaryIO, fictional: bool = False
) -> None:
    """Needs no source. Nothing is written to `target` until every sheet is ready."""
    ids = dict.fromkeys([*answer.results.values(), *(check.result_id for check in answer.checks)])
    results = [engine.results.get(id) for id in ids]
    with ExitStack() as files:
        folder = files.enter_context(tempfile.TemporaryDirectory())
        tables = extracts.gather(engine, results, Path(folder), files)
        book = Book(Workbook(target, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}))
        first, checks, sources = map(book.name, ("Answer", "Checks", "Sources"))

        # The first sheet is filled in last, as it links to the others and says what they had to leave out.
        front = Sheet(book, first)
        sheets = {
            result.id: ResultSheet(Sheet(book, book.name(result.name)), result, engine) for result in results
        }
        for sheet in sheets.values():
            sheet.write(ids)
        for table in tables:
            extracts.write(Sheet(book, book.name(table.name)), table)
        checks_sheet = Sheet(book, checks)
        write_sources(Sheet(book, sources), results, engine)
        answer_sheet = AnswerSheet(front, answer, sheets)
        answer_sheet.write(question, [*[FICTIONAL] * fictional, *answer.notices, *book.cuts])
        write_checks(checks_sheet, answer.checks, answer_sheet.footings, sheets)
        try:
            book.workbook.close()
        except FileCreateError as error:
            raise Refused(f"The workbook cannot be written: {error}") from None
