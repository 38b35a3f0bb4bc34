"""The benchmark's processes. Each prints what it measured as JSON."""

import json
import os
import pickle
import re
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_cell_to_rowcol

_CELL = re.compile(
    r'<c r="(\w+)"(?: s="(\d+)")?(?: t="\w+")?>(?:<f>([^<]*)</f>)?'
    r"(?:<v>([^<]*)</v>|<is><t[^>]*>([^<]*)</t></is>)"
)
_LINKS_A_SHEET = 65_530


def answer(folder: str, rows: str, sql: str) -> dict[str, float]:
    from agent.answer.compose import compose
    from benchmarks.engine.books import open_engine

    engine = open_engine(Path(folder), int(rows))
    result = engine.query("totals", sql)
    Path(folder, "answer").write_bytes(pickle.dumps((result, compose("{{table totals}}", engine))))
    return {}


def export(folder: str, rows: str) -> dict[str, float]:
    """With Django started, as in a worker or on the command line."""
    from apps.site import startup

    startup.economise()
    os.environ.update(TIEOUT_HOME=f"{folder}/home", DATABASE_URL="", REDIS_URL="")
    startup.start(log_to_file=True)
    from apps.exports.pack import Pack, Part
    from apps.exports.workbook import write_workbook
    from benchmarks.engine.books import open_engine

    engine = open_engine(Path(folder), int(rows))
    result, composed = pickle.loads(Path(folder, "answer").read_bytes())
    engine.results.add(result)
    began, processor = time.perf_counter(), time.process_time()
    write_workbook(Pack("Totals", (Part("Totals", composed, engine),)), Path(folder, "ours.xlsx"))
    return {"seconds": time.perf_counter() - began, "cpu": time.process_time() - processor}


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
    """Only XlsxWriter is timed: each value is ready, and a date is already a number."""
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
    formats = defaultdict(lambda: book.add_format({"font_size": 8 + len(formats)}), {"": None})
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
    steps = {step.__name__: step for step in (answer, export, unpack, bare)}
    print(json.dumps(steps[sys.argv[1]](*sys.argv[2:])))
