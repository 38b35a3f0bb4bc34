"""Starts runs, and reads what they have done."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from agent.answer.document import Answer
from agent.blueprints import registry as blueprints
from agent.contract import OWN_SQL
from agent.errors import Refused
from agent.events import Answered, Event, Failed
from agent.model.settings import ModelSettings
from agent.repeat.event import Change
from agent.spend import Allowance
from agent.storage import dump
from apps.accounts.models import Member
from apps.blueprints.services import saved_now
from apps.definitions.services import pin
from apps.runs.method import Method
from apps.runs.models import Run
from apps.runs.storage import engine_for, events_of, read_event
from apps.runs.waking import wake
from apps.sources.models import Source
from apps.usage.services import for_a_run

__all__ = [
    "answer_of",
    "ask",
    "ask_blueprint",
    "ask_sql",
    "ask_unattended",
    "check_text",
    "engine_for",
    "events_of",
    "failure_of",
    "last_event",
    "model_configured",
    "repeat",
]

LONGEST_QUESTION = 10_000

E = TypeVar("E", bound=Event)


def model_configured() -> bool:
    return ModelSettings.from_environment(os.environ).configured


def ask(
    member: Member,
    question: str,
    *,
    follows: Run | None = None,
    attached: Mapping[str, str] | None = None,
    fresh: bool = False,
    click: str = "",
    queue: bool = True,
) -> Run:
    """Put a question to the model. A caller that will advance the run itself need not `queue` it.

    `click` comes with a form, so that sending one form twice starts one run.
    """
    question = question.strip()
    if not question:
        raise Refused("The question is empty.")
    check_text("The question", question)
    if not model_configured():
        from agent.step import no_key

        raise Refused(no_key(question, saved_now(member.workspace)))
    given = dict(attached or {})
    return _start(member, click, queue, question=question, follows=follows, parameters=given, fresh=fresh)


def ask_blueprint(
    member: Member,
    name: str,
    parameters: Mapping[str, str],
    *,
    question: str = "",
    fresh: bool = False,
    click: str = "",
    queue: bool = True,
) -> Run:
    """Run one blueprint, with no model."""
    blueprint = blueprints.get(name, saved_now(member.workspace))
    for key, text in parameters.items():
        check_text(f"The parameter {key}", text)
    blueprint.parse(parameters)
    given = ", ".join(f"{key} {text}" for key, text in parameters.items())
    question = question or f"{blueprint.title}: {given}".removesuffix(": ")
    return _start(
        member, click, queue, question=question, blueprint=name, parameters=dict(parameters), fresh=fresh
    )


def ask_sql(
    member: Member,
    source: Source,
    sql: str,
    *,
    fresh: bool = False,
    click: str = "",
    queue: bool = True,
) -> Run:
    """Run a person's own query, which they wrote on that source's page."""
    check_text("The SQL", sql)
    parameters = {"sql": sql, "source_id": str(source.id)}
    question = " ".join(sql.split())
    return _start(
        member, click, queue, question=question, blueprint=OWN_SQL, parameters=parameters, fresh=fresh
    )


@transaction.atomic
def ask_unattended(
    member: Member,
    question: str,
    method: Method,
    sources: Iterable[Source],
    *,
    queue: bool = True,
    **asked: object,
) -> Run:
    """A run by a pinned method, which nobody watches. With no blueprint, it is within the usage caps."""
    pinned = {"method": method.text, "time_zone": method.time_zone, "unattended": True}
    contract = {"question": question, **pinned, **_caps(member, asked), **asked}
    return _create(member, uuid.uuid4(), contract, sources, queue)


@transaction.atomic
def repeat(
    member: Member,
    earlier: Run,
    *,
    click: str,
    changes: Sequence[Change] = (),
    question: str = "",
    unattended: bool = False,
    queue: bool = True,
) -> Run:
    """Repeat an answer with no model: on fresh data, or on its own evidence with `changes`."""
    if earlier.status != Run.Status.ANSWERED:
        raise Refused("Only a run that has an answer can be repeated.")
    stored = [dump(change) for change in changes]
    contract = {
        "earlier": earlier,
        "changes": stored,
        "question": question or earlier.question,
        "blueprint": earlier.blueprint,
        "parameters": earlier.parameters,
        "max_steps": 0,
        "time_zone": earlier.time_zone,
        "method": earlier.method,
        "unattended": unattended,
    }
    id = uuid.uuid5(earlier.id, json.dumps([str(member.pk), click, stored]))
    return _create(member, id, contract, earlier.sources.all(), queue)


def last_event(run: Run, kind: type[E]) -> E | None:
    row = run.events.filter(kind=kind.kind).last()
    return event if row and isinstance(event := read_event(row), kind) else None


def answer_of(run: Run) -> Answer | None:
    return event.answer if (event := last_event(run, Answered)) else None


def failure_of(run: Run) -> str | None:
    return event.reason if (event := last_event(run, Failed)) else None


@transaction.atomic
def _start(member: Member, click: str, queue: bool, **asked: object) -> Run:
    workspace = member.workspace
    id = (
        uuid.uuid5(workspace.id, json.dumps([member.pk, click, asked], default=_key))
        if click
        else uuid.uuid4()
    )
    # Before the month's cap is looked at, as the first click's run may have reached it.
    if started := workspace.runs.filter(id=id).first():
        return started
    contract = {"time_zone": workspace.time_zone, **_caps(member, asked), **asked}
    return _create(member, id, contract, workspace.sources.filter(disconnected_at=None), queue)


def _caps(member: Member, asked: Mapping[str, object]) -> dict[str, object]:
    budget = Allowance(steps=0) if "blueprint" in asked else for_a_run(member.workspace)
    return {"max_steps": budget.steps, "max_tokens": budget.tokens, "max_cost": budget.cost}


def _create(
    member: Member, id: uuid.UUID, contract: Mapping[str, object], sources: Iterable[Source], queue: bool
) -> Run:
    defaults = {"asker": member, "wake_at": timezone.now(), **contract}
    run, is_new = member.workspace.runs.get_or_create(id=id, defaults=defaults)
    if is_new:
        run.sources.set(sources)
        pin(run, Method.read(run.method).definition_versions(run.workspace) if run.method else None)
        if queue:
            transaction.on_commit(partial(wake, run.id))
    return run


def _key(run: Run) -> str:
    return str(run.id)


def check_text(what: str, text: str, longest: int = LONGEST_QUESTION) -> None:
    if len(text) > longest:
        raise Refused(f"{what} is longer than {longest:,} characters. Shorten it.")
    if any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        raise Refused(f"{what} holds bytes that are not UTF-8 text.")
