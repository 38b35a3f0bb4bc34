"""The key figures of retention."""

from typing import Any

from agent.blueprints.revenue.mrr_words import movement_name
from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched
from agent.conventions.calendar import MONTHS_IN

_BY = ("customer",)


def _groups(asked: Any) -> list[Group]:
    measure = asked.measure.upper()
    if (asked.by or "").lower() in MONTHS_IN:
        # Two periods' cohorts have reached different ages, so their retention cannot be compared.
        started = Detail("amount", "cohort_customers WHERE age = 0", _BY)
        return [
            Group(
                "amounts",
                [Watched(f"Starting {measure}", "sum(starting)", "cohort_grid", better=UP, drivers=started)],
            ),
            Group("counts", [Watched("Customers who started", "sum(customers)", "cohort_grid", better=UP)]),
        ]
    rates = [
        Watched(
            name,
            column,
            "retention",
            better=UP,
            drivers=Detail(amount, "retention_customers", _BY, "opening"),
        )
        for name, column, amount in (
            ("Net revenue retention", "nrr", "closing"),
            ("Gross revenue retention", "grr", "kept"),
        )
    ]
    logos = Watched(
        "Logo retention",
        "logo_retention",
        "retention",
        better=UP,
        drivers="It counts customers, so no amount drives it.",
    )
    amounts = [
        Watched(
            movement_name(name, measure),
            amount,
            f"retention_bridge WHERE movement = '{name}'",
            better=better,
            drivers=Detail(amount, f"retention_customers WHERE movement = '{name}'", _BY),
        )
        for name, amount, better in (
            ("expansion", "amount", UP),
            ("contraction", "-amount", DOWN),
            ("churn", "-amount", DOWN),
        )
    ]
    return [Group("rates", [*rates, logos]), Group("amounts", amounts)]


WATCH = Watch(_groups)
