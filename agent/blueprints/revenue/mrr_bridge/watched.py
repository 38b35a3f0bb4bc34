"""The key figures of an MRR bridge. What was lost is positive."""

from typing import Any

from agent.blueprints.revenue.mrr_words import movement_name
from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched, Way

_BY = ("customer",)


def _groups(asked: Any) -> list[Group]:
    measure = asked.measure.upper()
    net = f"Net new {measure}"

    def movement(name: str, better: Way) -> Watched:
        amount, test = "-amount" if better == DOWN else "amount", f"WHERE movement = '{name}'"
        drivers = Detail(amount, f"customer_mrr {test}", _BY)
        return Watched(
            movement_name(name, measure),
            amount,
            f"bridge {test}",
            better=better,
            within=net,
            sign=better,
            drivers=drivers,
        )

    amounts = [
        Watched(
            f"Closing {measure}",
            "amount",
            "bridge WHERE movement = 'closing'",
            better=UP,
            drivers=Detail("closing", "customer_mrr", _BY),
        ),
        *(movement(name, UP) for name in ("new", "reactivation", "expansion")),
        *(movement(name, DOWN) for name in ("contraction", "churn")),
        Watched(
            f"Effect of exchange rates on {measure}",
            "amount",
            "bridge WHERE movement = 'fx'",
            better=UP,
            within=net,
            when="amount <> 0",
            drivers=Detail("fx", "customer_mrr", _BY),
        ),
        Watched(
            net, "change", "mrr_summary", better=UP, drivers=Detail("closing - opening", "customer_mrr", _BY)
        ),
    ]
    customers = Watched(
        "Paying customers",
        "closing_customers",
        "mrr_summary",
        better=UP,
        drivers="A count has no drivers. The customers gained and lost are named below.",
    )
    return [Group("amounts", amounts), Group("counts", [customers])]


WATCH = Watch(_groups)
