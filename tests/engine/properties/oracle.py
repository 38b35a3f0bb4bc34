"""Fractions, for judging the engine. Nothing here, in `terms`, `totals` or `relations` imports it.

A value is the true one, never rounded. Beside it goes its slack: how far the engine may be from it, given
that each formula with a quotient is rounded once, at 18 places. Without a quotient the slack is zero.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cmp_to_key

DIGITS = 38
QUOTIENT_PLACES = 18
LONGEST_PRODUCT = 26
COMPARED = Fraction(1, 10**6)
SETTLED = Fraction(1, 10**12)
HALF_A_PLACE = Fraction(1, 2 * 10**QUOTIENT_PLACES)


class Undecided(Exception):
    """The rules allow more than one answer: two quotients are too close to tell apart, say."""


@dataclass(frozen=True)
class Value:
    true: object
    slack: Fraction = Fraction(0)
    sources: frozenset = frozenset()
    """(record, column) for each number that went into it, and (record, None) for each row that it counts."""


NULL = Value(None)


def sources_of(values):
    return frozenset().union(*(value.sources for value in values))


@dataclass
class Run:
    """One evaluation of a query, and what was noticed on the way."""

    tables: dict
    decisions: list = field(default_factory=list)
    """The outcome of every comparison. Two runs with the same ones took the same rows and branches."""
    too_large: bool = False
    known: dict = field(default_factory=dict)

    def hold(self, value, places):
        """Note whether a number needs more than 38 digits at these places."""
        if isinstance(value.true, Fraction) and abs(value.true) + value.slack >= 10 ** (DIGITS - places):
            self.too_large = True
        return value

    def decide(self, outcome):
        self.decisions.append(outcome)
        return outcome

    def order(self, a, b, blur=0):
        """-1, 0 or 1. `blur` is the gap within which the engine may take unequal values for equal."""
        if isinstance(a.true, Fraction):
            gap, slack = abs(a.true - b.true), a.slack + b.slack
            if 0 < gap <= blur + slack or (gap == 0 and slack >= SETTLED / 2):
                raise Undecided
        return self.decide((a.true > b.true) - (a.true < b.true))

    def in_order(self, rows, keys):
        """Runs of tied rows, in order. Ties keep the order in which they came."""

        def compare(one, other):
            for key, a, b in zip(keys, one[0], other[0], strict=True):
                if a.true is None or b.true is None:
                    side = ((a.true is None) - (b.true is None)) * (-1 if key.nulls_first else 1)
                else:
                    side = self.order(a, b, SETTLED * key.term.rounded) * (-1 if key.descending else 1)
                if side:
                    return side
            return 0

        runs = []
        for pair in sorted((([key.term(row) for key in keys], row) for row in rows), key=cmp_to_key(compare)):
            if not runs or compare(runs[-1][-1], pair):
                runs.append([])
            runs[-1].append(pair)
        return [[row for _, row in tied] for tied in runs]


@dataclass(eq=False)
class Row:
    run: Run
    cells: dict
    records: frozenset
    """The records that make up the row, which is what a count of it rests on."""
    members: list = ()
    """For a group, its rows."""
    siblings: list = ()
    """All the rows that a window function sees."""
    known: dict = field(default_factory=dict)
