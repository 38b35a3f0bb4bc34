"""Deferred revenue, recomputed from invoice lines and rolled forward."""

from collections.abc import Mapping
from typing import Any

from agent.answer.formats import minor_digits
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.revenue.deferred_revenue import ledger
from agent.blueprints.revenue.deferred_revenue.credits import read_credits
from agent.blueprints.revenue.deferred_revenue.methods import METHODS, slices
from agent.blueprints.revenue.deferred_revenue.parameters import DeferredRevenue
from agent.blueprints.revenue.deferred_revenue.watched import WATCH
from agent.blueprints.revenue.deferred_revenue.wording import wording
from agent.blueprints.statuses import is_issued
from agent.blueprints.templates import constant, typed_rows
from agent.blueprints.words import title
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused

LONGEST_YEARS = 40


def method(engine: Engine, asked: DeferredRevenue) -> Outcome:
    desk = Desk(engine, __name__)
    period = desk.period(asked.period)
    period = Period(period.start, engine.today) if period.end > engine.today else period
    desk.parameters |= {"start": period.start, "end": period.end}
    # Under even months a line's last part can fall at the end of the month after its service.
    desk.pieces["bears"] = "(issue_date >= $start OR ends_at::DATE >= $start - 62)"
    desk.pieces["is_issued"] = is_issued
    desk.keep(asked.currency)
    desk.open(asked.source, "invoice_lines")
    desk.query("deferred_billed")
    [covered] = desk.values(desk.query("deferred_coverage"))
    _refuse_unless_usable(covered, period, asked)

    codes = covered["currencies"].split(",")
    accounts = ledger.accounts(desk, asked) if asked.ledger else None
    converts = desk.report(codes, "The invoices", asked.report_in)
    schedule, any_credits = _schedule(desk, asked, period, covered)
    desk.query("deferred_flows")
    desk.query("deferred_open")
    by_month, roll, contracts, cutoff = map(
        desk.query, ("deferred_by_month", "deferred_roll", "deferred_contracts", "deferred_cutoff")
    )
    foots = desk.check("The opening balance rolls forward to the contracts' balances", "deferred_closing")
    closing = engine.results.get(foots.result_id)
    agreement = (
        ledger.agree(desk, asked, period.end, codes, accounts, contracts.row_count) if accounts else None
    )

    text = wording(
        period=period,
        roll={row["movement"]: row["amount"] for row in desk.values(roll)},
        closing=desk.values(closing)[0],
        covered=covered,
        months=by_month.row_count,
        any_contracts=contracts.row_count > 0,
        any_cutoff=cutoff.row_count > 0,
        named=any(desk.column(contracts, "customer")),
        agreement=agreement,
        converts=converts,
        credits=(asked.credits or "spread") if any_credits else None,
    )
    checks = (foots, agreement.check) if agreement else (foots,)
    return Outcome((roll, closing, contracts, by_month, cutoff, schedule), checks, text)


def _refuse_unless_usable(covered: Mapping[str, Any], period: Period, asked: DeferredRevenue) -> None:
    table = f"{asked.source}.invoice_lines"
    if not covered["first_issued"]:
        raise Refused(f"{table} has no issued lines{f' in {asked.currency}' if asked.currency else ''}.")
    if not covered["timed"]:
        raise Refused(
            f"No line of {table} has a service period, so what is deferred cannot be told. It needs "
            "period_start_at and period_end_at."
        )
    if covered["broken"]:
        raise Refused(
            f"{covered['broken']:,} line(s) of {table} have a service period that ends before it starts, or "
            "has only one end. Mend them, or leave both ends blank for a line that is earned at once."
        )
    first = min(covered["first_issued"], covered["first_served"])
    last = max(covered["last_issued"], covered["last_served"])
    if period.end < first or period.start > last:
        raise Refused(
            f"The invoices and their service run from {spoken(first)} to {spoken(last)}, so there are no "
            f"figures for {period}."
        )
    if covered["last_served"].year - covered["first_served"].year > LONGEST_YEARS:
        raise Refused(
            f"Service runs from {spoken(covered['first_served'])} to {spoken(covered['last_served'])}, which "
            f"is over {LONGEST_YEARS} years. Give each line the real end of its service."
        )


def _schedule(
    desk: Desk, asked: DeferredRevenue, period: Period, covered: Mapping[str, Any]
) -> tuple[Result, bool]:
    """With whether credit notes were read."""
    calendar, spread = desk.engine.conventions.calendar, METHODS[asked.method]
    year_on = calendar.earlier(Period(period.end, period.end), -12)
    months = [(title(one), one.start, one.end) for one in calendar.split(period, "month")]
    cuts = (period.start, period.after, year_on.after)
    desk.parameters["year_on"] = year_on.end
    desk.pieces |= {
        "rounded": lambda amount: _rounded(amount, covered["currencies"].split(",")),
        "slices": slices(calendar, covered["first_served"], covered["last_served"], cuts),
        "months": typed_rows({"period": "VARCHAR", "from_day": "DATE", "to_day": "DATE"}, months),
        "is_timed": spread.is_timed,
        "overlaps": spread.overlaps,
        "part": spread.part,
        "total": lambda part: f"coalesce(sum(amount) FILTER (WHERE part = {part}), 0)",
        "spreads_credits": constant(asked.credits != "at_once"),
    }
    desk.note(
        f"Each invoice line is earned {spread.about}. One with no service period is earned when billed."
    )
    credits = read_credits(desk, asked.source)
    parts = [
        "SELECT * EXCLUDE (issued) FROM deferred_billed WHERE issued",
        *(f"SELECT * FROM {one}" for one in credits),
    ]
    desk.pieces["lines"] = f"({' UNION ALL '.join(parts)})"
    return desk.query("deferred_schedule"), bool(credits)


def _rounded(amount: str, codes: list[str]) -> str:
    """To the smallest coin of its currency."""
    unusual = [
        f"WHEN currency = {constant(code)} THEN round({amount}, {minor_digits(code)})"
        for code in codes
        if minor_digits(code) != 2
    ]
    return f"CASE {' '.join(unusual)} ELSE round({amount}, 2) END" if unusual else f"round({amount}, 2)"


BLUEPRINT = Blueprint(
    name="deferred_revenue",
    title="Deferred revenue",
    about="Deferred revenue rolled forward from invoice lines: billings, credits and revenue earned, the "
    "part due within twelve months, the largest contracts and the cut-off, agreed to a ledger if given.",
    keywords=(
        *("deferred", "unearned", "unbilled", "roll forward", "rollforward", "recogni"),
        *("contract liabilit", "cut off", "cutoff", "service period", "their service"),
        *("within twelve months", "not yet earned", "billed in advance"),
    ),
    parameters=DeferredRevenue,
    reads={"source": ("invoice_lines",), "ledger": ("ledger_lines",)},
    method=method,
    questions=(
        "Roll deferred revenue forward. How much is due within twelve months?",
        "Recompute deferred revenue for the largest contracts.",
        "Which invoices near year end are in a different period from their service?",
    ),
    watch=WATCH,
)
