"""The key figures of burn and runway."""

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched

_BY = ("counterparty",)
_NET = "Net burn in the period"
_AMOUNTS = [
    Watched(
        "Cash",
        "cash",
        "runway",
        better=UP,
        drivers=Detail("amount", "cash_by_account WHERE counted_as = 'Cash'", ("account",)),
    ),
    Watched(
        "Receipts",
        "sum(receipts)",
        "burn_by_month",
        better=UP,
        within=_NET,
        sign=DOWN,
        drivers=Detail("amount", "burn_amounts WHERE measure = 'receipt'", _BY),
    ),
    Watched(
        "Payments",
        "sum(gross_burn)",
        "burn_by_month",
        better=DOWN,
        within=_NET,
        drivers=Detail("-amount", "burn_amounts WHERE measure = 'payment'", _BY),
    ),
    Watched(_NET, "period_net_burn", "runway", better=DOWN, drivers=Detail("-amount", "burn_flows", _BY)),
]
_RUNWAY = Watched(
    "Runway in months",
    "runway_months",
    "runway",
    better=UP,
    drivers="It is cash over average net burn, and has no drivers of its own.",
)
_MULTIPLE = Watched(
    "Burn multiple",
    "burn_multiple",
    "runway",
    better=DOWN,
    when="burn_multiple IS NOT NULL",
    drivers="It is net burn over net new ARR, and has no drivers of its own.",
)

WATCH = Watch(
    lambda _: [Group("amounts", _AMOUNTS), Group("multiples", [_RUNWAY, _MULTIPLE], percent=False)],
    whole_months=True,
)
