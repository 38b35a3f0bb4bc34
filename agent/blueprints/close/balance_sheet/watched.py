"""The key figures of a balance sheet. No move in it is favourable or not."""

from typing import Any

from agent.blueprints.desk import Desk
from agent.blueprints.statements.books import SHARED, Books
from agent.blueprints.watch import Detail, Group, Watch, Watched
from agent.conventions.period import Period
from agent.engine.engine import Engine

_WORKED_OUT = "account IN ('Retained earnings', 'Profit for the year to date', 'Translation adjustment')"


def _by_party(engine: Engine, asked: Any, period: Period) -> None:
    """The ledger's measures explain a change in what was posted, which is not a change in a balance."""
    desk = Desk(engine, str(__package__), {"end": period.end}, shared=SHARED)
    Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    desk.report(desk.column(engine.result("ledger_totals"), "currency"), "The balances", asked.report_in)
    desk.query("balance_parties")


def _side(side: str, kind: str) -> list[Watched]:
    rows, total = f"balance_accounts WHERE side = '{side}'", f"Total {side.lower()}"
    parties = f"balance_parties WHERE account = @row AND account_type = '{kind}'"
    return [
        Watched(
            f"{side} account",
            "sum(amount)",
            f"{rows} AND NOT {_WORKED_OUT} GROUP BY account",
            label="account",
            within=total,
            drivers=Detail("amount", parties, ("counterparty",), prepare=_by_party, levels=False),
        ),
        Watched(
            f"{side} line",
            "amount",
            f"{rows} AND {_WORKED_OUT}",
            label="account",
            within=total,
            drivers="It is worked out from income and costs, or from exchange rates, and not posted to.",
        ),
        Watched(
            total,
            "amount",
            f"balance_sheet WHERE line = '{side}'",
            drivers=Detail("amount", rows, ("account",)),
        ),
    ]


_AMOUNTS = [*_side("Assets", "asset"), *_side("Liabilities", "liability"), *_side("Equity", "equity")]

WATCH = Watch(lambda _: [Group("amounts", _AMOUNTS)], repeats=("balance_assets", "balance_claims"))
