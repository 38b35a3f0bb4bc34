"""Payables as they stood on a day."""

from functools import partial

from agent.blueprints.ageing.asked import Ageing
from agent.blueprints.ageing.method import age
from agent.blueprints.ageing.side import PAYABLES
from agent.blueprints.ageing.watched import watch
from agent.blueprints.blueprint import Blueprint

BLUEPRINT = Blueprint(
    name="ap_ageing",
    title="Payables ageing",
    about="What was owed to suppliers on a day, by age, supplier and bill, with what falls due next, DPO, "
    "and the total agreed to the ledger.",
    keywords=(
        *("ageing", "aging", "aged", "age ", "payable", "ap ", "creditor", "dpo", "days payable", "bills"),
        *("supplier", "vendor", "we owe", "fall due", "falls due", "due soon", "due next", "have to pay"),
    ),
    parameters=Ageing,
    reads={"source": ("bills", "bill_settlements"), "ledger": ("ledger_lines",)},
    method=partial(age, side=PAYABLES, folder=__name__),
    questions=(
        "What do we owe suppliers, and what is overdue?",
        "Which bills fall due in the next 30 days?",
        "Age payables at the year end, and agree them to the ledger.",
    ),
    watch=watch(PAYABLES),
)
