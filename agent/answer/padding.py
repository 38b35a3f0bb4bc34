"""How far the number of a stage's rows was typed, which makes a count of them a constant in disguise."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from agent.answer.makeup import Constant, Makeup, Spine
from agent.engine.sql.stages import Join


@dataclass(frozen=True)
class Padding:
    pads: frozenset[Spine] = frozenset()
    """Made-up rows that are there whether or not a record matches."""
    repeats: frozenset[Spine] = frozenset()
    """Made-up rows that copy every record, as nothing ties the two together."""
    limit: int | None = None
    """The LIMIT that the rows went through."""
    at_limit: bool = False
    """Whether no row was dropped after it."""

    @property
    def spines(self) -> frozenset[Spine]:
        return self.pads | self.repeats

    def cut(self, limit: int) -> "Padding":
        return replace(self, limit=limit, at_limit=True)

    def filtered(self, test: Makeup) -> "Padding":
        if not test.evidence:
            return replace(self, repeats=self.repeats - test.spines)
        repeats = self.repeats - test.spines
        return Padding(self.pads & repeats, repeats, self.limit)

    def grouped(self, keys: Iterable[Makeup]) -> "Padding":
        kept = frozenset().union(*(key.spines for key in keys))
        return Padding(self.pads & kept, self.repeats & kept, self.limit)

    def within(self, keys: Iterable[Makeup]) -> "Padding":
        """That of the rows of one group."""
        if not (keys := list(keys)):
            return self
        held = frozenset().union(*(key.spines for key in keys))
        return Padding(self.pads - held, self.repeats - held, self.limit)

    def sizes(self) -> set[Constant]:
        """The typed numbers that a count of all the rows would be made of."""
        found = {spine.size for spine in self.pads}
        if self.limit is not None and self.at_limit:
            found.add(Constant(Fraction(self.limit), "a count of the rows under a LIMIT", "divide"))
        return found


def joined(stage: Join, left: Padding, right: Padding, test: Makeup) -> Padding:
    if stage.kind == "LOOKUP":
        return left
    if stage.kind in ("SEMI", "ANTI"):
        return left.filtered(test)
    repeats, kept = left.repeats | right.repeats, frozenset[Spine]()
    for kind, side, rows, other in (
        ("LEFT", stage.left, left, stage.right),
        ("RIGHT", stage.right, right, stage.left),
    ):
        if other.from_evidence and not side.from_evidence:
            repeats |= rows.pads
        if stage.kind in (kind, "FULL"):
            kept |= rows.pads
    # Records on one side say which of the other side's rows stay.
    tied = test.spines if test.evidence else frozenset()
    return Padding(((left.pads | right.pads) - tied) | kept, repeats - test.spines, left.limit or right.limit)
