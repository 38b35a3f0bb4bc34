import csv
import io
import json
import logging
import subprocess
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

import openpyxl
import pypdfium2
import pytest
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from agent.answer.document import Figure
from agent.errors import Refused
from agent.storage import dump
from agent.variance.key_figure import Findings, KeyFigure
from apps.reports.feeds import feed_views, feeds
from apps.reports.models import Feed, Handover
from apps.reports.setup import Setup
from connectors.core.tables import Unit
from tests.apps.pages.helpers import read
from tests.apps.reports.helpers import PROFIT, make_report, open_books, run_edition
from tests.shared import program


@pytest.fixture
def report(member):
    report = member.workspace.reports.create(owner=member)
    set_up(report, member)
    return report


def set_up(report, author, sections=(PROFIT,), **options):
    record, number = (
        Setup(title="", sections=sections, **options).model_dump_json(),
        report.versions.count() + 1,
    )
    report.versions.create(
        workspace=report.workspace, number=number, record=record, method="{}", author=author
    )


@pytest.fixture
def address(member, report):
    return f"{reverse('feed')}?token={feeds.make(member, report, 'Board model')[1]}"


def add_edition(report, month, cause="schedule", status="ready", unshown=(), **fields):
    """With no run of its own worth reading. Its one figure is minus its month's number, and a half."""
    workspace, owner = report.workspace, report.owner
    version, due_at = report.version, datetime(2024, month + 1, 3, tzinfo=UTC)
    edition = report.editions.create(
        approval=report.version.setup.approval,
        id=uuid4(),
        workspace=workspace,
        version=version,
        cause=cause,
        status=status,
        due_at=due_at,
        **fields,
    )
    figure = Figure("f1", Decimal(f"-{month}.50"), "", Unit.MONEY, "USD", "", "", 1, "actual")
    figures = (KeyFigure("loss", "=1+1 Zoë", figure),)
    found = Findings(
        f"Month {month}", date(2024, month, 1), date(2024, month, 28), "", "", figures, (), unshown
    )
    run = workspace.runs.create(asker=owner, question="", time_zone="UTC", max_steps=1)
    findings = json.dumps(dump(found))
    edition.pieces.create(workspace=workspace, section="profit", role="section", run=run, findings=findings)
    return edition


def rows_at(address):
    response = Client().get(address)
    assert response.status_code == 200 and not response.cookies
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def served(address):
    [row] = rows_at(address)
    return row["value"], row["status"], row["note"]


def test_a_real_edition_is_served_and_downloaded(client, member, tmp_path):
    open_books(member.workspace, tmp_path)
    report = make_report(member, PROFIT.model_copy(update={"period": "this month"}))
    edition = run_edition(report, on="2024-03-30")
    client.force_login(member.user)

    made = read(client.post(reverse("make-feed", args=[report.id]), {"name": "Board model"}))
    address = made.one("#address").text

    sales = next(row for row in rows_at(address) if row["figure"] == "Sales")
    amounts = [Decimal(sales[name]) for name in ("value", "comparison", "change", "change_percent")]
    assert amounts == [1500, 1000, 500, 50] and sales["key"].startswith("profit/")
    names = ("currency", "period", "period_end", "against", "material", "favourable", "status")
    assert [sales[name] for name in names] == [
        *("USD", "1 to 30 March 2024", "2024-03-30", "February 2024", "TRUE", "TRUE", "current")
    ]
    assert sales["warnings"] == "The period was not over. The figures are for 1 to 30 March 2024."
    token = address.partition("token=")[2]
    assert len(token) == 64 and token not in str(list(Feed.objects.values()))
    assert Feed.objects.get().used_at and token not in read(client.get(report.get_absolute_url())).text

    def download(suffix):
        return client.get(reverse("edition-file", args=[report.id, edition.id, suffix]))

    assert "month-end-2024-03-30.csv" in download("csv")["Content-Disposition"]
    assert b"Draft" not in download("csv").getvalue()
    report.editions.update(cause="preview")
    assert b"Draft" in download("csv").getvalue()
    assert download("zip").status_code == 404
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("apps.exports.pdf.appendix.MOST_TRACED", 0)
        assert (
            "$1,500.00"
            in pypdfium2.PdfDocument(download("pdf").getvalue())[0].get_textpage().get_text_bounded()
        )


def test_only_the_latest_edition_that_may_leave_is_served_and_a_doubt_is_said(report, address):
    assert served(address) == ("n/a", "no data", "There is no edition to serve.")
    add_edition(report, 3, notices=["Restated: February."])
    add_edition(report, 2)  # made later, for an earlier period
    add_edition(report, 4, cause="preview")
    add_edition(report, 4, cause="test")
    assert served(address) == ("-3.50", "current", "Restated: February.")

    add_edition(report, 4, status="failed")
    assert served(address) == ("-3.50", "stale", "The edition due on 2024-05-03 failed. Restated: February.")
    add_edition(report, 4, status="quiet")
    assert served(address) == ("-4.50", "current", "")
    add_edition(report, 5, status="working")
    assert served(address) == ("-4.50", "stale", "The edition due on 2024-06-03 is still running.")

    set_up(report, report.owner, approval=True)
    handover = Handover.objects.create(workspace=report.workspace, edition=add_edition(report, 6))
    for handover.approved, said in (None, "waits for approval"), (False, "was not approved"):
        handover.save()
        assert served(address) == ("-4.50", "stale", f"The edition due on 2024-07-03 {said}.")
    Handover.objects.update(approved=True)
    assert served(address) == ("-6.50", "current", "")

    report.next_at = timezone.now() - timedelta(hours=1)
    report.save()
    assert served(address)[1] == "stale" and "has not begun" in served(address)[2]
    report.paused_at = datetime(2024, 7, 9, tzinfo=UTC)
    report.save()
    assert served(address) == ("-6.50", "stale", "The report has been paused since 2024-07-09.")


def test_an_analyst_cannot_widen_what_an_address_serves(member, report, address, django_user_model):
    analyst = member.workspace.members.create(user=django_user_model.objects.create(), role="analyst")
    set_up(report, analyst, (PROFIT.model_copy(update={"title": "P&L"}),))
    add_edition(report, 3)
    set_up(report, analyst, (PROFIT.model_copy(update={"parameters": {"source": "payroll"}}),))
    add_edition(report, 4)

    value, status, note = served(address)
    assert (value, status) == ("-3.50", "stale") and "An owner can make a new address" in note
    _, token = feeds.make(member, report, "New")
    assert served(f"{reverse('feed')}?token={token}")[:2] == ("-4.50", "current")
    listed = read(HttpResponse(render_to_string("reports/feed.html", {"report": report})))
    assert ["Lapsed" in row for row in listed.texts("tbody tr")] == [True, False]


def test_a_line_too_small_for_the_reports_table_keeps_its_row(report, address, settings):
    settings.TIEOUT_ORIGIN = "https://tieout.example"
    figure = Figure("", Decimal("0.10"), "", Unit.MONEY, "EUR", "", "", 2, "against")
    edition = add_edition(report, 3, unshown=(KeyFigure("fees", "Fees", None, figure),))

    loss, fees = rows_at(address)

    assert [fees[name] for name in ("key", "value", "comparison")] == ["profit/fees", "n/a", "0.10"]
    assert fees["trace"] == f"https://tieout.example/runs/{edition.pieces.get().run_id}/"
    assert loss["trace"] == f"{fees['trace']}figures/f1/"


def test_an_address_that_does_not_work_never_says_why(client, member, report, address):
    second, token = feeds.make(member, report, "Investor")
    client.force_login(member.user)
    client.post(reverse("revoke-feed", args=[report.id, second.id]))
    working = client.get(address)

    refused = [client.get(reverse("feed"), {"token": one}) for one in (token, "", "0" * 64, "é\0")]
    report.deleted_at = timezone.now()
    report.save()
    refused.append(client.get(address))

    assert working.status_code == 200
    assert {(one.status_code, one.content) for one in refused} == {(404, b"Not found.\n")}
    for one in working, *refused:
        assert (one["Cache-Control"], one["Referrer-Policy"]) == ("no-store", "no-referrer")


def test_only_an_owner_makes_one_and_each_has_its_own_name(client, member, report, address):
    for name in "Board  model", " ", "x" * 81, "a\0":
        with pytest.raises(Refused, match="name"):
            feeds.make(member, report, name)
    member.role = "analyst"
    member.save()
    client.force_login(member.user)

    assert client.post(reverse("make-feed", args=[report.id]), {"name": "Mine"}).status_code == 403
    assert report.feeds.count() == 1


def test_a_failure_does_not_log_the_token(address, monkeypatch, caplog):
    monkeypatch.setattr(feed_views, "key_figures_csv", lambda feed: 1 / 0)

    with caplog.at_level(logging.DEBUG):
        assert Client(raise_request_exception=False).get(address).status_code == 500
    assert "figures.csv" in caplog.text and address[-64:] not in caplog.text


def test_libreoffice_reads_it_from_its_address(report, address, tmp_path):
    add_edition(report, 3)

    class Relay(BaseHTTPRequestHandler):
        """In this thread, which alone can see the test's rows."""

        def do_GET(self):
            response = Client().generic(self.command, self.path)
            self.send_response(response.status_code)
            for header in response.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(response.content)

        do_HEAD = do_OPTIONS = do_PROPFIND = do_GET

    with HTTPServer(("127.0.0.1", 0), Relay) as server:
        server.timeout = 0.1
        command = [program("soffice", "libreoffice"), f"-env:UserInstallation={(tmp_path / 'me').as_uri()}"]
        # With no dialog, it has to be told of UTF-8.
        command += ["--headless", "--infilter=CSV:44,34,76", "--convert-to", "xlsx"]
        command.append(f"http://127.0.0.1:{server.server_port}{address}")
        with subprocess.Popen(["timeout", "300", *command], cwd=tmp_path) as reading:
            while reading.poll() is None:
                server.handle_request()

    [saved] = tmp_path.glob("*.xlsx")
    row = {heading.value: cell for heading, cell in openpyxl.load_workbook(saved).active.columns}
    assert [row[name].value for name in ("key", "value", "comparison")] == ["profit/loss", -3.5, "n/a"]
    assert (row["figure"].value, row["figure"].data_type) == ("'=1+1 Zoë", "s")
