"""The key figures of a search for duplicates. Each matters whether or not it is more than last time."""

from dataclasses import replace

from agent.blueprints.watch import DOWN, Alert, Group, Watch, Watched

_LISTED = "Each suspect is listed below."


def _amount(name: str, column: str, test: str, alert: Alert) -> Watched:
    value = f"coalesce(sum({column}) FILTER (WHERE {test}), 0)"
    return Watched(name, value, "duplicates", better=DOWN, alert=alert, drivers=_LISTED)


_TWICE = _amount("Duplicates paid twice", "paid_twice", "strength <> 'possible' AND paid = 'Both'", "any")
# A ledger does not say what was paid, which is not to say that nothing was.
_KNOWN = "count(*) FILTER (WHERE strength <> 'possible' AND paid = 'Not known') = 0"
_AMOUNTS = [
    _amount("Strong or likely duplicates", "amount", "strength <> 'possible'", "any"),
    replace(_TWICE, value=f"CASE WHEN {_KNOWN} THEN {_TWICE.value} END"),
    _amount("Possible duplicates", "amount", "strength = 'possible'", "level"),
]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)])
