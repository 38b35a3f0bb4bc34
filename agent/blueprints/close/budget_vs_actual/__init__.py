"""Income and costs against a budget, by account, group or department."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from agent.answer.document import Check
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.budget_vs_actual.account import look_into
from agent.blueprints.close.budget_vs_actual.watched import WATCH
from agent.blueprints.close.budget_vs_actual.wording import Found, wording
from agent.blueprints.close.budget_vs_actual.year import year_to_date
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Currency, Day, Parameters, ReportIn, Sources, TypedPeriod, names_in
from agent.blueprints.statements.agreement import Agreement, agree_profit
from agent.blueprints.statements.books import OF_PROFIT, SHARED, Books
from agent.blueprints.statements.groups import NO_GROUPS, group_accounts
from agent.blueprints.statements.parameters import Ledger, Subsidiary, judge
from agent.blueprints.statements.rates import translate
from agent.conventions.period import DAY, Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused


class BudgetVsActual(Parameters):
    source: Annotated[Ledger, Field(title="Actuals")]
    budget_source: Annotated[
        Sources | None,
        Field(title="Budget", description="A source with budget_lines, if another."),
    ] = None
    period: Annotated[
        TypedPeriod | None,
        Field(title="Period", description="Such as March or last quarter. Last month if none is given."),
    ] = None
    start: Annotated[
        Day | None, Field(title="From", description="In place of period: the first day, as 2024-01-01.")
    ] = None
    end: Annotated[Day | None, Field(title="To", description="The last day, which is included.")] = None
    by: Annotated[Literal["account", "department", "group"], Field(title="By")] = "account"
    account: Annotated[
        str | None,
        Field(title="Only this account", description="Its name. Adds its months and its counterparties."),
    ] = None
    version: Annotated[
        str | None, Field(title="Budget version", description="Needed if there are several.")
    ] = None
    subsidiary: Subsidiary = None
    currency: Currency = None
    report_in: ReportIn = None

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        if bool(self.start) != bool(self.end) or (self.start and self.period):
            raise ValueError("give either period, or both start and end")
        if self.start and self.end and self.end < self.start:
            raise ValueError("end comes before start")
        return self


def method(engine: Engine, asked: BudgetVsActual) -> Outcome:
    desk = Desk(engine, __name__, {"version": asked.version, "account": asked.account}, shared=SHARED)
    books = Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    period = _period(desk, asked)
    entity = _open_budget(books, asked)
    books.read(
        "date BETWEEN $first AND $end", accounts=_accounts(asked), detail=str(desk.pieces["by"]), blanks=True
    )
    budgeted, actuals = desk.query("budgeted"), desk.query("actuals")
    [covered] = desk.values(desk.query("budget_coverage"))
    _refuse_unless_comparable(covered, asked, period)
    year, no_year = year_to_date(books, period, budgeted)
    budgets = [budgeted, engine.result("budgeted_earlier")] if year else [budgeted]
    sides = _align(books, asked, budgets, actuals)
    desk.query("budget_spans")

    comparison, variance, unmatched, totals, net, largest, records = map(
        desk.query,
        (
            "budget_comparison",
            "variance",
            "unmatched",
            "variance_totals",
            "net_variance",
            "variance_largest",
            "variance_records",
        ),
    )
    lines = {row["line"]: row for row in desk.values(totals)}
    for line, row in lines.items():
        # One account, such as refunds, may well run against its kind on both sides.
        if row["budget"] < 0 and not (asked.account and row["actual"] < 0):
            raise Refused(
                f"The budget for {line.lower()} adds up to less than zero, so its signs are probably the "
                "wrong way round. In budget_lines, costs are positive and income is negative."
            )
    report = desk.query("variance_report")
    checks: tuple[Check, ...] = (
        desk.check(f"The variances by {asked.by} add up to the total", "variance_check"),
        desk.check("Every budget period has actuals", "actuals_check"),
        desk.check("Every day with actuals has a budget", "budget_check"),
    )
    if entity:
        checks += (desk.check(f"Budget and actuals cover the same {entity}", "subsidiary_check"),)
    agreed = Agreement() if asked.account else agree_profit(books, period, "actuals")
    closer, sections = look_into(books, period, budgets) if asked.account else ([], [])
    found = Found(
        period=period,
        year=year,
        no_year=no_year,
        by=asked.by,
        rows=desk.values(report),
        lines=lines,
        any_unmatched=unmatched.row_count > 0,
        mixed=len(set(desk.column(sides, "account_type"))) > 1,
        records=desk.values(records),
        sections=sections,
        account=asked.account and desk.column(actuals, "account")[0][: len(asked.account)],
        last_entry=covered["last_entry"],
        budget_source=asked.budget_source or asked.source,
        version=None if covered["versions"] == "(none)" else covered["versions"],
    )
    shown = (variance, totals, net, report, *closer, records, unmatched, largest)
    results = (*shown, comparison, actuals, budgeted, *agreed.results)
    return Outcome(results, (*checks, *agreed.checks), wording(found, books, agreed))


def _period(desk: Desk, asked: BudgetVsActual) -> Period:
    if asked.start and asked.end:
        period = Period(asked.start, asked.end)
    else:
        period = desk.reader.period(asked.period or "last month")
    desk.note(f"Period: {period}.")
    year_start = desk.engine.conventions.calendar.of(period.end, "year").start
    desk.parameters |= {
        "start": period.start,
        "end": period.end,
        "after": period.after,
        "year_start": year_start,
        "first": min(period.start, year_start),
    }
    return period


def _accounts(asked: BudgetVsActual) -> str:
    """SQL for those that count: all income and costs, or one account with its subaccounts."""
    return OF_PROFIT + " AND starts_with(lower(account) || ':', lower($account) || ':')" * bool(asked.account)


def _open_budget(books: Books, asked: BudgetVsActual) -> str:
    """Returns what both sides can be told apart by, if anything: their sources or their subsidiaries."""
    desk, budgets = books.desk, asked.budget_source or asked.source
    columns = {"ledger_lines": books.columns, "budget_lines": desk.open(budgets, "budget_lines")}
    by = "department" if asked.by == "department" else "account"
    for table, present in columns.items():
        if by not in present:
            raise Refused(f"{table} has no {by} column. Add it to the mapping, or compare by account.")
    if asked.version and "version" not in columns["budget_lines"]:
        raise Refused("budget_lines has no version column. Add it to the mapping, or leave version out.")
    # A budget that names no subsidiary is taken to be that of the one chosen.
    both = all("subsidiary" in present for present in columns.values())
    scope = f"{desk.pieces['scope' if both else 'in_currency']}" + " AND version = $version" * bool(
        asked.version
    )
    paired = len(names_in(budgets)) > 1 and set(names_in(budgets)) == set(names_in(asked.source))
    entity = {"sources": "source"} if paired else {}
    entity |= {"subsidiaries": "subsidiary"} if both else {}
    desk.pieces |= {
        "by": by,
        "accounts_wanted": _accounts(asked),
        "unnamed": f"'(no {by})'",
        "budget_scope": f"{_accounts(asked)} AND {scope}",
        "whole_budget": f"{OF_PROFIT} AND {scope}",
        "entity": f"concat_ws('|', {', '.join(entity.values())})",
    }
    return " and ".join(entity)


def _align(books: Books, asked: BudgetVsActual, budgets: list[Result], actuals: Result) -> Result:
    """Make `budget_sides`, in which both sides have the same keys and the same currency.

    `budgets` has the period's, and the earlier months' too if the year to date is shown.
    """
    desk, today, to_date = books.desk, books.desk.engine.today, len(budgets) > 1
    desk.pieces |= {
        "earlier": budgets[-1].name,
        "to_date": str(to_date),
        "or_none": "0" if to_date else "NULL",
        "groups": NO_GROUPS,
    }
    if asked.by == "group":
        accounts = " UNION ".join(f"SELECT account, account_type, NULL FROM {one.name}" for one in budgets)
        both = f"(SELECT account, account_type, account_code FROM ledger_totals UNION {accounts})"
        group_accounts(desk, asked.source, both, needed=True)
    dated = [(books.totals if to_date else actuals, "date"), *((one, "start_date") for one in budgets)]
    flows = {
        (code, min(day, today))
        for result, column in dated
        for code, day in zip(desk.column(result, "currency"), desk.column(result, column), strict=True)
    }
    if translate(desk, {code for code, _ in flows}, flows, asked.report_in):
        desk.note("A budget line is converted as an entry on its first day would be, not at a budget rate.")
    judge(desk)
    return desk.query("budget_sides")


def _refuse_unless_comparable(covered: Mapping[str, Any], asked: BudgetVsActual, days: Period) -> None:
    period = f"{spoken(days.start)} to {spoken(days.end)}" + (
        f" in {asked.currency}" if asked.currency else ""
    )
    period += f" at {asked.subsidiary!r}" if asked.subsidiary else ""
    period += f" in the account {asked.account!r}" if asked.account else ""
    choose = "Choose a period" + " and a subsidiary, by its exact name," * bool(asked.subsidiary)
    if not covered["ledger_lines"]:
        raise Refused(
            f"There are no actuals for {period}: {asked.source}.ledger_lines has no income or costs then. "
            f"Showing the whole budget as a variance would mislead. {choose} that the ledger covers."
        )
    if not covered["budget_lines"]:
        version = f" named {asked.version!r}" if asked.version else ""
        raise Refused(f"There is no budget{version} for {period}. {choose} that the budget covers.")
    if covered["empty_periods"]:
        raise Refused(
            "Some budget lines end on the day that they start. An end_date is the day after the last."
        )
    if covered["spare_versions"]:
        raise Refused(
            f"The budget has several versions for {period}: {covered['versions']}. "
            "Choose one with the parameter version."
        )
    if covered["split_start"]:
        last: date = covered["split_end"] - DAY
        raise Refused(
            f"The period {period} splits a budget line that runs from {spoken(covered['split_start'])} to "
            f"{spoken(last)}. Part of a period cannot be set against a whole one, "
            "so choose whole budget periods."
        )


BLUEPRINT = Blueprint(
    name="budget_vs_actual",
    title="Budget against actual",
    about="Income and costs against the budget for a period and the year to date, by account, group or "
    "department. A positive variance is favourable.",
    keywords=(
        *("budget", "variance", "actual", "overspen", "underspen", "against plan", "over plan", "of plan"),
        *("behind plan", "on plan", "to plan", "vs plan", "versus plan", "bva", "forecast"),
    ),
    parameters=BudgetVsActual,
    reads={"source": ("ledger_lines",), "budget_source": ("budget_lines",)},
    method=method,
    questions=(
        "Show March and the year to date against the budget, by department.",
        "Where did we overspend last quarter?",
        "Hosting is over budget. Which vendors, and is it timing or a new run rate?",
    ),
    watch=WATCH,
)
