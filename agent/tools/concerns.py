"""A figure that a guard warned of is shown only if the answer says why it stands.

Code asks no more than that the answer's own words take the matter up. The review judges the reason.
"""

import re
from collections.abc import Iterator
from itertools import chain

from agent.answer import markup
from agent.answer.document import Answer, Span
from agent.context.quoting import listed, one_line
from agent.engine.engine import Engine
from agent.engine.records import Concern
from agent.errors import Refused

_NOT = r"(?:not|\w+n['’]t|never|cannot)"
_WITHOUT = r"(?:no|without|lacks?|lacking|lacked)"
_NEAR = r"\b[^.;]{0,50}?\b"
_MONEY = r"(?:amount|value|figure|price|cost|total|rate|quantity|number|entry|data|budget|actual|balance)s?"
_DATA = r"(?:data|files?|records?|rows?|tables?|ledger|exports?|extracts?|sources?|history|books|postings)"
_LEFT_OUT = r"le(?:ft|aves?|aving)\b[^.;]{0,30}\bout|omit\w*|dropp?\w*|skip\w*|ignor\w*"
_MEANT = r"meant|intend\w*|intention\w*|deliberate\w*|on purpose|purposely|by design|knowingly"

# For each kind: what the refusal asks the model to speak of, and the words that do so.
_TOPICS: dict[Concern, tuple[str, str]] = {
    Concern.BLANK: (
        "the blank or missing values",
        rf"blanks?|empty|missing|nulls?|un(?:readable|parse?able|priced|known|filled|recorded|matched|stated)"
        rf"|illegible|incomplete|gaps?|n/a|tbd|non-?numeric|{_LEFT_OUT}|{_WITHOUT}{_NEAR}{_MONEY}"
        rf"|{_NOT}{_NEAR}(?:read|readable|filled|recorded|given|stated|entered|known|numbers?|{_MONEY})"
        rf"|(?:only|that ha(?:ve|s)){_NEAR}an? {_MONEY}",
    ),
    Concern.NOT_REAL: (
        "the draft, void, failed or deleted records",
        r"void\w*|drafts?|fail\w+|delet\w+|cancel\w+|declined|unsuccessful|unissued|attempt\w*"
        rf"|(?:any|all|every|each|whatever|regardless|irrespective){_NEAR}(?:status(?:es)?|states?)",
    ),
    Concern.DROPPED: (
        "the rows that found no match",
        rf"(?:un|mis)?match\w*|un(?:mapped|assigned|allocated|linked|known|listed)|orphan\w*|missing|absent"
        rf"|counterparts?|corresponding|in both|{_LEFT_OUT}|{_WITHOUT}{_NEAR}(?:exclu|includ|count)\w+"
        rf"|exclu\w+{_NEAR}(?:{_WITHOUT}|not)|{_NOT}{_NEAR}(?:in|found|listed|appear|mapped|linked)"
        rf"|(?:only|limited to|restricted to){_NEAR}(?:with|that|which|whose|who|found|listed|present|known)",
    ),
    Concern.REPEATED: (
        "the records that are counted more than once",
        r"repeat\w*|repetition|duplicat\w+|double[- ]count\w*|twice|more than once|(?:several|multiple) times"
        r"|overlap\w*|overstat\w+|fan\w*[- ]out|once (?:for|per|under|in)|under (?:each|every|both|several)"
        rf"|(?:count|appear|includ|attribut|credit)\w*{_NEAR}(?:each|every|both|several|more than one)",
    ),
    Concern.PERIOD: (
        "where the data starts or ends",
        rf"{_DATA}{_NEAR}(?:end(?:s|ed)?|stop\w*|start\w*|begins?|began|runs?|ran|cover\w*|spans?|reach\w*"
        rf"|extends?|go(?:es)?|through|until|up to|only)|{_WITHOUT}{_NEAR}(?:{_DATA}|after|before|beyond|yet)"
        rf"|(?:latest|last|earliest|first|most recent){_NEAR}(?:{_DATA}|dated|recorded|entry|is (?:on|from))"
        r"|partial\w*|partly|part of|part[- ](?:month|quarter|year|period)|incomplete|unfinished|coverage"
        rf"|to[- ]date|so far|[mqy]td|in progress|still open|nothing|missing|cover\w* only|only cover\w*"
        rf"|{_NOT}{_NEAR}(?:yet|cover\w*|complete|full|whole|over|ended|finished|closed)",
    ),
    Concern.NO_MATCH: (
        "the value that matches nothing",
        rf"no|none|nothing|nowhere|never|neither|absent|missing|unknown|unmatched|empty|{_NOT}{_NEAR}"
        r"(?:in|any|match|occur|appear|exist|found|find|present|listed|recorded|used)",
    ),
    Concern.CURRENCY: (
        "the currencies and the rate between them",
        r"rates?|conver\w+|translat\w+|exchange|fx|currenc\w+"
        r"|(?-i:[A-Z]{3}(?: per | to |/)[A-Z]{3})|per (?:dollar|euro|pound|yen|franc)",
    ),
}


def require_reasons(answer: Answer, engine: Engine) -> None:
    """Raises `Refused`, quoting each warning that the answer leaves unexplained."""
    words = " ".join(_own_words(answer.markdown))
    owed: dict[tuple[Concern, str], dict[str, None]] = {}
    for figure in answer.figures:
        concerns = engine.results.get(figure.result_id).concerns if figure.warnings else {}
        for warning in figure.warnings:
            if warning in concerns:
                owed.setdefault((concerns[warning], warning), {})[f"{figure.result}.{figure.column}"] = None
    unmet = {key: cells for key, cells in owed.items() if not addresses(words, key[0])}
    if unmet:
        topics = dict.fromkeys(_TOPICS[concern][0] for concern, _ in unmet if concern in _TOPICS)
        lines = [f"{listed(list(cells), 150)}: {one_line(text, 300)}" for (_, text), cells in unmet.items()]
        raise Refused(
            "The answer shows figures that carry a warning, and does not say why they stand. Either mend the "
            "query so that the warning goes, or add a plain sentence that tells the reader of "
            f"{' and of '.join(topics) or 'it'}, and why that is intended. Type no count in it.\n"
            + "\n".join(f"- {line}" for line in lines)
        )


def addresses(words: str, concern: Concern) -> bool:
    patterns = [_MEANT, *_TOPICS.get(concern, ())[1:]]
    return bool(re.search(rf"(?<!\w)(?:{'|'.join(patterns)})\b", words, re.IGNORECASE))


def _own_words(markdown: str) -> Iterator[str]:
    """What the model typed and the reader will see: no cell, no result's name, no link's address."""
    for block in markup.read(markdown).blocks:
        for line in chain(*block.rows) if isinstance(block, markup.DraftTable) else [block.line]:
            yield "".join(piece.text if isinstance(piece, Span) else "…" for piece in line) + "."
