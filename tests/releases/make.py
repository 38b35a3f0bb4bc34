"""Stores a small home as a release leaves it, for every later release to open.

From this checkout, with the Python of the release's own virtual environment:

    RELEASE/.venv/bin/python -m tests.releases.make NAME

Never write a stored home anew. When a release stores a new kind of thing, add it here first.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.servers.messages import MessagesServer, Reply, call, say, thinking

STORED = Path(__file__).parent / "stored"
SECRET = "not-a-secret-" * 4
SUBSCRIPTIONS = """\
customer_id,start_date,end_date,mrr,currency
Ash,2024-01-05,,1000.10,USD
Birch,2024-01-05,2024-03-01,400.00,USD
Cedar,2024-03-12,,250.25,USD
"""
LEDGER = "month,amount,currency\n2024-03,1250.35,USD\n"
OURS = "ref,date,amount,currency\nA,2024-03-02,100,USD\nB,2024-03-03,60,USD\nC,2024-04-09,7,USD\n"
THEIRS = "ref,date,amount,currency\nA,2024-03-02,100,USD\n"
SIDES = {"left": "uploads.ours", "right": "uploads.theirs", "left_key": "ref", "period": "2024-03"}
MARCH = "SELECT sum(amount) AS amount FROM uploads.ours WHERE date BETWEEN '2024-03-01' AND '2024-03-31'"

LIVE = "SELECT sum(mrr) AS amount FROM uploads.subscriptions WHERE end_date IS NULL"
ANSWERED = [
    call("query", name="live", sql=LIVE),
    call("query", name="booked", sql="SELECT sum(amount) AS amount FROM uploads.ledger"),
    call("check", name="MRR agrees to the ledger", expected="booked.amount", found="live.amount"),
    call("answer", text="MRR is {{live.amount}}."),
]
LOST = LIVE.replace("IS NULL", "IS NOT NULL")
HELD = [
    call("ask_user", question="Is this MRR?", name="mrr", meaning="Open subscriptions.", sql=LIVE),
    call("delegate", brief="Add up the MRR that ended.", sources=["uploads"]),
    call("query", name="lost", sql=LOST),
    say("It is in lost."),
    call("note", text="The subthread found what ended."),
    call("query", name="live", sql="SELECT amount FROM definitions.mrr"),
    call("send", to=["board@example.com"]),
    call("answer", text="MRR is {{live.amount}}, and {{t1_lost.amount}} was lost."),
]
CUT_OFF = [
    # A count of tokens that passes any bound, so that a second stretch opens.
    Reply([call("query", name="live", sql=LIVE)], input_tokens=5_000_000),
    [thinking("I should see the columns."), call("describe", name="uploads.subscriptions")],
    [
        thinking("Those that ended are still to be added up."),
        call("query", name="lost", sql=LOST),
    ],
]


def main(name):
    sys.path.remove(str(Path.cwd()))  # the product must be the release's, and only the model ours
    for setting in [key for key in os.environ if key.startswith(("TIEOUT_", "ANTHROPIC_"))]:
        del os.environ[setting]
    with tempfile.TemporaryDirectory() as folder, MessagesServer([*ANSWERED, *HELD, *CUT_OFF]) as server:
        home = Path(folder)
        (home / "secret.key").write_text(SECRET)
        os.environ.update(server.environment, TIEOUT_HOME=folder, DATABASE_URL="", REDIS_URL="")
        # The email is never approved, so nothing is sent.
        os.environ.update(TIEOUT_SMTP_URL="smtp://mail.invalid", TIEOUT_MAIL_FROM="tieout@example.com")
        shown = {label: _shown(run) for label, run in _runs(server).items()}
        assert server.rejections == []

        shutil.copytree(home / "workspaces", STORED / name / "workspaces")
        with closing(sqlite3.connect(home / "tieout.sqlite3")) as database:
            (STORED / name / "database.sql").write_text("\n".join(database.iterdump()) + "\n")
        (STORED / name / "shown.json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")


def _runs(server):
    from apps.site import startup

    startup.start(log_to_file=True)

    from apps.accounts.services import first_workspace_owner
    from apps.runs import inbox, services
    from apps.runs.advance import advance
    from apps.runs.lease import Lease
    from apps.sources.services import save_mapping, save_upload

    def finished(run):
        advance(run.id, seconds=600)
        run.refresh_from_db()
        return run

    def bridge(month):
        parameters = {"source": "uploads", "month": month}
        return finished(services.ask_blueprint(owner, "mrr_bridge", parameters, queue=False))

    owner = first_workspace_owner()
    save_upload(owner.workspace, "ledger.csv", [LEDGER.encode()])
    uploads = save_upload(owner.workspace, "subscriptions.csv", [SUBSCRIPTIONS.encode()])
    save_mapping(uploads, "subscription_periods", "SELECT * FROM uploads.subscriptions")

    answer = finished(services.ask(owner, "What is MRR?", queue=False))
    repeat = finished(services.repeat(owner, answer, click="once", queue=False))
    runs = {"answer": answer, "repeat": repeat, "blueprint": bridge("2024-03"), "failed": bridge("2023-01")}

    held = finished(services.ask(owner, "Email MRR to board@example.com.", queue=False))
    inbox.reply(owner, held, approved=True, queue=False)
    finished(finished(held).subthreads.get())
    assert finished(held).status == "waiting"

    cut_off = services.ask(owner, "How much MRR is live, and how much was lost?", queue=False)
    while len(server.requests) < len(ANSWERED + HELD + CUT_OFF):
        assert advance(cut_off.id, seconds=0), "the run ended"
    Lease.claim(cut_off.id)  # as a process that was killed leaves it
    cut_off.refresh_from_db()
    _choice_and_tokens(owner.workspace)
    _judgements(owner, finished)
    return runs | {"held": held, "cut off": cut_off}


def _judgements(owner, finished):
    """Last, so that no run above goes by them."""
    from django.test import Client
    from django.urls import reverse

    from agent.customers.link import Key
    from agent.customers.roster import Customer
    from agent.exclusions import finding
    from apps.conventions.services import change, exclude
    from apps.customers.services import reject
    from apps.reconciliations.services import explain
    from apps.runs import services
    from apps.sources.services import browse, save_upload
    from tests.apps.pages.helpers import as_sent, read

    workspace = owner.workspace
    save_upload(workspace, "ours.csv", [OURS.encode()])
    uploads = save_upload(workspace, "theirs.csv", [THEIRS.encode()])
    engine = services.engine_for(finished(services.ask_blueprint(owner, "reconcile", SIDES, queue=False)))
    explain(owner, engine.rows(engine.result("reconcile_leftovers")), "other", "Paid in cash")

    browser = Client(headers={"host": "localhost"})
    browser.force_login(owner.user)
    page = reverse("save-blueprint", args=[finished(services.ask_sql(owner, uploads, MARCH, queue=False)).id])
    form = as_sent(read(browser.get(page)).all("main form")[-1])
    assert browser.post(page, form | {"title": "Receipts", "save": ""}).status_code == 302
    browser.logout()

    change(owner, {"currency": "USD", "materiality.amount": "250"})
    exclude(owner, finding.customer(browse(workspace), "uploads", "Cedar"), "Our test account")
    reject(owner, *(Customer(Key("uploads", name), name) for name in ("Ash", "Birch")))


def _choice_and_tokens(workspace):
    from apps.sources import choosing
    from apps.sources.services import add_source, drive_of, save_upload
    from apps.sources.sheets import sheet_of
    from connectors.core.tokens import Issued

    uploads = save_upload(workspace, "bank.csv", [b"date,amount\n03/04/2024,1.00\n05/06/2024,2.00\n"])
    changes = choosing.Changes(columns={("date", "date_order"): "dmy"})
    choosing.choose(uploads, sheet_of(drive_of(uploads), "bank"), changes)

    settings = {"client_id": "app", "refresh_token": "first"}
    drive = drive_of(add_source(workspace, "box", "dropbox", settings, trusted=False))
    drive.context.tokens.update(drive._bearer.account, lambda held: Issued("access", "rotated"))


def _shown(run):
    from apps.runs import services

    answer, engine = services.answer_of(run), services.engine_for(run)
    return {
        "run": str(run.id),
        "status": run.status,
        "text": answer.text if answer else services.failure_of(run),
        "checks": [[check.name, check.passed] for check in answer.checks] if answer else [],
        "figures": {one.id: traced(one, engine) for one in answer.figures} if answer else {},
    }


def traced(figure, engine):
    """A figure's value, and the records beneath it."""
    with engine.trace(engine.results.get(figure.result_id), figure.row, figure.column) as trace:
        return " ".join([str(trace.working().cell.value), *(one.record for one in trace.records())])


if __name__ == "__main__":
    main(sys.argv[1])
