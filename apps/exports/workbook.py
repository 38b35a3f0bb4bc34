"""An answer, or a report's several, as an Excel workbook that stands on its own."""

import re
import tempfile
import textwrap
from pathlib import Path
from typing import BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from agent.errors import Refused
from apps.exports.annex_sheet import write_annex
from apps.exports.answer_sheet import AnswerSheet, Proof
from apps.exports.calculations import Wanted, write_calculations
from apps.exports.checks_sheet import Checks
from apps.exports.figures import Figures
from apps.exports.native_charts import Charts
from apps.exports.pack import FICTIONAL, Pack, Part
from apps.exports.sheets import MAX_NAME, Book, Sheet, outside_cells
from apps.exports.sources_sheet import write_sources
from apps.exports.summary_sheet import SummarySheet

_ABOUT = {
    "Checks": "Tie-outs, footings and control totals.",
    "Figures": "Each figure against its value as exported, and whether it is live or pasted.",
    "Sources": "Each read of a source; settings, exclusions and definitions; who wrote the SQL.",
    "Chart data": "The cells that the charts are drawn from.",
}
_LONGEST_PROPERTY = 255


def write_workbook(pack: Pack, target: Path | BinaryIO) -> None:
    """Needs no source. Nothing is written to `target` until every sheet is ready."""
    with tempfile.TemporaryDirectory() as folder:
        book = Book(Workbook(target, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}))
        named = {"title": pack.title, "author": pack.preparer, "company": pack.entity}
        book.workbook.set_properties(
            {key: outside_cells(text)[:_LONGEST_PROPERTY] for key, text in named.items()}
        )
        _fill(book, pack)
        try:
            book.workbook.close()
        except FileCreateError as error:
            raise Refused(f"The workbook cannot be written: {error}") from None


def _fill(book: Book, pack: Pack) -> None:
    # Sheets stand in the order in which they are made. The first is filled in late, as it links to the
    # others and says what they had to leave out.
    is_report = len(pack.parts) != 1 or pack.parts[0].findings is not None
    front = Sheet(book, book.name("Summary" if is_report else "Answer"))
    names = {name: book.name(name) for name in _ABOUT}
    book.about |= _ABOUT
    pages = [_titled(book, part.title, part.title) for part in pack.parts] if is_report else [front]
    for annex in pack.annexes:
        write_annex(_titled(book, annex.title, annex.about), annex)
    checks_sheet, figures_sheet, sources_sheet = (
        Sheet(book, names[n]) for n in ("Checks", "Figures", "Sources")
    )

    wanted = [_wanted(part) for part in pack.parts]
    calculations = write_calculations(book, wanted)
    defined = [one for part in pack.parts for one in part.answer.definitions]
    write_sources(sources_sheet, [(one.engine, one.results) for one in wanted], defined)

    figures = Figures(figures_sheet, calculations)
    checks = Checks(checks_sheet, pack, [page.name for page in pages], calculations)
    charted = any(block.kind == "chart" for part in pack.parts for block in part.answer.blocks)
    proof = Proof(
        figures, checks, Charts(Sheet(book, names["Chart data"]) if charted else None, figures, checks)
    )
    _write_pages(front, pages, pack, proof)
    checks.write(figures)


def _write_pages(front: Sheet, pages: list[Sheet], pack: Pack, proof: Proof) -> None:
    notices = [*[FICTIONAL] * pack.fictional, *pack.notices]
    for page, part in zip(pages, pack.parts, strict=True):
        answer = AnswerSheet(page, part, proof)
        paper = answer.paper
        paper.heading(pack.title if page is front else part.title, pack, [part], proof.checks)
        paper.notices([*notices, *part.answer.notices, *front.book.cuts * (page is front)])
        answer.write()
        paper.legend()
    if front not in pages:
        summary = SummarySheet(front, proof.figures)
        paper = summary.paper
        paper.heading(pack.title, pack, pack.parts, proof.checks)
        paper.notices([*notices, *front.book.cuts])
        for number, (page, part) in enumerate(zip(pages, pack.parts, strict=True), 1):
            summary.add(f"{number}. " * (len(pages) > 1) + part.title, part, page.name)
        paper.legend()
    paper.contents()


def _titled(book: Book, title: str, about: str) -> Sheet:
    words = " ".join(re.sub(r"[^\w.,&-]", " ", title).split())
    sheet = Sheet(book, book.name(textwrap.shorten(words, MAX_NAME, placeholder="") or words))
    book.about[sheet.name] = about
    return sheet


def _wanted(part: Part) -> Wanted:
    answer = part.answer
    ids = dict.fromkeys([*answer.results.values(), *(check.result_id for check in answer.checks)])
    cells = {(figure.result_id, figure.row, figure.column) for figure in answer.figures}
    cells |= {(c.result_id, 1, name) for c in answer.checks for name in ("expected", "found", "difference")}
    return Wanted(part.engine, [part.engine.results.get(id) for id in ids], cells, part.title)
