"""Brings the many ways of typing a schedule down to a few. Only words that change nothing are dropped."""

import re
from calendar import day_name
from collections.abc import Callable

from agent.conventions.spelling import MONTH, MONTHS

WEEKDAYS = [name.lower() for name in day_name]
WEEKDAY = "|".join(WEEKDAYS)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_WORDS = {
    **{day[:length]: day for day in WEEKDAYS for length in (3, 4, 5)},
    **{f"{day}s": day for day in WEEKDAYS},
    **{month[:3]: month for month in MONTHS},
    **{word: f"{n}th" for n, word in enumerate(_ORDINALS.split(), 1)},
    **{word: str(n) for n, word in enumerate(_COUNTS.split(), 1)},
    **dict.fromkeys(("wd", "bd", "workday", "workdays"), "working day "),
    **dict.fromkeys(("business", "work", "banking"), "working"),
    **dict.fromkeys(("through", "thru"), "to"),
    **dict.fromkeys(("noon", "midday"), "12pm"),
    **dict.fromkeys(("yearly", "annually", "annual"), "every year"),
    **{f"{unit}ly": f"every {unit}" for unit in ("hour", "week", "month", "quarter")},
    **{"daily": "every day", "everyday": "every day", "each": "every", "midnight": "12am"},
    **{"days": "day", "weekdays": "weekday", "weekends": "weekend", "mornings": "morning"},
    **{"weds": "wednesday", "sept": "september", "qtr": "quarter", "financial": "fiscal"},
    **{"final": "last", "penultimate": "2th last", "thirtieth": "30th"},
    **{"eom": "month end", "eoq": "quarter end", "monthend": "month end"},
}
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"\b([ap])\.m\b\.?|(?<=\d)([ap])\.m\b\.?", r"\1\2m"),
    (r"(?<=\d)(?:st|nd|rd)\b", "th"),
    (r"\btwenty[ -](?=[1-9]th)", "2"),
    (r"\bthirty[ -](?=1th)", "3"),
    (r"\bm-f\b", "monday to friday"),
    (r"(?<=.)@", " at "),
    (r"(?<=\d)h(?=\d\d\b)", ":"),
    # Without "at" or a leading zero, four digits may be a year.
    (r"(\bat \d\d|\b0\d)(?=\d\d\b(?! \d))", r"\1:"),
    (r"(?<=day) *(\d\d?) ?[-–] ?(?=\d\d?\b(?![:.]\d| ?[ap]m)|working day)", r" \1 to "),
    # A comma joins days, but a space does not: the 9 of "WD3 9" may be a time.
    (r"(?<![\d:.])(?<!at )(\d\d?), ?(?=\d\d?(?:,|$| and | of | at | ?th))", r"\1 and "),
    (rf"\b({WEEKDAY}) ?[-–] ?(?={WEEKDAY})", r"\1 to "),
    (r"(?<=[a-z])-(?=[a-z])", " "),
    (r"(?<=day) *\+ *(?=\d)", " "),
    (r"&", " and "),
    (rf"(?<=day) ?/ ?(?={WEEKDAY})", " and "),
    (r",|\.$|\bthe\b|\bon\b| o'clock\b", " "),
    (r"\s+", " "),
    (r"(?<=\d) ?in morning", "am"),
    (r"(?<=\d) ?in (?:afternoon|evening)", "pm"),
    (r"(?<=\d) (?=[ap]m\b)", ""),
    (r"\b12 12pm", "12pm"),
    (r"^ ?from (?=\w+day to )", ""),
    (r"\bonce (?:a|per|every) ", "every "),
    (r"\bof (?:following|next|new) (?=month|quarter|year)", "of "),
    (r"(?<=day) following (?=.*end)", " after "),
    (r"^((?:\w+ )?\w+ end) ?(?:\+|plus) ?(\d\d? (?:\w+ )?day)\b", r"\2 after \1"),
    (r"\bnext to last\b|\blast but 1\b", "2th last"),
    (r"\bevery morning", "every day morning"),
    (r"\b(?:fiscal|accounting) period\b|\bperiod\b", "fiscal month"),
    (r"\b(\d+)th (?:to |from )?last\b", r"\1thlast"),
    (r"\b(?:start|beginning) of\b", "1th day of"),
    (r"\b(?:at )?end of\b", "last day of"),
    (r"\bat (?=1th day of|(?:\w+ )?(?:month|quarter|year) end)", ""),
    (r"(?<=day) (?:of|in) (?=(?:\w+ ){0,2}(?:week|month|quarter|year))", " of "),
    (r"(?<=\d) to working day (?=\d)", " to "),
    (r"(?<=\d) (?:and )?working day (?=\d\d?(?: |$))", " and "),
    (rf"\b(?:of|in) (?=(?:{MONTH})\b)", ""),
    (r"\s+", " "),
    (r"(?<=day )(\d\d?) to (\d\d?)(?= |$)", lambda found: _run(int(found[1]), int(found[2])) or found[0]),
    (
        r"\b1th (\d\d?) ((?:working )?day)\b",
        lambda found: f"{found[2]} {_run(1, int(found[1])) or found[0]}",
    ),
)


def _run(first: int, last: int) -> str:
    return " and ".join(map(str, range(first, last + 1)))


def plain(text: str) -> str:
    words = re.sub("[a-z]+", lambda word: _WORDS.get(word[0], word[0]), text.lower().replace("’", "'"))
    for pattern, replacement in _REWRITES:
        words = re.sub(pattern, replacement, words)
    return words.strip()
