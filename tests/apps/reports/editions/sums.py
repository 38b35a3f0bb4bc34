"""A stand-in for a report's section: each account's sum, against the period before."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

from django.utils import timezone

from agent.answer.document import Check, Figure
from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters
from agent.storage import Source
from agent.variance.key_figure import Findings, KeyFigure
from agent.variance.section import BLUEPRINT, Section
from apps.reports import pinning
from apps.reports.editions import contents, editions, pieces
from apps.runs.advance import advance
from apps.runs.lease import unheld
from apps.sources import opening
from connectors.core.connector import Connector, Context, Kind, Settings
from connectors.core.pages import LINK, RECORD, Page, to_arrow
from connectors.core.tables import Column, Listing, Table, Type, Unit
from tests.apps.reports.helpers import PROFIT

SHOWN = 2
SUMS = """
SELECT account, sum(-amount) FILTER (WHERE date >= $start) AS now,
       sum(-amount) FILTER (WHERE date < $start) AS was
FROM {table} WHERE date BETWEEN $before AND $end AND account <> 'Bank' GROUP BY account ORDER BY account"""
BALANCED = """
SELECT sum(amount) FILTER (WHERE amount > 0) AS expected, -sum(amount) FILTER (WHERE amount < 0) AS found,
       sum(amount) AS difference FROM {table} WHERE date BETWEEN $start AND $end"""


def section(key, table="books.journal", amount=100, **changes):
    changes["amount"] = Decimal(amount)
    return PROFIT.model_copy(
        update={"key": key, "title": key.title(), "parameters": {"table": table}} | changes
    )


class Asked(Parameters):
    section: str


def _table(asked):
    return asked.parameters.get("table", "books.journal")


def _periods(asked, engine):
    reader = Desk(engine, "").reader
    period = reader.period(asked.period.replace("closed ", ""))
    return period, reader.against(period, "prior period")


def _method(engine, given):
    asked = Section.model_validate_json(given.section)
    period, prior = _periods(asked, engine)
    days = {"start": period.start, "end": period.end, "before": prior.start}

    def query(name, sql):
        return engine.query(name, sql.format(table=_table(asked)), parameters=days, made_by=asked.blueprint)

    sums = query("sums", SUMS)
    if asked.key != "checked":
        return Outcome((sums,), (), f"{{{{table sums limit={SHOWN}}}}}")
    sides = query("sides", BALANCED)
    balanced = not engine.rows(sides)[0]["difference"].value
    return Outcome((sums,), (Check("Debits equal credits", balanced, sides.id),), "{{table sums}}")


def _findings(asked, answer, engine):
    period, prior = _periods(asked, engine)
    ids, sums = {(one.row, one.column): one.id for one in answer.figures}, engine.result("sums")

    def figure(number, row, column):
        cell, id = row[column], ids.get((number, column), "")
        found = Figure(id, cell.value, "", Unit.MONEY, cell.currency, "sums", sums.id, number, column)
        return None if cell.value is None else found

    lines = []
    for number, row in enumerate(engine.rows(sums), 1):
        name, change = row["account"].value, (row["now"].value or 0) - (row["was"].value or 0)
        now, then = (figure(number, row, column) for column in ("now", "was"))
        lines.append(KeyFigure(name.lower(), name, now, then, material=abs(change) >= asked.amount))
    questions = tuple(f"Why did {one.label} move? Find the records." for one in lines if one.material)
    when = (period.name, period.start, period.end, prior.name)
    return Findings(*when, "", tuple(lines[:SHOWN]), questions, unshown=tuple(lines[SHOWN:]))


def stand_in(monkeypatch):
    blueprint, get = Blueprint(BLUEPRINT, "Sums", "", (), Asked, {}, _method), registry.get
    monkeypatch.setattr(
        registry,
        "get",
        lambda name, *rest, **more: blueprint if name == BLUEPRINT else get(name, *rest, **more),
    )
    monkeypatch.setattr(pieces, "findings_of", _findings)
    monkeypatch.setattr(pinning, "check", lambda asked, engine: None)


def check(asked, engine):
    engine.describe(*_table(asked).split("."))


class Vendor(Connector):
    """An API with the table `erp.lines`. It counts its fetches, and raises `fault` while it has one."""

    name, title, kind = "erp", "ERP", Kind.ACCOUNTING
    declared = (Listing("lines", "One row per posting."),)

    def __init__(self):
        super().__init__(Settings(), replace(Context(), now=lambda: timezone.now()))
        self.fetches, self.fault, self.warnings = 0, None, ()
        self.sales = {"s1": ("2024-02-10", 700), "s2": ("2024-03-10", 720)}

    @classmethod
    def connect(cls, workspace, monkeypatch):
        vendor, real = cls(), opening.open_source
        vendor.row = workspace.sources.create(name="erp", connector="folder", sealed_settings="")
        opened = Source("erp", vendor)
        monkeypatch.setattr(
            opening, "open_source", lambda row, *rest: opened if row.name == "erp" else real(row, *rest)
        )
        return vendor

    def table(self, name):
        amount = Column("amount", Type.DECIMAL, scale=2, unit=Unit.MONEY, currency="USD")
        columns = (Column("date", Type.DATE), Column("account", Type.TEXT), amount)
        return Table(name, "", columns, warnings=self.warnings) if name == "lines" else None

    def fetch(self, table, filters, cursor=None):
        self.fetches += 1
        if self.fault:
            raise self.fault
        rows = [
            {"date": date.fromisoformat(day), "account": account, "amount": Decimal(amount * sign)}
            | {RECORD: f"{id}-{account}", LINK: f"https://erp.example/{id}"}
            for id, (day, amount) in self.sales.items()
            for account, sign in (("Sales", -1), ("Bank", 1))
        ]
        yield Page(to_arrow(table, rows), None, "The list ended.")


def step(*those):
    """One look at each edition, and then one turn for each run that is due."""
    for edition in those:
        editions.advance(edition.id)
    for run in unheld().filter(wake_at__lte=timezone.now()):
        advance(run.id)
    for edition in those:
        edition.refresh_from_db()


def amounts(edition, part=0):
    findings = contents.pack_of(edition).parts[part].findings
    return findings.period, {one.label: one.now and one.now.value for one in findings.figures}
