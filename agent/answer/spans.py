"""A length of time is a period that is spoken of, unless it is what was measured: "DSO was 56 days"."""

import re

from agent.answer import claims
from agent.answer.english import COUNTED, FALLING, MONTH, PERIOD, RISING, STATING, Setting
from agent.answer.grounds import Grounds
from agent.answer.makeup import CALENDAR
from agent.answer.numerals import Numeral

_LONGEST = 60
_USUAL_DAYS = {*range(1, 8), 10, 14, 15, 45, 60, 120, 180, *CALENDAR}
_UNIT = (
    r"(?:-?(?:, | or | and | to |[-–/])(?:\d\d?|[a-z]+)){0,3}[ -]"
    r"(?:(?:full|complete|whole|calendar|fiscal|financial|business|working|trading) )?"
)
_PLACING = (
    r"\b(?:(?<!will )(?<!would )(?<!to )last|past|next|trailing|prior|previous|first|final|latest|recent"
    r"|preceding|following|rolling|same|remaining)[ -]"
)
_MEASURE = r"(?:runway|payback|D[SPI]O|tenure|lifetime|cover(?:age)?|cycles?|streak|delay|backlog)"
_MEASURED = (
    rf"\b(?:{_MEASURE}|pays? back|break[ -]?even|average|mean|median|typically|takes?|took|lasted|stay\w*"
    r"|(?:will|would|to) last|(?:cash|money|it|that|this) lasts|runs? out|turns? over|cash for"
    r"|(?:gives?|buys?) us|consecutive|straight|in a row|late|overdue|past due|old"
    rf"|(?:{RISING}|{FALLING}) (?:in|for) \w+ {PERIOD}"
    rf"|{PERIOD} of (?:\w+ ){{0,2}}(?:cash|burn|stock|inventory|headroom|costs|spend))\b|: \w+ {PERIOD}$"
)
_MEASURED_IN_DAYS = (
    r"\b(?:pa(?:y|ys|id|ying)(?! days| dates)|settle[sd]?|collect\w*|clos(?:es?|ed)|clears?|comes? in"
    r"|arrives?|receives?|wait\w*|age[ds]?|outstanding|unpaid|open|slow\w*|fast\w*|early|sooner|later"
    r"|longer|shorter|behind|stock|inventory|cash|lag\w*)\b"
)
# A length that people set, and that no query measures.
_AGREED = r"\b(?:terms?|period|window|look-?back|horizon|notice|trial|policy|year|quarter|month) (?:is|are) "
# "The quarter's 92 days", "both quarters are complete (91 and 92 days)".
_LENGTH_OF = (
    rf"\b(?:(?:month|quarter|year)s?|Q[1-4]|{MONTH})"
    r"(?:['’]s | has | had | have | of | (?:is|are) (?:complete|full|whole) \()(?:\d+ (?:and|or) )?"
)
_SHORTER = r" (?:days? (?:shorter|longer)|(?:fewer|more) days)"


def is_span(numeral: Numeral, setting: Setting, grounds: Grounds) -> bool:
    if numeral.value in CALENDAR and setting.follows(_LENGTH_OF) and setting.precedes(r" days| and|[,.]"):
        return True
    if numeral.value in CALENDAR and setting.precedes(r" (?:(?:week|month|quarter)(?:ly|-ends?))\b"):
        return setting.follows(r"\bthe ") and not setting.precedes(rf" \w+{COUNTED}")
    if not setting.precedes(_UNIT + PERIOD):
        return _leaves_its_unit_out(numeral, setting)
    if setting.follows(rf"(?:^|[,;:] )(?:Q[1-4]|{MONTH}) (?:is|was|has|had) ") and setting.precedes(_SHORTER):
        return (numeral.value or 0) <= 3
    if setting.follows(r"\b(?:(?:cash|runway) (?:\w+ )?covers?|enough (?:\w+ )?for) (?:the next )?"):
        return False
    if setting.follows(_PLACING) and not setting.precedes(rf" {PERIOD} of {_MEASURE}"):
        return True
    if setting.precedes(rf" {PERIOD} (?:ended|ending|earlier|before|ago|to (?:\d+ )?{MONTH})"):
        return True
    if setting.precedes(rf"[ -]{PERIOD} (?:of )?{_MEASURE}"):
        return False
    if setting.follows(STATING + r"(?:(?!due |every )\w+ )?") and not setting.follows(rf"\bup to |{_AGREED}"):
        return False
    return _is_a_usual_length(numeral, setting) or (
        numeral.value in grounds.numbers
        and (
            setting.precedes("-")
            or (setting.follows(r"\ba full ") and is_unmeasured(setting))
            or setting.follows(
                r"\b(?:over|for|in|within|across|all|every|after|the|covers|spans|compares|us(?:es|ing)|on) "
            )
        )
    )


def _leaves_its_unit_out(numeral: Numeral, setting: Setting) -> bool:
    """The second length in "the last 12 months and the 12 before", or "six months against six"."""
    if not setting.precedes(r"[.,;)]|$| (?:before|after)\b") or not re.search(PERIOD, setting.opening):
        return False
    repeats = re.search(rf"(?i)\b{re.escape(numeral.text)}[ -]{PERIOD}", setting.opening)
    return setting.follows(_PLACING) or (bool(repeats) and setting.follows(r"\b(?:the|against|with) "))


def _is_a_usual_length(numeral: Numeral, setting: Setting) -> bool:
    in_days = setting.precedes(rf"{_UNIT}(?:day|hour)")
    if numeral.value not in (_USUAL_DAYS if in_days else range(_LONGEST + 1)):
        return False
    # What it describes says what it is: "a three-month average" is a window.
    if setting.precedes(
        rf"-{PERIOD} (?:\w+ )?(?:average|window|period|terms?|bands?|view|schedule|year|week)"
    ):
        return True
    if not is_unmeasured(setting):
        return False
    if not in_days:
        return True
    if setting.follows(r"\b(?:over|under|above|below|beyond|than) "):
        return False  # a threshold, which the SQL must bear out
    timed = claims.reports(setting) or re.search(_MEASURED_IN_DAYS, setting.clause, re.IGNORECASE)
    return len(setting.sentence.split()) > 4 and not timed


def is_unmeasured(setting: Setting) -> bool:
    return not re.search(_MEASURED, setting.clause, re.IGNORECASE)
