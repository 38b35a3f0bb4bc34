"""Takes parts of a blueprint's wording into a section's."""

import re
from collections.abc import Collection
from itertools import takewhile

from agent.repeat.earlier import cited_names

_REFERENCE = re.compile(r'\\.|\{\{((?:"(?:\\.|[^"\\\n])*"|(?!\}\}).)*)\}\}', re.DOTALL)
_RESULT = re.compile(r"^\s*(?:(?:table|list|chart\s+\w+)\s+(?=\w))?|\|\s*from\s+|(?P<keys>\[[^\]]*\])")


def cautions(text: str) -> list[str]:
    """What a reader must know first: the bold paragraphs between the finding and the first exhibit."""
    opening = takewhile(lambda part: not part.startswith(("{{table", "{{chart", "#")), text.split("\n\n")[1:])
    return [part for part in opening if part.startswith("**")]


def prefixed(text: str, prefix: str) -> str:
    """Citing the results that a blueprint made under that prefix."""

    def renamed(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return "{{" + _RESULT.sub(lambda start: start["keys"] or start[0] + prefix, found[1]) + "}}"

    return _REFERENCE.sub(renamed, text)


def without(text: str, paragraphs: Collection[str], tables: Collection[str]) -> str:
    """Less those paragraphs and those results' tables. A heading goes with a table that it only leads to."""
    kept: list[str] = []
    for part in text.split("\n\n"):
        if part.startswith("{{table") and cited_names(part)[0] in tables:
            words = list(takewhile(lambda one: "{{" not in one, reversed(kept)))
            if headings := [place for place, one in enumerate(words, 1) if one.startswith("#")]:
                del kept[-headings[0] :]
        elif part not in paragraphs:
            kept.append(part)
    return "\n\n".join(kept)
