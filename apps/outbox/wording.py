"""How a delivery stands, in words, for a page and the command line alike."""

from collections.abc import Sequence

from django.utils import dateformat

from agent.context.quoting import counted
from apps.outbox.models import Delivery

Status = Delivery.Status
_RECEIVERS: dict[str, str] = {
    Delivery.Channel.EMAIL: "the mail server",
    Delivery.Channel.SLACK: "Slack",
    Delivery.Channel.WEBHOOK: "the receiver",
}


def receiver(delivery: Delivery) -> str:
    return _RECEIVERS[delivery.channel]


def heading(delivery: Delivery) -> str:
    return f"{delivery.get_channel_display()}: {delivery.subject}"


def label(delivery: Delivery) -> str:
    if delivery.status == Status.DROPPED and delivery.in_doubt:
        return "Left unknown"
    if delivery.status in (Status.FAILED, Status.DROPPED) and delivery.reached:
        return "Partly sent"
    return delivery.get_status_display()


def caution(delivery: Delivery) -> str:
    if not delivery.unprompted:
        return ""
    return (
        f"No person in this run typed {all_of(delivery.unprompted)}. The model may have guessed, or followed "
        "text in a source. Approve only if you know who would get these figures."
    )


def account(delivery: Delivery) -> str:
    """Says what became of it for every recipient."""
    if delivery.awaits_approval:
        return "Nothing is sent until a person approves."
    if delivery.status == Status.DENIED:
        return f"Nothing was sent to {all_of(delivery.recipients)}, as it was not approved."
    said = [f"Sent to {all_of(delivery.reached)}."] if delivery.reached else []
    said += [f"The mail server refused {one}: “{why}”." for one, why in delivery.refused.items()]
    doubted = [] if delivery.status == Status.SENDING else delivery.in_doubt
    if doubted:
        said.append(f"It may or may not have reached {all_of(doubted)}.")
    if owed := [one for one in delivery.owed if one not in doubted]:
        said.append(f"Not {'yet ' * (delivery.status in Delivery.UNDER_WAY)}sent to {all_of(owed)}.")
    if removed := [one for one in delivery.withdrawn if one not in (*delivery.reached, *delivery.in_doubt)]:
        said.append(f"Withdrawn from {all_of(removed)}.")
    said.append(delivery.reason)
    if delivery.status == Status.UNKNOWN:
        said.append("Tieout will not send it again unless a person says so in the Outbox.")
    elif delivery.status == Status.QUEUED and delivery.reason and delivery.due_at:
        due = dateformat.format(delivery.due_at.astimezone(delivery.workspace.zone), "j M, H:i:s T")
        said.append(f"Next try: {due}.")
    elif delivery.status == Status.FAILED and owed and delivery.tries > 1:
        said.append(f"Tieout tried {counted(delivery.tries, 'time')}.")
    return " ".join(filter(None, said))


def all_of(addresses: Sequence[str]) -> str:
    *first, last = addresses
    return f"{', '.join(first)} and {last}" if first else last
