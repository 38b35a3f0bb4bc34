"""Gross and net burn by month, cash and runway."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from agent.answer.document import Check
from agent.blueprints import revenue
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.burn_runway import books
from agent.blueprints.close.burn_runway.asked import BurnRunway, listed
from agent.blueprints.close.burn_runway.coverage import Coverage
from agent.blueprints.close.burn_runway.watched import WATCH
from agent.blueprints.close.burn_runway.wording import Found, wording
from agent.blueprints.desk import Desk
from agent.blueprints.revenue.mrr import History
from agent.blueprints.templates import typed_rows
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused

_DAYS_APART = 5
_AVERAGED = 3
_QUIET_LEDGER = timedelta(days=28)
_NO_AMOUNT = typed_rows({"amount": "DECIMAL"}, ())
_NO_FINANCING = typed_rows(
    dict.fromkeys(("source", "account", "entry", "currency"), "VARCHAR")
    | {"n": "INTEGER", "date": "DATE", "cash": "DECIMAL", "financing": "DECIMAL"},
    (),
)


def method(engine: Engine, asked: BurnRunway) -> Outcome:
    desk = Desk(engine, __name__)
    desk.keep(asked.currency)
    if asked.currency:
        desk.note("A move to or from an own account in another currency counts as a payment or a receipt.")
    from_bank = books.read(desk, asked)
    covered = Coverage(desk.values(desk.query("burn_coverage")))
    covered.refuse_unless_sound(asked, from_bank=from_bank)
    months = covered.months(desk, asked.period)
    period = _bind(desk, months)

    any_financing = bool(asked.ledger or not from_bank) and _financing(desk, asked.ledger, period)
    desk.query("burn_paired")
    entries, balances = desk.query("burn_entries"), desk.values(desk.query("burn_accounts"))
    if disputed := next((row for row in balances if row["disputed"]), None):
        raise Refused(
            f"{asked.source} states different balances for {disputed['account']!r} at the end of "
            f"{spoken(disputed['stated_on'])}, so cash is not known. Give each account its own account_id, "
            "and only a day's last balance as closing."
        )
    billed_in, cautions = _new_mrr(desk, asked, period)
    has_trial_balance = not from_bank and _stated_cash(desk, asked.source, period)
    held_in = [row["currency"] for row in balances if row["amount"]]
    what = "The cash accounts" + " and billing" * bool(asked.billing)
    if desk.report({*desk.column(entries, "currency"), *held_in, *billed_in}, what, asked.report_in):
        desk.note("Each receipt, payment and balance is converted at the rate of its own day.")

    desk.query("burn_amounts")
    by_month = desk.query("burn_by_month")
    if empty := [row["month"] for row in desk.values(by_month) if not row["entries"]]:
        raise Refused(f"{asked.source} has no cash lines in {empty[0]}, so its burn is not known.")
    files = ("runway", "burn_left_out", "burn_flows", "cash_by_account")
    runway, left_out, flows, held = map(desk.query, files)
    bridge = () if covered.without_balance() else (desk.query("cash_bridge"),)
    checks = [_cash_check(desk, balances)] if bridge else []
    if foots := bool(bridge) and checks[0].passed:
        desk.query("cash_steps")
    if has_trial_balance:
        checks.append(desk.check("Cash agrees to the trial balance", "stated_cash_check", independent=True))

    found = Found(
        period=period,
        averaged=months[-_AVERAGED:],
        runway=desk.values(runway)[0],
        covered=covered,
        stated_on=[row["stated_on"] for row in balances if row["day"] == period.end],
        from_bank=from_bank,
        has_trial_balance=has_trial_balance,
        knows_financing=bool(asked.ledger or asked.financing or not from_bank),
        has_billing=bool(asked.billing),
        cautions=cautions,
        foots=foots,
        any_left_out=left_out.row_count > 0,
        any_unfound=any_financing and desk.query("burn_unfound").row_count > 0,
        receipts=sum(amount > 0 for amount in desk.column(flows, "amount")),
        unmatched_names=_unmatched(desk, entries, listed(asked.financing)),
    )
    return Outcome((runway, by_month, *bridge, left_out, flows, held), tuple(checks), wording(found))


def _bind(desk: Desk, months: Sequence[Period]) -> Period:
    calendar, margin = desk.engine.conventions.calendar, timedelta(days=_DAYS_APART)
    period = desk.period(calendar.months(calendar.number_of(months[0].start), len(months)))
    desk.parameters |= {
        "opening_day": period.before,
        "closing_day": period.end,
        "margin_before": period.start - margin,
        "margin_after": period.end + margin,
        "days_apart": _DAYS_APART,
        "averaged_from": months[-_AVERAGED:][0].start,
    }
    columns = {"month": "VARCHAR", "start_date": "DATE", "last_date": "DATE"}
    desk.pieces["months"] = typed_rows(columns, [(month.name, month.start, month.end) for month in months])
    desk.pieces |= {"financing": _NO_FINANCING, "new_mrr": _NO_AMOUNT, "stated_cash": _NO_AMOUNT}
    return period


def _financing(desk: Desk, ledger: str | None, period: Period) -> bool:
    """Returns whether the ledger has any. `ledger` is one that was given beside a bank."""
    if ledger:
        [days] = desk.values(desk.query("burn_ledger_days"))
        if (
            not days["first"]
            or days["first"] > period.start + _QUIET_LEDGER
            or days["last"] < period.end - _QUIET_LEDGER
        ):
            raise Refused(
                f"{ledger} does not cover {period}, so it cannot tell what was financing. Choose months that "
                "it covers, or name the financing."
            )
    result = desk.query("burn_financing")
    if result.row_count:
        desk.pieces["financing"] = result.name
    return result.row_count > 0


def _new_mrr(desk: Desk, asked: BurnRunway, period: Period) -> tuple[list[str], list[str]]:
    """Returns its currencies, and what could make it wrong."""
    if not asked.billing:
        return [], []
    own = replace(desk, pieces=dict(desk.pieces), shared=(revenue.__name__,))
    history = History(own, asked.billing)
    history.read()
    history.cover([period.before, period.end], str(period), asked.report_in)
    result = own.query("burn_new_mrr")
    desk.pieces["new_mrr"] = result.name
    if history.converts and desk.engine.conventions.mrr.rate_day == "the day billed":
        history.cautions.append(
            "**An MRR rule was not applied.** Net new ARR is at the closing rate, like cash, and not at the "
            "rates of the days billed, so it can differ from the MRR bridge's."
        )
    if history.first_start > period.before:
        history.cautions.append("**The subscriptions start within the period**, so all of ARR counts as new.")
    return desk.column(result, "currency"), history.cautions


def _cash_check(desk: Desk, balances: Sequence[Mapping[str, Any]]) -> Check:
    # With one stated balance for an account, both of its ends are worked out from the same lines.
    stated = {(row["source"], row["account_id"], row["currency"], row["stated_on"]) for row in balances}
    title = "Opening cash plus the flows equals closing cash"
    return desk.check(title, "burn_check", independent=len(stated) == len(balances))


def _stated_cash(desk: Desk, ledger: str, period: Period) -> bool:
    """Returns whether the vendor has a trial balance for the period's last day."""
    if period.after.day != 1 or not desk.has(ledger, "trial_balance"):
        return False
    if "account_category" not in desk.open(ledger, "trial_balance"):
        return False
    result = desk.query("burn_stated_cash")
    if result.row_count:
        desk.pieces["stated_cash"] = result.name
    return result.row_count > 0


def _unmatched(desk: Desk, entries: Result, names: Sequence[str]) -> list[str]:
    columns = ("counterparty", "description", "why") if names else ()
    texts = {text.lower() for column in columns for text in desk.column(entries, column) if text}
    return [name for name in names if not any(re.search(books.words_pattern([name]), text) for text in texts)]


BLUEPRINT = Blueprint(
    name="burn_runway",
    title="Burn and runway",
    about="Gross and net burn by month, cash and months of runway, without financing or moves between own "
    "accounts. With billing, the burn multiple.",
    keywords=(
        *("burn", "runway", "burn multiple", "net burn", "gross burn", "cash", "cash flow", "run out"),
        *("money last", "months left", "in the bank", "cash position", "cash balance"),
        *("cash do we have", "of cash"),
    ),
    parameters=BurnRunway,
    reads={
        "source": ("transactions|ledger_lines",),
        "ledger": ("ledger_lines",),
        "billing": ("subscription_periods",),
    },
    method=method,
    questions=(
        "What are gross burn, net burn and runway, leaving out the loan we drew?",
        "What is the burn multiple for the last four quarters?",
        "How long will our cash last?",
    ),
    watch=WATCH,
)
