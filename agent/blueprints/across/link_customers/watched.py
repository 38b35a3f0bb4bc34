"""The key figures of the links between systems."""

from agent.blueprints.watch import DOWN, Group, Watch, Watched

_UNLINKED = Watched(
    "Unlinked amounts",
    "sum(unlinked)",
    "link_coverage GROUP BY source, other, currency",
    label="concat_ws(', ', 'In ' || source || ' and not linked to ' || other, currency)",
    better=DOWN,
    when="sum(unlinked) <> 0",
    alert="level",
    drivers="The unlinked customers are listed below.",
)

WATCH = Watch(lambda _: [Group("amounts", [_UNLINKED])])
