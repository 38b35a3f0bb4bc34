"""How one try ended, on any channel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

HELD_UP = "The worker was held up, and stopped short of sending."


@dataclass(frozen=True)
class Outcome:
    ended: Literal["accepted", "put off", "rejected", "unknown"]
    reason: str = ""
    accepted: Sequence[str] = ()
    refused: dict[str, str] = field(default_factory=dict)
    """The recipients who were refused for good. Any that are in neither list are still owed it."""
    wait: float = 0
    """The seconds that the receiver asked for before the next try."""
