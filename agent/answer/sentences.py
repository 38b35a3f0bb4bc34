"""Checks the typed words beside a figure against the figure."""

import re
from collections.abc import Iterator, Sequence

from agent.answer.citations import Citations, Place
from agent.answer.english import FALLING, FIGURE, RISING, ROUGHLY, TEXT
from agent.answer.numerals import CURRENCY_CODE, CURRENCY_SIGN, PERCENT, SCALE_WORD, plain
from agent.answer.phrases import side_of_budget
from agent.answer.references import Reference
from agent.errors import Refused
from connectors.core.tables import Type

# What may stand between "fell" and "by": when, or against what. "Driven by" is not part of it.
_WHEN = (
    r"(?: (?:\w+ly|again|further|back|overall|\w+[ -](?:on|over)[ -]\w+)){0,3}"
    r"(?: (?:in|on|from|since|than|over|during|between|across|against|versus|compared|this|last)"
    rf"(?: (?!\w+ed by|driven|and \w+ by|but|while|with a|offset|by )[\w{TEXT}-]+){{1,6}})?"
)
_DIRECTION = re.compile(
    rf"(?:\b(?:(?P<up>{RISING}|up|higher)|(?P<down>{FALLING}|down|lower)){_WHEN} by(?: a total of)?"
    rf"|\b(?:(?P<rose>rose|grew|increased)|(?P<fell>fell|decreased|shrank))"
    rf"|(?:\b(?:is|are|was|were|went)|,) (?:(?P<is_up>up)|(?P<is_down>down))"
    rf"|\b(?:(?P<over>over|above)|(?P<under>under|below))[ -](?:the |its )?budget by"
    rf"|\b(?:(?P<overspent>overspent|exceeded (?:the |its )?budget)|(?P<underspent>underspent)) by)"
    rf" {ROUGHLY}$",
    re.IGNORECASE,
)
_MOVING = re.compile(rf"(?i)\b(?:(?P<up>{RISING}|up)|{FALLING}|down){_WHEN},? (?P<end>from|to) $")
_GLUED_BEFORE = re.compile(
    rf"(?:\d[.,]?|{FIGURE}[.,]?|(?<![\w{TEXT}])\.|(?<![\w{FIGURE}{TEXT}])[-–]|− ?|{CURRENCY_SIGN} ?)$"
)
_GLUED_AFTER = re.compile(
    rf"[.,]?\d|(?!x\b)[^\W\d]|[ -]?(?:{PERCENT}|points\b(?! to| out))"
    rf"|[ -](?:{SCALE_WORD}|[kmb]|bn|mn|mm)s?\b(?![&-])|{CURRENCY_SIGN}",
    re.IGNORECASE | re.ASCII,
)


def directed(before: str, place: Place, reference: Reference) -> bool:
    """Whether the words before a figure give its direction. Refuses one that the cell does not bear out."""
    if not (found := _DIRECTION.search(before[-100:])):
        return False
    words = found[0].strip(", ")
    if reference.phrase:
        raise Refused(f"{reference.phrase} writes the direction itself. Remove {words!r}.")
    if found.lastgroup in ("over", "under", "overspent", "underspent"):
        side = side_of_budget(place)
        if side and side != (1 if found.lastgroup.startswith("over") else -1):
            raise Refused(f"{words!r} does not agree with the row. Let the variance filter word it.")
        return bool(side)
    if place.sign != (1 if found.lastgroup in ("up", "rose", "is_up") else -1):
        sign = {1: "positive", -1: "negative", 0: "zero or empty"}[place.sign]
        raise Refused(
            f"{words!r} does not agree with the cell, which is {sign}. Let the change or from filter write "
            "the direction, as in {{name.column|change}}."
        )
    return True


def moved(before: str, first: Place, between: str, second: Place) -> str | None:
    """A "rose from {{a}} to {{b}}" that the two cells do not bear out."""
    found = _MOVING.search(before[-100:])
    if not found or first.column.unit is not second.column.unit or min(first.sign, second.sign) < 0:
        return None
    onward = found["end"].lower() == "from"
    if not re.fullmatch(
        rf"(?: (?:in|at|on)(?: [\w{TEXT}]+){{1,3}})?,? {'to' if onward else 'from'} ", between
    ):
        return None
    start, end = (first.number, second.number) if onward else (second.number, first.number)
    if start is None or end is None or (end > start if found["up"] else end < start):
        return None
    return f"{found[0].strip()!r} does not agree with the two cells. Let the from filter write the direction."


def glued(before: str, after: str, place: Place, in_basis_points: bool) -> Iterator[str]:
    """What is typed so close to a figure that it would read as another number."""
    if in_basis_points:
        after = re.sub(r"^ (?:basis points?|bps?)\b", "", after)
    found = _GLUED_BEFORE.search(before[-3:]) or _GLUED_AFTER.match(after)
    if found or (before.endswith("+") and place.sign < 0):
        what = found[0].strip().replace(FIGURE, "another figure") if found else "+"
        yield (
            f"{what!r} next to it changes how the figure reads. A figure brings its own sign, symbol and "
            "scale: use the abs, percent or compact filter, or leave a space and a word between."
        )
    code = re.search(rf"\b({CURRENCY_CODE}) ?$", before[-5:]) or re.match(rf" ({CURRENCY_CODE})\b", after)
    if code and place.cell.currency and code[1] != place.cell.currency:
        yield f"It is in {place.cell.currency}, and not in {code[1]}."


def misnamed(
    before: str, after: str, place: Place, cited: Sequence[Place], citations: Citations
) -> str | None:
    """A typed name that belongs to another row, in a sentence that does not name the cited one."""
    before = re.split(r"[.!?;] ", before)[-1]
    sentence = before + re.split(r"[.!?;] ", after)[0]
    rows = citations.rows(place.result)
    here = [other for other in cited if other.result.id == place.result.id]
    for column in place.result.columns:
        own = place.values[column.name].value
        if (
            column.type is not Type.TEXT
            or not isinstance(own, str)
            or plain(own).casefold() in sentence.casefold()
        ):
            continue
        if any(other.column == column and other.row == place.row for other in here):
            continue
        names = {row[column.name].value for row in rows} - {other.values[column.name].value for other in here}
        for name in sorted(name for name in names if isinstance(name, str) and _leads(plain(name), before)):
            return (
                f"The sentence names {name!r}, but this cell is in the row of {own!r}. Cite the row that "
                f"is meant, or cite the name too, as in {{{{{place.result.name}[…].{column.name}}}}}."
            )
    return None


def _leads(name: str, before: str) -> bool:
    """Whether the figure is said of the name. A common word such as "churn" must open the sentence."""
    if len(name) < 3 or name.casefold() not in before.casefold():
        return False
    if name.islower():
        return bool(re.fullmatch(rf"{re.escape(name)}(?: \w+){{0,2}}:? ", before, re.IGNORECASE))
    aside = re.search(rf"\b(?:excluding|without|except|after|than|besides|from|of) {re.escape(name)}", before)
    return not aside and bool(re.search(rf"(?<!\w){re.escape(name)}(?:['’]s|:)?(?: \w+){{0,3}} \(?$", before))
