"""Writes cells so that text stays text, numbers stay numbers, and nothing is cut without a word."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from agent.answer.markup import printable
from agent.engine.records import to_json
from agent.errors import Refused
from apps.exports.batches import Page
from connectors.core.tables import Value

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
MAX_LINKS = 65_530
MAX_LINK_LENGTH = 2_079
MAX_DIGITS = 15
MAX_NAME = 31
MAX_ROW_HEIGHT = 409

WIDEST = 50
"""The most characters that a column grows to fit."""

Style = Mapping[str, Any]

# Accountants' colours: blue for an input, green for a link to another sheet, yellow for an assumption.
INPUT: Style = {"font_color": "#0000FF"}
LINKED: Style = {"font_color": "#006B2D"}
ASSUMED: Style = {"bg_color": "#FFF9C4"}
PASTED: Style = {"bg_color": "#FDE9D9", "italic": True}
"""For a value that Tieout computed and the workbook does not, and for what rests on one."""
LINK: Style = {"font_color": "#1F4E9E", "underline": 1}
TITLE: Style = {"bold": True, "font_size": 14}
BOLD: Style = {"bold": True}
QUIET: Style = {"font_color": "#5F6368"}
CODE: Style = {"font_name": "Courier New", "font_size": 9}
HEADING: Style = {"bold": True, "bottom": 1}
RIGHT: Style = {"align": "right"}
INDENTED: Style = {"align": "left", "indent": 1}
TOP: Style = {"valign": "top"}
WRAPPED: Style = {"text_wrap": True, "valign": "top"}
SMALL: Style = {**QUIET, "font_size": 9}
GOOD: Style = {"font_color": "#0B4D23", "bg_color": "#DFF2E3"}
BAD: Style = {"font_color": "#7A1410", "bg_color": "#F9D0CC"}

TRUTH: Style = {"num_format": '"TRUE";"TRUE";"FALSE"'}  # LibreOffice would show 1 and 0
_CUT = " … [cut: a cell holds no more]"


class Book:
    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.cuts: list[str] = []
        """What Excel could not hold."""
        self.about: dict[str, str] = {}
        """By a sheet's name, what the list of sheets says of it: by default, the line under its title."""
        self._names = {"history"}  # Excel keeps this one for itself
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def name(self, wanted: str) -> str:
        """Reserve a sheet name that Excel accepts, as near to the wanted one as may be."""
        stem = _first(MAX_NAME, re.sub(r"[^\w .,&-]+", "_", wanted)).strip() or "Sheet"
        name, attempt = stem, 1
        while name.casefold() in self._names:
            attempt += 1
            name = f"{_first(MAX_NAME - 1 - len(str(attempt)), stem)}_{attempt}"
        self._names.add(name.casefold())
        return name

    def format(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(dict(style))
        return self._formats[key]


class Sheet:
    """Written from the top down, as a row goes to disk once the next is begun. Rows count from 0."""

    def __init__(self, book: Book, name: str) -> None:
        self.book = book
        self.name = name
        self.row = 0
        self.page = book.workbook.add_worksheet(name, Page)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)
        self.page.set_margins(0.5, 0.5, 0.6, 0.7)
        self.page.set_footer("&L&8&A&R&8Page &P of &N")
        self.page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self._links = 0
        self._widths: dict[int, int] = {}

    def address(self, row: int, column: int) -> str:
        return f"'{self.name}'!{xl_rowcol_to_cell(row, column)}"

    def line(self, text: str = "", style: Style | None = None) -> None:
        """A row of text that may run on past its column."""
        if text:
            self.text(0, text, style, fit=False)
        if self.row == 1:
            self.book.about.setdefault(self.name, text)
        self.row += 1

    def headings(self, titles: Sequence[tuple[str, bool]], *, frozen: bool = False) -> None:
        """Each title with whether its column is numeric."""
        if len(titles) > MAX_COLUMNS:
            raise Refused(f"{self.name} would have {len(titles):,} columns, and Excel holds {MAX_COLUMNS:,}.")
        for column, (title, numeric) in enumerate(titles):
            self.text(column, title, {**HEADING, **RIGHT, "indent": 1} if numeric else HEADING)
            self.widen(column, len(title) + 3)
        if frozen:
            self.page.freeze_panes(self.row + 1, 0)
            self.page.repeat_rows(self.row)
        self.row += 1

    def text(self, column: int, text: str, style: Style | None = None, *, fit: bool = True) -> None:
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # half of a surrogate pair cannot be written
        if len(text) > MAX_CHARACTERS // 2 and _first(MAX_CHARACTERS, text) != text:
            text = _first(MAX_CHARACTERS - len(_CUT), text) + _CUT
            self._note_cut(f"text longer than {MAX_CHARACTERS:,} characters is cut, and marked so")
        style = style or {}
        if text.startswith(("=", "+", "-", "@")):
            style = {**style, "quote_prefix": True}  # so that it is still text after someone edits it
        self.page.write_string(self.row, column, text, self.book.format(style))
        if fit:
            self.widen(column, len(text))

    def value(self, column: int, value: Value, style: Style | None = None) -> None:
        """A value as its own type. An instant is written in UTC."""
        style = style or {}
        match value:
            case None:
                return
            case bool():
                self.page.write_boolean(self.row, column, value, self.book.format(TRUTH))
            case int() | Decimal():
                self.page.write_number(self.row, column, value, self.book.format(style))
                decimals = len(style.get("num_format", "").partition(".")[2].partition("_")[0])
                self.widen(column, len(f"{int(value):,}") + decimals + 3)
            # Spreadsheets have no dates before 1900, and disagree about its first two months.
            case date() if value.year > 1900:
                timed = isinstance(value, datetime)
                moment = value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) else value
                pattern = "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"
                format = self.book.format({**style, "num_format": pattern, "align": "left"})
                self.page.write_datetime(self.row, column, moment, format)
                self.widen(column, len(pattern))
            case _:
                self.text(column, str(to_json(value)), style)

    def formula(self, column: int, formula: str, value: Decimal | str, style: Style) -> None:
        """A formula and what it comes to, so that a preview that does not calculate is not blank."""
        self.page.write_formula(self.row, column, f"={formula}", self.book.format(style), value)

    def jump(self, column: int, text: str, address: str, style: Style = LINK) -> None:
        """A link to a cell of this workbook."""
        if self._has_room_for_link():
            self.page.write_url(self.row, column, f"internal:{address}", None, outside_cells(text[:100]))
        self.text(column, text, style, fit=False)

    def link(self, column: int, url: str, text: str = "", style: Style = LINK) -> None:
        """A link to a web page. Any other kind of address stays text."""
        if _is_web_address(url) and self._has_room_for_link():
            self.page.write_url(self.row, column, url, self.book.format(style), url)
            if text:
                self.text(column, text, style)
            else:
                self.widen(column, len(url))
        else:
            self.text(column, text or url)

    def highlight(self, cells: str, condition: str, style: Style) -> None:
        """Restyle a range for as long as a formula about its first cell is true."""
        rule = {"type": "formula", "criteria": f"={condition}", "format": self.book.format(style)}
        self.page.conditional_format(cells, rule)

    def widen(self, column: int, characters: int) -> None:
        if (width := min(characters, WIDEST) + 2) > self._widths.get(column, 9):
            self._widths[column] = width
            self.page.set_column(column, column, width)

    def set_widths(self, widths: Sequence[int]) -> None:
        for column, width in enumerate(widths):
            self._widths[column] = width
            self.page.set_column(column, column, width)

    def fit_row(self, texts: Sequence[tuple[str, int]], size: int = 11) -> None:
        """Make the row tall enough for each text, wrapped to its width. Not every program does."""
        lines = max((len(wrapped(text[:4000], width, size)) for text, width in texts), default=1)
        if lines > 1:
            self.page.set_row(self.row, min(lines * (size + 4), MAX_ROW_HEIGHT))

    def _has_room_for_link(self) -> bool:
        self._links += 1
        if self._links > MAX_LINKS:
            self._note_cut(f"links after the first {MAX_LINKS:,} are plain text")
        return self._links <= MAX_LINKS

    def _note_cut(self, what: str) -> None:
        if (note := f"On the sheet {self.name}, {what}.") not in self.book.cuts:
            self.book.cuts.append(note)


def outside_cells(text: str) -> str:
    """For a link's copy of its text, a chart or a formula's value, where what XML forbids is not escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _first(characters: int, text: str) -> str:
    """As Excel counts them, which takes an emoji for two."""
    return text.encode("utf-16-le")[: 2 * characters].decode("utf-16-le", "ignore")


def _is_web_address(url: str) -> bool:
    if not re.fullmatch(r"https?://[!-~]+", url):
        return False
    # The limit is on the address once these are escaped.
    return len(url) + 2 * len(re.findall(r'["%<>\[\]^`{}]', url)) <= MAX_LINK_LENGTH


def wrapped(text: str, width: int, size: int = 11) -> list[str]:
    """The lines that text takes in a column, with none of it dropped. Widths are in digits of 11 points."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    characters = max(1, width * 11 * len(text) // (size * (len(text) + wide) or 1))
    wrapper = textwrap.TextWrapper(characters, drop_whitespace=False, replace_whitespace=False, tabsize=1)
    return [line for own in text.splitlines(keepends=True) for line in wrapper.wrap(own)]


def as_date(text: str) -> date | None:
    """The date that an answer's label spells, if it is one."""
    try:
        return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
    except ValueError:
        return None


def too_long(value: Value) -> bool:
    """Whether a spreadsheet would lose some of a number's digits."""
    return (
        isinstance(value, int | Decimal)
        and len(f"{Decimal(value):f}".strip("-0.").replace(".", "")) > MAX_DIGITS
    )


def number_format(places: int, before: str = "", after: str = "", *, dash: bool = True) -> str:
    """Separators, a negative in brackets with the digits still in line, and a dash for exactly zero."""
    digits = "#,##0" + ("." + "0" * min(places, 30) if places else "")
    body = ('"' + before.replace('"', "") + '"' if before else "") + digits + after
    return f"{body}_);({body})" + ';"–"_)' * dash


LONG_NUMBERS = (
    f"A spreadsheet keeps {MAX_DIGITS} digits of a number. Where a value has more, the column marked (exact) "
    "holds them all as text."
)
