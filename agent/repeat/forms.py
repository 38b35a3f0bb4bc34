"""The forms in which SQL and words hold a number from the question: 15% as 15, 0.15, 0.85 or 1.15."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from agent.answer import numerals
from agent.answer.formats import rounded
from agent.answer.numerals import CURRENCY_CODE, CURRENCY_WORD, PERCENT, Numeral

_PLACES = 12
_LEAD = re.compile(r"[^\d.]*(?=\.?\d)")
_TAIL = re.compile(
    rf"[ -]?(?:{PERCENT}|x|×|fold|times|{CURRENCY_CODE}|{CURRENCY_WORD}|[^\w\s])$", re.IGNORECASE
)


@dataclass(frozen=True)
class Form:
    """`offset + factor × value`."""

    about: str
    offset: Fraction
    factor: Fraction

    def of(self, value: Fraction) -> Fraction:
        return self.offset + self.factor * value


def forms_of(numeral: Numeral) -> dict[str, Form]:
    """By the names under which a person's choices are stored."""
    zero, one = Fraction(0), Fraction(1)
    forms = {"same": Form("the number itself", zero, one)}
    if numeral.kind in ("money", "whole"):
        return forms
    share = one
    if numeral.kind == "percent":
        share = Fraction(1, 10_000 if re.search("b[ap]", numeral.text, re.IGNORECASE) else 100)
        forms["share"] = Form("the rate itself", zero, share)
    shares = {
        "rest": Form("1 − the rate", one, -share),
        "gross": Form("1 + the rate", one, share),
        "excess": Form("the rate − 1", -one, share),
    }
    if share * 100 != 1:
        forms["percent"] = Form("the rate as a percentage", zero, share * 100)
    in_percent = {f"{name}_percent": _times_hundred(form) for name, form in shares.items()}
    return forms | shares | in_percent


def readings(numeral: Numeral, value: Fraction) -> list[str]:
    """The forms of the question's number that have this value."""
    if numeral.value is None:
        return []
    forms = forms_of(numeral)
    if numeral.kind == "decimal" and numeral.value >= 2:
        forms = {"same": forms["same"]}
    found = [name for name, form in forms.items() if form.of(numeral.value) == value]
    return [name for name in found if value or not name.startswith("excess")]


def digits(value: Fraction, separator: str = "") -> str:
    number: Decimal = rounded(value, _PLACES)
    return format(number, f"{separator}f").rstrip("0").rstrip(".")


def around(numeral: Numeral) -> tuple[str, str]:
    """The signs on either side of a number: "$" and "", or "" and "%"."""
    lead, tail = _LEAD.match(numeral.text), _TAIL.search(numeral.text)
    signed = numeral.kind in ("money", "percent", "multiple")
    return lead[0] if lead and signed else "", tail[0] if tail and signed else ""


def reworded(numeral: Numeral, value: Fraction) -> str:
    """The numeral's text with another value. Words and scales give way to digits."""
    lead, tail = around(numeral)
    number = digits(value, "," if numeral.kind != "whole" else "")
    if numeral.kind == "money" and len(number.partition(".")[2]) == 1:
        number += "0"
    if numeral.kind == "decimal" and (numeral.value or 0) < 2 and "." not in number:
        number += ".0"  # or it would be read as a count, and no longer as a rate
    return f"{lead}{number}{tail}"


def numerals_in(text: str) -> list[Numeral]:
    return numerals.find(numerals.plain(text))


def _times_hundred(form: Form) -> Form:
    about = form.about.replace("1", "100").replace("rate", "percentage")
    return replace(form, about=about, offset=form.offset * 100, factor=form.factor * 100)
