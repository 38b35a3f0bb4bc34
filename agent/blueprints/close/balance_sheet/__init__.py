"""Assets, liabilities and equity on a day, alone or against another."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from agent.answer.compose import literal
from agent.answer.document import Check
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.balance_sheet.watched import WATCH
from agent.blueprints.close.balance_sheet.wording import wording
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Against, Currency, Parameters, ReportIn, TypedDay, names_in
from agent.blueprints.statements.agreement import Agreement, agree_balances
from agent.blueprints.statements.books import SHARED, Books
from agent.blueprints.statements.parameters import Ledger, Subsidiary
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused

_ORDER = """
    CASE side WHEN 'Assets' THEN 1 WHEN 'Liabilities' THEN 2 ELSE 3 END,
    CASE WHEN section = 'Cash' THEN 1 WHEN section ILIKE '%current%' THEN 2
        WHEN section LIKE 'Long%' THEN 3 ELSE 4 END,
    CASE account WHEN 'Retained earnings' THEN 1 WHEN 'Profit for the year to date' THEN 2
        WHEN 'Translation adjustment' THEN 3 ELSE 0 END"""


class BalanceSheet(Parameters):
    source: Ledger
    as_of: Annotated[
        TypedDay, Field(title="As of", description="A day, or a period for its last day: 31 March, FY26.")
    ] = "last month"
    against: Annotated[Against, Field(description="Another day, prior period or prior year.")] = None
    by: Annotated[Literal["account", "group"], Field(title="By")] = "account"
    subsidiary: Subsidiary = None
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: BalanceSheet) -> Outcome:
    desk = Desk(engine, __name__, pieces={"order": _ORDER.strip()}, shared=SHARED)
    books = Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    days = _days(desk, asked)
    _read(books, days, asked.by)

    accounts, totals, sections = map(desk.query, ("balance_accounts", "balance_sheet", "balance_sections"))
    desk.pieces["key"] = "coalesce(account_group, account)" if asked.by == "group" else "account"
    sides = [_side(desk, "balance_assets", "true"), _side(desk, "balance_claims", "false")]
    checks: list[Check] = []
    agreed = Agreement()
    for day, column, name in zip(days, ("amount", "prior"), ("balance", "balance_prior"), strict=False):
        desk.pieces["column"] = column
        title = f"Assets equal liabilities plus equity at {spoken(day)}"
        checks.append(desk.check(title, "balance_check", f"{name}_check"))
        if not books.from_report:
            agreed += agree_balances(books, day, name)
            if day == days[0] and agreed.checks:
                _compare_years(books, day)
    text = wording(
        books,
        agreed,
        days=days,
        by=asked.by,
        accounts=desk.values(accounts),
        balanced=checks[0].passed,
        year=engine.conventions.calendar.of(days[0], "year"),
    )
    return Outcome((totals, accounts, *sides, sections, *agreed.results), (*checks, *agreed.checks), text)


def _days(desk: Desk, asked: BalanceSheet) -> list[date]:
    """The day, and any other that it is set against."""
    calendar, day = desk.engine.conventions.calendar, desk.day(asked.as_of)
    desk.note("The profit of earlier fiscal years is in retained earnings.")
    desk.parameters |= {"end": day, "last": day, "year_start": calendar.of(day, "year").start}
    desk.pieces |= {"prior_day": "", "or_none": "NULL"}
    if not asked.against:
        return [day]
    typed = desk.reader.period(asked.as_of)
    period = Period(typed.start if typed.days > 1 else calendar.of(day, "month").start, day)
    other = desk.reader.against(period, asked.against)
    if other.start > desk.engine.today:
        raise Refused(f"{other} is still to come, so there are no figures for it.")
    if (prior := min(other.end, desk.engine.today)) == day:
        raise Refused(f"Both days are {spoken(day)}. Choose another to set it against.")
    desk.note(f"Against the end of {spoken(prior)}.")
    desk.parameters |= {
        "prior_end": prior,
        "last": max(day, prior),
        "prior_year_start": calendar.of(prior, "year").start,
    }
    desk.pieces |= {"prior_day": ", (false, $prior_end, $prior_year_start)", "or_none": "0"}
    return [day, prior]


def _read(books: Books, days: list[date], by: str) -> None:
    desk = books.desk
    if books.incomplete and books.can_use("trial_balance", [Period(day.replace(day=1), day) for day in days]):
        books.use("trial_balance")
        desk.pieces["held"] = "date = day"
        books.read("date IN ($end, $prior_end)" if days[1:] else "date = $end")
    else:
        desk.pieces["held"] = "date <= day"
        books.read("date <= $last")
    posted = books.days("asset", "liability", "equity")
    if not posted or posted[0] > min(days):
        raise Refused(
            f"{books.sources} has no assets, liabilities or equity{books.chosen} by {spoken(min(days))}, and "
            "showing them as zero would mislead. A balance sheet needs the whole ledger, from its opening "
            "balances."
        )
    books.doubt_opening()
    _doubt_ends(books, days[0])
    books.place(by)
    desk.pieces["converts"] = str(books.converts)
    if books.converts:
        history = "the month of the trial balance" if books.from_report else "the day on which it was posted"
        desk.note(f"Assets and liabilities are at the closing rate, and equity at the rate of {history}.")


def _doubt_ends(books: Books, day: date) -> None:
    month = books.desk.engine.conventions.calendar.of(day, "month")
    rows = books.rows("source", "date")
    for name in names_in(books.sources):
        last = max((posted for source, posted in rows if source == name and posted <= day), default=None)
        if not last:
            books.cautions.append(f"**{literal(name)} has no entries by {spoken(day)}.**")
        elif last < month.start:
            books.cautions.append(
                f"**The last entry in {literal(name)} by then is dated {spoken(last)}**, so its balances "
                "may be out of date."
            )


def _compare_years(books: Books, day: date) -> None:
    """The workspace's fiscal year may never have been set."""
    desk = books.desk
    calendar = desk.engine.conventions.calendar
    starts = set(desk.column(desk.engine.result("vendor_balances"), "year_start"))
    if others := sorted(start for start in starts if calendar.of(start, "year").start != start):
        books.cautions.append(
            f"**The accounting system's fiscal year starts on {spoken(others[0])}, and the workspace's on "
            f"{spoken(calendar.of(day, 'year').start)}.** Total equity is the same, but the split between "
            "retained earnings and this year's profit is the workspace's. It can be changed in Settings."
        )


def _side(desk: Desk, name: str, assets: str) -> Result:
    desk.pieces["assets"] = assets
    return desk.query("balance_side", name)


BLUEPRINT = Blueprint(
    name="balance_sheet",
    title="Balance sheet",
    about="Assets, liabilities and equity on a day, alone or against another, with this year's profit apart "
    "from retained earnings.",
    keywords=(
        *("balance sheet", "asset", "liabilit", "equity", "retained earnings", "financial position"),
        *("trial balance", "net worth", "own and owe", "working capital"),
    ),
    parameters=BalanceSheet,
    reads={"source": ("ledger_lines",)},
    method=method,
    questions=(
        "Show the balance sheet at 31 March, against the year before.",
        "What are our assets and liabilities, and do they agree to the trial balance?",
    ),
    watch=WATCH,
)
