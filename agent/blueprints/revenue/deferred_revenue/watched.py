"""The key figures of deferred revenue. What lowers the balance is positive."""

from agent.blueprints.watch import DOWN, UP, Detail, Group, Watch, Watched, Way

_BY = ("customer", "plan")


def _balance(name: str, column: str) -> Watched:
    drivers = Detail(column, "deferred_contracts", _BY)
    return Watched(name, column, "deferred_closing", drivers=drivers)


def _movement(name: str, movement: str, better: Way, day: str, test: str) -> Watched:
    rows = f"deferred_schedule WHERE {day} BETWEEN @start AND @end AND {test}"
    rate_day = "least(last_day(earned_on), @end)" if movement == "revenue" else day
    return Watched(
        name,
        "amount" if movement == "billings" else "-amount",
        f"deferred_roll WHERE movement = '{movement}'",
        better=better,
        drivers=Detail(f"{'-' * (better == DOWN)}@reported(amount, {rate_day})", rows, _BY),
    )


_AMOUNTS = [
    _balance("Deferred revenue", "deferred"),
    _balance("Deferred beyond twelve months", "long_term"),
    _balance("Earned and not yet billed", "unbilled"),
    _movement("Billings", "billings", UP, "issue_date", "kind = 'invoice'"),
    _movement("Credits", "credits", DOWN, "issue_date", "kind <> 'invoice'"),
    _movement("Revenue earned", "revenue", UP, "earned_on", "true"),
]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)])
