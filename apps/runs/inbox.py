"""People's words to a run: a message that steers it, and a reply to what it has asked."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agent.definitions import Definition, vet
from agent.errors import Refused
from agent.events import Asked, Event, Replied, Steered
from apps.accounts.models import Member
from apps.definitions.models import Version
from apps.definitions.services import confirm, latest
from apps.outbox import approvals
from apps.runs.models import Message, Run
from apps.runs.services import check_text
from apps.runs.storage import append_events, engine_for, lock, read_event
from apps.runs.waking import wake
from connectors.core.errors import SourceError

LONGEST_MESSAGE = 2_000
"""Of a reply too. What people say stays in the prompt for the rest of the run."""
MOST_MESSAGES = 20


@dataclass(frozen=True)
class Question:
    number: int
    """Its event's. A form sends it back, so that a late reply cannot answer a later question."""
    asked: Asked


def open_question(run: Run) -> Question | None:
    row = run.events.last() if run.status == Run.Status.WAITING else None
    if row and isinstance(event := read_event(row), Asked):
        return Question(row.number, event)
    return None


def asked_at(run: Run, number: int) -> Asked | None:
    row = run.events.filter(number=number).first()
    return event if row and isinstance(event := read_event(row), Asked) else None


def replaced_by(run: Run, asked: Asked) -> Version | None:
    """The definition whose place a proposal would take."""
    if asked.proposed is None:
        return None
    return latest(run.workspace).filter(name=asked.proposed.name, deleted=False).first()


def only_reworded(asked: Asked, meaning: str | None, sql: str | None) -> bool:
    """Whether a person changed a proposal's meaning and left its SQL."""
    if not (asked.proposed and asked.proposed.sql):
        return False
    edited = _with(asked.proposed, meaning, sql)
    return edited.sql == asked.proposed.sql and edited.text not in ("", asked.proposed.text)


def waiting_for(run: Run) -> str:
    """What a waiting run asks of a person, as plain text."""
    question = open_question(run)
    if question is None:
        return approvals.awaited(run) or ""
    asked = question.asked
    # Not numbered, since a reply of "2" would be taken as the number.
    lines = [asked.question, *(f"- {option}" for option in asked.options)]
    if proposed := asked.proposed:
        lines += ["", f"Proposed definition of {proposed.name}: {proposed.text}", proposed.sql]
        if old := replaced_by(run, asked):
            lines.append(f"It would take the place of version {old.number}: {old.text}")
    return "\n".join(lines).strip()


def reply(
    member: Member,
    run: Run,
    *,
    text: str = "",
    approved: bool | None = None,
    to: int | None = None,
    meaning: str | None = None,
    sql: str | None = None,
    queue: bool = True,
) -> None:
    """Settle what the run waits for. Raises `Refused` if it is not waiting, or not for such a reply.

    `to` is the number of the question that the person saw. `meaning` and `sql` are their edits to a proposal.
    """
    text = _tidied("The reply", text)
    if not text and approved is None:
        raise Refused("The reply is empty.")
    run.refresh_from_db()
    if to is None and approvals.awaited(run) is not None:
        if approved is None or text:
            raise Refused("This run waits for an approval to send its answer. Approve it or deny it.")
        approvals.decide(member, run, approved=approved, queue=queue)
    else:
        question = open_question(run)
        if question and to not in (None, question.number):
            question = None
        # Vetting may read a source, so it comes before the lock.
        confirmed = _edited(run, question.asked, meaning, sql) if question and approved else None
        given = Replied(text, str(member), approved)
        if not (question and _settle(member, run, question, given, confirmed, queue)):
            _explain(run, question.number if question else to, given, meaning, sql)
    run.refresh_from_db()


@transaction.atomic
def steer(member: Member, run: Run, text: str, *, click: str = "") -> None:
    """Leave a message for the run's next step. One that comes too late is kept, and its page shows it."""
    text = _tidied("The message", text)
    if not text:
        raise Refused("The message is empty.")
    if run.blueprint or run.earlier_id:
        raise Refused("This run uses no model, so it cannot read a message.")
    if run.unattended:
        raise Refused("A report started this run, so it takes no message. Ask a follow-up when it has ended.")
    lock(run)
    id = uuid.uuid5(run.id, json.dumps([member.pk, click, text])) if click else uuid.uuid4()
    if run.messages.filter(id=id).exists():
        return
    if run.messages.count() >= MOST_MESSAGES:
        raise Refused(f"A run takes at most {MOST_MESSAGES} messages. Let it finish, then ask a follow-up.")
    run.messages.create(id=id, workspace_id=run.workspace_id, author=member, text=text)


def unread(run: Run) -> QuerySet[Message]:
    return run.messages.filter(delivered=False).select_related("author__user")


def arrivals(run: Run) -> list[Event]:
    """The messages that have not yet become events."""
    return [Steered(message.text, str(message.author)) for message in unread(run)]


def mark_delivered(run: Run, events: Sequence[Event]) -> None:
    """In the transaction that stores the events. A message that came after `arrivals` stays unread."""
    for event in events:
        if isinstance(event, Steered):
            oldest = run.messages.filter(delivered=False, text=event.text).values("id")[:1]
            run.messages.filter(id__in=oldest).update(delivered=True)


@transaction.atomic
def _settle(
    member: Member, run: Run, question: Question, given: Replied, confirmed: Definition | None, queue: bool
) -> bool:
    """Says whether the question was still open."""
    if open_question(lock(run)) != question:
        return False
    append_events(run, [replace(given, saved=confirm(member, confirmed, run) if confirmed else None)])
    Run.objects.filter(id=run.id).update(status=Run.Status.QUEUED, wake_at=timezone.now())
    if queue:
        transaction.on_commit(partial(wake, run.id))
    return True


def _edited(run: Run, asked: Asked, meaning: str | None, sql: str | None) -> Definition | None:
    if asked.proposed is None:
        return None
    edited = _with(asked.proposed, meaning, sql)
    if edited != asked.proposed:
        try:
            vet(edited, engine_for(run))
        except SourceError as error:
            raise Refused(f"The definition could not be checked. {error}") from None
    return edited


def _with(definition: Definition, meaning: str | None, sql: str | None) -> Definition:
    return replace(
        definition,
        text=definition.text if meaning is None else _lines(meaning),
        sql=definition.sql if sql is None else _lines(sql),
    )


def _explain(run: Run, to: int | None, given: Replied, meaning: str | None, sql: str | None) -> None:
    """Raises `Refused`, unless this very reply is what settled the question, as on a double click."""
    row = run.events.filter(number=to + 1, kind=Replied.kind).first() if to else None
    if row is None or not isinstance(first := read_event(row), Replied):
        run.refresh_from_db()
        if run.status == Run.Status.WAITING:
            raise Refused("The run now waits for something else, so this reply was not used.")
        raise Refused(f"The run is not waiting for a reply: it is {run.status}.")
    if first != replace(given, saved=first.saved and _with(first.saved, meaning, sql)):
        raise Refused(f"That question already has a reply from {first.by}, so this one was not used.")


def _tidied(what: str, text: str) -> str:
    check_text(what, text := _lines(text), LONGEST_MESSAGE)
    return text


def _lines(text: str) -> str:
    """A browser sends each line's end as two characters."""
    return text.replace("\r\n", "\n").strip()
