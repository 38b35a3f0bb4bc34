"""A few small files, and results over them, that an accountant could check by eye."""

from agent.storage import Source
from connectors.core.connector import Context
from connectors.drives.folder import Folder
from tests.memory import make_engine

FILES = {
    "invoices.csv": """\
invoice,customer,department,issued,days_late,amount,currency
INV-1042,3M,Sales,2026-03-02,95,4200.00,USD
INV-1043,Five Guys,Sales,2026-03-09,40,1500.50,USD
INV-1044,Studio 54,Support,2026-03-16,10,800.00,USD
INV-1045,Globex,Sales,2026-02-23,0,300.25,USD
INV-1046,Initech,Support,2026-02-10,120,150.00,USD
INV-1047,Acme,Support,2026-02-03,5,49.25,USD
""",
    "movements.csv": """\
position,movement,amount,currency
1,opening,3200.00,USD
2,new,250.00,USD
3,contraction,-150.00,USD
4,churn,-400.00,USD
5,fx,0.00,USD
6,closing,2900.00,USD
""",
    "plan.csv": """\
line,kind,budget,actual,currency
Revenue,income,900.00,750.00,USD
Hosting,expense,700.00,525.00,USD
Travel,expense,100.00,160.00,USD
Services,income,50.00,80.00,USD
Rent,expense,300.00,300.00,USD
Legal,expense,,40.00,USD
""",
    "receipts.csv": """\
payer,amount,currency
Acme,100.00,USD
Globex,20.00,USD
Kobe,500,JPY
""",
    "rates.csv": """\
quarter,margin_pct,discount,uplift
Q1,40.0,12.5%,3.5
Q2,42.5,5%,4.0
""",
    "memos.csv": """\
memo,amount
**Paid** {{billed.total}} [here](https://example.com) <b>now</b>,10.00
Refund of $12.50,20.00
""",
}

QUERIES = {
    "billed": "SELECT sum(amount) AS total, count(*) AS invoices FROM books.invoices",
    "owed": "SELECT customer, department, amount FROM books.invoices ORDER BY amount DESC",
    "bridge": "SELECT movement, amount FROM books.movements ORDER BY position",
    "variance": """
        SELECT line AS key, budget, actual,
               CASE kind WHEN 'income' THEN actual - budget ELSE coalesce(budget, 0) - actual END AS variance
        FROM books.plan ORDER BY line""",
    "late": """
        SELECT sum(amount) FILTER (WHERE days_late > 90) AS amount,
               sum(amount) FILTER (WHERE days_late > 90) / sum(amount) AS share
        FROM books.invoices""",
}


def open_books(folder, files=FILES, queries=QUERIES, **options):
    (folder / "books").mkdir()
    for name, text in files.items():
        (folder / "books" / name).write_text(text, encoding="utf-8")
    connector = Folder(Folder.settings_type(path=str(folder / "books")), Context(trusted=True))
    engine = make_engine(folder, Source("books", connector), **options)
    for name, sql in queries.items():
        engine.query(name, sql)
    return engine
