"""Every blueprint, by name or by the words of a question."""

import re

from agent.blueprints import budget_vs_actual, mrr_bridge
from agent.blueprints.blueprint import Blueprint
from agent.errors import Refused

BLUEPRINTS = {one.name: one for one in (mrr_bridge.BLUEPRINT, budget_vs_actual.BLUEPRINT)}


def get(name: str) -> Blueprint:
    if name not in BLUEPRINTS:
        raise Refused(f"There is no blueprint named {name!r}. The blueprints are {', '.join(BLUEPRINTS)}.")
    return BLUEPRINTS[name]


def search(question: str) -> list[Blueprint]:
    """The blueprints that fit a question, the best first."""
    words = " " + " ".join(re.findall(r"\w+", question.lower())) + " "
    scored = [(sum(f" {keyword}" in words for keyword in b.keywords), b) for b in BLUEPRINTS.values()]
    return [blueprint for score, blueprint in sorted(scored, key=lambda pair: -pair[0]) if score]
