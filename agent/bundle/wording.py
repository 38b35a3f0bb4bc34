"""Tells another release's way of saying a thing from a different thing. No claim of the bundle's is used."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest

from agent.answer.formats import SETTLED_PLACES, rounded, symbol
from agent.bundle.findings import quoted

REWORDINGS: tuple[tuple[str, str], ...] = ()
"""Each change of wording that a release has made, as a pattern and its replacement. Never remove one.

They are applied in turn to a bundle's text and to this release's, which must then be the same. So a note
that is reworded has its old form replaced by the new, and one that is added or dropped is replaced by "".
A pattern must admit only what a release really wrote: whatever else it matches, a forger may write.
"""

_FIGURE = re.compile(r"([^\d]*)(\d{1,3}(?:,\d{3}){1,30}|\d{1,90})(?:\.(\d{1,90}))?([KMBT]?)(\D*)", re.ASCII)
_POWERS = {"": 0, "K": 3, "M": 6, "B": 9, "T": 12}


def settled(text: str) -> str:
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text)
    return text


def differences(stated: Iterable[str], found: Iterable[str]) -> Iterator[str]:
    """How two lists of notes or warnings differ."""
    theirs, ours = ({settled(text): text for text in texts if settled(text)} for texts in (stated, found))
    yield from (f"says {quoted(text)}, which does not follow" for k, text in theirs.items() if k not in ours)
    yield from (f"leaves out {quoted(text)}" for key, text in ours.items() if key not in theirs)


def first_difference(stated: str, found: str) -> str:
    for number, (theirs, ours) in enumerate(zip_longest(stated.split("\n"), found.split("\n")), 1):
        if theirs != ours:
            # Where a line is long, show the part that differs.
            same = next((n for n, (a, b) in enumerate(zip_longest(theirs or "", ours or "")) if a != b), 0)
            start = same - 60 if same > 200 else 0
            says, should = ("nothing" if text is None else quoted(text[start:]) for text in (theirs, ours))
            return f"line {number} has {says} in place of {should}"
    return "its bytes differ"


def same_figure(stated: str, found: str, value: Fraction | None, currency: str | None) -> bool:
    """Whether a figure, as a bundle shows it, says no less and no other than as this release shows it.

    It may differ in separators, in the mark of a negative, in a currency's code for its symbol, and in
    showing more digits, which must be the value's own.
    """
    if settled(stated) == settled(found):
        return True
    theirs, ours = _Shown.read(stated, currency), _Shown.read(found, currency)
    if (
        value is None
        or not theirs
        or not ours
        or (theirs.negative, theirs.unit) != (ours.negative, ours.unit)
    ):
        return False
    # A ratio may be shown as a percentage, and this release's own display tells whether it is.
    sizes = [size for size in (abs(value), abs(value) * 100) if ours.states(size)]
    return theirs.step <= ours.step and bool(sizes) and theirs.states(sizes[0])


@dataclass(frozen=True)
class _Shown:
    size: Fraction
    step: Fraction
    """What one in its last digit is worth."""
    negative: bool
    unit: str

    @classmethod
    def read(cls, text: str, currency: str | None) -> "_Shown | None":
        bracketed = text.startswith("(") and text.endswith(")")
        signed = text.startswith(("-", "−"))
        if not (found := _FIGURE.fullmatch(text[1:-1] if bracketed else text[signed:])):
            return None
        before, whole, part, letter, after = found.groups("")
        unit = "|".join(mark.strip() for mark in (before, after))
        if currency and unit in (f"{currency}|", f"|{currency}", f"{symbol(currency).strip()}|"):
            unit = currency
        step = Fraction(10) ** (_POWERS[letter] - len(part))
        return cls(int(whole.replace(",", "") + part) * step, step, bracketed or signed, unit)

    def states(self, size: Fraction) -> bool:
        either = (size, Fraction(rounded(size, SETTLED_PLACES)))
        return any(self.size == int(one / self.step + Fraction(1, 2)) * self.step for one in either)
