"""What only a person may do: settle a delivery that is stuck, or take a recipient off one."""

from functools import partial
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agent.errors import Refused
from apps.accounts.models import Member
from apps.outbox import sending
from apps.outbox.models import Delivery, Intervention

Action, Status = Intervention.Action, Delivery.Status
_OPEN_TO: dict[str, tuple[str, ...]] = {
    Status.UNKNOWN: (Action.RECEIVED, Action.AGAIN, Action.DROP),
    Status.FAILED: (Action.AGAIN, Action.DROP),
}


def version_of(delivery: Delivery) -> str:
    """Goes with a form, so that a second click or an old page cannot act on a later try."""
    return f"{delivery.fence}-{delivery.status}"


def open_to(delivery: Delivery) -> list[str]:
    actions = list(_OPEN_TO.get(delivery.status, ()))
    if actions and not (delivery.owed or delivery.refused):
        actions.remove(Action.AGAIN)
    return [Action.SEEN, *(one for one in actions if one != Action.DROP)] if delivery.alarm else actions


@transaction.atomic
def withdraw(delivery_id: UUID, recipient: str) -> None:
    """Stops any try for this recipient that has not passed the point of no return, and all later ones."""
    delivery = sending.locked().get(id=delivery_id)
    delivery.sealed_target = ""
    ended = delivery.status in (Status.DENIED, Status.DROPPED)
    if recipient in (*delivery.owed, *delivery.refused) and not ended:
        delivery.withdrawn.append(recipient)
        delivery.refused.pop(recipient, None)
        if delivery.status == Status.CLAIMED:
            delivery.fence += 1
            sending.move_on(delivery, timezone.now())
        elif delivery.status in (Status.HELD, Status.QUEUED, Status.FAILED) and not delivery.owed:
            sending.move_on(delivery, None)
    delivery.save()


@transaction.atomic
def intervene(member: Member, seen: Delivery, action: str, version: str) -> None:
    delivery = sending.locked().get(id=seen.id)
    if version != version_of(delivery) or action not in open_to(delivery):
        raise Refused("This message has moved on since that page was shown, so nothing was changed.")
    delivery.interventions.create(workspace_id=delivery.workspace_id, member=member, action=action)
    if action in (Action.DROP, Action.SEEN):
        delivery.alarm = False
        if delivery.status in Delivery.STUCK:
            delivery.status = Status.DROPPED
    else:
        if action == Action.RECEIVED:
            delivery.reached += delivery.in_doubt
        elif delivery.status == Status.FAILED:
            delivery.refused = {}
        delivery.tries, delivery.reason = 0, ""
        sending.move_on(delivery, timezone.now())
        if delivery.status == Status.QUEUED:
            transaction.on_commit(partial(sending.wake, delivery.id))
    delivery.save()
