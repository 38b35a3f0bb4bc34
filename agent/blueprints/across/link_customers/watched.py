"""The key figures of the links between systems.

They are of each period's own amounts, so a fall does not mean that anyone was linked, and is not favourable.
"""

from agent.blueprints.watch import Group, Watch, Watched

_UNLINKED = Watched(
    "Unlinked amounts",
    "sum(unlinked)",
    "link_coverage GROUP BY source, other, measure, currency",
    label="concat_ws(', ', 'In ' || source || ' and not linked to ' || other, measure, currency)",
    when="sum(unlinked) <> 0",
    alert="level",
    drivers="The unlinked customers are listed below.",
)
_CUSTOMERS = Watched(
    "Unlinked customers with an amount",
    "count(DISTINCT source || '/' || customer_id)",
    "unlinked_customers",
    alert="never",
)

WATCH = Watch(lambda _: [Group("amounts", [_UNLINKED]), Group("counts", [_CUSTOMERS])])
