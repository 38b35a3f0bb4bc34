"""How a blueprint declares its key figures: those that a report sets against another period."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agent.conventions.period import Period
from agent.engine.engine import Engine

Way = Literal[-1, 0, 1]
UP: Way = 1
DOWN: Way = -1

Alert = Literal["move", "level", "any", "never"]
"""What makes a figure material: a move that reaches the threshold; that, or being as large as the threshold's
amount, moved or not; being other than zero; or nothing, for one that is only context."""


@dataclass(frozen=True)
class Measured:
    """Drivers from one of `explain_change`'s measures of the ledger."""

    measure: str
    where: str = ""
    """`@row` is the line's label."""
    negated: bool = False
    """Whether the figure is the measure with its sign reversed, as a cost is of profit."""


@dataclass(frozen=True)
class Detail:
    """Drivers from a result of the blueprint, which `explain_change` is given for both periods as a table."""

    amount: str
    """It may be `@reported(amount, day)`, if the rows have a `currency` and are not yet converted."""
    rows: str
    """As in `Watched`. `@row` is the line's label, and `@start` and `@end` are the period's days."""
    by: tuple[str, ...]
    per: str = ""
    prepare: Callable[[Engine, Any, Period], None] | None = None
    """Makes the result, if the blueprint does not."""
    levels: bool = True
    """Whether a driver's amount on each side means something, and not only its change."""


@dataclass(frozen=True)
class Watched:
    """One total, or a line for each row of a result."""

    name: str
    """A total's label. For lines, what each is, which tells it from another figure with the same label."""
    value: str
    rows: str
    """What follows FROM. It starts with the name of a result, and reads no other."""
    label: str = ""
    """For lines, SQL for what tells each from the rest."""
    better: Way = 0
    within: str = ""
    """The name of the total that it is part of."""
    sign: Way = 1
    """Whether it is added to that total, or taken from it."""
    when: str = "true"
    """SQL. The figure is left out unless this holds in one of the periods."""
    alert: Alert = "move"
    drivers: Measured | Detail | str = "No drivers can be given. The figure opens to its records."
    """Or what a reader is told in their place."""
    key: str = ""
    """What it is known by from one period to the next, if `name` changes."""
    suffix: str = ""
    """Follows each line's label, where that alone would not say what it is."""


@dataclass(frozen=True)
class Group:
    """Key figures of one unit, in the order in which they are shown."""

    name: str
    figures: Sequence[Watched]
    percent: bool = True
    """Whether a ratio is a rate, which moves in points, and not a multiple."""


@dataclass(frozen=True)
class Budgeted:
    """What is set against a budget in a blueprint's place."""

    blueprint: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    only: tuple[str, ...] = ()
    """Keeps these totals, with their parts, and leaves out the rest of its answer."""


@dataclass(frozen=True)
class Watch:
    groups: Callable[[Any], Sequence[Group]] | None = None
    """Given its parameters. Without it, the key figures are those that its answer shows."""
    lead: str = ""
    """The name of the total that a report opens with. By default, the first."""
    sides: tuple[str, str] | None = None
    """For a blueprint that compares by itself, and so is run once: what `@side` stands for in the period,
    and in what that is set against."""
    budget: Callable[[Any], Budgeted] | None = None
    """Given its parameters. Raises `Refused` if those have no budget."""
    repeats: tuple[str, ...] | Callable[[Any], tuple[str, ...]] = ()
    """Results whose tables say nothing that the key figures do not. They may depend on its parameters."""
    unlike: str = ""
    """A caution, if no two of its periods are like for like."""
    fills: tuple[str, ...] = ()
    """Parameters that a report cannot give, beside those for the period, the budget and the threshold."""
    only_over: bool = False
    """Whether it can only measure a period that is over."""
    whole_months: bool = False
    """Whether it can only measure months that are over."""
