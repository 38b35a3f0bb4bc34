"""What each release stored opens whole in this one. `make.py` says what a stored home holds."""

import io
import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection
from django.urls import reverse
from django.utils import timezone

from agent.bundle.verify import verify
from agent.events import ModelReplied, StretchOpened, ToolReturned
from apps.accounts.services import first_workspace_owner
from apps.runs import inbox, lease, services
from apps.runs.advance import advance
from apps.runs.models import Run
from apps.sources.services import browse, drive_of
from tests.apps.pages.helpers import read
from tests.engine.fixtures import values
from tests.releases.make import SECRET, STORED, traced
from tests.servers.messages import MessagesServer, call, tool_results

HOMES = sorted(STORED.iterdir(), key=lambda path: int(path.name))
ANSWERS = ["answer", "repeat", "blueprint"]


@contextmanager
def database_at(path):
    connection.close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(connection.settings_dict, "NAME", str(path))
        try:
            yield
        finally:
            connection.close()


@pytest.fixture(scope="module", params=HOMES, ids=lambda path: path.name)
def migrated(request, tmp_path_factory, django_db_blocker):
    home = shutil.copytree(request.param, tmp_path_factory.mktemp("release") / "home")
    with closing(sqlite3.connect(home / "tieout.sqlite3")) as database:
        database.executescript((home / "database.sql").read_text())
    with django_db_blocker.unblock(), database_at(home / "tieout.sqlite3"):
        call_command("migrate", verbosity=0, skip_checks=True)
    return home


@pytest.fixture
def shown(migrated, tmp_path, settings, monkeypatch, django_db_blocker):
    """Moves into a copy of the home, and gives what the release showed of each run."""
    settings.TIEOUT_HOME, settings.SECRET_KEY = shutil.copytree(migrated, tmp_path / "home"), SECRET
    # The thread that renews leases may still have a connection to the last test's database.
    monkeypatch.setattr(lease, "_keeper", lease._Keeper())
    with django_db_blocker.unblock(), database_at(settings.TIEOUT_HOME / "tieout.sqlite3"):
        yield json.loads((migrated / "shown.json").read_text())


@pytest.fixture
def browser(shown, client):
    client.force_login(first_workspace_owner().user)
    return client


def stored(shown, label):
    return Run.objects.get(id=shown[label]["run"])


@pytest.mark.parametrize("label", ANSWERS)
def test_an_answer_reads_as_it_did_and_its_figures_open_to_the_same_records(shown, label):
    run, then = stored(shown, label), shown[label]
    answer, engine = services.answer_of(run), services.engine_for(run)

    assert (run.status, answer.text) == ("answered", then["text"])
    assert [[check.name, check.passed] for check in answer.checks] == then["checks"] != []
    assert [one.id for one in answer.figures] == list(then["figures"]) != []
    for figure in answer.figures[::6]:
        assert traced(figure, engine) == then["figures"][figure.id]


def test_every_page_of_every_run_opens(shown, browser):
    history = read(browser.get(reverse("history")))
    pages = {label: read(browser.get(stored(shown, label).get_absolute_url())) for label in shown}

    for label, page in pages.items():
        run = stored(shown, label)
        assert run.question in page.text and run.question in history.text
        read(browser.get(reverse("inspector", args=[run.id])))
    for label in ANSWERS:
        run = stored(shown, label)
        first = services.answer_of(run).figures[0]
        assert first.display in pages[label].text
        assert first.display in read(browser.get(reverse("figure", args=[run.id, first.id]))).text
        read(browser.get(reverse("result", args=[run.id, first.result_id])))
    assert shown["failed"]["text"] in pages["failed"].text
    for label, calls in (("answer", 5), ("cut off", 3)):
        for number in range(1, calls + 1):
            read(browser.get(reverse("inspector-call", args=[shown[label]["run"], number])))
    assert "uploads" in read(browser.get(reverse("sources"))).text
    read(browser.get(reverse("usage")))


@pytest.mark.parametrize("label", ANSWERS)
def test_an_answer_exports_as_a_workbook_and_as_a_bundle_that_verifies(shown, browser, tmp_path, label):
    def download(route):
        return browser.get(reverse(route, args=[shown[label]["run"]])).getvalue()

    workbook = openpyxl.load_workbook(io.BytesIO(download("export")))
    (tmp_path / "answer.zip").write_bytes(download("bundle-file"))
    findings = verify(tmp_path / "answer.zip")

    assert "1250.35" in {str(value) for sheet in workbook for row in sheet.values for value in row}
    assert (findings.faults, findings.counts["figure"]) == ([], len(shown[label]["figures"]))


def test_an_answer_runs_again_on_its_uploads(shown):
    again = services.repeat(first_workspace_owner(), stored(shown, "answer"), click="again", queue=False)

    advance(again.id)

    assert [figure.value for figure in services.answer_of(again).figures] == [Decimal("1250.35")]


def test_a_run_that_was_cut_off_goes_on_from_its_stored_reply(shown, monkeypatch):
    run = stored(shown, "cut off")
    before = services.events_of(run)
    assert sum(isinstance(event, StretchOpened) for event in before) == 2
    assert [block["type"] for block in before[-1].content] == ["thinking", "tool_use"]
    lapsed = timezone.now() - timedelta(minutes=1)
    Run.objects.filter(id=run.id).update(leased_until=lapsed, wake_at=lapsed)

    with MessagesServer(
        [call("answer", text="MRR is {{live.amount}}, and {{lost.amount}} was lost.")]
    ) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        advance(run.id, seconds=600)

    events = services.events_of(run)
    assert [one.value for one in services.answer_of(run).figures] == [Decimal("1250.35"), Decimal("400.00")]
    assert events[: len(before)] == before
    assert isinstance(events[len(before)], ToolReturned)
    assert sum(isinstance(event, ModelReplied) for event in events[len(before) :]) == 1
    # The server refuses a thinking block if anything before it differs from what the release sent.
    [request] = model.requests
    assert (model.rejections, request["messages"][-2]["content"]) == ([], before[-1].content)
    assert [result["tool_use_id"] for result in tool_results(request)] == [before[-1].content[1]["id"]]


@pytest.mark.parametrize("migrated", HOMES[1:], ids=lambda path: path.name, indirect=True)
def test_a_definition_a_subthread_and_an_unsent_email_are_kept(shown, browser):
    run = stored(shown, "held")

    assert "Open subscriptions." in read(browser.get(reverse("definitions"))).text
    assert "board@example.com" in read(browser.get(run.get_absolute_url())).text
    inbox.reply(first_workspace_owner(), run, approved=False, queue=False)

    answer, engine = services.answer_of(run), services.engine_for(run)
    assert {one.id: traced(one, engine) for one in answer.figures} == shown["held"]["figures"]
    assert [one.value for one in answer.figures] == [Decimal("1250.35"), Decimal("400.00")]
    assert stored(shown, "held").status == "answered"


@pytest.mark.parametrize("migrated", HOMES[2:], ids=lambda path: path.name, indirect=True)
def test_a_choice_and_a_rotated_refresh_token_are_kept(shown):
    workspace = first_workspace_owner().workspace
    drive = drive_of(workspace.sources.get(name="box"))

    assert values(browse(workspace), "SELECT min(date) FROM uploads.bank") == [(date(2024, 4, 3),)]
    assert drive.context.tokens.update(drive._bearer.account, lambda held: held).refresh_token == "rotated"


@pytest.mark.parametrize("migrated", HOMES[3:], ids=lambda path: path.name, indirect=True)
def test_settings_an_exclusion_decisions_and_a_saved_blueprint_are_kept(shown, browser):
    owner = first_workspace_owner()

    def figures(name, **given):
        run = services.ask_blueprint(owner, name, given, queue=False)
        advance(run.id)
        return services.engine_for(run), [one.value for one in services.answer_of(run).figures]

    engine, receipts = figures("saved_receipts", period="2024-04")

    assert receipts == [7]
    assert (engine.conventions.currency, engine.conventions.materiality.amount) == ("USD", 250)
    assert [(one.key, one.reason) for one in engine.exclusions] == [("Cedar", "Our test account")]
    assert len(engine.judgements.links()) == 1
    assert "Paid in cash" in read(browser.get(reverse("open-items"))).text


def test_the_database_still_refuses_to_change_an_event(shown):
    with pytest.raises(IntegrityError, match="never changed"), connection.cursor() as cursor:
        cursor.execute("UPDATE runs_event SET record = '{}'")
