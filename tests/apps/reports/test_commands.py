"""`tieout report`, in this process. tests/apps/site/ covers what all commands share."""

import csv
import json
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from agent.errors import Refused
from apps.reports.delivery import destinations
from apps.reports.delivery.messages import email
from apps.reports.editions import rechecks
from apps.site import cli, startup
from tests.apps.outbox.conftest import smtp, start_smtp, woken  # noqa: F401
from tests.apps.reports.editions import sums
from tests.apps.reports.helpers import make_report, open_books


@pytest.fixture
def books(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2024, 4, 2, 12, tzinfo=UTC))
    monkeypatch.setattr(rechecks, "unmade", lambda edition: iter(()))
    monkeypatch.setattr(email, "write_workbook", lambda pack, path: path.write_bytes(b"PK"))
    sums.stand_in(monkeypatch)
    return open_books(workspace, tmp_path)


@pytest.fixture
def command(books, member, capsys, monkeypatch):
    monkeypatch.setattr(startup, "quieten", lambda: None)
    monkeypatch.setattr(startup, "start", lambda **_: None)

    def run(*words, status=0):
        assert cli._run(cli._parser().parse_args(["report", *map(str, words)])) == status
        said = capsys.readouterr()
        return json.loads(said.out) if "--json" in words else said.out + said.err

    return run


def test_a_report_is_previewed_then_sent_listed_and_exported(command, member, smtp, tmp_path):  # noqa: F811
    assert "no reports" in command("list")
    report = make_report(member, schedule="WD3")
    destinations.add(member, report, "email", "board@acme.example")

    preview = command("run", "month END")
    assert "$1,500.00" in preview and "nothing was sent" in preview
    assert (smtp.received, command("list", "--json")[0]["latest"]) == ([], None)
    command("export", report.editions.get().id, "--to", tmp_path / "draft.csv")
    assert "Draft: " in (tmp_path / "draft.csv").read_text()

    sent = command("run", report.id, "--send", "--json")
    assert "$1,500.00" in sent["sections"][0]["text"]
    assert [one.message["Subject"] for one in smtp.received] == ["Month end: March 2024"]
    assert command("list", "--json") == [
        {
            "report": str(report.id),
            "title": "Month end",
            "schedule": "WD3",
            "paused": False,
            "next_at": "2024-04-03T08:00:00Z",
            "latest": {"edition": sent["edition"], "status": "ready", "due_at": "2024-04-02T12:00:00Z"},
        }
    ]
    assert "2024-04-03 08:00 UTC" in command("list")

    command("export", sent["edition"], "--to", tmp_path / "march.csv")
    assert any("1500.00" in row for row in csv.reader((tmp_path / "march.csv").read_text().splitlines()))
    assert "Draft" not in (tmp_path / "march.csv").read_text()


def test_its_status_says_whether_the_readers_have_it(command, member, smtp):  # noqa: F811
    for title in ("Refused", "Held"):
        report = make_report(member, title=title, approval=title == "Held")
        destinations.add(member, report, "email", "board@acme.example")
    smtp.faults["board@acme.example"] = ["550 No such user"]

    assert "No such user" in command("run", "Refused", "--send", status=1)
    assert "awaits approval" in command("run", "Held", "--send", status=3)
    assert smtp.received == []


def test_a_failed_edition_gives_its_cause_and_no_figure(command, member, books, capsys, tmp_path):
    make_report(member)
    books.journal.unlink()

    with pytest.raises(Refused, match="“Profit and loss” could not be made"):
        command("run", "Month end", "--json")

    failed = json.loads(capsys.readouterr().out)
    assert (failed["status"], failed["sections"]) == ("failed", [])
    with pytest.raises(Refused, match="failed, so it has no figures"):
        command("export", failed["edition"], "--to", tmp_path / "march.pdf")


def test_what_cannot_be_found_or_told_apart_is_refused(command, member):
    make_report(member), make_report(member)

    for words, why in [
        ("run Board", "no report 'Board'"),
        ("export 7 --to a.pdf", "no edition '7'"),
        ("export 7 --to a.zip", ".xlsx, .pdf, .csv"),
    ]:
        with pytest.raises(Refused, match=why):
            command(*words.split())
    with pytest.raises(Refused, match="2 reports have that title"):
        command("run", "Month end")
