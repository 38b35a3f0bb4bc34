"""Whether a report may go to a destination."""

from itertools import pairwise

from django.conf import settings

from apps.accounts.models import Member
from apps.outbox.interventions import withdraw
from apps.reports.models import Destination, Version
from apps.reports.pinning import pins_of

WANTING = "No owner has consented to it."
LAPSED = "The report has changed since an owner consented."
REMOVED = "It was removed, or the report was deleted."
_PRESENTATION = {"key", "title", "amount", "percent", "needs", "points"}


def is_inside(address: str) -> bool:
    """Only the operator says, since nobody has proved that a username or an address is theirs."""
    return address.rpartition("@")[2].lower() in settings.TIEOUT_INSIDE_DOMAINS


def is_outside(destination: Destination) -> bool:
    return destination.kind != Destination.Kind.EMAIL or not is_inside(destination.label)


def bar(destination: Destination, version: Version) -> str:
    """Why that version of the report may not go there, if it may not."""
    if destination.removed_at or destination.report.deleted_at:
        return REMOVED
    if not is_outside(destination):
        return ""
    if (seen := destination.consented_to) is None:
        return WANTING
    return lapse(seen, version)


def lapse(seen: Version, version: Version) -> str:
    """Why an owner's consent to one version does not cover another, if it does not."""
    if version.number <= seen.number:
        return LAPSED if _widens(seen, version) else ""
    since = version.report.versions.filter(number__range=(seen.number, version.number))
    for before, after in pairwise(since.select_related("author")):
        # What an owner adds, an owner has consented to.
        if after.author.role != Member.Role.OWNER and _widens(before, after):
            return LAPSED
    return ""


def withdraw_from(destination: Destination) -> None:
    """Stops whatever still waits to go there, and erases its URL and secret."""
    destination.sealed_settings = ""
    destination.save(update_fields=["sealed_settings"])
    for id in list(destination.deliveries.values_list("id", flat=True)):
        withdraw(id, destination.label)


def _widens(before: Version, after: Version) -> bool:
    """Whether it may show records that the other did not."""
    # A model may query any source, and the records that it cites are in the workbook.
    if after.setup.investigate and not before.setup.investigate:
        return True
    known = _reach(before)
    return any(one not in known for one in _reach(after))


def _reach(version: Version) -> list[object]:
    """Of each section. Its method counts, since that holds the SQL of mappings and saved blueprints."""
    pins = pins_of(version)
    return [(one.model_dump(exclude=_PRESENTATION), pins.get(one.key)) for one in version.setup.sections]
