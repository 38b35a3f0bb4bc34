"""The parameters that the blueprints over a ledger share."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters, Sources, TypedPeriod

Ledger = Annotated[Sources, Field(title="Ledger", description="A source with ledger_lines, or several.")]
When = Annotated[TypedPeriod, Field(title="Period", description="Such as March, last quarter or FY26.")]
Subsidiary = Annotated[str | None, Field(title="Subsidiary", description="Keeps one legal entity, by name.")]
MinAmount = Annotated[
    Decimal | None,
    Field(
        title="Material amount",
        description="In place of the workspace's.",
        ge=0,
        max_digits=18,
        decimal_places=4,
    ),
]
MinPercent = Annotated[
    Decimal | None,
    Field(
        title="Material percent",
        description="In place of the workspace's. 10 is 10%.",
        ge=0,
        max_digits=8,
        decimal_places=4,
    ),
]
Needs = Annotated[
    Literal["both", "either"] | None,
    Field(title="A move must reach", description="Of the amount and the percent, both or either."),
]


def judge(
    desk: Desk, amount: Decimal | None = None, percent: Decimal | None = None, needs: str | None = None
) -> None:
    """Let the SQL say `@material(move, base)`, by the workspace's rule but for what is given."""
    given = {"amount": amount, "percent": percent, "needs": needs}
    rule = desk.engine.conventions.materiality.model_copy(
        update={key: value for key, value in given.items() if value is not None}
    )
    desk.parameters |= {"min_amount": rule.amount, "min_percent": rule.percent}
    joined = "AND" if rule.needs == "both" else "OR"
    desk.pieces["material"] = lambda move, base: (
        f"({move} <> 0 AND CASE WHEN {base} = 0 THEN abs({move}) >= $min_amount "
        f"ELSE abs({move}) >= $min_amount {joined} 100 * abs({move}) >= $min_percent * abs({base}) END)"
    )
    desk.note(f"Material: {rule}. From zero, the amount alone decides.")


def scope_of(asked: Parameters) -> dict[str, str]:
    """The parameters that choose the books, for another blueprint to read the same ones."""
    given = dict(asked)
    return {key: given[key] for key in ("source", "subsidiary", "currency", "report_in") if given.get(key)}
