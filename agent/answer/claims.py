"""Whether a sentence offers a typed number as something that the data showed."""

import re

from agent.answer.english import FIGURE, PERIOD, RECORD, SMALL_WORD, STATING, TEXT, Setting
from agent.answer.numerals import Numeral

_SUPPOSING = re.compile(
    r"\b(?:if|unless|assum\w+|suppos\w+|would|could|were to|ask\w*|you|your|whether|scenario|case|given|basis"
    r"|threshold|cut-?off|target|goal|limit|cap|stated|quoted|premise|question|claim\w*|says?|said)\b",
    re.IGNORECASE,
)
# What comes before a number that describes something: "an 8% rise", "a cut of 15%", "at 2.9% plus $0.30".
_DESCRIBING = (
    r"\b(?:(?:an?|the)(?: (?:\w+ed|flat|full|same|extra|further|new|annual|monthly))?|that|this"
    r"|(?:an?|the) (?:\w+ ){1,2}of|(?:net|short|ahead) of|\w+ing(?: \w+){0,3}|ex\.?|vs\.?|versus"
    r"|above|below|over|under|at|with|without|after|before|plus|less|against|for|per|times) |[×÷*+−-] ?"
)
_DEFINING = re.compile(
    r"\b(?:no|none|not|if|when|where|whose|who|that|which|means?|should|must|would|either|each|every)\b",
    re.IGNORECASE,
)
_HAPPENED = (
    r"(?!accounted|explained|dominated|contributed|generated|caused)\w+ed|left|late|overdue|unpaid|open"
)


def is_supposed(numeral: Numeral, setting: Setting, about: str) -> bool:
    """Whether a number from the question is worded as the person's."""
    if setting.sentence.endswith("?") or setting.follows(r"(?:\bnot|n['’]t|\bnever|\bthan)(?: \w+){0,3} "):
        return True
    if setting.follows(STATING):
        return bool(_SUPPOSING.search(setting.opening))
    if _SUPPOSING.search(f"{about} {setting.sentence}") or setting.follows(_DESCRIBING):
        return True
    return numeral.kind == "whole" and setting.precedes(rf"[ -]{PERIOD}")


def is_defining(setting: Setting) -> bool:
    """Whether the sentence says what would count, as "an account whose MRR is zero" does."""
    return bool(_DEFINING.search(setting.opening[-60:]))


def borrows_a_threshold(numeral: Numeral, setting: Setting) -> bool:
    """Whether it states an amount by a limit of the SQL, as "revenue was over $1,000" does."""
    bounded = r"\b(?:was|is|totall?ed|came to|reached) (?:just |well )?(?:over|above|under|below|\w+ than) "
    if numeral.kind != "money" or not setting.follows(bounded) or is_defining(setting):
        return False
    return not re.search(rf"\b{RECORD}\b|[{FIGURE}{TEXT}]", setting.opening, re.IGNORECASE)


def one_counts(setting: Setting) -> bool:
    """Mostly "one customer" is "a customer". It is a count where the sentence is about how many."""
    if setting.precedes(rf" (?:in|out of) (?:every )?(?:\d|{SMALL_WORD}|twenty)| point\b(?! to| of| stands)"):
        return True
    noun = rf" (?:\w+ed |new |open |overdue )?{RECORD}\b"
    named = rf"{noun}[\w ]{{0,30}}[,:(] ?(?:{TEXT}|(?-i:[A-Z0-9]))"
    if not setting.precedes(noun) or setting.precedes(named):
        return False
    if setting.follows(r"\b(?:only|just|exactly|there (?:is|was)|we (?:have|had|lost|won|added|sent)) "):
        return True
    return setting.follows(r"^|[.:;] ") and setting.precedes(rf"{noun} (?:is |was |has )?(?:{_HAPPENED})\b")
