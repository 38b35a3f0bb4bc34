"""Puts a finished edition's messages in the outbox, and takes the decision on them."""

from dataclasses import dataclass, field
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agent.errors import Refused
from apps.accounts.models import Member, Workspace
from apps.outbox import approvals, sending, wording
from apps.outbox.interventions import withdraw
from apps.outbox.message import Email
from apps.outbox.models import Delivery
from apps.outbox.settings import DEMO
from apps.reports.delivery import consent, destinations
from apps.reports.delivery.messages import owner, writing
from apps.reports.models import Destination, Edition, Handover, Piece

Status = Delivery.Status
_APPROVAL = "approval"


@dataclass(frozen=True)
class _Audience:
    reached: list[Destination] = field(default_factory=list)
    skipped: list[list[str]] = field(default_factory=list)
    """Each one's label, and why."""


def hand_over(edition: Edition, *, queue: bool = True) -> None:
    """Whatever its cause and status call for, all or nothing. A second call adds nothing."""
    if edition.status == Edition.Status.WORKING or edition.cause == Edition.Cause.PREVIEW:
        return
    while not Handover.objects.filter(edition=edition).exists():
        # Written before the lock is taken, as a workbook takes a while.
        audience = _audience(edition)
        messages = writing.for_readers(edition, audience.reached)
        with transaction.atomic():
            destinations.lock(edition.report)
            edition.refresh_from_db(fields=["status", "reason"])
            if _audience(edition) == audience:
                _store(edition, audience, messages, queue)


@transaction.atomic
def decide(member: Member, edition: Edition, *, approved: bool, queue: bool = True) -> None:
    """For all of its messages at once. The first decision stands."""
    destinations.lock(edition.report)
    handover = Handover.objects.filter(edition=edition, workspace=member.workspace).first()
    if handover and handover.decided_by:
        decision = "approved" if handover.approved else "declined"
        raise Refused(f"{handover.decided_by} has already {decision} this edition.")
    if not (handover and awaits_approval(edition)):
        raise Refused("This edition is not waiting for approval.")
    if approved and successor_of(edition):
        raise Refused(
            "A later edition has been released with other figures for the same period, so this one can only "
            "be declined."
        )
    handover.approved, handover.decided_by, handover.decided_at = approved, member, timezone.now()
    handover.save()
    for delivery in sending.locked().filter(id__in=edition.deliveries.values("id")):
        if delivery.awaits_approval:
            delivery.decided_by, delivery.decided_at = member, handover.decided_at
            delivery.status = Status.DENIED
            if approved:
                _start(delivery, queue)
            delivery.save()
        elif delivery.id == writing.key(edition, _APPROVAL):
            for recipient in delivery.recipients:
                withdraw(delivery.id, recipient)
            Delivery.objects.filter(id=delivery.id).update(alarm=False)


def needs_approval(edition: Edition) -> bool:
    """A quiet one does too. It sends nothing, but its figures would be read from the report's address."""
    return has_figures(edition) and edition.cause in Edition.ISSUED and edition.approval


def awaits_approval(edition: Edition) -> bool:
    return needs_approval(edition) and _undecided().filter(id=edition.id).exists()


def awaited_without_messages(workspace: Workspace) -> list[Edition]:
    """Less any that a later one's release has overtaken, as nothing would come of approving it."""
    later = _released().filter(report=OuterRef("report"), due_at__gt=OuterRef("due_at"))
    found = _undecided().filter(~Exists(later), workspace=workspace).exclude(deliveries__status=Status.HELD)
    return list(filter(needs_approval, found.prefetch_related("version")))


def successor_of(edition: Edition) -> Edition | None:
    """One made since, and released, that has other figures for one of its periods. Were this one sent after
    it, the readers would be left with the older figures, and no recheck would put them right."""
    later = _released().filter(report=edition.report_id, finished_at__gt=edition.finished_at)
    told = Piece.objects.filter(Piece.TELLS, edition__in=later)
    for own in edition.pieces.filter(role=Piece.Role.SECTION).exclude(last_day=None):
        same = told.filter(section=own.section, first_day=own.first_day, last_day=own.last_day)
        last = same.order_by("edition__finished_at").last()
        if last and last.found.amounts != own.found.amounts:
            return last.edition
    return None


def declined(edition: Edition) -> bool:
    return Handover.objects.filter(edition=edition, approved=False).exists()


def released(edition: Edition) -> bool:
    """Whether its figures may leave: it was issued, did not fail, and has any approval that it needs."""
    if needs_approval(edition):
        return Handover.objects.filter(edition=edition, approved=True).exists()
    return has_figures(edition) and edition.cause in Edition.ISSUED


def send_now(edition: Edition) -> list[str]:
    """For a command with no worker: sends what is due. Returns a sentence for each message and each skip."""
    sending.flush(edition.deliveries.all())
    said = [wording.account(delivery) for delivery in edition.deliveries.defer("payload")]
    return [*said, *(f"Skipped {label}. {why}" for label, why in skipped(edition))]


def skipped(edition: Edition) -> list[list[str]]:
    return Handover.objects.filter(edition=edition).values_list("skipped", flat=True).first() or []


def has_figures(edition: Edition) -> bool:
    return edition.status in (Edition.Status.READY, Edition.Status.QUIET)


def _released() -> QuerySet[Edition]:
    issued = Edition.objects.filter(
        cause__in=Edition.ISSUED, status__in=[Edition.Status.READY, Edition.Status.QUIET]
    )
    return issued.filter(Q(approval=False) | Q(handover__approved=True))


def _undecided() -> QuerySet[Edition]:
    asking = Edition.objects.filter(approval=True, report__deleted_at=None)
    return asking.filter(handover__isnull=False, handover__approved=None)


def _audience(edition: Edition) -> _Audience:
    every = Destination.objects.filter(report=edition.report_id).select_related("report", "consented_to")
    if edition.cause == Edition.Cause.TEST and edition.test_to_id and has_figures(edition):
        wanted = every.filter(id=edition.test_to_id)
    elif edition.cause in Edition.ISSUED and edition.status == Edition.Status.READY:
        wanted = every.exclude(removed_at__lt=edition.created_at)
    else:
        wanted = every.none()
    audience = _Audience()
    for destination in wanted:
        if why := consent.bar(destination, edition.version):
            audience.skipped.append([destination.label, why])
        else:
            audience.reached.append(destination)
    return audience


def _store(
    edition: Edition, audience: _Audience, messages: dict[Delivery, list[Destination]], queue: bool
) -> None:
    kept = {"workspace_id": edition.workspace_id, "skipped": audience.skipped}
    if not Handover.objects.get_or_create(edition=edition, defaults=kept)[1]:
        return
    for delivery, readers in messages.items():
        delivery.status = Status.HELD
        if not needs_approval(edition):
            _start(delivery, queue)
        delivery.save(force_insert=True)
        edition.deliveries.add(delivery)
        for destination in readers:
            destination.deliveries.add(delivery)
    if edition.cause not in Edition.ISSUED or edition.report.deleted_at:
        return
    if edition.status == Edition.Status.FAILED:
        _tell_owner(edition, "failure", owner.failed(edition), queue, alarm=True)
    if lapsed := [label for label, why in audience.skipped if why == consent.LAPSED]:
        _tell_owner(edition, "consent", owner.lapsed(edition, lapsed), queue, alarm=True)
    if needs_approval(edition) and edition.status == Edition.Status.READY:
        # Nobody is looking out for the approval of a report that does not ask for one.
        unasked = not edition.version.setup.approval
        _tell_owner(edition, _APPROVAL, owner.awaiting(edition), queue, alarm=unasked)


def _tell_owner(edition: Edition, purpose: str, message: Email, queue: bool, *, alarm: bool) -> None:
    """An alarm stays in the Outbox until a person has seen it, whether or not it can be mailed."""
    address = destinations.contact_of(edition.report.owner)
    delivery = writing.as_email(edition, purpose, message, [address] if address else [])
    delivery.alarm = alarm
    if not (alarm or (address and delivery.sender)):
        return
    if address:
        _start(delivery, queue)
    else:
        delivery.status = Status.DROPPED
        delivery.reason = f"Not mailed, as the report's page gives no address for {edition.report.owner}."
    delivery.save(force_insert=True)
    edition.deliveries.add(delivery)


def _start(delivery: Delivery, queue: bool) -> None:
    if delivery.workspace.is_demo:
        delivery.status, delivery.reason = Status.DROPPED, DEMO
    elif delivery.is_email and (why := approvals.why_not(delivery.workspace)):
        delivery.status, delivery.reason = Status.FAILED, why
    else:
        delivery.status, delivery.due_at = Status.QUEUED, timezone.now()
        if queue:
            transaction.on_commit(partial(sending.wake, delivery.id))
