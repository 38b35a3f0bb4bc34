"""What a run or a subthread was asked to do, and within which limits."""

from dataclasses import dataclass, field
from decimal import Decimal

from agent.engine.records import Definition
from agent.spend import Allowance

OWN_SQL = "sql"
"""Stands where a blueprint's name would, for a person's own query: likewise one step with no model."""


@dataclass(frozen=True)
class Brief:
    """What a subthread is given."""

    call_id: str
    text: str
    sources: tuple[str, ...]
    prefix: str
    """What the name of each of its results starts with, so that no thread replaces another's."""
    allowance: Allowance
    """Its share of the run's budget."""
    words: str = ""
    """All that people have said in the run. Only a number in these counts as given by a person."""


@dataclass(frozen=True)
class Contract:
    """What a run was asked to do: a question for the model, or one blueprint with no model."""

    question: str
    max_steps: int
    blueprint: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    max_tokens: int | None = None
    max_cost: Decimal | None = None
    definitions: tuple[Definition, ...] = ()
    """As they stood when the run began."""
    can_send: bool = False
    """Whether the host has a mail server."""
    brief: Brief | None = None
    """Set for a subthread."""
    attached: dict[str, str] = field(default_factory=dict)
    """The files that came with the question: for each `source.table`, its file's name."""
    unattended: bool = False
    """Whether a report started it, so that there is nobody to ask, or to approve a message."""

    @property
    def allowance(self) -> Allowance:
        return Allowance(self.max_steps, self.max_tokens, self.max_cost)
