"""Runs a blueprint beside another in one run, and says whose each of its notes and checks is."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from agent.answer import markup
from agent.answer.compose import literal
from agent.answer.document import Check
from agent.blueprints.blueprint import Outcome
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.repeat.earlier import cited_names
from agent.storage import Results
from agent.threads.names import free_prefixes, within
from agent.variance import excerpts

_AGAINST = {"Period: ": "Against: ", "As at ": "Against ", "Amounts: ": "Against: "}


@dataclass(frozen=True)
class Side:
    """What the section's own blueprint is set against."""

    prefix: str
    checks: Sequence[Check] = ()
    cautions: Sequence[str] = ()
    """As paragraphs."""


def apart(engine: Engine, reword: Callable[[str], str], prefix: str = "") -> Engine:
    """An engine whose results have a prefix of their own. A line of basis that the run has not yet had is
    reworded, or dropped if that gives nothing, since under the answer it would seem to be of every figure."""
    names = engine.results.names()
    said = {line for name in names for line in engine.result(name).recipe.basis}
    noted = _Noted(engine.results, lambda line: line if line in said else reword(line))
    return within(prefix or next(free_prefixes(names)), replace(engine, results=noted))


def as_other(name: str) -> Callable[[str], str]:
    """Rewords the basis of the period of that name."""

    def reword(line: str) -> str:
        start = next((one for one in _AGAINST if line.startswith(one)), None)
        return _AGAINST[start] + line.removeprefix(start) if start else f"For {name}: {line}"

    return reword


def side_of(other: Outcome, engine: Engine, name: str, own: Outcome) -> Side:
    """`engine` is the one that `other` was run on."""
    said, titles = excerpts.cautions(own.text), {check.name for check in own.checks}
    cautions = [
        excerpts.prefixed(one, engine.prefix)
        for one in excerpts.cautions(other.text)
        if one not in said or "{{" in one
    ]
    # Its answer is not shown, and so the warnings of what that cites would not be.
    known = {warning for result in own.results for warning in result.warnings}
    cautions += [literal(one) for one in dict.fromkeys(_warnings(other.text, engine)) if one not in known]
    checks = [
        replace(check, name=f"{check.name}, for {name}")
        if check.name in titles or not (check.passed or name.removeprefix("the ") in check.name)
        else check
        for check in other.checks
    ]
    return Side(engine.prefix, checks, [f"For {literal(name)}: {one}" for one in cautions])


def _warnings(text: str, engine: Engine) -> Iterator[str]:
    """Those of the results that it cites, but for any that are only of columns which it does not show."""
    sources = markup.read(text).sources
    words = {word for source in sources for word in _words(source)}
    whole = {one.split()[1] for one in sources if re.match(r"\s*table\s+\w", one) and "columns=" not in one}
    for name in cited_names(text):
        result = engine.result(name)
        shown = [one for one in result.columns if name in whole or set(_words(one.name)) <= words]
        hidden = {warning for one in result.columns for warning in one.warnings}
        hidden -= {warning for one in shown for warning in one.warnings}
        yield from (warning for warning in result.warnings if warning not in hidden)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


@dataclass(frozen=True)
class _Noted:
    results: Results
    reword: Callable[[str], str]

    def add(self, result: Result) -> None:
        basis = tuple(filter(None, map(self.reword, result.recipe.basis)))
        self.results.add(replace(result, recipe=replace(result.recipe, basis=basis)))

    def get(self, id: str) -> Result:
        return self.results.get(id)

    def latest(self, name: str) -> Result | None:
        return self.results.latest(name)

    def names(self) -> Sequence[str]:
        return self.results.names()
