"""Tells a typed amount, rate or count from the numbers that honest prose needs."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from agent.answer import claims, numerals
from agent.answer.english import (
    COUNTED,
    FALLING,
    MONTH,
    PERIOD,
    RECORD,
    RISING,
    SMALL_WORD,
    STATING,
    YEAR,
    Setting,
    ordinary,
)
from agent.answer.grounds import Grounds
from agent.answer.makeup import CALENDAR
from agent.answer.numerals import CURRENCY_CODE, Numeral

_LONGEST_SPAN = 60
# Where a number of months is the finding itself.
_MEASURED_IN_TIME = (
    r"\b(?:runway|payback|pays? back|tenure|lifetime|average|mean|median|typically|takes?|took|lasts|lasted"
    r"|(?:will|would|to) last|stay\w*|cover(?:age)?|cycle|streak|consecutive|straight|in a row|late|overdue"
    rf"|(?:{RISING}|{FALLING}) (?:in|for) \w+ {PERIOD})\b|: \w+ {PERIOD}$"
)
# "The quarter's 92 days", "both quarters are complete (91 and 92 days)".
_LENGTH_OF = (
    rf"\b(?:(?:month|quarter|year)s?|Q[1-4]|{MONTH})"
    r"(?:['’]s | has | had | have | of | (?:is|are) (?:complete|full|whole) \()(?:\d+ (?:and|or) )?"
)
_LATE = rf"[ -]{PERIOD} (?:past due|overdue|late|old)"
# "2024 sales were {{...}}" has a year, and "2024 invoices were sent" a count.
_AMOUNTED = r" (?:came to|total?led|rose|fell|grew|(?:were|are)(?! [a-z]+\b))"
_BOUND = r"(?:threshold|cut-?off|limit|floor|cap|tolerance|minimum|maximum)"
_IDENTIFIED = (
    rf"{RECORD}|acct\.?|a/c|code|entry|note|memo|page|sheet|cell|column|table|figure|cent(?:re|er)|dept\.?|fund"
    r"|class|plan|tier|level|stage|phase|version|step|section|part|form|schedule|batch|cheque|check|store"
    r"|entity|project|region|cohort|scenario|option|day|week|month|quarter|period|year|id|number|no\.|ref\.?"
    r"|PO|GL|SKU|ASC|ASU|IFRS|IAS|ISO|FRS"
)


@dataclass(frozen=True)
class Verdict:
    asked: list[Numeral]
    """The person's own numbers, to be marked as such."""
    refused: list[Numeral]
    stated: list[Numeral]
    """The person's own numbers, worded as if the data had shown them."""


class TypedNumbers:
    def __init__(self, grounds: Grounds) -> None:
        self.grounds = grounds
        question = numerals.plain(grounds.question)
        self.given = [n for n in self._unusual(question) if not self._is_label(n, Setting(question, n))]

    def judge(self, text: str, about: str = "") -> Verdict:
        """`about` is what heads the row and the column of a table's cell."""
        text = numerals.plain(text)
        verdict = Verdict([], [], [])
        for numeral in self._unusual(text):
            setting = Setting(text, numeral)
            if self._is_label(numeral, setting) or _enumerates(text, numeral):
                continue
            asked = self._is_asked(numeral)
            if not asked and self._counts_what_is_shown(numeral, setting):
                continue
            if self._is_limit(numeral, setting) and (
                asked or not claims.borrows_a_threshold(numeral, setting)
            ):
                if asked and numeral.kind != "whole":
                    verdict.asked.append(numeral)
            elif not asked:
                verdict.refused.append(numeral)
            elif not claims.is_supposed(numeral, setting, about):
                verdict.stated.append(numeral)
            else:
                verdict.asked.append(numeral)
        return verdict

    def asked_for(self, constant: Decimal | Fraction) -> Numeral | None:
        """The number in the question of which a constant in SQL is a form."""
        return next((given for given in self.given if abs(Fraction(constant)) in _equal_forms(given)), None)

    def is_edge(self, numeral: Numeral) -> bool:
        """A band that ends at 30 is followed by one that starts at 31."""
        steps = (0,) if numeral.kind == "percent" else (0, 1, -1)
        return any(form + step in self.grounds.edges for form in numeral.forms for step in steps)

    def _unusual(self, text: str) -> list[Numeral]:
        if not (found := numerals.find(text)):
            return []
        usual = ordinary(text)
        return [n for n in found if not any(start <= n.start and n.end <= end for start, end in usual)]

    def _is_asked(self, numeral: Numeral) -> bool:
        written = {min(numeral.forms)} if numeral.forms else set()
        for given in self.given:
            if "money" in (numeral.kind, given.kind) and {numeral.kind, given.kind} & {"percent", "multiple"}:
                continue
            if written & _equal_forms(given) or (numeral.kind == "percent" and numeral.value == given.value):
                return numeral.value is not None
        return False

    def _is_label(self, numeral: Numeral, setting: Setting) -> bool:
        if numeral.text.lower() == "one":
            return not claims.one_counts(setting)
        if numeral.text.lower() == "zero":
            return claims.is_defining(setting) and not setting.precedes(COUNTED)
        return (
            self._is_year(numeral, setting)
            or self._is_id(numeral, setting)
            or self._is_name(numeral, setting)
        )

    def _counts_what_is_shown(self, numeral: Numeral, setting: Setting) -> bool:
        """A word that counts a cited result's rows is true of it: "all three tiers", "these five"."""
        if not re.fullmatch(SMALL_WORD, numeral.text, re.IGNORECASE) or setting.precedes(" points"):
            return False
        if setting.follows(r"\b(?:the|these|those|all|other|next) "):
            shown = numeral.value in self.grounds.sizes | self.grounds.ranks | self.grounds.numbers
            return shown and not setting.precedes(rf" days| {PERIOD} of runway")
        return (
            numeral.value in self.grounds.sizes
            and setting.precedes(r"(?: \w+)? \w+[^\Ws]s\b")
            and not setting.precedes(rf"{COUNTED}|(?: \w+)? (?:{PERIOD}|{RECORD}s)")
        )

    def _is_year(self, numeral: Numeral, setting: Setting) -> bool:
        if not re.fullmatch(YEAR, numeral.text) or setting.follows(r"(?<![\w'’])[-−+]"):
            return False
        age = self.grounds.citations.engine.today.year - int(numeral.text)
        in_hand = self.grounds.mentions(numeral.text)
        if setting.follows(
            rf"\b(?:in|since|during|until|through|before|after|year|fiscal|calendar|{MONTH}\.?,?) "
        ):
            # "In March 2000 invoices were sent" reads both ways, so the year must be a likely one.
            return not setting.precedes(COUNTED) or in_hand or -1 <= age <= 10
        if setting.follows(rf"\b(?:early|late|mid|(?:start|end|half|quarter|all|{MONTH}) of)[ -]"):
            return True
        if setting.follows(STATING) and not setting.follows(r"\byear\b[^.]*"):
            return False
        if setting.follows(r"\b(?:total|sum|amount|balance|count):? ") and setting.precedes(r"\.?$"):
            return False
        if setting.precedes(COUNTED) and not setting.follows(r"\b(?:the|for|of|all|our|its|their|your) "):
            if setting.precedes(COUNTED + _AMOUNTED):
                return in_hand or -1 <= age <= 10
            subject = setting.follows(r"(?:^|[.,:;] |\b(?:and|but|because|as|so|while|only) )")
            return (
                in_hand and subject and setting.precedes(COUNTED + r" (?!were|are|have|had|\w+ed\b|left)\w")
            )
        nearby = (str(int(numeral.text) + step) for step in (0, 1, -1))
        return -5 <= age <= 20 or any(map(self.grounds.mentions, nearby))

    def _is_id(self, numeral: Numeral, setting: Setting) -> bool:
        if not numeral.text[0].isdigit() or numeral.kind in ("money", "percent"):
            return False
        if setting.follows(r"[^\W\d][\w/-]*"):
            start = re.split(r"[^\w/-]", setting.before)[-1]
            word = start + numeral.text + re.split(r"[^\w/-]", setting.after)[0]
            coded = re.match(r"[A-Z]+(?:[-/][A-Z]+)*[-/]\d|[A-Z]{2,}\d|[A-Zvp]\d\d?(?!\d)", word)
            amount = re.match(rf"(?:{CURRENCY_CODE}|MRR|ARR|X)[-/]?\d", word)
            if (coded and not amount and numeral.kind == "whole") or self.grounds.mentions(word):
                return True
        if setting.follows(r"\b(?:v|version |section |note )") and re.fullmatch(
            r"\d\d?(\.\d\d?)+", numeral.text
        ):
            return True
        if re.fullmatch(r"[1-9]\.0", numeral.text) and setting.follows(r"\b(?-i:[A-Z]{4,}) "):
            return True
        if numeral.kind != "whole" or setting.precedes(COUNTED):
            return False
        if setting.follows(
            r"\b(?:per|each|a|an|average|we|they) \w+ |\b(?:this|last|that|next) " + f"{PERIOD} "
        ):
            return False
        if setting.precedes(rf" (?:a|per|each) {PERIOD}| {PERIOD}(?! end)"):
            return False
        if setting.follows(rf"\b{PERIOD} ") and len(numeral.text) > 2:
            return False
        if setting.follows(rf"#|\b(?:{_IDENTIFIED}) #?(?:\d+-)*|\w\.\w{{3,4}}:(?:\w+!)?"):
            return True
        if setting.follows(r"\b(?:rank|position|place|step|row|note)s? (?:\d\d?(?:, | and | to |[-–]))*"):
            return len(numeral.text) <= 2
        noun = re.search(r"(\w{3,}?)s? (?:\d+(?:, | and | or ))*$", setting.before)
        if noun and self.grounds.labels(noun[1], numeral.text):
            return True
        listed = rf"\b(?:{_IDENTIFIED})(?:e?s \(?| )(?:\d+(?:, and |, | and | or | to | ?[-–] ?))*"
        return setting.follows(listed) and self.grounds.mentions(numeral.text)

    def _is_name(self, numeral: Numeral, setting: Setting) -> bool:
        """3M, Studio 54, Five Guys: the number and what stands next to it are a source's own words."""
        if numeral.kind in ("money", "percent"):
            return False
        head = re.split(r"[^\w&-]", setting.before)[-1]
        tail = re.split(r"[^\w&-]", setting.after)[0]
        word = head + numeral.text + tail
        if re.search(r"\d", word) and re.search(r"[^\W\d]", word) and self.grounds.names(word):
            return True
        if word[0].isupper() and self.grounds.names(word, whole=True):
            return True
        last = re.search(r"[^\W\d][\w&.]* $", setting.before.removesuffix(head))
        following = re.match(r" [^\W\d][\w&]*", setting.after.removeprefix(tail))
        phrases = [last[0] + word if last else "", word + following[0] if following else ""]
        return any(phrase != phrase.lower() and self.grounds.names(phrase) for phrase in phrases)

    def _is_limit(self, numeral: Numeral, setting: Setting) -> bool:
        if numeral.kind == "whole" and (self._is_rank(numeral, setting) or self._is_span(numeral, setting)):
            return True
        if numeral.kind == "percent" and numeral.value and setting.follows(r"\b(?:top|bottom) "):
            # A decile is ntile(10).
            return bool({*numeral.forms, 100 / numeral.value} & self.grounds.numbers)
        if self._in_band(numeral, setting) or self._is_method(numeral, setting):
            return True
        if not numeral.forms & self.grounds.edges:
            return setting.precedes(r"\+| ?\w* or more") and self.is_edge(numeral)
        return (
            setting.follows(
                r"\b(?:over|above|under|below|beyond|past|within|exceed(?:s|ing)?|than|at least|at most|up to"
                rf"|{_BOUND}(?: of| is|:)?) |[<>≤≥]=? ?"
            )
            and (numeral.value == 1 or not self._counts_records(numeral, setting))
        ) or setting.precedes(
            rf"\+|{_LATE}|(?:[ -]\w+)? (?:(?:or|and) (?:more|less|fewer|over|above|under|below|older|longer)"
            rf"|{_BOUND}|mark|bucket|band)\b"
        )

    def _counts_records(self, numeral: Numeral, setting: Setting) -> bool:
        """Whether it is "over 90 customers", and not the "over 50 seats" by which the SQL chose rows."""
        counted = re.match(COUNTED, setting.after, re.IGNORECASE)
        return counted is not None and not self.grounds.bounds(counted[0].split()[-1][:-1], numeral.value)

    def _is_rank(self, numeral: Numeral, setting: Setting) -> bool:
        best = r"(?:largest|biggest|smallest|highest|lowest|oldest|newest|latest|best|worst)"
        return numeral.value in self.grounds.ranks and (
            setting.follows(rf"\b(?:top|bottom|first|last|next|{best})[ -]")
            or setting.precedes(rf" (?:{best}|most)\b")
        )

    def _is_span(self, numeral: Numeral, setting: Setting) -> bool:
        """The length of a period that is spoken of, which "DSO was 56 days" is not."""
        listed = r"(?:-?(?:, | or | and | to )(?:\d\d?|[a-z]+)){0,3}"
        kinds = r"(?:(?:full|complete|whole|calendar|fiscal|financial|business|working|trading) )?"
        if not setting.precedes(rf"{listed}[ -]{kinds}{PERIOD}"):
            return False
        if setting.follows(
            r"\b(?:(?<!will )(?<!would )(?<!to )last|past|next|trailing|prior|previous|first|final|latest"
            r"|recent|preceding|following|rolling|same)[ -]"
        ) or setting.precedes(rf" {PERIOD} (?:ended|ending|earlier|before|ago|to (?:\d+ )?{MONTH})"):
            return True
        if numeral.value in CALENDAR and setting.follows(_LENGTH_OF):
            return True
        stated = setting.follows(STATING + r"(?:\w+ )?") and not setting.follows(r"\bup to ")
        if stated or setting.precedes(rf"[ -]{PERIOD} (?:of )?runway"):
            return False
        if (numeral.value or 0) <= _LONGEST_SPAN and not setting.precedes(
            rf"{listed}[ -]{kinds}(?:day|hour)"
        ):
            clause = re.split(r"[,;] ", setting.opening)[-1] + re.split(r"[.,;] ", setting.after)[0]
            if not re.search(_MEASURED_IN_TIME, clause, re.IGNORECASE):
                return True
        return numeral.value in self.grounds.numbers and (
            setting.precedes("-")
            or setting.follows(
                r"\b(?:over|for|in|within|across|all|every|after|the|covers|spans|compares|us(?:es|ing)|on) "
            )
        )

    def _is_method(self, numeral: Numeral, setting: Setting) -> bool:
        """The twelve of "ARR is MRR times twelve"."""
        if numeral.value not in self.grounds.numbers or numeral.value not in {*CALENDAR, 100, 1000}:
            return False
        if setting.follows(r"(?:\btimes|\b(?:multipl|divid)\w+(?: \w+)? by|[×÷*]| [x/]) ?"):
            return numeral.kind != "money" and numeral.kind != "percent"
        return numeral.kind == "multiple" and setting.precedes(
            r" (?:(?-i:[A-Z]{3})|month|\w+['’]s (?-i:MRR))"
        )

    def _in_band(self, numeral: Numeral, setting: Setting) -> bool:
        opens = setting.precedes(r"(?: ?[-–] ?| to )\W?\d") or (
            setting.follows(r"\bbetween ") and setting.precedes(r" and \W?\d")
        )
        closes = setting.follows(r"\d[%km]?(?: ?[-–] ?| to )|\bbetween \S+ and ")
        if self._counts_records(numeral, setting):
            return False
        moved = setting.follows(rf"\bfrom |{STATING}") and not setting.follows(r"\b(?:bucket|band) \w+ ")
        if opens and moved and not setting.precedes(rf".{{1,12}}{_LATE}"):
            return False
        if closes and numeral.value is not None and numeral.value / 100 in self.grounds.edges:
            return numeral.kind == "percent" or self.is_edge(numeral)
        if opens and setting.precedes(r"\S*(?: to \S+)?%") and numeral.value is not None:
            return numeral.value in (0, 1) or bool({numeral.value, numeral.value / 100} & self.grounds.edges)
        return (opens and numeral.value in (0, 1)) or ((opens or closes) and self.is_edge(numeral))


def _equal_forms(given: Numeral) -> set[Fraction]:
    """15% is also 0.15, and what is left after taking it off or adding it on."""
    if given.value is None or given.kind in ("money", "whole"):
        return given.forms
    share = min(given.forms)
    if given.kind == "multiple":
        return {share, abs(1 - share), *([1 / share] if share else [])}
    if given.kind == "decimal" and share >= 2:
        return given.forms
    shares = {share, abs(1 - share), 1 + share}
    return given.forms | shares | {100 * each for each in shares}


def _enumerates(text: str, numeral: Numeral) -> bool:
    """The (2) of "(1) this and (2) that". One alone could be a negative amount."""
    if not re.fullmatch(r"\([1-9]\) [^\W\d]", text[max(0, numeral.start - 1) : numeral.end + 3]):
        return False
    return all(f"({number}) " in text for number in range(1, max(int(numeral.text), 2) + 1))
