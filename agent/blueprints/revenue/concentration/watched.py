"""The key figures of concentration."""

from typing import Any

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched

# A customer who slips from tenth to eleventh would seem to have taken its whole share with it.
_RANKED = "Each period has its own largest customers, so none can be called a driver. They are listed below."


def _groups(asked: Any) -> list[Group]:
    # A report always gives a period, with which billings are the default.
    measure = "billings" if asked.measure in (None, "billings") else asked.measure.upper()
    shares = [
        Watched(
            f"{name} share of {measure}",
            "share",
            f"concentration WHERE band = '{band}'",
            better=DOWN,
            drivers=_RANKED,
        )
        for name, band in (("The top ten's", "top 10"), ("The largest customer's", "top 1"))
    ]
    drivers = Detail("amount", "concentration_customers", ("customer",))
    name = f"Total {measure}" + ", net of any credit notes" * (measure == "billings")
    total = Watched(name, "amount", "concentration WHERE band = 'all'", better=UP, drivers=drivers)
    return [Group("rates", shares), Group("amounts", [total])]


WATCH = Watch(_groups)
