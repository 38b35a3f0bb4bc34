"""What the start of a text file looks like. `formats` decides by these."""

import codecs
import csv
import json
import re
from collections import Counter
from contextlib import suppress

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_LINES = 100
_WORDS_A_CELL = 4
_VALUE = re.compile(r"\W{0,4}\d[\d.,/:T' -]*(?<![.,])\W{0,3}([A-Z]{1,3})?")
_HEADING = r'"?[^\W\d]\w*( \w+){0,2}"?'
_THOUSANDS = re.compile(r"(?<=[ $€£])\d{1,3}(,\d{3})+(?![\d,])")
_LOGGED = re.compile(r"\d\d:\d\d:\d\d\S* [^,;\t]{0,40}\b(DEBUG|INFO|WARN(ING)?|ERROR)\b[^,;\t]")
_PROLOGUE = r"(?>(?:\s|<\?.*?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*)"
_ROOT = re.compile(rf"({_PROLOGUE})<(?:[\w.-]+:)?([a-z][\w.-]*)(?:\s[^<>]*)?/?>\s*(.?)", re.I | re.S)
_BLOCKS = {"html", "head", "body", "meta", "table", "style", "script", "title", "div", "h1", "h2", "h3", "p"}


def decoded(head: bytes) -> str:
    """Good enough to tell a format by. The head may stop in the middle of a character."""
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), "utf-8")
    even, odd = head[:1000:2], head[1:1000:2]
    for zeros, other, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if encoding == "utf-8" and zeros.count(0) > len(zeros) / 3 and other.count(0) < len(other) / 10:
            encoding = name
    return head.decode(encoding, "replace").lstrip("\ufeff").rstrip("\0\x1a")


def binary(text: str) -> bool:
    # Old exports pad with NUL, and SWIFT puts a control character at each end of a message.
    return len(re.findall("[\x01-\x08\x0e-\x1a]", text)) > max(2, (len(text) - text.count("\0")) / 50)


def root(text: str) -> str | None:
    """The first element of XML or HTML, in lower case and with no prefix."""
    declared = re.match(r"\s*<(\?xml|!doctype|!--)", text, re.I)
    if not (match := _ROOT.match(text)):
        return "" if declared else None
    name, following = match[2].lower(), match[3]
    # `<Date>,<Amount>` and `<b>Date</b>,Amount` are headings.
    if declared or (following not in ",;|" and name in _BLOCKS) or (following in "<" and not columns(text)):
        return "html" if name in _BLOCKS or "doctype html" in match[1].lower() else name
    return None


def like_json(text: str) -> bool:
    text = text.lstrip()
    if not text.startswith(("{", "[")):
        return False
    try:
        _, end = json.JSONDecoder(parse_int=str).raw_decode(text)
    except RecursionError:
        return True
    except json.JSONDecodeError as error:
        # It is longer than the head, or damaged further on.
        return error.pos > 200 or bool(re.match(r'[\[\s]*\{\s*"[^"\n]*"\s*:', text))
    return bool(re.match(r"\s*($|[{\[])", text[end:])) and not re.match(r" *\t", text[end:])


def columns(text: str, strictly: bool = False) -> bool:
    """Whether it is mostly rows of cells. `strictly` allows no titles, notes or uneven rows."""
    lines = [line for line in re.split(r"[\r\n]+", text, maxsplit=_SAMPLE_LINES) if line.strip()]
    lines = lines[:-1] if len(lines) > _SAMPLE_LINES else lines
    if lines and re.fullmatch(r'"?sep=."?\s*', lines[0], re.I):
        return True
    if sum(bool(_LOGGED.search(line[:200])) for line in lines) * 2 > len(lines):
        return False
    return any(_parted_by(separator, lines, strictly) for separator in "\t;|," if separator in text)


def _parted_by(separator: str, lines: list[str], strictly: bool) -> bool:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        plain = (_THOUSANDS.sub("0", line) for line in lines)
        rows.extend(csv.reader(plain, delimiter=separator, skipinitialspace=True))
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    # Short headings over rows of as many cells make a table, however long the text in them.
    even = len(rows) > 2 and {len(row) for row in rows} == {len(filled[0])} and not strictly
    if even and re.fullmatch(rf"{_HEADING}({re.escape(separator)}{_HEADING})+", lines[0]):
        return True
    cellular = [n for n, cells in enumerate(filled) if _are_cells(cells)]
    if not cellular:
        return False
    width = Counter(len(rows[n]) for n in cellular).most_common(1)[0][0]
    alike = [n for n, row in enumerate(rows) if len(row) == width]
    valued = sum(any(map(_VALUE.fullmatch, filled[n])) for n in cellular) * 3 >= len(cellular)
    if strictly:
        headed = all(re.fullmatch(r"[\w .%/-]+", cell) for cell in filled[0])
        return headed and valued and len(alike) == len(rows) > 1
    # The commas of a sentence have a space after them.
    text = "\n".join(lines)
    spaced = separator in ",;" and text.count(f"{separator} ") * 2 > text.count(separator)
    if len(alike) * 3 < len(rows) * 2:
        titled = len(cellular) > 2 and all(len(line.split()) <= 2 * _WORDS_A_CELL for line in lines)
        mostly = len(cellular) > 1 and _share(filled, cellular) >= (0.5 if width < 4 else 0.25)
        return valued and not spaced and (titled or mostly)
    if spaced:
        return (len(alike) > 1 or valued) and _share(filled, cellular) >= 0.5
    return width > 2 or len(cellular) * 2 >= len(rows)


def _share(rows: list[list[str]], some: list[int]) -> float:
    """By length, since the lines of a letter are long and those of a preamble are short."""
    return sum(len(cell) for n in some for cell in rows[n]) / sum(len(cell) for row in rows for cell in row)


def _are_cells(cells: list[str]) -> bool:
    """Rather than the clauses of a sentence, a paragraph and its number, or code."""
    words = [len(cell.split()) for cell in cells]
    if len(cells) < 2 or (len(cells) == 2 and words[1] > 2 * _WORDS_A_CELL):
        return False
    if any(cell.count("(") != cell.count(")") or cell.count("[") != cell.count("]") for cell in cells):
        return False
    terse = sum(words) <= _WORDS_A_CELL * len(cells) and not cells[-1].endswith((".", "!", "?"))
    return terse or any(map(_VALUE.fullmatch, cells))
