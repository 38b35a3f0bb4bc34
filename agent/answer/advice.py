"""How to mend a typed number, which depends on what it seems to be."""

from agent.answer.english import COUNTED, PERIOD, PLURAL, STATING, Setting
from agent.answer.numerals import Numeral

_CITE = "cite the cell, as in {{name.column}}"


def mend(text: str, numeral: Numeral) -> str:
    setting = Setting(text, numeral)
    if numeral.text.lower() in ("zero", "0"):
        return f"A zero is a finding too: compute it, with coalesce(…, 0), and {_CITE}."
    if numeral.kind == "multiple":
        return f"Compute the ratio in SQL and {_CITE}, or write {{{{a.x|from b.x}}}} for the change."
    if setting.follows(r"\b(?:top|bottom) "):
        return "Cite a result whose SQL has that LIMIT, or show a table with that limit=."
    if setting.follows(r"\b(?:over|above|under|below|beyond|than|within|at least|at most|between) "):
        return (
            "A threshold can be typed only as the question or the SQL of a cited result has it. If it is a "
            f"finding, compute it and {_CITE}."
        )
    if setting.precedes(rf"[ -]{PERIOD}"):
        return f"If that time was measured, compute it and {_CITE}. If it is a period, give its dates."
    if numeral.kind == "whole" and setting.precedes(rf"{COUNTED}|{PLURAL}"):
        return f"Count them in SQL and {_CITE}, or leave the number out."
    if numeral.kind == "whole" and not setting.follows(STATING):
        return (
            f"If it is a quantity, compute it and {_CITE}. If it is a name or an id, cite a cell that holds "
            "it, or put its noun first, as in 'account 4000'."
        )
    return f"Compute it in SQL and {_CITE}, or say it without a number."
