"""The key figures of an ageing."""

from agent.blueprints.ageing.side import RECEIVABLES, Side
from agent.blueprints.watch import DOWN, Detail, Group, Watch, Watched


def watch(side: Side) -> Watch:
    total, documents, by = f"Total {side.name}s", side.result("open"), (side.party,)
    buckets = [
        Watched(
            name,
            "amount",
            f"{side.buckets} WHERE bucket = '{bucket}'",
            # Any other bucket also falls when what is in it only grows older.
            better=DOWN if bucket == "over 90" else 0,
            within=total,
            drivers=Detail("amount", f"{documents} WHERE bucket = '{bucket}'", by),
        )
        for bucket, name in (
            ("current", "Current"),
            ("1-30", "1 to 30 days"),
            ("31-60", "31 to 60 days"),
            ("61-90", "61 to 90 days"),
            ("over 90", "Over 90 days"),
        )
    ]
    overdue = Detail("amount", f"{documents} WHERE days_overdue > 0", by)
    amounts = [
        *buckets,
        Watched(total, "total", side.result("totals"), drivers=Detail("amount", documents, by)),
        Watched(f"Overdue {side.name}s", "overdue", side.result("totals"), better=DOWN, drivers=overdue),
    ]
    days = Watched(
        f"{side.days}, in days",
        "simple",
        side.result("days"),
        better=DOWN if side is RECEIVABLES else 0,
        drivers=f"It is the balance over three months' {side.document}s, and has no drivers of its own.",
    )
    groups = [Group("amounts", amounts), Group("days", [days], percent=False)]
    return Watch(lambda _: groups, lead=total, repeats=(side.buckets,))
