"""The benchmark's processes. Each prints what it measured as JSON."""

import json
import pickle
import re
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from unittest.mock import patch

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_cell_to_rowcol

_CELL = re.compile(
    r'<c r="(\w+)"(?: s="(\d+)")?(?: t="\w+")?>(?:<f>([^<]*)</f>)?'
    r"(?:<v>([^<]*)</v>|<is><t[^>]*>([^<]*)</t></is>)"
)
_LINKS_A_SHEET = 65_530


def answer(folder: str, rows: str, sql: str) -> dict[str, str]:
    """Stores an answered run. The source is needed no further, as an export reads none."""
    from apps.site import startup

    startup.start(log_to_file=True)
    from agent.answer.compose import compose
    from agent.events import Answered
    from agent.own_sql import RESULT
    from apps.accounts.services import first_workspace_owner
    from apps.runs import services
    from apps.runs.advance import advance
    from apps.sources.services import add_source
    from benchmarks.engine.books import Books

    class Generated(Books):
        def __init__(self, *_):
            super().__init__(int(rows))

    def compute(sql, engine):
        engine.query(RESULT, sql)
        return [Answered(compose("{{table " + RESULT + "}}", engine))]

    owner = first_workspace_owner()
    with patch("connectors.registry.get", return_value=Generated), patch("agent.own_sql.compute", compute):
        source = add_source(owner.workspace, "books", "books", {}, trusted=True)
        run = services.ask_sql(owner, source, sql, queue=False)
        while advance(run.id):
            pass
    if failure := services.failure_of(run):
        sys.exit(failure)
    return {"run": str(run.id)}


def unpack(folder: str, rows: str) -> dict[str, float]:
    """Keeps every cell of the workbook for `bare`, and checks that it holds every record."""
    count, records = 0, set()
    with zipfile.ZipFile(Path(folder, "ours.xlsx")) as book, Path(folder, "cells").open("wb") as kept:
        for part in filter(re.compile(r"xl/worksheets/sheet\d+\.xml").fullmatch, book.namelist()):
            links = 0
            for xml in _whole_rows(book, part):
                cells = []
                for at, style, formula, number, text in _CELL.findall(xml):
                    place, text = xl_cell_to_rowcol(at), unescape(text)
                    if formula:
                        cells.append(("write_formula", *place, unescape(formula), style, _number(number)))
                    elif number:
                        cells.append(("write_number", *place, float(number), style, None))
                    else:
                        links += (linked := text.startswith("https://") and links < _LINKS_A_SHEET)
                        cells.append(("write_url" if linked else "write_string", *place, text, style, None))
                        records.update(re.findall(r"^(?:ledger|invoices):(\d+)$", text))
                pickle.dump((part, cells), kept)
                count += len(cells)
    if len(records) != int(rows):
        sys.exit(f"The workbook holds {len(records):,} records, not {int(rows):,}.")
    return {"cells": count}


def bare(folder: str) -> dict[str, float]:
    """Only XlsxWriter is timed: each value is ready, a date is a number, and a plain cell has no format."""
    spent = {"seconds": 0.0, "cpu": 0.0}

    def timed(job, *arguments):
        began, processor = time.perf_counter(), time.process_time()
        job(*arguments)
        spent["seconds"] += time.perf_counter() - began
        spent["cpu"] += time.process_time() - processor

    def write(page, cells):
        for method, row, column, value, style, result in cells:
            if result is None:
                getattr(page, method)(row, column, value, formats[style])
            else:
                page.write_formula(row, column, value, formats[style], result)

    book = Workbook(Path(folder, "bare.xlsx"), {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
    pages = defaultdict(book.add_worksheet)
    formats = defaultdict(lambda: book.add_format({"font_size": 8 + len(formats)}), {"": None, "0": None})
    with Path(folder, "cells").open("rb") as kept:
        while kept.peek(1):
            part, cells = pickle.load(kept)
            timed(write, pages[part], cells)
    timed(book.close)
    return spent


def _whole_rows(book: zipfile.ZipFile, part: str) -> Iterator[str]:
    rest = b""
    with book.open(part) as file:
        while piece := file.read(1_000_000):
            rows, _, rest = (rest + piece).rpartition(b"</row>")
            yield rows.decode()


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return unescape(text)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (answer, unpack, bare)}
    print(json.dumps(steps[sys.argv[1]](*sys.argv[2:])))
