"""The key figure of an explained change: the measure itself."""

from agent.blueprints.across.explain_change.measures import MEASURES
from agent.blueprints.across.explain_change.parameters import ExplainChange
from agent.blueprints.statements.parameters import scope_of
from agent.blueprints.watch import DOWN, UP, Budgeted, Group, Watch, Watched, Way
from agent.errors import Refused

_COSTS = ("costs", "cost_of_sales", "operating_expenses")
_IN_THE_STATEMENT = {
    "revenue": ("Revenue",),
    "cost_of_sales": ("Cost of sales",),
    "gross_profit": ("Gross profit",),
    "gross_margin": ("Gross margin", "Gross profit"),
    "operating_expenses": ("Operating costs",),
    "profit": ("Net profit",),
}


def _groups(asked: ExplainChange) -> list[Group]:
    # An account or a column may be income or a cost.
    better: Way = 0 if not asked.measure else DOWN if asked.measure in _COSTS else UP
    figure = Watched(_name(asked), "@side", "change_totals", better=better, drivers="Its drivers follow.")
    return [Group("measure", [figure])]


def _name(asked: ExplainChange) -> str:
    """It may be all that a reader sees, so a part is not called the whole, nor a movement a balance."""
    if asked.table:
        name = f"The {asked.amount}{f' per {asked.per}' * bool(asked.per)} of {asked.table}"
    elif asked.measure:
        name = MEASURES[asked.measure].title + f" in {asked.account}" * bool(asked.account)
    else:
        name = f"The net posting to {asked.account}" if asked.account else "The total"
    return name + f" where {asked.where}" * bool(asked.where)


def _budget(asked: ExplainChange) -> Budgeted:
    scope, measure = scope_of(asked), asked.measure or "profit"
    if not (asked.table or asked.where):
        if asked.account and not asked.measure:
            return Budgeted("budget_vs_actual", {**scope, "account": asked.account})
        if measure == "costs" and not asked.account:
            return Budgeted("budget_vs_actual", scope, only=("Costs",))
        if measure in _IN_THE_STATEMENT and not asked.account:
            return Budgeted("profit_and_loss", scope, only=_IN_THE_STATEMENT[measure])
    raise Refused(
        "A budget has only income and costs by account. Give one account by its name, or a measure with no "
        f"condition: {', '.join([*_IN_THE_STATEMENT, 'costs'])}."
    )


WATCH = Watch(_groups, sides=("after", "before"), budget=_budget)
