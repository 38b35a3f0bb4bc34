"""Has LibreOffice work out workbooks from scratch. Starting it is the slow part, so give it many at once.

again = recalculate({"same": book, "more": changed(book, "owed", "C5", 4300)}, tmp_path)
assert not errors(again["same"]) and not differences(book, again["same"])
assert again["more"]["Checks"]["D7"] == 100
"""

import io
import math
import re
import subprocess
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape, unescape

import openpyxl

from tests.shared import program

_ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
</oor:items>"""


class Error(str):
    """What a cell holds when its formula fails, such as #DIV/0!."""


def recalculate(workbooks, folder):
    """Takes paths, bytes or `BytesIO`s by name, and gives the `cells` of each by the same name."""
    folder = Path(folder)
    (folder / "profile/user").mkdir(parents=True, exist_ok=True)
    (folder / "profile/user/registrymodifications.xcu").write_text(_ALWAYS_RECALCULATE)
    files = {name: f"book-{index}.xlsx" for index, name in enumerate(workbooks)}
    for name, workbook in workbooks.items():
        (folder / files[name]).write_bytes(_edited(workbook, lambda _, xml: _without_values(xml)))
    command = [program("soffice", "libreoffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    command += ["--headless", "--convert-to", "xlsx", "--outdir", "recalculated", *files.values()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=900)
    return {name: cells(folder / "recalculated" / file) for name, file in files.items()}


def changed(workbook, sheet, cell, value):
    """A copy in which someone has typed over a cell: a number, text, "=formula", or None to clear it."""
    if value is None:
        typed = "/>"
    elif not isinstance(value, str):
        typed = f"><v>{value}</v></c>"
    elif value.startswith("="):
        typed = f"><f>{escape(value[1:])}</f></c>"
    else:
        typed = f' t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    with zipfile.ZipFile(io.BytesIO(_bytes(workbook))) as archive:
        names = re.findall(r'<sheet name="([^"]*)"', archive.read("xl/workbook.xml").decode())
    wanted = f"xl/worksheets/sheet{[unescape(name) for name in names].index(sheet) + 1}.xml"

    def edit(part, xml):
        if part != wanted:
            return xml
        row = re.sub("[A-Z]", "", cell)
        if f'<row r="{row}"' not in xml:  # it is below the last
            xml = xml.replace("</sheetData>", f'<row r="{row}"><c r="{cell}"/></row></sheetData>')
        pattern = rf'(<c r="{cell}"(?: s="\d+")?)[^>]*?(?:/>|>.*?</c>)'
        xml, count = re.subn(pattern, lambda found: found[1] + typed, xml, flags=re.DOTALL)
        assert count == 1, f"{sheet} has no cell {cell}"
        return xml

    return _edited(workbook, edit)


def cells(workbook):
    """The stored values, as {sheet: {"A1": value}}, without the empty cells."""
    book = openpyxl.load_workbook(io.BytesIO(_bytes(workbook)), read_only=True, data_only=True)
    return {
        sheet.title: {
            cell.coordinate: Error(cell.value) if cell.data_type == "e" else cell.value
            for row in sheet.iter_rows()
            for cell in row
            if cell.value not in (None, "")
        }
        for sheet in book
    }


def errors(book):
    """Among `cells`, as (sheet, cell, error)."""
    return [
        (sheet, cell, value)
        for sheet, values in book.items()
        for cell, value in values.items()
        if isinstance(value, Error)
    ]


def differences(workbook, again):
    """The formulas whose stored value is not what LibreOffice found, as (sheet, cell, stored, found)."""
    stored = cells(workbook)
    book = openpyxl.load_workbook(io.BytesIO(_bytes(workbook)), read_only=True)
    pairs = (
        (sheet.title, at, stored[sheet.title].get(at), again[sheet.title].get(at))
        for sheet in book
        for row in sheet.iter_rows()
        for at in (cell.coordinate for cell in row if cell.data_type == "f")
    )
    return [pair for pair in pairs if not _same(*pair[2:])]


def _same(one, other):
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-6)
    return one == other


def _without_values(xml):
    # The time that LibreOffice takes to save links to the web grows with the square of their number.
    xml = re.sub(r'<hyperlink [^>]*r:id="[^>]*>', "", xml)
    xml = re.sub(r"</f><v>[^<]*</v>", "</f>", xml)
    return re.sub(r' t="\w+"><f', "><f", xml)


def _edited(workbook, edit):
    """Edits each sheet's XML, as a library that loads and saves would lose the charts."""
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(_bytes(workbook))) as old, zipfile.ZipFile(target, "w") as new:
        for part in old.namelist():
            data = old.read(part)
            new.writestr(part, edit(part, data.decode()) if part.startswith("xl/worksheets/sheet") else data)
    return target.getvalue()


def _bytes(workbook):
    if isinstance(workbook, Path):
        return workbook.read_bytes()
    return workbook if isinstance(workbook, bytes) else workbook.getvalue()
