"""Reads Markdown into a draft: lines of plain text, with a slot where each reference stood."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agent.answer.document import Span
from agent.errors import Refused

Style = Literal["plain", "strong", "emphasis", "code", "assumption"]

# While Markdown is parsed, each reference is one private-use character, so that its bars, brackets and
# underscores mean nothing to the parser. No text may hold such a character of its own.
_FIRST_SLOT = 0xF0000
_SLOT = re.compile("([\U000f0000-\U000fffff])")
# `(?>(?:...)*)` and never `(?:...)*+`, which Python before 3.11.5 matches wrongly.
_ESCAPE_OR_REFERENCE = re.compile(
    r'\\.|\{\{((?>(?:"(?>(?:\\.|[^"\\\n])*)"|(?!\{\{|\}\}).)*))(\}\})?', re.DOTALL
)
_JOINERS = "\u200c\u200d"  # part of the spelling of some languages

# A struck-out "not" would read as plain text, and a link definition would vanish: both stay as typed.
_PARSER = MarkdownIt("js-default").disable(["strikethrough", "reference", "code"])


@dataclass(frozen=True)
class Slot:
    source: str
    """What stood between the braces."""
    style: Style = "plain"

    def __str__(self) -> str:
        return "{{" + " ".join(self.source.split()) + "}}"


DraftLine = Sequence[Span | Slot]


@dataclass(frozen=True)
class DraftProse:
    line: DraftLine
    role: Literal["paragraph", "heading", "item"] = "paragraph"
    depth: int = 0
    number: int | None = None


@dataclass(frozen=True)
class DraftTable:
    rows: list[list[DraftLine]] = field(default_factory=list)
    """The first row holds the headings."""


@dataclass(frozen=True)
class Draft:
    blocks: list[DraftProse | DraftTable]
    sources: list[str]
    """What each reference says."""
    problems: list[str]


def literal(text: str) -> str:
    """A person's or a source's text, escaped so that Markdown and references leave it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(printable(text).split()))


def printable(text: str) -> str:
    """One line, without the characters that could drive a terminal or reverse the digits beside them."""
    if text.isprintable():
        return text
    text = re.sub(r"[\t-\r\x85\u2028\u2029]+", " ", _SLOT.sub("\ufffd", text))
    return "".join(c for c in text if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


def read(markdown: str) -> Draft:
    if _SLOT.search(html.unescape(markdown)):
        raise Refused("The answer holds private-use characters, which cannot be shown. Remove them.")
    draft = Draft([], [], [])

    def set_aside(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        if not found[2]:
            draft.problems.append(f"The reference that starts {found[0][:40]!r} is not closed. Add }}}}.")
            return " "
        draft.sources.append(found[1])
        return chr(_FIRST_SLOT + len(draft.sources) - 1)

    tokens = _PARSER.parse(_ESCAPE_OR_REFERENCE.sub(set_aside, markdown))
    draft.blocks.extend(_blocks(tokens, draft.sources))
    return draft


def _blocks(tokens: list[Token], sources: list[str]) -> Iterator[DraftProse | DraftTable]:
    counters: list[int | None] = []  # for each open list, its last item's number
    new_item = False
    table: DraftTable | None = None
    for index, token in enumerate(tokens):
        match token.type:
            case "bullet_list_open":
                counters.append(None)
            case "ordered_list_open":
                counters.append(int(token.attrs.get("start", 1)) - 1)
            case "bullet_list_close" | "ordered_list_close":
                counters.pop()
                new_item = False
            case "list_item_open":
                counters[-1] = None if counters[-1] is None else counters[-1] + 1
                new_item = True
            case "table_open":
                table = DraftTable()
            case "tr_open" if table:
                table.rows.append([])
            case "table_close" if table:
                yield table
                table = None
            case "fence":
                for text in filter(str.strip, token.content.splitlines()):
                    yield DraftProse(list(_pieces(text, "code", sources)))
            case "inline":
                line = list(_inline(token.children or [], sources))
                if table:
                    table.rows[-1].append(line)
                elif tokens[index - 1].type == "heading_open":
                    yield DraftProse(line, "heading")
                elif new_item:
                    yield DraftProse(line, "item", len(counters) - 1, counters[-1])
                else:
                    yield DraftProse(line)
                new_item = False


def _inline(tokens: Sequence[Token], sources: list[str]) -> Iterator[Span | Slot]:
    """A link or an image leaves only its words."""
    styles: list[Style] = ["plain"]
    for token in tokens:
        match token.type:
            case "strong_open":
                styles.append("strong")
            case "em_open":
                styles.append("emphasis")
            case "strong_close" | "em_close":
                styles.pop()
            case "text" | "text_special":
                yield from _pieces(token.content, styles[-1], sources)
            case "code_inline":
                yield from _pieces(token.content, "code", sources)
            case "softbreak" | "hardbreak":
                yield Span(" ", style=styles[-1])
            case "image":
                yield from _inline(token.children or [], sources)


def _pieces(text: str, style: Style, sources: list[str]) -> Iterator[Span | Slot]:
    for piece in _SLOT.split(text):
        # An autolink's percent-escapes are decoded, and so could spell a slot that was never made.
        if _SLOT.match(piece) and (index := ord(piece) - _FIRST_SLOT) < len(sources):
            yield Slot(sources[index], style)
        elif piece := printable(piece):
            yield Span(piece, style=style)
