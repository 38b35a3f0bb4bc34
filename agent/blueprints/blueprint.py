"""What a blueprint is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from agent.answer.document import Check
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused
from agent.validation import problems


class Parameters(BaseModel):
    """A blueprint's parameters. Each field's title and description are shown to people and the model."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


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
    parameters: type[Parameters]
    reads: Mapping[str, str]
    """For each parameter that names a source, the standard table that the source must have."""
    method: Callable[[Engine, Any], Outcome]

    def parse(self, given: Mapping[str, object]) -> Parameters:
        try:
            return self.parameters.model_validate(given)
        except ValidationError as error:
            takes = ", ".join(self.parameters.model_fields)
            raise Refused(
                f"{self.name}: {problems(error, 'parameter')}. Its parameters are {takes}."
            ) from None

    def run(self, engine: Engine, given: Mapping[str, object]) -> Outcome:
        return self.method(engine, self.parse(given))
