"""The key figures of a search for duplicates. Each matters whether or not it is more than last time."""

from agent.blueprints.watch import DOWN, Alert, Group, Watch, Watched

_LISTED = "Each suspect is listed below."


def _amount(name: str, column: str, test: str, alert: Alert) -> Watched:
    value = f"coalesce(sum({column}) FILTER (WHERE {test}), 0)"
    return Watched(name, value, "duplicates", better=DOWN, alert=alert, drivers=_LISTED)


_AMOUNTS = [
    _amount("Strong or likely duplicates", "amount", "strength <> 'possible'", "any"),
    _amount("Duplicates paid twice", "paid_twice", "strength <> 'possible' AND paid = 'Both'", "any"),
    _amount("Possible duplicates", "amount", "strength = 'possible'", "level"),
]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)])
