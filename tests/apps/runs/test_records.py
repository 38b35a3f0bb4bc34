import json

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection

from agent.errors import Refused
from agent.events import ModelReplied
from apps.runs.models import AppendOnly, Event
from apps.runs.services import ask, ask_blueprint, engine_for, events_of
from apps.runs.storage import append_events
from apps.sources.services import add_source, save_upload

REPLY = ModelReplied([{"type": "tool_use", "input": {"z": "\0", "a": "é"}}], "tool_use", {"output_tokens": 3})


@pytest.fixture
def run(member, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "never-sent")
    save_upload(member.workspace, "sales.csv", [b"amount\n1.50\n"])
    run = ask(member, "Why?")
    append_events(run, [REPLY])
    return run


def test_an_event_comes_back_with_its_keys_in_order(run):
    assert json.dumps(events_of(run)[0].content) == json.dumps(REPLY.content)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda events: events.get().save(),
        lambda events: events.get().delete(),
        lambda events: events.update(record="{}"),
        lambda events: events.all().delete(),
    ],
)
def test_an_event_cannot_be_changed_or_deleted(run, tamper):
    with pytest.raises(AppendOnly):
        tamper(run.events)


def test_the_database_itself_refuses_to_change_an_event(run):
    with pytest.raises(IntegrityError, match="never changed"), connection.cursor() as cursor:
        cursor.execute("UPDATE runs_event SET record = '{}'")


def test_events_go_with_their_workspace(run):
    engine_for(run).query("a", "SELECT amount FROM uploads.sales")

    run.workspace.delete()

    assert not Event.objects.exists()


def test_a_run_reads_only_the_sources_that_it_began_with(run, tmp_path):
    (tmp_path / "pay.csv").write_text("amount\n1\n")
    add_source(run.workspace, "payroll", "folder", {"path": str(tmp_path)}, trusted=True)

    with pytest.raises(Refused, match="payroll"):
        engine_for(run).query("a", "SELECT amount FROM payroll.pay")


@pytest.mark.parametrize(
    ("question", "cause"),
    [(" \n", "empty"), ("?" * 10_001, "10,000"), ("a\0", "UTF-8"), ("\udcff", "UTF-8")],
    ids=["empty", "long", "NUL", "stray byte"],
)
def test_a_question_that_cannot_be_stored_starts_no_run(member, question, cause):
    with pytest.raises(Refused, match=cause):
        ask(member, question)

    assert not member.runs.exists()


def test_a_blueprint_with_bad_parameters_starts_no_run(member):
    with pytest.raises(Refused, match="month"):
        ask_blueprint(member, "mrr_bridge", {"source": "stripe", "month": "soon"})

    assert not member.runs.exists()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
