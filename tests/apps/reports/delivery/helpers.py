"""Editions that have ended, without the cost of running them."""

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import uuid4

from agent.answer import terminal
from agent.answer.document import Answer, Chart, Check, Grid, GridRow, Heading, Mark, Prose, Span
from agent.variance.key_figure import Findings, KeyFigure
from agent.variance.section import Section
from apps.exports.pack import Pack, Part, absolute
from apps.outbox.sending import deliver
from apps.reports.delivery import delivering, destinations
from apps.reports.setup import Setup
from connectors.core.tables import Unit
from tests.apps.outbox.helpers import TOTAL

PNG, WORKBOOK = b"\x89PNG picture", b"PK workbook"
RUN = "00000000-0000-0000-0000-000000000001"
TRACE = f"https://tieout.acme.example/runs/{RUN}/figures"
SALES = Section(key="sales", title="Sales", blueprint="profit_and_loss")
NOW = replace(TOTAL, value=Decimal("12345678901234567.89"), display="$12,345,678,901,234,567.89")
THEN = replace(TOTAL, id="f2", row=2, value=Decimal("1E+3"), display="$1,000.00")
RATE = replace(
    TOTAL, id="f3", row=3, value=Decimal("-1E-7"), display="−0.00001%", unit=Unit.RATIO, currency=None
)


def part(title="Sales", label="Revenue", rows=1, figures=1, notices=()):
    lead = Prose((Span(f"{label} was "), Span(NOW.display, NOW.id), Span(".")))
    body = [GridRow(((Span(f"{label} {row}"),), (Span(THEN.display, THEN.id),))) for row in range(rows)]
    total = GridRow(((Span("Total"),), (Span(NOW.display, NOW.id),)), "total")
    table = Grid((Heading((Span("Line"),), False), Heading((Span("Amount"),), True)), (*body, total))
    cells = ((Span(label),), *((Span(one.display, one.id),) for one in (NOW, THEN, RATE)))
    headings = tuple(
        Heading((Span(title),), title != "Figure") for title in ("Figure", "March", "February", "%")
    )
    chart = Chart("bar", "Growth", (Mark("March", RATE.id, True),))
    blocks = (lead, Grid(headings, (GridRow(cells),)), Prose((Span("Lines"),), "heading"), table, chart)
    cited, notes = (NOW, THEN, RATE), ("Agreed to the ledger.",)
    text = terminal.text(notices, blocks, cited, notes)
    answer = Answer("", text, blocks, cited, {}, (Check("Foots", False, "id"),), notices, notes)
    keyed = [
        KeyFigure(f"k{n}", label, NOW, THEN, None, RATE, n == figures - 1, False) for n in range(figures)
    ]
    findings = Findings(
        "March 2026", date(2026, 3, 1), date(2026, 3, 31), "February 2026", "10%", tuple(keyed)
    )
    return Part(title, answer, None, RUN, findings)


def pack(edition, *parts, **more):
    address = absolute(edition.get_absolute_url())
    return Pack(str(edition), parts or (part(),), entity="Acme", address=address, **more)


def new_report(member, **setup):
    report = member.workspace.reports.create(owner=member)
    revise(member, report, **setup)
    return report


def revise(member, report, *sections, title="Month end", method="{}", **setup):
    record = Setup(title=title, sections=sections or (SALES,), **setup).model_dump_json()
    number = report.versions.count() + 1
    return report.versions.create(
        workspace=report.workspace, number=number, record=record, method=method, author=member
    )


def ended(report, cause="by_hand", status="ready", **more):
    moment = datetime(2026, 4, 3, 8, tzinfo=UTC)
    details = {"version": report.version, "due_at": moment, "finished_at": moment} | more
    return report.editions.create(
        approval=report.version.setup.approval,
        id=uuid4(),
        workspace=report.workspace,
        cause=cause,
        status=status,
        **details,
    )


def handed(report, *arguments, **more):
    edition = ended(report, *arguments, **more)
    delivering.hand_over(edition, queue=False)
    return edition


def sent(edition):
    """After one try at each of its messages."""
    for id in list(edition.deliveries.values_list("id", flat=True)):
        deliver(id)
    return list(edition.deliveries.order_by("created_at"))


def connect(member, report, server, kind):
    destination = destinations.add(member, report, kind, server.url, name="Finance")
    server.secret = destinations.secret_of(destination)
    return destination
