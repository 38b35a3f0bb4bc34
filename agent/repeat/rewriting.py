"""Gives assumptions their new values in the SQL, the question and the wording."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from agent.answer.document import Answer, Grid, Prose
from agent.engine.records import Result
from agent.engine.sql.expressions import identifier, quote
from agent.errors import Refused
from agent.repeat import forms
from agent.repeat.assumptions import WORDS, Assumption, Place, assumptions_of, context
from agent.repeat.earlier import Earlier
from agent.repeat.event import Change, Edit
from agent.repeat.literals import uses_of
from agent.repeat.mentions import Mentions, Replacement, replaced

_REFERENCE = re.compile(r'((?<!\\)\{\{(?>(?:"(?>(?:\\.|[^"\\\n])*)"|(?!\}\}).)*)\}\})', re.DOTALL)
QUOTED = r'"(?:\\.|[^"\\])*"' + r"|'(?:\\.|[^'\\])*'|“[^”]*”"
_PIECE = re.compile(
    rf"(?P<lead>:\s*|\btitle\s*=\s*)(?P<title>{QUOTED})|{QUOTED}|(?<==)[^,\]\"'“]+(?=[,\]])|\w+"
)


class Rewrite:
    def __init__(self, earlier: Earlier, changes: Sequence[Change]) -> None:
        self._earlier, self._asked = earlier, _marked_as_asked(earlier.answer)
        offered = {assumption.index: assumption for assumption in assumptions_of(earlier)}
        self._values: list[tuple[Assumption, Fraction]] = []
        self._sql: dict[str, list[Replacement]] = defaultdict(list)
        self.renamed: dict[str, str] = {}
        """The new text of each label and column name."""
        self.doubtful = False
        """Whether the wording has a number that may or may not be one that was changed."""

        worded: dict[str, tuple[Place, list[Replacement]]] = {}
        for change in changes:
            assumption = offered.get(change.numeral)
            places = {place.key: place for place in assumption.places} if assumption else {}
            if not assumption or any(
                k not in places or f not in places[k].readings for k, f in change.places.items()
            ):
                raise Refused("The answer has no such assumption. Open it again, and choose afresh.")
            value = assumption.read(change.value)
            self._values.append((assumption, value))
            for key, reading in change.places.items():
                place = places[key]
                if reading == WORDS:
                    worded.setdefault(key, (place, []))[1].extend(_in_words(assumption, place, value))
                else:
                    self._put(place, assumption.fitted(place, reading, value))
        for place, replacements in worded.values():
            self._rename(place, replaced(place.typed.text, replacements))
        self.wording = "".join(
            self._reference(part) if index % 2 else self._words(part)
            for index, part in enumerate(_REFERENCE.split(earlier.wording))
        )

    @property
    def question(self) -> str:
        """All that people said, as an answer keeps it."""
        return self.reworded(self._earlier.answer.question)

    def reworded(self, start: str) -> str:
        """Takes the start of those words, such as the run's own question."""
        new = [
            (a.numeral.start, a.numeral.end, forms.reworded(a.numeral, value)) for a, value in self._values
        ]
        return replaced(start, [one for one in new if one[1] <= len(start)])

    @property
    def summary(self) -> str:
        return ", and ".join(
            f"{forms.reworded(a.numeral, v)} in place of {a.numeral.text}" for a, v in self._values
        )

    def sql(self, result: Result) -> str:
        return replaced(result.recipe.sql, self._sql[result.id])

    def purpose(self, result: Result) -> str:
        text, sure = self._carried(result.purpose)
        return text if sure else ""

    def check_name(self, name: str) -> str:
        text, sure = self._carried(name)
        return text if sure else f"{text} [named before an assumption was changed]"

    def edits(self) -> Iterator[Edit]:
        for result in self._earlier.written:
            for start, end, new in sorted(set(self._sql[result.id])):
                before, old, after = context(result.recipe.sql, start, end)
                yield Edit(result.name, before, old, new, after)

    def _put(self, place: Place, text: str) -> None:
        held = self._sql[place.result.id]
        if any(start == place.typed.start for start, _, _ in held):
            raise Refused(f"The {place.typed.text} in {place.result.name} cannot be two assumptions at once.")
        held.append((place.typed.start, place.typed.end, text))

    def _rename(self, place: Place, text: str) -> None:
        old = place.typed.text
        self.renamed[old] = text
        if place.typed.role != "name":
            self._put(place, quote(text))
            return
        for result in self._earlier.written:
            sql = result.recipe.sql
            if any(uses_of(text, sql)) and text != old:
                raise Refused(f"The column {old} would be named {text}, and the SQL has that name already.")
            for start, end in uses_of(old, sql):
                self._sql[result.id].append((start, end, identifier(text) if sql[start] == '"' else text))

    def _words(self, text: str) -> str:
        text, sure = self._carried(text)
        self.doubtful |= not sure
        return text

    def _carried(self, text: str) -> tuple[str, bool]:
        replacements, sure = [], True
        for assumption, value in self._values:
            for mention in Mentions(assumption.question, assumption.numeral).find(text):
                # The 10 of "top 10" is not 10%, unless the answer marked it as the question's.
                other = mention.numeral.kind == "whole" != assumption.numeral.kind
                if mention.sure and mention.form.of(value) >= 0:
                    replacements.append(mention.replacement(value))
                elif not other or mention.numeral.text in self._asked:
                    sure = False
        return replaced(text, replacements), sure

    def _reference(self, source: str) -> str:
        renamed = {old.lower(): new for old, new in self.renamed.items()}

        def piece(found: re.Match[str]) -> str:
            if found["title"]:
                title, sure = self._carried(found["title"])
                # A heading that cannot be trusted gives way to the column's own name.
                return found["lead"] + title if sure else ""
            text = found[0].strip()
            bare = re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(QUOTED, text) else text
            if (new := renamed.get(bare.lower())) is None:
                return found[0]
            return new if re.fullmatch(r"\w+", new) else '"' + re.sub(r'(["\\])', r"\\\1", new) + '"'

        return _PIECE.sub(piece, source)


def _in_words(assumption: Assumption, place: Place, value: Fraction) -> list[Replacement]:
    mentions = Mentions(assumption.question, assumption.numeral)
    if place.typed.role == "name":
        return mentions.in_name(place.typed.text, value)
    return [mention.replacement(value) for mention in mentions.find(place.typed.text)]


def _marked_as_asked(answer: Answer) -> set[str]:
    lines = [block.spans for block in answer.blocks if isinstance(block, Prose)]
    for grid in (block for block in answer.blocks if isinstance(block, Grid)):
        lines += [*(heading.spans for heading in grid.headings), *(c for row in grid.rows for c in row.cells)]
    return {span.text for line in lines for span in line if span.style == "assumption"}
