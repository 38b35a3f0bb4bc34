"""The key figures of budget against actual. Income and costs are both positive."""

from typing import Any

from agent.blueprints.statements.parameters import scope_of
from agent.blueprints.watch import DOWN, UP, Budgeted, Group, Watch, Watched

_LINES, _TOTALS = "budget_comparison WHERE measure", "variance_totals WHERE line"


def _groups(asked: Any) -> list[Group]:
    # A department or a group with income shows that less its costs, which is part of neither total.
    netted = asked.by != "account"
    income, costs = (name + f" in {asked.account}" * bool(asked.account) for name in ("Income", "Costs"))
    amounts = [
        Watched(
            "Income line",
            "@side",
            f"{_LINES} <> 'costs'",
            label="key",
            better=UP,
            within="Profit" if netted else income,
            suffix=" (income less costs)" * netted,
        ),
        Watched(income, "@side", f"{_TOTALS} = 'Income'", better=UP, within="" if netted else "Profit"),
        Watched("Cost line", "@side", f"{_LINES} = 'costs'", "key", DOWN, costs),
        Watched(costs, "@side", f"{_TOTALS} = 'Costs'", better=DOWN, within="Profit", sign=DOWN),
        Watched(
            "Profit",
            "sum(CASE line WHEN 'Income' THEN @side ELSE -@side END)",
            "variance_totals",
            better=UP,
            # A budget of costs alone would make all income look like profit beyond the plan.
            when="count(*) FILTER (WHERE budget <> 0) = 2",
        ),
    ]
    return [Group("amounts", amounts)]


def _budget(asked: Any) -> Budgeted:
    account = {"account": asked.account} if asked.account else {}
    return Budgeted("budget_vs_actual", {**scope_of(asked), "by": asked.by, **account})


WATCH = Watch(
    _groups,
    lead="Profit",
    sides=("actual", "budget"),
    budget=_budget,
    repeats=("variance", "variance_records"),
)
