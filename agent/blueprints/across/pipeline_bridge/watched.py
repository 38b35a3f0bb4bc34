"""The key figures of the pipeline. What left it is positive."""

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched, Way


def _movement(name: str, movement: str, amount: str, better: Way) -> Watched:
    test = f"WHERE movement = '{movement}'"
    return Watched(
        name,
        amount,
        f"pipeline {test}",
        better=better,
        drivers=Detail(amount, f"pipeline_deals {test}", ("deal",)),
    )


_AMOUNTS = [
    _movement("Won", "won", "-amount", UP),
    _movement("Lost", "lost", "-amount", DOWN),
    _movement("Slipped", "slipped", "-amount", DOWN),
    _movement("Created and due in the period", "created", "amount", UP),
    _movement("Opening pipeline due in the period", "opening", "amount", UP),
    _movement("Due and still open", "closing", "amount", 0),
]
_RATE = Watched(
    "Win rate by value",
    "by_value",
    "win_rate",
    better=UP,
    drivers="It is what was won, over that and what was lost.",
)

# A target is for one period, and would not roll with it.
WATCH = Watch(
    lambda _: [Group("amounts", _AMOUNTS), Group("rates", [_RATE])], fills=("target", "target_period")
)
