"""The key figures of price, volume and mix."""

from agent.blueprints.watch import UP, Group, Watch, Watched

_BELOW = "Each change is split into price, volume and mix below."
_AMOUNTS = [
    Watched(
        "Product",
        "sum(@side)",
        "pvm_products GROUP BY product",
        label="product",
        better=UP,
        within="All products",
        drivers=_BELOW,
    ),
    Watched("All products", "@side", "pvm_growth", better=UP, drivers=_BELOW),
]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)], sides=("after", "before"))
