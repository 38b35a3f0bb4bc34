"""The key figures of concentration."""

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched

_SHARES = [
    Watched(
        name,
        "share",
        f"concentration WHERE band = '{band}'",
        better=DOWN,
        drivers=Detail(
            f"CASE WHEN rank <= {size} THEN amount ELSE 0 END",
            "concentration_customers",
            ("customer",),
            "amount",
        ),
    )
    for name, band, size in (
        ("Share of the largest customer", "top 1", 1),
        ("Share of the top 5", "top 5", 5),
        ("Share of the top 10", "top 10", 10),
        ("Share of the top 20", "top 20", 20),
    )
]
_ALL = Watched(
    "All customers",
    "amount",
    "concentration WHERE band = 'all'",
    better=UP,
    drivers=Detail("amount", "concentration_customers", ("customer",)),
)

WATCH = Watch(lambda _: [Group("rates", _SHARES), Group("amounts", [_ALL])], lead="Share of the top 10")
