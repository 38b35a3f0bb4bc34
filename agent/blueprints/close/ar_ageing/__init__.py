"""Receivables as they stood on a day."""

from functools import partial

from agent.blueprints.ageing.asked import Ageing
from agent.blueprints.ageing.method import age
from agent.blueprints.ageing.side import RECEIVABLES
from agent.blueprints.ageing.watched import watch
from agent.blueprints.blueprint import Blueprint

BLUEPRINT = Blueprint(
    name="ar_ageing",
    title="Receivables ageing",
    about="What customers owed on a day, by age, customer and invoice, with DSO, who pays late, "
    "and the total agreed to the ledger.",
    keywords=(
        *("ageing", "aging", "aged", "age ", "receivable", "ar ", "debtor", "dso", "days sales", "overdue"),
        *("past due", "unpaid invoice", "open invoice", "outstanding", "owes", "owe us", "pays late"),
        *("pay late", "late payer", "collect", "90 days", "paid us", "pay us", "owed us", "owe us money"),
        *("owing", "slow to pay", "unpaid", "chase", "days late", "late invoice"),
    ),
    parameters=Ageing,
    reads={"source": ("invoices", "settlements"), "ledger": ("ledger_lines",)},
    method=partial(age, side=RECEIVABLES, folder=__name__),
    questions=(
        "Age receivables as they stood on 31 March, and agree the total to the balance sheet.",
        "Why did DSO rise, and what is past 90 days?",
        "Which customers pay late?",
        "Who owes us most?",
    ),
    watch=watch(RECEIVABLES),
)
