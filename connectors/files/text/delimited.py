"""Reads CSV and its kin into a grid."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from connectors.core.errors import SourceError
from connectors.files import limits
from connectors.files.content import Content
from connectors.files.grid import Grid, name_lines
from connectors.files.text.decoding import decode
from connectors.files.values import dates, numbers

# In order of preference: a comma is the likeliest to be there for another reason.
_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = "^~¦\x1f"
_NO_SEPARATOR = "\0"
_SAMPLE_ROWS = 200
_TITLE_LINES = 5
# "All figures in $1,000", typed with no quotes.
_CUT_TITLE = re.compile(r'[^,"]+ [^,"\w]?1(,000)+s?\)?')
_WRAPPED = re.compile(r'"((?>(?:[^"]++|"")*))"\s*')
_HALF_A_NUMBER = re.compile(r"[;\t|]\D{0,5}\d[\d.' ]*$")


def grid(content: Content, sheet: None = None) -> Grid:
    path = content.path
    text, encoding, doubtful, cut = decode(path, content.read())
    lines = io.StringIO(text, newline="").readlines()
    if declared := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0] if lines else "", re.IGNORECASE):
        separator, lines[0] = declared[1], "\n"
    else:
        separator = _separator(lines)
    if unwrapped := _unwrapped(lines):
        lines, separator = unwrapped, _separator(unwrapped)
    grid = Grid(path, separator=separator, about="" if encoding == "utf-8" else f"Read as {encoding} text.")
    if cut:
        grid.warnings.append(
            f"{path} ends in the middle of a character, so it was cut short. Export it again."
        )
    elif doubtful and encoding == "utf-8":
        grid.warnings.append(f"{path} has broken characters, so some names may be misspelt.")
    elif doubtful:
        grid.warnings.append(
            f"{path} is not UTF-8 and was read as {encoding}, so names may be misspelt. Save it as UTF-8."
        )
    split(lines, grid)
    return grid


def _unwrapped(lines: list[str]) -> list[str] | None:
    """The rows of a file that a spreadsheet opened as one column, and then saved with each line in quotes."""
    sample = list(islice((line for line in lines if not line.isspace()), _SAMPLE_ROWS))
    wrapped = [n for n, line in enumerate(sample) if _WRAPPED.fullmatch(line)]
    # A line needs the quotes only if it holds a quote, or the spreadsheet's own separator.
    if not wrapped or any('"' in line and not _WRAPPED.fullmatch(line) for line in sample):
        return None
    inner = [_unwrap(line) for line in sample]
    if not (separator := _separator(inner)):
        return None
    with suppress(csv.Error):
        rows = list(csv.reader(inner, delimiter=separator))
        # A title or a footer may be in quotes for its own commas.
        among = [n for n in wrapped if 0 < n < len(rows) - (len(wrapped) < len(sample))]
        valued = any(_is_value(cell) for n in among for cell in rows[n])
        if valued and len({len(row) for row in rows}) == 1 and not any(map(_is_value, inner)):
            return [_unwrap(line) for line in lines]
    return None


def _unwrap(line: str) -> str:
    return match[1].replace('""', '"') + "\n" if (match := _WRAPPED.fullmatch(line)) else line


def split(lines: list[str], grid: Grid, before: int = 0) -> None:
    """Add the rows of these lines to the grid. `before` is how many lines of the file stand above them."""
    separator = grid.separator or _NO_SEPARATOR
    lines = [_unescaped(line, separator) if '\\"' in line else line for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start, widest, swallowing = 0, 0, []
    try:
        for row in reader:
            end = reader.line_num
            if end - start > 1 or end == len(lines):
                # A stray quote would make one cell of all the rows up to the next.
                _check_quotes(lines[start:end], separator)
                if end - start > 1 and all(
                    line.count(separator) == len(row) - 1 > 0 for line in lines[start:end]
                ):
                    swallowing.append(before + start + 1)
            if any(row):
                if len(grid.rows) < _SAMPLE_ROWS:
                    row = _with_spaces(row, lines[start:end], separator)
                if before + end <= _TITLE_LINES and _CUT_TITLE.fullmatch(
                    title := lines[start].rstrip(",\r\n")
                ):
                    row = [title] if separator == "," else row
                grid.rows.append(tuple(row))  # the garbage collector passes over tuples of text
                grid.lines.append(before + start + 1)
                if len(row) > widest or end % 1000 == 0:
                    widest = max(widest, len(row))
                    limits.check_shape(grid.place, len(grid.rows), widest)
            start = end
    except csv.Error as error:
        cause = "a quote that is not properly closed"
        if "field limit" in str(error):
            cause = f"a cell of over {csv.field_size_limit():,} characters, or {cause}"
        raise SourceError(
            f"{grid.place} has {cause} at line {before + start + 1}. Mend that line."
        ) from error
    limits.check_shape(grid.place, len(grid.rows), widest)
    if swallowing:
        grid.warnings.append(
            f"In {grid.place}, a quoted cell at {name_lines(swallowing)} runs over what look like more "
            "rows. If the quotes are stray, those rows are missing."
        )


def _unescaped(line: str, separator: str) -> str:
    """Databases put a backslash before a quote in a cell. Only a line that is not valid CSV is mended."""
    for attempt in (line, line.replace('\\"', '""')):
        try:
            list(csv.reader([attempt], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            if "end of data" in str(error):
                break
        else:
            return attempt
    return line


def _with_spaces(row: list[str], lines: list[str], separator: str) -> list[str]:
    """The row with its leading spaces, since a heading is reported as it was written."""
    spaced = next(csv.reader(lines, delimiter=separator))
    return spaced if [cell.lstrip(" ") for cell in spaced] == row else row


def _check_quotes(lines: list[str], separator: str) -> None:
    tidy = [re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|$)', '"', line) for line in lines]
    try:
        list(csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if len(lines) > 1 or "end of data" in str(error):
            raise


def _separator(lines: list[str]) -> str:
    sample = list(islice((line for line in lines if not line.isspace()), _SAMPLE_ROWS))
    if len(sample) > 1 and not set(sample[0]) & set(_SEPARATORS) and all(map(_is_value, sample[1:])):
        return ""
    scores = {separator: _score(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    even = (rare for rare in _RARE_SEPARATORS if len({line.count(rare) for line in sample}) == 1)
    return next((rare for rare in even if len(sample) > 1 and rare in sample[0]), "")


def _score(lines: list[str], separator: str) -> float:
    """The right separator gives rows of one width, whole numbers and dates, and a header as wide."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(
            row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if len(row) > 1
        )
    widths = Counter(map(len, rows))
    even = sum(count if count > 1 else 0.5 for count in widths.values())
    valued, wordy = [], set()
    for row in rows:
        if not any(map(_is_value, row)):
            wordy.add(len(row))
        elif separator != "," or not any(map(_HALF_A_NUMBER.search, row[:-1])):
            valued.append(len(row))
    return even + len(valued) + sum(width in wordy for width in valued)


def _is_value(text: str) -> bool:
    return bool(numbers.parse(text.strip()) or dates.parse(text.strip()))
