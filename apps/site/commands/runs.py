"""`tieout ask`, `resume`, `cancel` and `runs`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error

from agent.errors import Refused
from apps.accounts.services import first_workspace_owner
from apps.outbox import approvals
from apps.runs import cancelling, follow_ups, inbox, services
from apps.runs.access import asked_by_people
from apps.runs.advance import OWN_FAULT
from apps.runs.models import Run
from apps.runs.waking import hurry
from apps.site.commands.answered import named
from apps.site.commands.driving import drive, saved
from apps.site.commands.outcome import outcome_json, say_outcome
from apps.site.commands.output import say, say_json, say_table, tell
from apps.site.commands.progress import progress_shown
from apps.site.startup import check_settings, log_hint

WAITING = 3
"""The exit status while a run waits for a person."""


def ask(options: Namespace) -> int:
    check_settings()
    owner, fresh = first_workspace_owner(), options.fresh
    if options.blueprint is not None:
        run = services.ask_blueprint(owner, options.blueprint, options.parameters, fresh=fresh, queue=False)
    elif options.follow is not None:
        run = follow_ups.follow_up(owner, named(options.follow), options.question, fresh=fresh, queue=False)
    else:
        run = services.ask(owner, options.question, fresh=fresh, queue=False)
    with _document(run, options.json) as document:
        return _carry_on(run, document)


def resume(options: Namespace) -> int:
    run = named(options.run)
    with _document(run, options.json) as document:
        if not run.finished:
            check_settings()
        if options.reply is not None or options.approved is not None:
            try:
                text, owner = options.reply or "", first_workspace_owner()
                inbox.reply(owner, run, text=text, approved=options.approved, queue=False)
            except Refused:
                if document is not None:
                    document |= outcome_json(run)
                raise
        hurry(run)
        return _carry_on(run, document)


def cancel(options: Namespace) -> None:
    run = named(options.run)
    with _document(run, options.json) as document:
        finished = run.finished
        cancelling.cancel(first_workspace_owner(), run)
        if document is not None:
            document |= outcome_json(run)
        if run.status == Run.Status.CANCELLED:
            done = "The run is cancelled."
        elif run.status == Run.Status.ANSWERED and not finished:
            done = "The run's answer is kept, and will not be sent."
        else:
            raise Refused(f"The run had already ended, as {run.status}, so nothing was changed.")
        if document is None:
            say(done)


def runs(options: Namespace) -> None:
    listed = asked_by_people(first_workspace_owner())
    if options.json:
        say_json([{"run": str(run.id), "status": run.status, "question": run.question} for run in listed])
    elif listed:
        rows = [(run.id, run.status, run.origin.lower(), run.question) for run in listed]
        say_table(["run", "status", "kind", "question"], rows)
    else:
        say("Nothing has been asked yet.")


@contextmanager
def _document(run: Run, wanted: bool) -> Iterator[dict[str, Any] | None]:
    """The run as JSON, which is printed however the command ends."""
    if not wanted:
        yield None
        return
    document = {"run": str(run.id), "status": "", "text": "", "figures": [], "results": {}, "checks": []}
    try:
        yield document
    finally:
        # What was filled in goes with the status that it was read under.
        if not document["status"]:
            with suppress(Error):
                run.refresh_from_db(fields=["status"])
            document["status"] = run.status
        say_json(document)


def _carry_on(run: Run, document: dict[str, Any] | None) -> int:
    try:
        with progress_shown(run):
            drive(run)
    except KeyboardInterrupt:
        raise Refused(f"Interrupted. {saved(run)}") from None
    if document is None:
        say_outcome(run)
    else:
        document |= outcome_json(run)
    if run.status == Run.Status.WAITING:
        return WAITING
    if run.status != Run.Status.ANSWERED:
        reason = services.failure_of(run) or f"The run was {run.status}."
        raise Refused(f"{reason} {log_hint()}" if reason == OWN_FAULT else reason)
    for sentence in approvals.send_now(run):
        tell(sentence)
    return 0
