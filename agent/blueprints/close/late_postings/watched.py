"""The key figures of late postings. Each period closes on its own last day."""

from agent.blueprints.watch import DOWN, Group, Watch, Watched

_LISTED = "Any such entries of this period are listed below."
_AMOUNTS = [
    Watched("Late entries' effect on profit", "profit", "late_summary", alert="never"),
    # Two that cancel are two changes to a closed period.
    Watched(
        "Value of late entries",
        "coalesce(sum(size), 0)",
        "late_entries",
        better=DOWN,
        alert="level",
        drivers=_LISTED,
    ),
    Watched(
        "Value of backdated entries",
        "coalesce(sum(size), 0)",
        "backdated_entries",
        better=DOWN,
        alert="level",
        drivers=_LISTED,
    ),
]
_COUNT = Watched("Number of late entries", "entries", "late_summary", better=DOWN, alert="never")

WATCH = Watch(
    lambda _: [Group("amounts", _AMOUNTS), Group("counts", [_COUNT])],
    unlike="**The earlier period has had longer to gather late entries**, so a fall may not last.",
    fills=("closed",),
    only_over=True,
)
