"""Runs Typst. Whatever is to be shown reaches it as JSON, so that no text can be read as markup."""

import json
import re
import threading
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import typst

Data = dict[str, Any]

_FOLDER = Path(__file__).parent
# Control codes, and those that turn the direction of what follows, which could reverse a figure's digits.
_UNPRINTED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_IN_INTER = frozenset([*map(chr, range(0x100)), *"−–—‘’“”•…€"])
_IN_NO_FONT = "\U0010fffd"
_ONE_AT_A_TIME = threading.Lock()
_REMEMBERED = 10


@dataclass(frozen=True)
class Copy:
    """What is to be set, as JSON."""

    text: str
    lacking: bool
    """Whether a letter that no font has was written as its code, where it would have been a blank box."""

    @classmethod
    def of(cls, data: Data) -> "Copy":
        text = json.dumps(_printable(data), ensure_ascii=False)
        codes = {ord(letter): f"[U+{ord(letter):04X}]" for letter in _without_a_font(set(text) - _IN_INTER)}
        return cls(text.translate(codes) if codes else text, bool(codes))


def as_pdf(template: str, copy: Copy) -> bytes:
    """One at a time, as a long one takes hundreds of megabytes."""
    with _ONE_AT_A_TIME:
        try:
            return _compile(template, copy, format="pdf")[0]
        finally:
            # Typst keeps what it laid out until it has made this many other documents.
            for _ in range(_REMEMBERED + 1):
                _compile("letters.typ", Copy("[]", False), format="svg")


def as_png(template: str, copy: Copy, *, scale: int) -> bytes:
    """`scale` pixels to the point."""
    return _compile(template, copy, format="png", ppi=72 * scale)[0]


def _compile(template: str, copy: Copy, **options: Any) -> list[bytes]:
    inputs = {"data": copy.text, "lacking": json.dumps(copy.lacking)}
    compiler = typst.Compiler(_FOLDER / template, root=_FOLDER, font_paths=_fonts(), sys_inputs=inputs)
    made = compiler.compile(**options)
    assert made
    return made if isinstance(made, list) else [made]


@cache
def _fonts() -> typst.Fonts:
    """Inter, and the server's own for the scripts that it lacks."""
    return typst.Fonts(font_paths=[str(distribution("fontpkg-inter").locate_file("fontpkg_inter/files"))])


def _without_a_font(letters: set[str]) -> list[str]:
    """Typst does not say, so each is drawn alone and compared with one that no font has."""
    asked = sorted(letter for letter in letters if unicodedata.category(letter) != "Cf")
    if not asked:
        return []
    blank, *drawn = _compile("letters.typ", Copy(json.dumps([_IN_NO_FONT, *asked]), False), format="svg")
    return [letter for letter, page in zip(asked, drawn, strict=True) if page == blank]


def _printable(data: Any) -> Any:
    match data:
        case str():
            return _UNPRINTED.sub(" ", data.replace("\r\n", "\n"))
        case dict():
            return {key: _printable(value) for key, value in data.items()}
        case list() | tuple():
            return [_printable(value) for value in data]
    return data
