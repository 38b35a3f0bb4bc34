"""The sheets between the extracts and the results: what a total adds up, and numbers that stand apart."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from agent.engine.written import filled
from agent.refooting.terms import Given, Step
from agent.refooting.totals import Contributions, Working
from apps.exports.formulas import Formulas, in_row
from apps.exports.listings import ROWS_ABOVE, Cells, Listing, as_text, labels, room, sheets_for
from apps.exports.sheets import ASSUMED, INPUT, QUIET, TITLE, Book, Sheet, Style, number_format, too_long
from connectors.core.tables import Unit

FIXED = "Amounts are live. Which rows take part, and which branch each one takes, was fixed at export."
PASTED = "pasted, or resting on a pasted value"

_BATCH = 5_000
_LONGEST_TITLE = 44
_SHORT = 100


class WorkingSheet:
    def __init__(self, listing: Listing, working: Working, formulas: Formulas) -> None:
        self._working, self._formulas, self._recipe = working, formulas, working.result.recipe
        self._listing = listing
        self._described = {
            listing.column(self._title(title) + " (UTC)" * pa.types.is_timestamp(cells.type)): cells
            for title, cells in working.described().items()
        }
        self._columns = {listing.column(self._title(one.title), numeric=True): one for one in working.used}
        formulas.contributions.update({one: (listing, at) for at, one in self._columns.items()})
        self._why = listing.column(PASTED) if any(one.pasted for one in working.used) else None

    def write(self, part: str = "") -> None:
        listing, working = self._listing, self._working
        calls = "; ".join(dict.fromkeys(filled(one.call.formula, self._recipe) for one in working.used))
        lines = listing.lines(f"Rows behind {working.result.name}", f"{part}For {calls}", FIXED)
        styles = {at: _style(one) for at, one in self._columns.items()}
        for at, cells in self._described.items():
            if pa.types.is_temporal(cells.type):
                listing.fit_dates(at, timed=pa.types.is_timestamp(cells.type))
        for at, one in self._columns.items():
            listing.fit(at, one.largest, _places(one))
        listed = np.flatnonzero(working.listed)
        for start in range(0, listing.count, _BATCH):
            some = listed[start : start + _BATCH].tolist()
            described = [
                Cells(at, labels(cells[start : start + _BATCH].combine_chunks()), {})
                for at, cells in self._described.items()
            ]
            filling = listing.fill(lines, start, described, len(some))
            for n, (line, sheet) in enumerate(zip(some, filling, strict=True)):
                terms = {at: one.term(line) for at, one in self._columns.items() if one.listed[line]}
                beside = in_row(terms, listing, start + n, sheet)
                for at, term in terms.items():
                    self._formulas.write(sheet, at, term, styles[at], beside)
                if self._why is not None:
                    sheet.value(
                        self._why, " ".join(dict.fromkeys(t.pasted for t in terms.values())).strip() or None
                    )

    def _title(self, label: str) -> str:
        title = " ".join(filled(label, self._recipe).split())
        return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"


def working_sheets(
    book: Book, workings: Sequence[Working], formulas: Formulas, prefix: str
) -> list[WorkingSheet]:
    """The short ones share a sheet, one below another."""
    shared: list[Sheet] = []
    found, top = [], 0
    for working in workings:
        count = int(working.listed.sum())
        if count > min(_SHORT, room() - ROWS_ABOVE):
            listing = Listing(sheets_for(book, prefix + working.result.name, count, " rows"), working.listed)
        else:
            if not shared or top + count > room():
                shared, top = sheets_for(book, f"{prefix}Workings", 1), 3
                shared[0].line("Workings", TITLE)
                shared[0].line("The rows behind the totals that have only a few.", QUIET)
            listing = Listing(shared, working.listed, top=top)
            top += ROWS_ABOVE + count + 1
        found.append(WorkingSheet(listing, working, formulas))
    return found


class AsideSheet:
    """Assumptions, pasted values that formulas use, and the steps of formulas too long for one cell."""

    def __init__(
        self, book: Book, name: str, about: str, terms: Sequence[Given | Step], formulas: Formulas
    ) -> None:
        self._name, self._about, self._terms, self._formulas = name, about, terms, formulas
        self._listing = listing = Listing(sheets_for(book, name, len(terms)), np.ones(len(terms), bool))
        listing.column("result")
        listing.column("used in")
        listing.column("value", numeric=True)
        if any(term.pasted for term in terms):
            listing.column(PASTED)
        formulas.asides.update({term: listing.address(line, 2) for line, term in enumerate(terms)})

    def write(self, part: str = "") -> None:
        lines = self._listing.lines(self._name, part + self._about, FIXED)
        for term, sheet in zip(self._terms, lines, strict=False):
            sheet.value(0, term.result or None)
            sheet.text(1, " ".join(term.about.split()))
            if isinstance(term, Step):
                self._formulas.write(sheet, 2, term.term, {"num_format": number_format(4)}, {})
                sheet.widen(2, len(f"{term.value:,.4f}") + 2)
            elif term.pasted:
                self._formulas.write(sheet, 2, term, _own_places(term), {})
            else:
                sheet.value(2, term.exact, {**_own_places(term), **INPUT, **ASSUMED})
            if term.pasted:
                long = as_text(term.exact) if isinstance(term, Given) and too_long(term.exact) else ""
                sheet.text(3, term.pasted + (f" In full, {long}." if long else ""))


def aside_sheets(
    book: Book, terms: Sequence[Given | Step], formulas: Formulas, prefix: str
) -> list[AsideSheet]:
    kinds: dict[tuple[str, str], Sequence[Given | Step]] = {
        ("Assumptions", "Numbers that were typed, not read from a record. Change one to see its effect."): [
            term for term in terms if isinstance(term, Given) and not term.pasted
        ],
        ("Pasted values", "Tieout computed these, and formulas use them. They do not follow the extracts."): [
            term for term in terms if isinstance(term, Given) and term.pasted
        ],
        ("Steps", "Parts of formulas that would be too long for one cell."): [
            term for term in terms if isinstance(term, Step)
        ],
    }
    return [
        AsideSheet(book, prefix + name, about, some, formulas)
        for (name, about), some in kinds.items()
        if some
    ]


def _places(column: Contributions) -> int:
    field = column.call.value
    if column.call.function == "count" or not field:
        return 0
    scale = field.traits.scale or 0
    return scale if scale <= 4 else 2 if field.traits.unit is Unit.MONEY else 4


def _style(column: Contributions) -> Style:
    return {"num_format": number_format(_places(column))}


def _own_places(term: Given) -> Style:
    return {"num_format": number_format(len(str(as_text(term.exact)).partition(".")[2].rstrip("0")))}
