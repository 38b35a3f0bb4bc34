"""An accepted answer that waits for a person before it is sent."""

import re
import uuid
from collections.abc import Iterator
from functools import partial

from django.db import transaction
from django.utils import timezone

from agent.errors import Refused
from agent.events import Answered, Asked, Replied, SendDecided, SendRequested, Steered
from apps.accounts.models import Member, Workspace
from apps.outbox import message, sending, wording
from apps.outbox.models import Delivery
from apps.outbox.settings import UNSET, MailServer, mail_server
from apps.runs.models import Run
from apps.runs.services import last_event
from apps.runs.storage import append_events, lock, read_event

Status = Delivery.Status
_TYPED_ADDRESS = re.compile(r"(?<![\w.+&'=#-])'?([\w.+&'=#-]+@[\w-]+(?:\.[\w-]+)+)")


def can_send(workspace: Workspace) -> bool:
    return why_not(workspace) is None


def why_not(workspace: Workspace) -> str | None:
    """Why the workspace cannot send email, if it cannot."""
    try:
        server_for(workspace)
    except Refused as refusal:
        return str(refusal)
    return None


def hold(run: Run) -> bool:
    """In the transaction that stores the answer. Says whether the run must wait for an approval."""
    request = last_event(run, SendRequested)
    if not (request and (answered := last_event(run, Answered))):
        return False
    typed = {address.lower() for words in _typed(run) for address in _TYPED_ADDRESS.findall(words)}
    delivery = Delivery(
        id=uuid.uuid5(run.id, Delivery.Channel.EMAIL),
        workspace_id=run.workspace_id,
        run=run,
        status=Status.HELD,
        recipients=list(request.to),
        unprompted=[address for address in request.to if address.lower() not in typed],
        subject=message.subject_of(run.question),
    )
    try:
        sender = server_for(run.workspace).sender
    except Refused as refusal:
        # The settings went after the model had asked. The answer stands, and says that it was not sent.
        delivery.status, delivery.reason = Status.DROPPED, str(refusal)
    else:
        delivery.sender = sender.addr_spec
        delivery.payload = message.compose(delivery.id, run, answered.answer, sender, request.to)
    delivery.save(force_insert=True)
    return delivery.status == Status.HELD


def awaited(run: Run) -> str | None:
    """The question put to a person, as plain text, if the run waits for an approval."""
    held = run.deliveries.filter(status=Status.HELD).first()
    if held is None:
        return None
    parts = [
        f"Approve sending this email to {', '.join(held.recipients)}?",
        wording.caution(held),
        f"From: {held.sender}\nSubject: {held.subject}",
        message.part_of(held.payload, "plain"),
    ]
    return "\n\n".join(filter(None, parts))


@transaction.atomic
def decide(member: Member, run: Run, *, approved: bool, queue: bool = True) -> None:
    """Store the decision and end the run as answered. Raises `Refused` if no approval is awaited."""
    waiting, now = lock(run).status == Run.Status.WAITING, timezone.now()
    delivery = run.deliveries.first()
    if delivery and delivery.decided_by:
        decision = "declined" if delivery.status == Status.DENIED else "approved"
        raise Refused(f"{delivery.decided_by} has already {decision} this email.")
    if not (waiting and delivery and delivery.status == Status.HELD):
        raise Refused("This run is not waiting for an email to be approved.")
    delivery.decided_by, delivery.decided_at = member, now
    delivery.status, delivery.due_at = (Status.QUEUED, now) if approved else (Status.DENIED, None)
    delivery.save()
    append_events(run, [SendDecided(approved, str(member))])
    run.status, run.finished_at = Run.Status.ANSWERED, now
    run.save(update_fields=["status", "finished_at"])
    if approved and queue:
        transaction.on_commit(partial(sending.wake, delivery.id))


def send_now(run: Run) -> list[str]:
    """For a command with no worker: send what is approved and due. Returns a sentence for each delivery.

    Waits out a retry or another worker for TIEOUT_MAX_WAIT. Raises `Refused`, with those sentences, if any
    that a person still wants sent is not known to have been.
    """
    sending.flush(run.deliveries.all())
    deliveries = list(run.deliveries.all())
    sentences = [wording.account(delivery) for delivery in deliveries]
    if any(one.status in Delivery.UNDER_WAY for one in deliveries):
        sentences.append(f"A running server will send it, or try again with: tieout resume {run.id}")
    if any(one.status in (*Delivery.UNDER_WAY, *Delivery.STUCK) or not one.payload for one in deliveries):
        raise Refused(" ".join(sentences))
    return sentences


def server_for(workspace: Workspace) -> MailServer:
    if workspace.is_demo:
        raise Refused("The demo never sends email.")
    if (server := mail_server()) is None:
        raise Refused(UNSET)
    return server


def _typed(run: Run | None) -> Iterator[str]:
    """What people wrote in the thread. An option that one of them picked was written by the model."""
    while run:
        yield run.question
        options: tuple[str, ...] = ()
        for event in map(read_event, run.events.filter(kind__in=[Asked.kind, Replied.kind, Steered.kind])):
            if isinstance(event, Asked):
                options = event.options
            elif isinstance(event, Steered | Replied) and event.text not in options:
                yield event.text
        run = run.follows
