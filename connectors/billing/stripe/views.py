"""The standard tables that Stripe does not serve, made by SQL from those that it does."""

from importlib.resources import files

from connectors.core.standard import STANDARD_TABLES
from connectors.core.tables import Column, Type, View


def _view(name: str, about: str, *more: Column) -> View:
    sql = files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
    return View(name, about, sql, (*STANDARD_TABLES[name].columns, *more))


SUBSCRIPTION_PERIODS = _view(
    "subscription_periods",
    "MRR history, rebuilt from invoice lines: one row per stretch in which one plan of a subscription earned "
    "a steady monthly amount. MRR on day D sums the rows with start_date <= D AND (end_date IS NULL OR "
    "end_date > D). A row ends at every renewal, so its end is not churn. Trials, one-offs, metered use and "
    "tax are out, and so is a subscription that has not been invoiced yet.",
    Column(
        "unbilled_until",
        Type.DATE,
        "Set if the row ends only because the next invoice is void or a draft. The subscription lived on, "
        "with no MRR here, until this day. That may not be churn.",
    ),
)

SETTLEMENTS = _view(
    "settlements",
    "What paid or credited an invoice, and when. An invoice's total less its settlements up to a date is "
    "what was owed on that date. Refunds and write-offs are not here.",
    Column("customer_id", Type.TEXT, "The customer: customers.id."),
    Column(
        "kind",
        Type.TEXT,
        "What settled it. marked_paid is the rest of a paid invoice, such as a cheque.",
        choices=("payment", "credit_note", "customer_balance", "marked_paid"),
    ),
)
