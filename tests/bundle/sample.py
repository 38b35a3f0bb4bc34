"""A small answer that has a little of everything that a bundle can hold, from data of our own.

    python -m tests.bundle.sample tests/bundle/stored/NAME.zip

writes its bundle, which every later release must then verify. Add one whenever the format, a note, a warning
or a number's form changes, and never replace one.
"""

import sys
import tempfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agent.answer.compose import compose
from agent.answer.document import Check
from agent.bundle.seal import fingerprint
from agent.bundle.write import Provenance, write_bundle
from connectors.core.connector import Kind
from connectors.core.tables import View
from tests.engine.fixtures import source, table
from tests.memory import make_engine

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
SIGNER = fingerprint(KEY.public_key())

INVOICES = table(
    "invoices",
    "id:text customer:text region:text status:text issued:date amount:money2 currency:text",
    "i1 Ash north paid 2026-03-02 4200.00 USD",
    "i2 Birch north open 2026-03-09 1500.50 USD",
    "i3 =Cedar south paid 2026-03-16 -800.00 USD",
    "i4 Dogwood south void 2026-03-17 49.25 USD",
    "i5 Elm south open 2026-03-20 - USD",
    "i6 Kobe east paid 2026-03-23 50000 JPY",
)
PAYMENTS = table(
    "payments",
    "invoice_id:text paid_at:timestamp amount:money2 currency:text",
    "i1 2026-03-05T23:30:00 4000.00 USD",
    "i1 2026-03-06T09:00:00 200.00 USD",
    "i2 2026-03-20T12:00:00 500.00 USD",
)
RATES = table(
    "exchange_rates",
    "date:date from_currency:text to_currency:text rate:decimal4",
    "2026-03-23 JPY USD 0.0065",
)
UNUSED = table("salaries", "person:text amount:money2", "Quince 987654.32")
DOLLARS = View("dollars", "Invoices in dollars.", "SELECT * FROM invoices WHERE currency = 'USD'")

QUERIES = {
    "owed": "SELECT customer, region, amount FROM s.dollars WHERE status IN ('paid', 'open') "
    "AND amount IS NOT NULL ORDER BY amount DESC",
    "billed": "SELECT sum(amount) AS amount, count(*) AS invoices FROM owed",
    "paid": "SELECT sum(amount) AS amount, max(paid_at) AS latest FROM s.payments",
    "rate": "SELECT paid.amount / billed.amount AS share, billed.amount * $growth AS next FROM paid, billed",
    "tie": "SELECT billed.amount AS expected, sum(d.amount) AS found, sum(d.amount) - billed.amount AS "
    "difference FROM billed, s.dollars d WHERE d.status <> 'void' GROUP BY billed.amount",
    "converted": "SELECT sum(convert(amount, 'USD', issued)) AS amount FROM s.invoices WHERE status = 'paid'",
    "gap": "SELECT c.amount AS expected, p.amount AS found, p.amount - c.amount AS difference "
    "FROM converted c, paid p",
    # Each of these raises a warning, or earns a note.
    "everything": "SELECT currency, sum(amount) AS amount FROM s.invoices GROUP BY currency ORDER BY 1",
    "joined": "SELECT sum(i.amount) AS amount FROM s.dollars i JOIN s.payments p ON p.invoice_id = i.id",
    "nobody": "SELECT sum(amount) AS amount FROM s.dollars WHERE customer = 'Fir'",
    "later": "SELECT count(*) AS invoices FROM s.dollars WHERE issued >= DATE '2027-01-01'",
    "mixed": "SELECT y.amount / b.amount AS ratio FROM s.invoices y, billed b WHERE y.id = 'i6'",
    "root": "SELECT sqrt(invoices) AS root FROM billed",
}
ANSWER = """\
Billings were **{{billed.amount}}** on {{billed.invoices}} invoices, led by {{owed[1].customer}}.
Cash covers {{rate.share|percent}} of them. With 15% growth they would be {{rate.next|compact}}.

{{table owed columns=customer,amount total=amount limit=2}}

## Detail

- Against cash, billings {{billed.amount|from paid.amount}}; the last payment came on {{paid.latest}}.
- The customers were {{list owed.customer}}.
- Others: {{joined.amount}}, {{nobody.amount}}, {{later.invoices}}, {{mixed.ratio}} and {{root.root}}.

{{table everything}}

{{table owed columns=customer,amount group=region total=amount}}

{{chart bar owed x=customer y=amount}}
"""


def answer_in(folder):
    books = source(INVOICES, PAYMENTS, UNUSED, views=[DOLLARS], pushdown=False)
    rates = source(RATES, name="fx")
    rates.connector.kind = Kind.RATES
    engine = make_engine(folder, books, rates, time_zone="Asia/Tokyo")
    engine.query("private", "SELECT * FROM s.salaries")
    for name, sql in QUERIES.items():
        parameters = {"growth": Decimal("1.15")} if "$growth" in sql else {}
        engine.query(name, sql, purpose=f"For {name}", parameters=parameters)
    tie = Check("Billings agree to the invoices", True, engine.result("tie").id)
    checks = [tie, Check("Cash equals billings", False, engine.result("gap").id, tolerance=Decimal("0.5"))]
    checks += [replace(tie, name="Billings agree to the register", independent=True)]
    question = "What was billed, and what would 15% growth give?"
    answer = compose(ANSWER, engine, question=question, checks=checks)
    return answer, engine


def export(answer, engine, target):
    write_bundle(answer, engine, provenance=Provenance("run-1", "Acme"), key=KEY, target=target)
    return target


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[1]).parent.mkdir(exist_ok=True)
        export(*answer_in(Path(scratch)), Path(sys.argv[1]))
