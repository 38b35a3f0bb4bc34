from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from agent.answer.compose import literal
from agent.blueprints.desk import spoken

_AMOUNTS = 'budget:"Budget",actual:"Actual"'


def wording(
    *,
    variances: Sequence[Decimal],
    lines: Sequence[str],
    any_unmatched: bool,
    by: str,
    start: date,
    end: date,
    unfinished: bool,
    last_entry: date,
    version: str | None,
    currency: str | None,
) -> str:
    """`variances` and `lines` are columns of the results `variance` and `variance_totals`."""
    period = f"from {spoken(start)} to {spoken(end)}"
    totals = {line: f"{{{{variance_totals[line={line}].variance|variance}}}}" for line in lines}
    if len(lines) > 1:
        parts = [
            f"**Profit was {{{{net_variance.variance|variance}}}} {period}.** "
            f"Income was {totals['Income']}, and costs were {totals['Costs']}.",
        ]
    else:
        subject = "Income was" if "Income" in lines else "Costs were"
        parts = [
            f"**{subject} {totals[lines[0]]} {period}**, "
            "at {{variance_totals.actual}} against {{variance_totals.budget}}."
        ]
    if unfinished:
        parts.append("**The period is not over**, so the actuals so far are set against its whole budget.")

    extremes = [("least", 1, variances[0] < 0), ("most", len(variances), variances[-1] > 0)]
    parts.append(
        "\n".join(
            f"- The {rank} favourable {by} was {{{{variance[{row}].key}}}}, "
            f"{{{{variance[{row}].variance|variance}}}}."
            for rank, row, exists in extremes
            if exists and len(variances) > 1
        )
    )
    if len(lines) > 1:
        parts.append(f'{{{{table variance_totals columns=line:"Total",{_AMOUNTS},variance:"Variance"}}}}')
    # Income and costs are both positive, so with both in view only their variances add up.
    key = f'key:"{by.capitalize()}"'
    footed = "variance" if len(lines) > 1 else "budget,actual,variance"
    parts += [
        f"## By {by}",
        f'{{{{table variance columns={key},{_AMOUNTS},variance:"Variance" total={footed}}}}}',
    ]
    if any_unmatched:
        parts += [
            "## On one side only",
            "These are included above, with zero for the missing side. A name that is spelt differently in "
            "the budget and the ledger shows here under each spelling.",
            f'{{{{table unmatched columns={key},unmatched:"Why",{_AMOUNTS}}}}}',
        ]
    basis = [
        f"Basis: income and expense accounts{f' in {currency}' if currency else ''}"
        f"{f', against the budget version {literal(version)}' if version else ''}.",
        "A positive variance is favourable, and a variance in brackets is unfavourable.",
        *(
            [f"Where a {by} has income, its budget and actual are income less costs."]
            * (len(lines) > 1 and by != "account")
        ),
        f"The last ledger entry in the period is dated {spoken(last_entry)}.",
    ]
    return "\n\n".join(filter(None, [*parts, " ".join(basis)]))
