"""A table that no answer holds. Its numbers are pasted, and marked so."""

import re
from decimal import Decimal

from agent.answer.formats import rounded, shifted
from agent.engine.records import to_json
from apps.exports.pack import Annex, Entry
from apps.exports.sheets import LINK, PASTED, QUIET, TITLE, Sheet, as_date, number_format, too_long

_AMOUNT = re.compile(r"[(+−-]?([^\d(+−-]{0,5})([\d,]+(?:\.(\d+))?)(%| points)?\)?")


def write_annex(sheet: Sheet, annex: Annex) -> None:
    sheet.line(annex.title, TITLE)
    sheet.line(annex.about, QUIET)
    sheet.line(f"The shaded numbers are pasted: Tieout computed them. {annex.note}".strip(), QUIET)
    sheet.headings(list(zip(annex.headings, annex.numeric, strict=True)), frozen=True)
    for row in annex.rows:
        for column, entry in enumerate(row):
            _write(sheet, column, entry)
        sheet.row += 1


def _write(sheet: Sheet, column: int, entry: Entry) -> None:
    linked = LINK if entry.link else {}
    if entry.link:
        sheet.link(column, entry.link, entry.text)
    if entry.value is not None:
        places, look = _look(entry.text, entry.value)
        if too_long(rounded(entry.value, places)):
            sheet.text(column, str(to_json(entry.value)), {**linked, **PASTED})
        else:
            sheet.value(column, entry.value, {**linked, **PASTED, "num_format": look})
            sheet.widen(column, len(entry.text) + 2)
    elif not entry.link:
        sheet.value(column, as_date(entry.text) or entry.text)


def _look(text: str, value: Decimal) -> tuple[int, str]:
    """The decimals and the format that show the value as its text does, if any do."""
    if found := _AMOUNT.fullmatch(text):
        before, digits, places = found[1], found[2].replace(",", ""), len(found[3] or "")
        if f"{rounded(value.copy_abs(), places):f}" == digits:
            return places, number_format(places, before, f'"{found[4]}"' if found[4] else "")
        if found[4] == "%" and f"{rounded(shifted(value.copy_abs(), 2), places):f}" == digits:
            return places + 2, number_format(places, after="%")
    places = len(str(to_json(value)).partition(".")[2])
    return places, number_format(places)
