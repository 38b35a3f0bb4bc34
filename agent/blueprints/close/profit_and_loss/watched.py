"""The key figures of a profit and loss. All come from `pnl_accounts`, which a budget can stand in for. Costs
are positive, but for those that are netted with other income."""

from typing import Any

from agent.blueprints.statements.parameters import scope_of
from agent.blueprints.watch import DOWN, UP, Budgeted, Detail, Group, Measured, Watch, Watched, Way
from agent.errors import Refused

_GROSS = "section IN ('Revenue', 'Cost of sales')"
_OTHER = "Other income and costs"
_OPERATING = "category IN ('revenue', 'cost_of_sales', 'operating_expense')"


def _sum(test: str, sign: str = "") -> str:
    return f"coalesce(sum({sign}amount) FILTER (WHERE {test}), 0)"


def _has(section: str) -> str:
    return f"bool_or(section = '{section}')"


def _groups(asked: Any) -> list[Group]:
    def drivers(test: str, measure: Measured) -> Measured | Detail:
        # The cash basis is from the vendor's own report, which has no ledger lines.
        by_account = Detail(f"{'-' * measure.negated}amount", f"pnl_accounts WHERE {test}", ("account",))
        return measure if asked.basis == "accrual" else by_account

    def section(name: str, better: Way, within: str, categories: str) -> list[Watched]:
        test, cost = f"section = '{name}'", better == DOWN
        where = f"category IN ({categories})"
        by_line = Measured("profit", f"account = @row AND {where}", cost)
        return [
            Watched(
                f"{name} account",
                f"{'-' * cost}amount",
                f"pnl_accounts WHERE {test}",
                label="account",
                better=better,
                within=name,
                drivers=by_line if asked.basis == "accrual" else "The cash-basis report has no finer detail.",
            ),
            Watched(
                name,
                _sum(test, "-" * cost),
                "pnl_accounts",
                better=better,
                within=within,
                sign=better,
                when=_has(name),
                drivers=drivers(test, Measured("profit", where, cost)),
            ),
        ]

    def profit(name: str, test: str, within: str, measure: Measured, when: str = "true") -> Watched:
        return Watched(
            name,
            _sum(test),
            "pnl_accounts",
            better=UP,
            within=within,
            when=when,
            drivers=drivers(test, measure),
        )

    revenue = _sum("section = 'Revenue'")
    margin = Watched(
        "Gross margin",
        f"CASE WHEN {revenue} > 0 THEN {_sum(_GROSS)} / {revenue} END",
        "pnl_accounts",
        better=UP,
        when=_has("Cost of sales"),
        drivers=Measured("gross_margin") if asked.basis == "accrual" else "Its parts are in the table.",
    )
    amounts = [
        *section("Revenue", UP, "Gross profit", "'revenue'"),
        *section("Cost of sales", DOWN, "Gross profit", "'cost_of_sales'"),
        profit("Gross profit", _GROSS, "Operating profit", Measured("gross_profit"), _has("Cost of sales")),
        *section("Operating costs", DOWN, "Operating profit", "'operating_expense'"),
        profit(
            "Operating profit",
            f"section <> '{_OTHER}'",
            "Net profit",
            Measured("profit", _OPERATING),
            _has(_OTHER),
        ),
        *section(_OTHER, UP, "Net profit", "'other_income', 'other_expense'"),
        profit("Net profit", "true", "", Measured("profit")),
    ]
    return [Group("amounts", amounts), Group("rates", [margin])]


def _budget(asked: Any) -> Budgeted:
    if asked.basis == "cash":
        raise Refused("A budget is set against the accrual basis. Leave basis out.")
    return Budgeted("profit_and_loss", {**scope_of(asked), "by": asked.by})


WATCH = Watch(_groups, lead="Net profit", budget=_budget, repeats=("pnl", "pnl_accounts"))
