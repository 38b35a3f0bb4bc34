"""Finds the question's numbers that an answer's SQL uses, and each place that may hold one.

A number in SQL can equal an assumption by chance, as the 12 of `mrr * 12` does 12%. So code only proposes:
a person sees every place, and must decide each one that is in doubt.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from agent.answer.citations import Citations
from agent.answer.english import PERIOD
from agent.answer.grounds import Grounds
from agent.answer.numerals import Numeral
from agent.answer.typed import TypedNumbers
from agent.engine.records import Result
from agent.errors import Refused
from agent.repeat import forms
from agent.repeat.earlier import Earlier
from agent.repeat.literals import Typed, typed_in
from agent.repeat.mentions import Mentions

LEAVE = "leave"
WORDS = "words"
MOST_DIGITS, MOST_DECIMALS = 15, 6

# What SQL holds for reasons of its own: defaults, halves, the calendar, scales.
_COMMON = {0, 1, 2, 3, 4, 7, 10, 12, 13, 24, 28, 29, 30, 31, 52, 53, 90, 91, 92, 100, 360, 365, 366, 1000}
_CHOOSING = ("threshold", "span")
_CONTEXT = 36


@dataclass(frozen=True)
class Place:
    key: str
    """Which of the model's queries, and which of the things typed in it. A repeat changes neither."""
    result: Result
    typed: Typed
    readings: tuple[str, ...]
    """The forms that it may be, or `WORDS` for a label or a column's name."""
    proposed: str | None
    """A reading or `LEAVE`. None if a person must say."""

    @property
    def context(self) -> tuple[str, str, str]:
        return context(self.result.recipe.sql, self.typed.start, self.typed.end)


@dataclass(frozen=True)
class Assumption:
    index: int
    """Which of the question's numbers it is."""
    numeral: Numeral
    question: str
    places: tuple[Place, ...]

    @property
    def context(self) -> tuple[str, str, str]:
        return context(self.question, self.numeral.start, self.numeral.end)

    def read(self, text: str) -> Fraction:
        """A person's new value. Only digits get through, so that it can never be SQL."""
        lead, tail = (sign.strip() for sign in forms.around(self.numeral))
        number = text.strip().removeprefix(lead).removesuffix(tail).strip()
        if number[:1] in ("-", "−"):
            raise Refused("Give a number of zero or more. To turn a rise into a fall, ask again.")
        if not re.fullmatch(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+", number):
            raise Refused("Give a number in digits, with a point for decimals, such as 12.5.")
        whole, _, part = number.replace(",", "").partition(".")
        if len(whole) > MOST_DIGITS or len(part) > MOST_DECIMALS:
            raise Refused(f"Give at most {MOST_DIGITS} digits before the point and {MOST_DECIMALS} after it.")
        return Fraction(number.replace(",", ""))

    def fitted(self, place: Place, reading: str, value: Fraction) -> str:
        """What stands in the SQL for a new value."""
        form = forms.forms_of(self.numeral)[reading]
        number, most = form.of(value), place.typed.places
        if number < 0:
            raise Refused(f"The SQL uses {form.about}, which would be below zero.")
        if most is not None and (number * 10**most).denominator > 1:
            takes = f"at most {most} decimals" if most else "a whole number"
            raise Refused(f"The SQL takes {takes} there, and this would make it {forms.digits(number)}.")
        return forms.digits(number)


def assumptions_of(earlier: Earlier) -> list[Assumption]:
    if not earlier.written or not forms.numerals_in(earlier.answer.question):
        return []
    return list(_Finder(earlier).assumptions())


def context(text: str, start: int, end: int) -> tuple[str, str, str]:
    """A piece of a text, between the few words on either side."""
    before, after = re.sub(r"\s+", " ", text[:start]).lstrip(), re.sub(r"\s+", " ", text[end:]).rstrip()
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:].split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rsplit(" ", 1)[0] + "…"
    return before, text[start:end], after


class _Finder:
    def __init__(self, earlier: Earlier) -> None:
        self.earlier, self.question = earlier, earlier.answer.question
        self.numerals = forms.numerals_in(self.question)
        self.settled = {change.numeral: change.places for change in earlier.changes}
        self.all = [
            Place(f"{query}-{index}", result, typed, (), None)
            for query, result in enumerate(earlier.written)
            for index, typed in enumerate(typed_in(result.recipe.sql))
        ]
        taken = {key for places in self.settled.values() for key in places if places[key] != WORDS}
        self.free = [place for place in self.all if place.key not in taken]

    def assumptions(self) -> Iterator[Assumption]:
        for index, numeral in enumerate(self.numerals):
            if chosen := self.settled.get(index):
                known = ((place, chosen[place.key]) for place in self.all if place.key in chosen)
                places = [replace(place, readings=(form,), proposed=form) for place, form in known]
                # A check that a repeat dropped takes its query along, and the keys then lead elsewhere.
                if len(places) < len(chosen) or not all(_holds(place, numeral) for place in places):
                    continue
            elif places := self._numbers(index, numeral):
                places += self._words(numeral)
            if places:
                yield Assumption(index, numeral, self.question, tuple(places))

    @cached_property
    def _typed(self) -> TypedNumbers:
        citations = Citations(self.earlier.engine)
        for result in self.earlier.cited:
            citations.result(result.name)
        return TypedNumbers(Grounds(citations, self.question))

    def _numbers(self, index: int, numeral: Numeral) -> list[Place]:
        # "Double" and "by a third" cannot be given another value and stay English.
        if numeral.value is None or (numeral.kind == "multiple" and not re.search(r"\d", numeral.text)):
            return []
        places = [place for place in self.free if self._readings(numeral, place.typed)]
        if not places or not self._is_given(numeral) or self._has_more_to_it(numeral, places):
            return []
        others = [one for n, one in enumerate(self.numerals) if n != index and n not in self.settled]
        proposals = []
        for place in places:
            found = self._readings(numeral, place.typed)
            shared = any(self._readings(other, place.typed) for other in others)
            sure = len(found) == 1 and not shared and _is_plain(place.typed, places)
            proposals.append(replace(place, readings=tuple(found), proposed=found[0] if sure else None))
        if numeral.kind == "percent" and any(place.proposed for place in proposals):
            return [replace(p, proposed=LEAVE) if _is_no_percentage(p.typed) else p for p in proposals]
        return proposals

    def _readings(self, numeral: Numeral, typed: Typed) -> list[str]:
        if typed.value is None or typed.role == "setting":
            return []
        # An id or a year is matched, and an interval counts days or months.
        if typed.role == ("match" if numeral.kind == "whole" else "span"):
            return []
        return forms.readings(numeral, typed.value)

    def _is_given(self, numeral: Numeral) -> bool:
        """A year, a date or part of a name is no assumption."""
        if numeral.kind != "whole":
            return True
        return any(given.start == numeral.start for given in self._typed.given)

    def _has_more_to_it(self, numeral: Numeral, places: Sequence[Place]) -> bool:
        """Whether the SQL may also hold the number in a way that cannot be changed with it."""
        value = numeral.value
        assert value is not None
        if numeral.kind == "percent":
            # 25% may be a division by 4.
            divisors = {place.typed.value for place in self.all if place.typed.divides} - {1, 100}
            return any(divisor and divisor * min(numeral.forms) == 1 for divisor in divisors)
        if numeral.kind not in ("whole", "money") and value < 100:
            return False
        # The next band starts at 91, or at 10000.01.
        edges = [p.typed.value for p in self.all if p.typed.role in _CHOOSING and p.typed.value]
        chooses = any(place.typed.role in _CHOOSING for place in places)
        if chooses and any(0 < abs(edge - value) <= 1 for edge in edges):
            return True
        if numeral.kind != "whole":
            return False
        # "The last 3 months" may be two dates and a division by 3, and "top 5" a LIMIT.
        period = re.match(rf"[ -](?:\w+ )?{PERIOD}", self.question[numeral.end :], re.IGNORECASE)
        ranked = re.search(r"\b(?:top|bottom|first|last)[ -]$", self.question[: numeral.start], re.IGNORECASE)
        limited = any(p.typed.role == "setting" and p.typed.value == value for p in self.all)
        looks_back = re.search(r"\b(?:last|past|previous|trailing|prior) $", self.question[: numeral.start])
        return bool((period and looks_back and not chooses) or (ranked and limited))

    def _words(self, numeral: Numeral) -> Iterator[Place]:
        mentions = Mentions(self.question, numeral)
        labels = {place.typed.text for place in self.all if place.typed.role == "label"}
        columns = {
            column.name.lower()
            for result in self.earlier.needed
            for table in result.recipe.tables.values()
            for column in table.columns
        }
        for place in self.all:
            role, text = place.typed.role, place.typed.text
            if role == "name" and text.lower() not in columns and mentions.in_name(text):
                columns.add(text.lower())  # a name changes everywhere at once
                yield replace(place, readings=(WORDS,))
            elif role in ("label", "sought") and text in labels and (found := mentions.find(text)):
                sure = role == "label" and all(mention.sure for mention in found)
                yield replace(place, readings=(WORDS,), proposed=WORDS if sure else None)


def _holds(place: Place, numeral: Numeral) -> bool:
    if place.typed.value is None or numeral.value is None:
        return place.proposed == WORDS
    form = forms.forms_of(numeral).get(place.readings[0])
    return form is not None and form.of(numeral.value) == place.typed.value


def _is_plain(typed: Typed, places: Sequence[Place]) -> bool:
    """Whether nothing but the question is likely to have put the number there."""
    if typed.role in _CHOOSING:
        return typed.value not in (0, 1) and len(places) == 1
    return typed.role == "factor" and typed.value not in _COMMON


def _is_no_percentage(typed: Typed) -> bool:
    return typed.role == "factor" and typed.value in _COMMON and not typed.beside_hundred
