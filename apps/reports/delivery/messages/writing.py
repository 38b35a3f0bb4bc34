"""Writes an edition's messages as deliveries, which are not yet stored."""

import uuid
from collections.abc import Sequence

from django.utils import timezone

from apps.outbox import approvals
from apps.outbox.message import Email
from apps.outbox.models import Delivery
from apps.reports.delivery.messages import email, slack, webhook
from apps.reports.delivery.messages.issue import Issue, issue_of
from apps.reports.models import Destination, Edition

Kind = Destination.Kind


def for_readers(edition: Edition, readers: Sequence[Destination]) -> dict[Delivery, list[Destination]]:
    """One email for all the addresses, and a post for each other destination."""
    if not readers:
        return {}
    issue, written = issue_of(edition), {}
    if mailed := [one for one in readers if one.kind == Kind.EMAIL]:
        written[as_email(edition, "readers", email.compose(issue), [one.label for one in mailed])] = mailed
    for one in readers:
        if one.kind != Kind.EMAIL:
            post = _as_post(issue, str(one.id), one.kind)
            post.recipients, post.sealed_target = [one.label], one.sealed_settings
            written[post] = [one]
    return written


def draft(edition: Edition, kind: str, *, attach: bool) -> Delivery:
    """What a destination of that kind would get."""
    issue = issue_of(edition)
    if kind == Kind.EMAIL:
        return as_email(edition, "draft", email.compose(issue, attach=attach), [])
    return _as_post(issue, "draft", kind)


def key(edition: Edition, purpose: str) -> uuid.UUID:
    return uuid.uuid5(edition.id, purpose)


def as_email(edition: Edition, purpose: str, message: Email, to: list[str]) -> Delivery:
    id, workspace = key(edition, purpose), edition.workspace
    sender = approvals.server_for(workspace).sender if approvals.can_send(workspace) else None
    return Delivery(
        id=id,
        workspace=workspace,
        sender=sender.addr_spec if sender else "",
        recipients=to,
        subject=message.subject,
        payload=message.as_bytes(id, sender, to, timezone.localtime(timezone=workspace.zone)),
    )


def _as_post(issue: Issue, purpose: str, kind: str) -> Delivery:
    return Delivery(
        id=key(issue.edition, purpose),
        workspace=issue.edition.workspace,
        channel=kind,
        subject=issue.subject,
        payload=slack.compose(issue) if kind == Kind.SLACK else webhook.compose(issue),
    )
