"""Entries that were made after a period had closed, and what they did to its figures."""

from datetime import date
from typing import Annotated

from pydantic import Field

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.late_postings.watched import WATCH
from agent.blueprints.close.late_postings.wording import Found, wording
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Currency, Parameters, ReportIn, TypedDay
from agent.blueprints.statements.agreement import agree_profit
from agent.blueprints.statements.books import SHARED, Books
from agent.blueprints.statements.parameters import Ledger, Subsidiary, When
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused
from connectors.core.standard.mappable import ACCOUNT_TYPES

_KINDS = {
    "late_entries": "late AND date >= $start",
    "backdated_entries": "late AND date < $start",
    "income_journals": "income_journal AND date >= $start",
}
_NO_TIMES = (
    "so it cannot tell what was late. A file's mapping can give created_at, and Xero gives it only with its "
    "journals."
)


class LatePostings(Parameters):
    source: Ledger
    period: When = "last month"
    closed: Annotated[
        TypedDay | None,
        Field(
            title="Closed on",
            description="The day of the close, or of a report. Later entries are late. The period's last "
            "day if blank.",
        ),
    ] = None
    subsidiary: Subsidiary = None
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: LatePostings) -> Outcome:
    desk = Desk(engine, __name__, shared=SHARED)
    books = Books(desk, asked.source, asked.currency, asked.report_in, asked.subsidiary)
    if "created_at" not in books.columns:
        raise Refused(f"The ledger of {asked.source} does not say when each line was entered, {_NO_TIMES}")
    period, _ = books.compare(asked.period, None)
    closed = _closed(desk, period, asked.closed)
    since = engine.conventions.calendar.earlier(period, 12).start
    desk.parameters |= {"closed": closed, "first": since}
    books.read("date BETWEEN $first AND $end")
    books.require(period)
    books.translate(*ACCOUNT_TYPES)
    if books.converts:
        desk.note("Movements on the balance sheet are at the same rates as income and costs.")

    lines = desk.query("entered_lines")
    times = zip(desk.column(lines, "date"), desk.column(lines, "entered"), strict=True)
    entered = [when for day, when in times if day >= period.start]
    if not any(entered):
        raise Refused(f"No line dated {period.during} says when it was entered, {_NO_TIMES}")
    accounts, changes, profit, _, summary = map(
        desk.query, ("late_accounts", "late_changes", "late_profit", "posted_entries", "late_summary")
    )
    late, backdated, journals = (_entries(desk, name) for name in _KINDS)
    footed = desk.check("Profit as it stood, plus the late entries, is the ledger's profit", "late_check")
    agreed = agree_profit(books, period, "late")
    found = Found(
        period=period,
        closed=closed,
        since=since,
        summary=desk.values(summary)[0],
        steps=profit.row_count,
        changes=changes.row_count,
        journals=journals.row_count,
        untimed=None in entered,
        all_late=all(when > closed for when in entered if when),
        undocumented=(True, None)
        in zip(desk.column(lines, "late"), desk.column(lines, "document_id"), strict=True),
    )
    results = (profit, late, summary, changes, backdated, journals, accounts, *agreed.results)
    return Outcome(results, (footed, *agreed.checks), wording(found, books, agreed))


def _closed(desk: Desk, period: Period, typed: str | None) -> date:
    closed = desk.reader.day(typed) if typed else period.end
    if closed >= desk.engine.today:
        raise Refused(
            f"Nothing can have been entered after {spoken(closed)} yet. Choose a period that is over, and a "
            "close before today."
        )
    if closed < period.end:
        raise Refused(f"The close, {spoken(closed)}, comes before the end of {period}. Choose a later day.")
    desk.note(f"Late: entered after {spoken(closed)}, in the time zone {desk.engine.time_zone}.")
    desk.note("A round sum is a multiple of 1,000.")
    return closed


def _entries(desk: Desk, name: str) -> Result:
    desk.pieces["kind"] = _KINDS[name]
    return desk.query("chosen_entries", name)


BLUEPRINT = Blueprint(
    name="late_postings",
    title="Late postings",
    about="Entries dated in a period but entered after its end or its close, and profit as it stood and as "
    "it stands. Also backdated entries, and journals to income with weekend and round-sum marks.",
    keywords=(
        *("late post", "late entr", "posted late", "entered late", "after the close", "after close"),
        *("post close", "backdat", "closed period", "changed since", "restate", "manual journal"),
        *("journal", "weekend", "round sum", "deck said", "now say", "we reported", "after we closed"),
        *("since we closed", "since the close", "prior period adjust"),
    ),
    parameters=LatePostings,
    reads={"source": ("ledger_lines",)},
    method=method,
    questions=(
        "What was posted to March after we closed it, and what did it do to profit?",
        "The profit we reported for last quarter has changed since. What changed?",
        "List manual journals to revenue, marking weekend and round-sum ones.",
    ),
    watch=WATCH,
)
