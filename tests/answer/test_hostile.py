"""The terminal and the workbook. The page has its test among the browser's."""

import io
import re
import unicodedata
import zipfile

import openpyxl
import pytest

from agent.answer.compose import compose
from agent.errors import Refused
from apps.exports.pack import Pack, Part
from apps.exports.workbook import write_workbook
from tests.answer import hostile
from tests.answer.books import open_books

URL = "https://outside.invalid"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    files, queries = {"evil.csv": hostile.file(URL)}, {"r": hostile.sql("books.evil", URL)}
    return open_books(tmp_path_factory.mktemp("hostile"), files, queries)


@pytest.fixture(scope="module")
def answer(engine):
    return compose(hostile.markdown(URL), engine, notices=[f"A source failed: {hostile.DRIVING}"])


def unprintable(text):
    return {c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")}


def test_the_terminal_gets_the_text_without_what_would_drive_it(answer):
    assert hostile.html(URL) in answer.text
    assert any("<img src=x>" in note for note in answer.notes)
    assert unprintable(answer.text) == set()


def test_a_refusal_quotes_nothing_that_would_drive_a_terminal(engine):
    with pytest.raises(Refused, match="onerror") as refused:
        compose("{{r.missing}} {{r[name=nobody].amount}} {{\x1b[J}}", engine)

    assert unprintable(str(refused.value)) == set()


def test_the_workbook_has_no_outside_link_no_image_and_no_formula_but_its_own(answer, engine):
    target = io.BytesIO()
    question = hostile.cells(URL)[2]
    write_workbook(Pack(question, (Part(question, answer, engine),)), target)

    cells = [cell for sheet in openpyxl.load_workbook(target) for row in sheet.iter_rows() for cell in row]
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    assert any(cell.value == hostile.cells(URL)[2] and cell.data_type == "s" for cell in cells)
    assert formulas
    assert [formula for formula in formulas if re.search("HYPERLINK|cmd|outside|img", formula)] == []
    with zipfile.ZipFile(target) as parts:
        assert [name for name in parts.namelist() if re.search("media|external|vba", name)] == []
        assert [name for name in parts.namelist() if b'TargetMode="External"' in parts.read(name)] == []
