"""The key figures of a reconciliation. What is unreconciled matters however long it has stood."""

from collections.abc import Sequence
from dataclasses import replace

from agent.blueprints.watch import DOWN, Detail, Group, Watch, Watched

_LISTED = "They are listed below."


def watch(
    blueprint: str, sides: tuple[str, str], amounts: Sequence[Watched] = (), counts: Sequence[Watched] = ()
) -> Watch:
    """`sides` name the two totals. `amounts` and `counts` are what it finds beside its open items."""
    exceptions, summary = f"{blueprint}_exceptions", f"{blueprint}_summary"

    def open_items(name: str, test: str) -> Watched:
        # Errors that cancel are two errors.
        size, rows = "abs(outstanding)", f"{exceptions} WHERE state = 'open' AND {test}"
        drivers = Detail(size, f"{rows} AND {_in_currency(name)} = @row", ("finding", "party"))
        return replace(standing(name, size, rows), drivers=drivers)

    money = [
        open_items("Unreconciled", "class NOT IN ('timing', 'unreadable')"),
        replace(open_items("Timing differences", "class = 'timing'"), better=0, alert="move"),
        standing("Matches to be checked", "abs(left_amount)", f"{exceptions} WHERE doubtful"),
        *amounts,
        *(
            Watched(name, f"sum({column})", f"{summary} GROUP BY currency", _in_currency(name), alert="never")
            for name, column in zip(sides, ("left_total", "right_total"), strict=True)
        ),
    ]
    numbers = [
        Watched("Open exceptions", "coalesce(sum(unresolved), 0)", summary, better=DOWN, alert="never"),
        any_of(
            "Items with no readable amount", f"{exceptions} WHERE state = 'open' AND class = 'unreadable'"
        ),
        *counts,
    ]
    return Watch(lambda _: [Group("amounts", money), Group("counts", numbers)])


def standing(name: str, amount: str, rows: str) -> Watched:
    """Material while it is large, moved or not. Nothing is converted, so it is a line for each currency."""
    grouped, label = f"{rows} GROUP BY currency", _in_currency(name)
    return Watched(name, f"sum({amount})", grouped, label, better=DOWN, alert="level", drivers=_LISTED)


def any_of(name: str, rows: str) -> Watched:
    """A count of what has no amount to judge it by."""
    return Watched(name, "count(*)", rows, better=DOWN, when="count(*) > 0", alert="any")


def _in_currency(name: str) -> str:
    return f"concat_ws(', ', '{name}', currency)"
