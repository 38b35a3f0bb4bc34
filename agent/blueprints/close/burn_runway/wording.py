from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from agent.answer.markup import literal
from agent.blueprints.close.burn_runway.coverage import SLACK, Coverage
from agent.conventions.period import Period, spoken

_QUIET = timedelta(days=35)


@dataclass(frozen=True)
class Found:
    period: Period
    averaged: Sequence[Period]
    runway: Mapping[str, Any]
    covered: Coverage
    stated_on: Sequence[date]
    """The days of the balances from which closing cash is worked out."""
    from_bank: bool
    has_trial_balance: bool
    knows_financing: bool
    has_billing: bool
    cautions: Sequence[str]
    """What could make net new ARR wrong."""
    foots: bool
    any_left_out: bool
    any_unfound: bool
    receipts: int
    unmatched_names: Sequence[str]


def wording(found: Found) -> str:
    return "\n\n".join(
        paragraph for part in (_finding, _multiple, _doubts, _gaps, _workings) for paragraph in part(found)
    )


def _finding(found: Found) -> Iterator[str]:
    row, (first, *rest), last = found.runway, found.averaged, found.covered.latest()
    day = spoken(last if last < found.period.end - SLACK else found.period.end)
    when = f"a month on average from {first.name} to {rest[-1].name}" if rest else f"in {first.name}"
    cash = f"cash of {{{{runway.cash}}}} on {day}"
    if row["net_burn"] <= 0:
        brought = (
            f"brought in {{{{runway.net_burn|abs}}}} {when}" if row["net_burn"] else f"broke even {when}"
        )
        held = f" There was {cash}." * (row["cash"] is not None)
        yield (
            f"**There was no net burn, so runway does not apply.** Operations {brought}. "
            f"Gross burn was {{{{runway.gross_burn}}}}.{held}"
        )
        return
    if row["cash"] is None:
        lasts = "The source states no balance, so cash and runway cannot be told."
    elif row["runway_months"] is None:
        lasts = f"With {cash}, there was no runway."
    else:
        lasts = f"At that rate, {cash} gives **{{{{runway.runway_months|places 1}}}} months of runway**."
    yield "**Net burn was {{runway.net_burn}} " + when + "**, and gross burn {{runway.gross_burn}}. " + lasts


def _multiple(found: Found) -> Iterator[str]:
    if not found.has_billing:
        return
    during = found.period.during
    if found.runway["burn_multiple"] is None:
        why = "there was no net burn. " * (found.runway["net_new_arr"] > 0)
        yield f"There is no burn multiple {during}, as {why}ARR {{{{runway.net_new_arr|change}}}}."
    else:
        yield (
            f"The burn multiple {during} was {{{{runway.burn_multiple|places 2}}}}: net burn of "
            "{{runway.period_net_burn}} over net new ARR of {{runway.net_new_arr}}, which leaves out "
            "moves in exchange rates."
        )


def _doubts(found: Found) -> Iterator[str]:
    yield from found.cautions
    if not found.knows_financing:
        yield (
            "**Any equity or loan is counted as trade**, since bank lines do not say what is financing. "
            "Give a ledger, or name the financing."
            + " The largest receipts are below."
            * bool(found.receipts)
        )
    if found.unmatched_names:
        names = "; ".join(map(literal, found.unmatched_names))
        yield f"**Some of the financing that was named matches no line of the period**: {names}."
    if found.any_unfound:
        yield (
            "**The ledger has equity or debt entries for which no cash line was found.** If they did move "
            "cash, it is still counted in burn."
        )
        yield "{{table burn_unfound limit=5}}"


def _gaps(found: Found) -> Iterator[str]:
    covered, period = found.covered, found.period
    if found.runway["cash"] is not None and (rows := covered.without_balance()):
        yield f"**Cash leaves out accounts for which no balance is stated**: {_accounts(rows)}."
    if (first := covered.earliest()) > period.start + SLACK:
        yield f"**The records start on {spoken(first)}**, so that month's burn may be too low."
    if (last := covered.latest()) < period.end - SLACK:
        yield f"**The records end on {spoken(last)}**, so that month's burn may be too low."
    elif found.from_bank and (rows := covered.ending_before(period.end)):
        yield f"**The records of some accounts end before the period does**: {_accounts(rows)}."
    last_line = covered.latest("last_line")
    if found.from_bank and (late := [day for day in found.stated_on if day > last_line + _QUIET]):
        yield (
            f"**Cash is worked back from a balance of {spoken(max(late))}**, though no line is dated after "
            f"{spoken(last_line)}. If lines are missing, cash and runway are wrong."
        )
    first_line = covered.earliest("first_line")
    if found.from_bank and (early := [day for day in found.stated_on if day < first_line - _QUIET]):
        yield (
            f"**Cash is worked forward from a balance of {spoken(min(early))}**, though no line is dated "
            f"before {spoken(first_line)}. If lines are missing, cash and runway are wrong."
        )
    if not found.from_bank and not found.has_trial_balance:
        yield (
            f"Cash is the sum of the ledger's lines since {spoken(first_line)}, and is "
            "right only if they include the opening balances."
        )


def _accounts(rows: Sequence[int]) -> str:
    return "; ".join(f"{{{{burn_coverage[{row}].account}}}}" for row in rows[:10])


def _workings(found: Found) -> Iterator[str]:
    financing = ",financing" * bool(found.runway["financing"])
    if len(found.averaged) > 1:
        yield '{{chart bar burn_by_month x=month y=net_burn title="Net burn by month"}}'
    yield "{{table burn_by_month columns=month,receipts,gross_burn,net_burn" + financing + "}}"
    if found.runway["cash"] is not None:
        yield "## Cash"
        if found.foots:
            moved = "{{cash_bridge[movement=closing].amount|from cash_bridge[movement=opening].amount}}"
            yield f"Over the period, cash {moved}."
            yield '{{chart waterfall cash_steps x=step y=amount title="From opening to closing cash"}}'
        yield '{{table cash_by_account columns=account,counted_as,amount:"Balance" limit=10}}'
    if found.any_left_out:
        parts = {
            "financing": "financing of {{runway.financing}}, net",
            "transfers": "{{runway.transfers}} moved between own accounts",
        }
        yield "## Left out of burn"
        if said := [words for column, words in parts.items() if found.runway[column]]:
            yield f"Burn leaves out {', and '.join(said)}."
        yield '{{table burn_left_out columns=why:"Left out as",date,counterparty,amount group=why limit=3}}'
    if found.receipts:
        yield "## The largest receipts that lower net burn"
        shown = min(found.receipts, 5)
        yield f"{{{{table burn_flows columns=date,counterparty,account,amount limit={shown}}}}}"
    lines = "booked bank lines" if found.from_bank else "entries on the ledger's bank accounts"
    yield (
        f"Basis: {lines}, {found.period.dates}. Gross burn is cash paid out, and net burn is that less "
        "receipts. Interest is in burn, and a card's repayments unless the card is among the accounts. "
        "Runway assumes that burn stays as it was."
    )
