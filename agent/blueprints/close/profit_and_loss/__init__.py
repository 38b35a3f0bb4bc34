"""Revenue, costs and profit for a period, alone or against another."""

from typing import Annotated, Literal

from pydantic import Field

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.profit_and_loss.watched import WATCH
from agent.blueprints.close.profit_and_loss.wording import Found, wording
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Against, Currency, Parameters, ReportIn
from agent.blueprints.statements.agreement import Agreement, agree_profit, closing_days
from agent.blueprints.statements.books import OF_PROFIT, SHARED, Books
from agent.blueprints.statements.parameters import Ledger, Subsidiary, When
from agent.blueprints.templates import typed_rows
from agent.blueprints.words import title
from agent.conventions.accounts import PROFIT_CATEGORIES
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused

MAX_MONTHS = 60
_ORDER = (
    "CASE section WHEN 'Revenue' THEN 1 WHEN 'Cost of sales' THEN 2 WHEN 'Operating costs' THEN 3 ELSE 4 END"
)


class ProfitAndLoss(Parameters):
    source: Ledger
    period: When = "last month"
    against: Against = None
    by: Annotated[Literal["account", "group", "department", "month"], Field(title="By")] = "account"
    basis: Annotated[Literal["accrual", "cash"], Field(title="Basis")] = "accrual"
    subsidiary: Subsidiary = None
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: ProfitAndLoss) -> Outcome:
    desk = Desk(engine, __name__, pieces={"section_order": _ORDER}, shared=SHARED)
    books = Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    period, prior = books.compare(asked.period, asked.against)
    periods = [period, prior] if prior else [period]
    _read(books, asked, periods)

    placed, accounts = books.place(asked.by), desk.query("pnl_accounts")
    sections = desk.column(accounts, "section")
    desk.pieces |= {
        "has_cost_of_sales": str("Cost of sales" in sections),
        "has_other": str("Other income and costs" in sections),
    }
    statement, margins = desk.query("pnl"), desk.query("pnl_margins")
    shown = accounts if asked.by == "account" else desk.query(f"pnl_{asked.by}s")
    gross = next((row for row in desk.values(margins) if row["line"] == "Gross margin"), None)
    drivers = [desk.query("pnl_margin_drivers")] if gross and gross["change"] else []

    desk.pieces |= {
        "shown": f"pnl_{asked.by}s",
        "shown_amount": "amount" if shown.column("amount") else "net_profit",
    }
    footed = desk.check(f"The rows by {asked.by} add up to the ledger's income less costs", "pnl_check")
    agreed = Agreement()
    if asked.basis == "accrual":
        for name, one in zip(("pnl", "pnl_prior"), periods, strict=False):
            agreed += agree_profit(books, one, name)
    places = zip(desk.column(placed, "section"), desk.column(placed, "category"), strict=True)
    found = Found(
        period=period,
        prior=prior,
        by=asked.by,
        basis=asked.basis,
        lines={row["line"]: row for row in desk.values(statement)},
        gross=gross,
        changes=desk.column(accounts, "change"),
        rows=shown.row_count,
        any_revenue="Revenue" in sections,
        uncategorised={section for section, category in places if category not in PROFIT_CATEGORIES},
    )
    results = (statement, shown, margins, *drivers, *[accounts] * (shown is not accounts), *agreed.results)
    return Outcome(results, (footed, *agreed.checks), wording(found, books, agreed))


def _read(books: Books, asked: ProfitAndLoss, periods: list[Period]) -> None:
    desk, calendar = books.desk, books.desk.engine.conventions.calendar
    months = calendar.split(periods[0], "month") if asked.by == "month" else []
    if len(months) > MAX_MONTHS:
        raise Refused(f"At most {MAX_MONTHS} months can be shown one by one. Choose a shorter period.")
    if asked.by == "department" and "department" not in books.columns:
        raise Refused("ledger_lines has no department column. Add it to the mapping, or go by account.")
    _choose_basis(books, asked, [*periods, *months])
    desk.parameters |= {"first": min(one.start for one in periods), "last": max(one.end for one in periods)}
    desk.pieces["months"] = typed_rows(
        {"key": "VARCHAR", "start_date": "DATE", "end_date": "DATE"},
        [(title(month), month.start, month.end) for month in months],
    )
    books.read(
        f"date BETWEEN $first AND $last AND ({desk.pieces['in_period']} OR {desk.pieces['in_prior']})",
        accounts=OF_PROFIT,
        detail="department" if asked.by == "department" else "NULL::VARCHAR",
    )
    for one in periods:
        # Where the books are in use, an empty cash report means that nothing was received or paid.
        if asked.basis == "accrual" or not closing_days(books, one.start, one.end):
            books.require(one)


def _choose_basis(books: Books, asked: ProfitAndLoss, periods: list[Period]) -> None:
    whole = asked.by != "department"
    if asked.basis == "accrual":
        if books.incomplete and whole and books.can_use("profit_and_loss", periods):
            books.use("profit_and_loss")
        books.desk.note("The figures are on the accrual basis.")
        return
    if not books.can_use("profit_and_loss_cash", []):
        raise Refused(
            f"There is no cash-basis report in {asked.source}, and ledger lines are on the accrual basis. "
            "Only an accounting system's own report can give the cash basis. Ask for the accrual basis."
        )
    if not (whole and books.can_use("profit_and_loss_cash", periods)):
        raise Refused(
            "The cash basis comes from the accounting system's own report, which has whole calendar months "
            "and no departments. Choose months that are over, by account, group or month."
        )
    books.use("profit_and_loss_cash")
    books.desk.note("The figures are on the cash basis.")


BLUEPRINT = Blueprint(
    name="profit_and_loss",
    title="Profit and loss",
    about="Revenue, cost of sales, gross margin, operating costs and net profit for a period, alone or "
    "against another, by account, group, department or month.",
    keywords=(
        *("profit", "loss", "p l", "pnl", "income statement", "net income", "gross margin", "margin"),
        *("cost of sales", "cogs", "operating cost", "operating expense", "opex", "cash basis", "earnings"),
        *("revenue", "sales", "spend", "spent", "costs", "expenses", "make money", "made money"),
        *("lose money", "lost money", "bottom line", "ebitda", "turnover", "operating result"),
    ),
    parameters=ProfitAndLoss,
    reads={"source": ("ledger_lines",)},
    method=method,
    questions=(
        "What was our profit last quarter, against a year before?",
        "Why did gross margin fall?",
        "Show the income statement by month for last year.",
    ),
    watch=WATCH,
)
