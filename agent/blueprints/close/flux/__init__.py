"""The accounts that moved materially between two periods, each with a drafted note."""

from typing import Annotated

from pydantic import Field

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.flux.watched import WATCH
from agent.blueprints.close.flux.wording import NAMED, Driver, Found, wording
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Against, Currency, Parameters, ReportIn
from agent.blueprints.statements.agreement import agree_balances, agree_profit
from agent.blueprints.statements.books import SHARED, Books
from agent.blueprints.statements.parameters import (
    Ledger,
    MinAmount,
    MinPercent,
    Needs,
    Subsidiary,
    When,
    judge,
)
from agent.engine.engine import Engine
from agent.engine.records import Result


class Flux(Parameters):
    source: Ledger
    period: When = "last month"
    against: Annotated[
        Against, Field(description="Another period, or prior year. The one before if blank.")
    ] = None
    min_amount: MinAmount = None
    min_percent: MinPercent = None
    needs: Needs = None
    subsidiary: Subsidiary = None
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: Flux) -> Outcome:
    desk = Desk(engine, __name__, {"named": NAMED}, shared=SHARED)
    books = Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    period, prior = books.compare(asked.period, asked.against or "prior period")
    assert prior
    desk.parameters |= {"first": min(period.start, prior.start), "last": max(period.end, prior.end)}
    books.read("date <= $last")
    books.require(period)
    books.require(prior)
    has_balances = bool(books.days("asset", "liability", "equity"))
    if has_balances:
        books.doubt_opening()
    books.place()
    if books.converts:
        desk.note("Assets and liabilities are at each closing rate, and equity at the rate of its own day.")
    judge(desk, asked.min_amount, asked.min_percent, asked.needs)
    desk.pieces["converts"] = str(books.converts)

    accounts, summary, moved = map(desk.query, ("flux_accounts", "flux_summary", "flux"))
    detail = list(map(desk.query, ("flux_entries", "flux_drivers", "flux_notes"))) if moved.row_count else []
    checks = [desk.check("Each account's drivers add up to its move", "flux_check")] if detail else []
    agreed = agree_profit(books, period, "flux") + agree_balances(books, period.end, "flux_balance")
    found = Found(
        period=period,
        prior=prior,
        moved=desk.values(moved),
        drivers=_largest(desk, detail[1]) if detail else [],
        notes=desk.values(detail[2]) if detail else [],
        any_change=any(desk.column(accounts, "change")),
        has_balances=has_balances,
    )
    results = (moved, *reversed(detail), summary, accounts, *agreed.results)
    return Outcome(results, (*checks, *agreed.checks), wording(found, books, agreed))


def _largest(desk: Desk, drivers: Result) -> list[Driver]:
    columns = (desk.column(drivers, name) for name in ("place", *Driver._fields[1:]))
    rows = enumerate(zip(*columns, strict=True), 1)
    return [Driver(number, *row) for number, (place, *row) in rows if place <= NAMED]


BLUEPRINT = Blueprint(
    name="flux",
    title="Flux analysis",
    about="The accounts that moved materially between two periods, on both statements, each with a drafted "
    "note that names its drivers.",
    keywords=(
        "flux",
        "accounts moved",
        "which accounts",
        "material",
        "fluctuat",
        "month on month",
        "month over month",
        "commentary",
        "draft a note",
        "analytical review",
    ),
    parameters=Flux,
    reads={"source": ("ledger_lines",)},
    method=method,
    questions=(
        "Which accounts moved materially on the month before, and why?",
        "Draft flux commentary for last quarter against a year ago.",
    ),
    watch=WATCH,
)
