"""Finds a number from the question where words say it again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from agent.answer.numerals import Numeral
from agent.repeat import forms

_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?(?:[ T][\d:]+)?")
_IN_PERCENT = ("percent", "rest_percent", "gross_percent", "excess_percent")

Replacement = tuple[int, int, str]


@dataclass(frozen=True)
class Mention:
    numeral: Numeral
    form: forms.Form
    sure: bool
    """False if it may be another number that is equal."""

    def replacement(self, value: Fraction) -> Replacement:
        return self.numeral.start, self.numeral.end, forms.reworded(self.numeral, self.form.of(value))


@dataclass(frozen=True)
class Mentions:
    question: str
    given: Numeral

    def find(self, text: str) -> list[Mention]:
        others = [one for one in forms.numerals_in(self.question) if one.start != self.given.start]
        found = []
        for numeral in forms.numerals_in(_DATE.sub(lambda date: " " * len(date[0]), text)):
            if names := _readings(self.given, numeral):
                bare = numeral.kind == "whole"
                same_thing = _noun(text, numeral) == _noun(self.question, self.given)
                sure = (self.given.kind == "whole" and same_thing) if bare else True
                shared = any(
                    _readings(other, numeral) and (bare or other.kind != "whole") for other in others
                )
                in_words = numeral.kind == "multiple" and not re.search(r"\d", numeral.text)
                sure = sure and len(names) == 1 and not shared and not in_words
                found.append(Mention(numeral, forms.forms_of(self.given)[names[0]], sure))
        return found

    def in_name(self, name: str, value: Fraction | None = None) -> list[Replacement]:
        """In a column's name, such as `up_15` or `rise_12_5pct`."""
        assert self.given.value is not None
        old, new = forms.digits(self.given.value), forms.digits(value or Fraction(0))
        if re.fullmatch(r"\w+", name):
            old, new = old.replace(".", "_"), new.replace(".", "_")
        found = re.finditer(rf"(?<!\d){re.escape(old)}(?!\d)", name)
        return [(each.start(), each.end(), new) for each in found]


def replaced(text: str, replacements: Sequence[Replacement]) -> str:
    for start, end, new in sorted(set(replacements), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _readings(given: Numeral, numeral: Numeral) -> list[str]:
    kinds = {given.kind, numeral.kind}
    if numeral.value is None or ("money" in kinds and kinds & {"percent", "multiple"}):
        return []
    names = forms.readings(given, numeral.value)
    if numeral.kind == "percent":
        in_points = re.search("b[ap]", numeral.text, re.IGNORECASE)
        same_sign = given.kind == "percent" and bool(in_points) == ("percent" in forms.forms_of(given))
        return [
            name
            for name in names
            if (name in _IN_PERCENT and not in_points) or (name == "same" and same_sign)
        ]
    return [name for name in names if name == "same" or numeral.kind != "whole"]


def _noun(text: str, numeral: Numeral) -> str:
    found = re.match(r"[ *_+-]*([^\W\d_]*)", text[numeral.end :])
    return found[1].lower().removesuffix("s") if found else ""
