"""The key figures of a flux analysis: every account, positive when it is as usual."""

from agent.blueprints.statements.parameters import scope_of
from agent.blueprints.watch import DOWN, UP, Budgeted, Group, Measured, Watch, Watched, Way

_NOTED = "The notes below give the drivers of the largest moves."
_PROFIT = "sum(CASE account_type WHEN 'income' THEN @side WHEN 'expense' THEN -@side END)"


def _accounts(kind: str, better: Way = 0) -> Watched:
    return Watched(
        f"{kind.capitalize()} account",
        "@side",
        f"flux_accounts WHERE account_type = '{kind}'",
        label="account",
        better=better,
        within="Net profit" * bool(better),
        sign=better,
        when="(amount <> 0 OR prior <> 0)",
        drivers=_NOTED,
    )


_AMOUNTS = [
    _accounts("income", UP),
    _accounts("expense", DOWN),
    Watched("Net profit", _PROFIT, "flux_accounts", better=UP, drivers=Measured("profit")),
    *map(_accounts, ("asset", "liability", "equity")),
]

WATCH = Watch(
    lambda _: [Group("amounts", _AMOUNTS)],
    sides=("amount", "prior"),
    # A budget has no balances, so what is left is the profit and loss.
    budget=lambda asked: Budgeted("profit_and_loss", scope_of(asked)),
    repeats=("flux",),
)
