"""A ledger of a few lines, a report on it, and its editions, all in this process.

          Sales      Rent   Profit
January   1,000.00   400.00   600.00
February  1,000.00   400.00   600.00
March     1,500.00   410.00 1,090.00
April     1,510.00   410.00 1,100.00
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

from agent.variance.section import Section
from apps.reports import services
from apps.reports.editions import editions
from apps.reports.models import Edition
from apps.reports.setup import Setup
from apps.sources.services import add_source

MONTHS = {"01": (1000, 400), "02": (1000, 400), "03": (1500, 410), "04": (1510, 410)}
MAPPING = "SELECT date, account, account_type, amount, currency FROM books.journal"
PROFIT = Section(
    key="profit",
    title="Profit and loss",
    blueprint="profit_and_loss",
    parameters={"source": "books"},
    amount=Decimal(100),
    percent=Decimal(10),
    needs="both",
)


@dataclass
class Books:
    source: object
    journal: Path

    def post(self, day, account, account_type, amount):
        """A debit is positive. The other side goes to the bank."""
        number = len(self.journal.read_text().splitlines())
        with self.journal.open("a") as file:
            file.write(f"J{number},{day},{account},{account_type},{amount:.2f},USD\n")
            file.write(f"J{number + 1},{day},Bank,asset,{-amount:.2f},USD\n")

    def map(self, sql):
        self.source.mappings.update_or_create(
            workspace=self.source.workspace, table="ledger_lines", defaults={"sql": sql}
        )


def open_books(workspace, root):
    """The source `books`, with 2024's first four months."""
    journal = root / "books" / "journal.csv"
    journal.parent.mkdir()
    journal.write_text("id,date,account,account_type,amount,currency\n")
    source = add_source(workspace, "books", "folder", {"path": str(journal.parent)}, trusted=True)
    books = Books(source, journal)
    for month, (sales, rent) in MONTHS.items():
        books.post(f"2024-{month}-01", "Rent", "expense", rent)
        books.post(f"2024-{month}-28", "Sales", "income", -sales)
    books.map(MAPPING)
    return books


def make_report(member, *sections, title="Month end", **setup):
    return services.create(member, Setup(title=title, sections=sections or (PROFIT,), **setup))


def begin(report, on="2024-04-03", cause=Edition.Cause.BY_HAND, **options):
    """By default it is for March. One that is scheduled for a day so long ago says that it is late."""
    due_at = datetime.fromisoformat(on).replace(hour=8, tzinfo=UTC)
    return editions.begin(report, cause, due_at=due_at, click=str(uuid4()), queue=False, **options)


def run_edition(report, on="2024-04-03", cause=Edition.Cause.BY_HAND, **options):
    """Ended, and handed to the outbox. Nothing has been sent yet."""
    return editions.finish(begin(report, on, cause, **options))
