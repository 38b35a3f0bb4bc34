"""Adds a report's destinations, consents to them, and removes them."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agent.context.quoting import quoted
from agent.errors import Refused
from agent.tools.send import is_address
from apps.accounts.models import Member
from apps.outbox.targets import Target, new_secret
from apps.reports import services
from apps.reports.delivery.consent import is_inside, withdraw_from
from apps.reports.models import Contact, Destination, Report
from connectors.core.errors import SourceError

Kind = Destination.Kind
MOST_DESTINATIONS = 50
LONGEST_NAME = 60


def of(report: Report) -> QuerySet[Destination]:
    return report.destinations.filter(removed_at=None)


@transaction.atomic
def add(
    member: Member, report: Report, kind: str, address: str, *, name: str = "", trusted: bool = False
) -> Destination:
    """An owner who adds one thereby consents to it. `trusted` lets the operator's URL be a private one."""
    lock(report)
    services.require_change(member, report)
    label, target = _vetted(kind, address.strip(), name.strip(), trusted)
    current = list(of(report))
    for one in current:
        if one.label.lower() == label.lower() or (target and _posts_to(one, target.url)):
            raise Refused(f"This report already goes to {one}.")
    if len(current) >= MOST_DESTINATIONS:
        raise Refused(f"A report has at most {MOST_DESTINATIONS} destinations. A mailing list counts as one.")
    destination = report.destinations.create(
        workspace_id=report.workspace_id,
        kind=kind,
        label=label,
        sealed_settings=target.sealed() if target else "",
        added_by=member,
    )
    if member.role == Member.Role.OWNER:
        consent(member, destination)
    return destination


def secret_of(destination: Destination) -> str:
    """A webhook's, to be shown only to whoever has just added it."""
    return Target.opened(destination.sealed_settings).secret


@transaction.atomic
def consent(member: Member, destination: Destination, *, seen: int | None = None) -> None:
    """To the report as it now stands. `seen` is the number of the version that the owner was shown."""
    report = lock(destination.report)
    if member.role != Member.Role.OWNER:
        raise Refused("Only an owner of this workspace may consent to a destination.")
    services.require_change(member, report)
    destination.refresh_from_db()
    if destination.removed_at:
        raise Refused(f"{destination} has been removed.")
    version = report.version
    if seen not in (None, version.number):
        raise Refused(f"{version.author} changed this report after you opened it. Look at it again first.")
    destination.consented_by, destination.consented_at = member, timezone.now()
    destination.consented_to = version
    destination.save(update_fields=["consented_by", "consented_at", "consented_to"])


@transaction.atomic
def remove(member: Member, destination: Destination) -> None:
    services.require_change(member, lock(destination.report))
    destination.refresh_from_db()
    if destination.removed_at:
        return
    destination.removed_by, destination.removed_at = member, timezone.now()
    destination.save(update_fields=["removed_by", "removed_at"])
    withdraw_from(destination)


def contact_of(member: Member) -> str:
    """Where they are told about their reports. Empty if nobody has said, and their account does not."""
    chosen = Contact.objects.filter(member=member).values_list("address", flat=True)
    return next(filter(is_address, [*chosen, member.user.email, member.user.username]), "")


def set_contact(member: Member, report: Report, address: str) -> None:
    """For the report's owner, and all of their reports."""
    services.require_change(member, report)
    address = _email(address.strip())
    if member.role != Member.Role.OWNER and not is_inside(address):
        raise Refused(f"{address} is an outside address, so an owner of this workspace must set it.")
    Contact.objects.update_or_create(
        member=report.owner, workspace=member.workspace, defaults={"address": address, "set_by": member}
    )


def lock(report: Report) -> Report:
    """Changes of destination, and the handing over of editions, take turns on the report's row."""
    report.refresh_from_db(from_queryset=Report.objects.select_for_update(no_key=True))
    return report


def _posts_to(destination: Destination, url: str) -> bool:
    """Under a second name, a URL would get each edition twice."""
    try:
        return Target.opened(destination.sealed_settings).url == url
    except SourceError:  # it is an email address, or was sealed under a key that is lost
        return False


def _vetted(kind: str, address: str, name: str, trusted: bool) -> tuple[str, Target | None]:
    """The label says where a URL leads, so that its name cannot mislead the owner who consents."""
    if kind == Kind.EMAIL:
        return _email(address), None
    if kind not in Kind.values:
        raise Refused("A destination is email, slack or webhook.")
    if len(name) > LONGEST_NAME or not name.isprintable() or "://" in name:
        raise Refused(f"A name is one line of at most {LONGEST_NAME} characters, and not a URL.")
    if kind == Kind.SLACK:
        target = Target(address, trusted=trusted)
        return f"{name or 'A channel'} in Slack workspace {target.slack_workspace()}", target
    target = Target(address, new_secret(), trusted)
    return f"{name or 'A webhook'} at {target.host()}", target


def _email(address: str) -> str:
    if not is_address(address):
        # A URL that was pasted in the wrong box is still a secret.
        given = "That" if "/" in address else quoted(address, 80)
        raise Refused(f"{given} is not an email address. Give it bare and in ASCII, like name@example.com.")
    return address
