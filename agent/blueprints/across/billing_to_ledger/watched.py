"""The key figures of billing against the ledger, with what the totals do not show."""

from agent.blueprints.matching.watched import standing, watch

WATCH = watch(
    "billing_to_ledger",
    ("Total in billing", "Total in the ledger"),
    [
        standing("Tax differences", "abs(ledger - billing)", "billing_apart WHERE matter = 'Tax differs'"),
        standing(
            "Amounts not compared", "abs(billing)", "billing_apart WHERE matter = 'Amount not compared'"
        ),
    ],
)
