"""The key figures of deferred revenue. What lowers the balance is positive."""

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched

_BY = ("customer", "plan")
_BY_MONTH = "The roll-forward is by month, and not by customer, so it has no drivers to search."


def _balance(name: str, column: str, within: str = "") -> Watched:
    return Watched(
        name,
        f'"{column}"',
        "deferred_closing",
        within=within,
        drivers=Detail(f'"{column}"', "deferred_contracts", _BY),
    )


_AMOUNTS = [
    _balance("Deferred revenue", "deferred"),
    _balance("Due within twelve months", "current", "Deferred revenue"),
    _balance("Due later", "long_term", "Deferred revenue"),
    _balance("Earned and not yet billed", "unbilled"),
    Watched("Billings", "amount", "deferred_roll WHERE movement = 'billings'", better=UP, drivers=_BY_MONTH),
    Watched("Credits", "-amount", "deferred_roll WHERE movement = 'credits'", better=DOWN, drivers=_BY_MONTH),
    Watched(
        "Revenue earned", "-amount", "deferred_roll WHERE movement = 'revenue'", better=UP, drivers=_BY_MONTH
    ),
]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)])
