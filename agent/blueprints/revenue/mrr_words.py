"""Words that the blueprints of MRR share."""

from collections.abc import Sequence
from decimal import Decimal

from agent.blueprints.words import cite

_MOVEMENTS = {
    "new": "New customers added",
    "reactivation": "Returning customers added",
    "expansion": "Expansion added",
    "contraction": "Contraction took",
    "churn": "Churn took",
}


def of_currency(subject: str, kept: object, *, converts: bool) -> str:
    """Converted amounts are no longer in the currency that was kept."""
    if not kept:
        return subject
    return f"{subject} from {kept} payers" if converts else f"{subject} in {kept}"


def drivers(bridge: str, customers: str, rows: Sequence[tuple[str, Decimal]]) -> list[str]:
    """A line for each movement. `rows` are the movements and amounts in the result `customers`."""
    lines, movements = [], [movement for movement, _ in rows]
    for movement, verb in _MOVEMENTS.items():
        if movement in movements:
            place = movements.index(movement)
            largest, tied = f"{customers}[{place + 1}]", rows[place] in rows[place + 1 : place + 2]
            which = "only one" if movements.count(movement) == 1 else "joint largest" if tied else "largest"
            lines.append(
                f"- {verb} {cite(f'{bridge}[movement={movement}]', 'amount|abs')}; the {which} was "
                f"{cite(largest, 'customer')}, at {cite(largest, 'amount|abs')}."
            )
    return lines


def movement_name(movement: str, measure: str) -> str:
    """Such as Churned ARR. Away from its bridge, an amount must say whether it is a month's or a year's."""
    return f"{'Churned' if movement == 'churn' else movement.capitalize()} {measure}"
