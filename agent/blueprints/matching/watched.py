"""The key figures of a reconciliation. What is unreconciled matters however long it has stood."""

from agent.blueprints.watch import DOWN, Alert, Detail, Group, Watch, Watched

_OPEN = "state = 'open'"


def watch(blueprint: str, left: str, right: str) -> Watch:
    """`left` and `right` name the sides. Nothing is converted, so each amount is a line for each currency."""

    def open_items(name: str, test: str, alert: Alert) -> Watched:
        rows = f"{blueprint}_exceptions WHERE {_OPEN} AND {test}"
        return Watched(
            name,
            # Errors that cancel are two errors.
            "sum(abs(outstanding))",
            f"{rows} GROUP BY currency",
            label=_in_currency(name),
            better=DOWN,
            alert=alert,
            drivers=Detail(
                "abs(outstanding)", f"{rows} AND {_in_currency(name)} = @row", ("finding", "party")
            ),
        )

    def side(name: str, column: str) -> Watched:
        rows = f"{blueprint}_summary GROUP BY currency"
        return Watched(name, f"sum({column})", rows, label=_in_currency(name), alert="never")

    amounts = [
        open_items("Unreconciled", "class NOT IN ('timing', 'unreadable')", "level"),
        open_items("Timing differences", "class = 'timing'", "move"),
        side(f"Total in {left}", "left_total"),
        side(f"Total in {right}", "right_total"),
    ]
    counts = [
        Watched(
            "Open exceptions",
            "coalesce(sum(unresolved), 0)",
            f"{blueprint}_summary",
            better=DOWN,
            alert="never",
        ),
        Watched(
            "Items with no readable amount",
            "count(*)",
            f"{blueprint}_exceptions WHERE {_OPEN} AND class = 'unreadable'",
            better=DOWN,
            when="count(*) > 0",
            alert="any",
        ),
    ]
    return Watch(lambda _: [Group("amounts", amounts), Group("counts", counts)])


def _in_currency(name: str) -> str:
    return f"concat_ws(', ', '{name}', currency)"
