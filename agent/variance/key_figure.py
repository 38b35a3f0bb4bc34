"""A figure that a report watches. It is kept as JSON, so a new field needs a default."""

from dataclasses import dataclass
from datetime import date

from agent.answer.document import Figure

OF_COVERAGE = (
    "may cover only part",
    "may not cover",
    "may end early",
    "may end before",
    "may be out of date",
    "The records end ",
    "The records of some accounts end ",
    "The last record in ",
    " has no entries by ",
    " has no income or costs ",
)
"""The words in which blueprints say that records may be missing."""


@dataclass(frozen=True)
class KeyFigure:
    key: str
    """The same in every period, and unique in its section."""
    label: str
    now: Figure | None
    """None if this period has no such row. Each figure is one of the answer's, so its id opens a trace."""
    then: Figure | None = None
    change: Figure | None = None
    percent: Figure | None = None
    material: bool = False
    favourable: bool | None = None
    """None where a rise is neither good nor bad."""
    total: bool = False
    """Whether it is one of the few that every period has, and not a line such as an account."""
    lead: bool = False
    """Whether it is the one that the section opens with."""


@dataclass(frozen=True)
class Findings:
    """What a section's answer says, for code to read."""

    period: str
    """Its name, such as March 2026."""
    start: date
    end: date
    against: str
    """Such as February 2026, or Budget v2. Empty if there is no comparison."""
    threshold: str
    figures: tuple[KeyFigure, ...]
    questions: tuple[str, ...] = ()
    """One for each material variance, for a model to investigate. None holds an amount. The largest is first,
    and a total has none if its lines' are about the same move."""
    unshown: tuple[KeyFigure, ...] = ()
    """The smaller lines for which the table had no room. Their figures have no id, and no variance."""
    cautions: tuple[str, ...] = ()
    """What must go wherever its figures do, beside their own warnings: that the period was not over, say."""
    short: tuple[str, ...] = ()
    """A sentence for each file that stops before the period does."""

    @property
    def amounts(self) -> dict[str, list[object]]:
        """By key, what each figure is on both sides."""
        return {
            one.key: [side and (side.value, side.currency) for side in (one.now, one.then)]
            for one in (*self.figures, *self.unshown)
        }

    @property
    def partial(self) -> tuple[str, ...]:
        """Why its figures may be partial, if they may."""
        return self.short or self.of_coverage

    @property
    def of_coverage(self) -> tuple[str, ...]:
        """The cautions that records may be missing. A figure that did not move then proves nothing."""
        return tuple(one for one in self.cautions if any(words in one for words in OF_COVERAGE))
