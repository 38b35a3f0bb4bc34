from collections.abc import Mapping, Sequence
from typing import Any

from agent.conventions.period import Period

_SEARCHED = {"bills": "bill", "ledger": "ledger charge", "bank": "bank payment"}
_UNSEEN = {
    "bills": "What was paid with no bill is not searched.",
    "ledger": "Only cost accounts are searched.",
    "bank": "Where the bank names no payee, payments are compared only if their descriptions match.",
}
_PAID = {
    "Both": "Both were paid: if it is confirmed, there is {{duplicates[1].paid_twice}} to recover.",
    "One": "Only one was paid, so the other can still be stopped.",
    "Neither": "Neither has been paid.",
    "Not known": "These records do not say whether it was paid.",
}
_PAIR = (
    "{{duplicates[1].document}} of {{duplicates[1].date}}, set against {{duplicates[1].original}} of "
    "{{duplicates[1].original_date}}."
)
_OVERPAID = (
    "more was paid on {{duplicates[1].document}} of {{duplicates[1].date}} than its total, by that much."
)
_COLUMNS = "strength,supplier,amount,paid,document,date,evidence"


def wording(
    records: str, scope: Mapping[str, Any], totals: Sequence[Mapping[str, Any]], first: Mapping[str, Any]
) -> str:
    """`first` is the first suspect."""
    among = f"among {{{{duplicates_scope.searched}}}} {_SEARCHED[records]}{'s' * (scope['searched'] > 1)}"
    if not totals:
        parts = [f"**No duplicate was found** {among}."]
    else:
        strength, several = totals[0]["strength"], totals[0]["suspects"] > 1
        row = f"duplicates_by_strength[strength={strength}]"
        count = f"{{{{{row}.suspects}}}} {strength} duplicate{'s' * several}"
        evidence = (
            _OVERPAID if first["evidence"].startswith("One bill") else f"{_PAIR} {_PAID[first['paid']]}"
        )
        lead = "No strong duplicate was found, but there " if strength != "strong" else "There "
        parts = [
            f"**{lead}{'are' if several else 'is'} {count}, of {{{{{row}.amount}}}}**, {among}. "
            + ("The largest is {{duplicates[1].amount}} to" if several else "It is for")
            + f" {{{{duplicates[1].supplier}}}}: {evidence}",
            f"{{{{table duplicates columns={_COLUMNS} limit=20}}}}",
        ]
        if len(totals) > 1:
            parts.append(
                '{{chart bar duplicates_by_strength x=strength y=amount title="Suspects by strength"}}'
            )
        parts.append(
            "To confirm: these are resemblances in the records. The supplier's statement would settle each."
        )
    if scope["unsearchable"]:
        parts.insert(
            1, "**Records with no supplier or amount were not searched**: {{duplicates_scope.unsearchable}}."
        )
    if not scope["numbered"]:
        parts.append("No record has a number or reference, so only amounts and dates were compared.")
    dates = Period(scope["first"], scope["last"]).dates
    parts.append(
        f"Basis: {_SEARCHED[records]}s dated {dates}, each against the same supplier's earlier ones. "
        f"Void, reversed and regular charges are not flagged. {_UNSEEN[records]}"
    )
    return "\n\n".join(parts)
