"""Fits a table to the page: in smaller type if need be, and failing that in panels of its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from apps.exports.pdf.typesetting import Data

PAGE_WIDTH = 493  # in points, between the margins
_SIZES = (8.5, 8, 7.5, 7, 6.5)
# Widths are in ems. Inter's letters are no wider than these.
_LETTERS = {
    **dict.fromkeys("abcdeghknopqsuvxyz0123456789$€£¥−+_", 0.65),
    **dict.fromkeys("fijlrtI ,.:;'’()/", 0.37),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZ&", 0.75),
}
_GAP = 1.1
_NARROWEST_TEXT, _WIDEST_TEXT, _LONGEST_WORD = 9, 30, 16
_MOST_SPARE = 4
_CITED = [{"text": "Cited", "style": "citation"}]


@dataclass(frozen=True)
class Column:
    heading: list[Data]
    numeric: bool
    cells: Sequence[list[Data]]
    """Each is a line of spans."""


def tables_of(columns: Sequence[Column], roles: Sequence[str], note: str = "") -> list[Data]:
    """`roles` has one for each row. A column of the rows' citations is added to each panel."""
    # Each panel must say whose row it is. Where rows are grouped, that takes a second column.
    keys = [*takewhile(lambda column: not column.numeric, columns[:2])] or [*columns[:1]]
    panels, rest = [keys[:]], columns[len(keys) :]
    for column in rest:
        if len(panels[-1]) > len(keys) and _least(_cited([*panels[-1], column])) * _SIZES[-1] > PAGE_WIDTH:
            panels.append(keys[:])
        panels[-1].append(column)
    notes = ["The other columns follow."] * (len(panels) - 1) + [note]
    return [_table(_cited(panel), roles, text) for panel, text in zip(panels, notes, strict=True)]


def runs(numbers: Iterable[int]) -> str:
    """In the order given, as in 4–7, 12."""
    found: list[list[int]] = []
    for number in numbers:
        if found and found[-1][-1] + 1 == number:
            found[-1][1:] = [number]
        else:
            found.append([number])
    return ", ".join("–".join(map(str, run)) for run in found)


def _cited(columns: Sequence[Column]) -> list[Column]:
    """A number beside each amount would bury it, so a row's are given together, from left to right."""
    cells = []
    for row in zip(*(column.cells for column in columns), strict=True):
        numbers = [span["note"]["number"] for cell in row for span in cell if span.get("note")]
        cells.append([{"text": runs(numbers), "style": "citation", "to": numbers[0]}] if numbers else [])
    return [*columns, *[Column(_CITED, True, cells)] * any(cells)]


def _table(columns: Sequence[Column], roles: Sequence[str], note: str) -> Data:
    widths, wanted = zip(*map(_widths, columns), strict=True)
    least = sum(widths)
    # Type is made a little smaller before names are wrapped, and no smaller than it must be after.
    sizes = [size for size in _SIZES[:3] if sum(wanted) * size <= PAGE_WIDTH]
    sizes += [size for size in _SIZES[2:] if least * size <= PAGE_WIDTH]
    size = sizes[0] if sizes else PAGE_WIDTH / least
    room = PAGE_WIDTH / size
    share = min(1, (room - least) / (sum(wanted) - least or 1))
    grown = [low + (high - low) * share for low, high in zip(widths, wanted, strict=True)]
    # What room is left goes first to headings that would wrap.
    headed = [min(_ems(_text(column.heading)), _LONGEST_WORD) + _GAP for column in columns]
    short = [max(0, wants - has) for wants, has in zip(headed, grown, strict=True)]
    share = min(1, (room - sum(grown)) / (sum(short) or 1))
    grown = [has + more * share for has, more in zip(grown, short, strict=True)]
    # The rest goes to long text. Amounts far from their labels are hard to read across, so a table of few
    # columns and no such text is not stretched.
    wordy = [width > _WIDEST_TEXT for width in wanted]
    spare = wordy if any(wordy) else [column.heading != _CITED for column in columns]
    each = (room - sum(grown)) / sum(spare)
    each = each if any(wordy) or len(columns) > 3 else min(each, _MOST_SPARE)
    return {
        "kind": "table",
        "size": size,
        "widths": [(width + each * takes) * size for width, takes in zip(grown, spare, strict=True)],
        "numeric": [column.numeric for column in columns],
        "headings": [column.heading for column in columns],
        "rows": [
            {"role": role, "cells": [column.cells[index] for column in columns]}
            for index, role in enumerate(roles)
        ],
        "note": note,
    }


def _least(columns: Sequence[Column]) -> float:
    return sum(_widths(column)[0] for column in columns)


def _widths(column: Column) -> tuple[float, float]:
    """What it needs if all that can wrap does, and what it would take otherwise."""
    heading, *cells = map(_text, (column.heading, *column.cells))
    widest = max(map(_ems, cells), default=0)
    words = max((_ems(word) for text in (heading, *cells) for word in text.split()), default=0)
    if column.numeric:
        least = max(widest, min(words, _LONGEST_WORD))
    else:
        least = max(min(widest, _NARROWEST_TEXT), min(words, _LONGEST_WORD))
    return least + _GAP, max(least, min(max(widest, _ems(heading) / 2), _WIDEST_TEXT)) + _GAP


def _text(line: list[Data]) -> str:
    return "".join(span["text"] for span in line)


def _ems(text: str) -> float:
    return sum(_LETTERS.get(letter, 1) for letter in text)
