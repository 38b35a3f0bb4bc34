"""An answer as an Excel workbook that stands on its own."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from agent.errors import Refused
from apps.exports.answer_sheet import AnswerSheet
from apps.exports.calculations import Wanted, write_calculations
from apps.exports.pack import Pack
from apps.exports.proof_sheets import write_checks, write_sources
from apps.exports.sheets import Book, Sheet

FICTIONAL = "This is demonstration data. The company and every figure are fictional."


def write_workbook(pack: Pack, target: Path | BinaryIO) -> None:
    """Needs no source. Nothing is written to `target` until every sheet is ready."""
    part = pack.parts[0]
    answer, engine, question, fictional = part.answer, part.engine, part.title, pack.fictional
    ids = dict.fromkeys([*answer.results.values(), *(check.result_id for check in answer.checks)])
    results = [engine.results.get(id) for id in ids]
    cells = {(figure.result_id, figure.row, figure.column) for figure in answer.figures}
    cells |= {(c.result_id, 1, name) for c in answer.checks for name in ("expected", "found", "difference")}
    with ExitStack() as files:
        folder = files.enter_context(tempfile.TemporaryDirectory())
        book = Book(Workbook(target, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}))
        first, checks, sources = map(book.name, ("Answer", "Checks", "Sources"))

        # The first sheet is filled in last, as it links to the others and says what they had to leave out.
        front = Sheet(book, first)
        sheets = write_calculations(book, [Wanted(engine, results, cells)], Path(folder), files).sheets
        checks_sheet = Sheet(book, checks)
        write_sources(Sheet(book, sources), results, engine)
        answer_sheet = AnswerSheet(front, answer, sheets)
        answer_sheet.write(question, [*[FICTIONAL] * fictional, *answer.notices, *book.cuts])
        write_checks(checks_sheet, answer.checks, answer_sheet.footings, sheets)
        try:
            book.workbook.close()
        except FileCreateError as error:
            raise Refused(f"The workbook cannot be written: {error}") from None
