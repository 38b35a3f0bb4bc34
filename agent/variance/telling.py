"""Chooses which material figures to tell, so that a line's move is not told again for its total."""

from collections.abc import Sequence
from decimal import Decimal

from agent.variance.comparing import Line

_MOST_LEFT = Decimal("0.25")
"""The share of a total's move that its material parts may leave over, and still be said to make it."""


def told(lines: Sequence[Line], amount: Decimal) -> list[Line]:
    """The material ones, the largest first, less each total whose move is that of its material parts,
    but for a small share or for less than the threshold's `amount`."""
    return sorted(
        (one for one in lines if one.material and not _follows(one, lines, amount)), key=lambda one: one.rank
    )


def _follows(total: Line, lines: Sequence[Line], amount: Decimal) -> bool:
    if not (total.total and total.change) or total.stands:
        return False
    moved = _by_material_parts(total, lines)
    left = abs(total.change - moved)
    return moved * total.change > 0 and (left < amount or left <= abs(total.change) * _MOST_LEFT)


def _by_material_parts(total: Line, lines: Sequence[Line]) -> Decimal:
    moved = Decimal(0)
    for one in lines:
        if (one.result, one.watched.within) == (total.result, total.watched.name):
            if one.moved:
                moved += one.watched.sign * (one.change or 0)
            elif one.total:
                moved += one.watched.sign * _by_material_parts(one, lines)
    return moved
