"""Everything that happens in a run. The prompt and the page are both derived from these.

Events are kept as JSON text and never changed, so a new field needs a default.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from agent.answer.document import Answer, Check


@dataclass(frozen=True)
class Contract:
    """What a run was asked to do: a question for the model, or one blueprint with no model."""

    question: str
    max_steps: int
    blueprint: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Unread:
    """Something that a source failed to give."""

    names: tuple[str, ...]
    """Each is a `source.table`, or a bare source if not even its tables could be listed."""
    cause: str


@dataclass(frozen=True)
class StretchOpened:
    """The fixed start of the prompt. Every later turn is added to it, and nothing in it is changed."""

    kind: ClassVar[str] = "stretch.opened"
    model: str
    system: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    opening: str
    unread: tuple[Unread, ...] = ()


@dataclass(frozen=True)
class ModelReplied:
    """Stored before its tools run, so that a reply is never paid for twice."""

    kind: ClassVar[str] = "model.replied"
    content: list[dict[str, Any]]
    """The blocks as they came over the wire."""
    stop_reason: str
    usage: dict[str, int]
    status: str = ""
    """The text that ended the prompt it replied to. Kept, so that new wording never alters a replay."""

    @property
    def whole(self) -> bool:
        """Whether the model finished. If not, a tool call in the reply may lack part of its input."""
        return self.stop_reason in ("tool_use", "end_turn")


@dataclass(frozen=True)
class ToolReturned:
    kind: ClassVar[str] = "tool.returned"
    call_id: str
    tool: str
    content: str
    """What the model is told."""
    is_error: bool
    summary: str
    """What a person is told, in one line."""
    results: tuple[str, ...] = ()
    """The ids of the results that it made."""
    checks: tuple[Check, ...] = ()
    read: tuple[str, ...] = ()
    """Each `source.table` that it read."""
    unread: tuple[Unread, ...] = ()


@dataclass(frozen=True)
class Drafted:
    """An answer that has passed the checks of code. Its call has no result until it has been reviewed."""

    kind: ClassVar[str] = "answer.drafted"
    answer: Answer


@dataclass(frozen=True)
class Reviewed:
    """One model call that looked at the latest draft."""

    kind: ClassVar[str] = "answer.reviewed"
    model: str
    reply: ModelReplied
    passed: bool | None
    """None if the reply gave no clear verdict."""
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answered:
    kind: ClassVar[str] = "run.answered"
    answer: Answer


@dataclass(frozen=True)
class Failed:
    kind: ClassVar[str] = "run.failed"
    reason: str


Event = StretchOpened | ModelReplied | ToolReturned | Drafted | Reviewed | Answered | Failed
