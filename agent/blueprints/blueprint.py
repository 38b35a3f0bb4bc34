"""What a blueprint is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from agent.answer.document import Check
from agent.blueprints.parameters import Parameters
from agent.blueprints.watch import Watch
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused
from agent.repeat.earlier import cited_names
from agent.validation import problems


@dataclass(frozen=True)
class Outcome:
    results: tuple[Result, ...]
    """Those worth citing, the main one first."""
    checks: tuple[Check, ...]
    text: str
    """A finished answer, in Markdown with references."""


@dataclass(frozen=True)
class Blueprint:
    name: str
    title: str
    about: str
    keywords: tuple[str, ...]
    """The starts of words and phrases that a question for it would hold."""
    parameters: type[Parameters]
    reads: Mapping[str, tuple[str, ...]]
    """For each parameter that names sources, the standard tables that each must have. `a|b` is either."""
    method: Callable[[Engine, Any], Outcome]
    questions: tuple[str, ...] = ()
    """Some that it answers, as an analyst would put them."""
    usual_table: Callable[[Mapping[str, str]], str] = lambda given: ""
    """Where any source will do: the table that those parameters read, by which a form proposes sources."""
    watch: Watch = field(default_factory=Watch)
    """What a report makes of it."""

    def parse(self, given: Mapping[str, object]) -> Parameters:
        try:
            return self.parameters.model_validate(given)
        except ValidationError as error:
            takes = ", ".join(self.parameters.model_fields) or "none"
            raise Refused(
                f"{self.name}: {problems(error, 'parameter')}. Its parameters are {takes}."
            ) from None

    def run(self, engine: Engine, given: Mapping[str, object]) -> Outcome:
        outcome = self.method(engine, self.parse(given))
        # All that the wording cites is replaced, repeated and outdated together with the rest.
        cited = map(engine.result, cited_names(outcome.text))
        results = {result.id: result for result in (*outcome.results, *cited)}
        return replace(outcome, results=tuple(results.values()))
