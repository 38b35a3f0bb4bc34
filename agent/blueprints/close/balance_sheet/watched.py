"""The key figures of a balance sheet. No move in it is favourable or not."""

from typing import Any

from agent.blueprints.desk import Desk
from agent.blueprints.statements.books import SHARED, Books
from agent.blueprints.templates import constant
from agent.blueprints.watch import Detail, Group, Watch, Watched
from agent.conventions.period import Period
from agent.engine.engine import Engine

_WORKED_OUT = "account IN ('Retained earnings', 'Profit for the year to date', 'Translation adjustment')"


def _by_party(engine: Engine, asked: Any, period: Period) -> None:
    """The ledger's measures explain a change in what was posted, which is not a change in a balance."""
    desk = Desk(engine, str(__package__), {"end": period.end}, shared=SHARED)
    Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    desk.report(desk.column(engine.result("ledger_totals"), "currency"), "The balances", asked.report_in)
    target = asked.report_in or asked.currency or engine.conventions.currency
    desk.pieces["converted"] = f"currency <> {constant(target)}" if target else "false"
    desk.query("balance_parties")


def _accounts(section: str, kind: str, within: str) -> Watched:
    parties = f"balance_parties WHERE account = @row AND account_type = '{kind}'"
    return Watched(
        f"{section} account",
        "amount",
        f"balance_accounts WHERE section = '{section}' AND NOT (side = 'Equity' AND {_WORKED_OUT})",
        label="account",
        within=within,
        drivers=Detail("amount", parties, ("counterparty",), prepare=_by_party, levels=False),
    )


def _total(name: str, test: str, within: str = "") -> Watched:
    return Watched(
        name,
        f"coalesce(sum(amount) FILTER (WHERE {test}), 0)",
        "balance_accounts",
        within=within,
        when=f"bool_or({test})",
        drivers=Detail("amount", f"balance_accounts WHERE {test}", ("account",)),
    )


_AMOUNTS = [
    _accounts("Cash", "asset", "Total cash"),
    _total("Total cash", "section = 'Cash'", "Total assets"),
    *(
        _accounts(one, "asset", "Total assets")
        for one in ("Other current assets", "Long-term assets", "Assets")
    ),
    _total("Total assets", "side = 'Assets'"),
    *(
        _accounts(one, "liability", "Total liabilities")
        for one in ("Current liabilities", "Long-term liabilities", "Liabilities")
    ),
    _total("Total liabilities", "side = 'Liabilities'"),
    _accounts("Equity", "equity", "Total equity"),
    Watched(
        "Equity line",
        "amount",
        f"balance_accounts WHERE side = 'Equity' AND {_WORKED_OUT}",
        label="account",
        within="Total equity",
        drivers="Such a line is worked out from income and costs, or exchange rates, and is not posted to.",
    ),
    _total("Total equity", "side = 'Equity'"),
]

WATCH = Watch(
    lambda _: [Group("amounts", _AMOUNTS)],
    lead="Total assets",
    repeats=lambda asked: ("balance_assets", "balance_claims") * (asked.by == "account"),
)
