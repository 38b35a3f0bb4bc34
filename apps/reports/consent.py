"""Whether a report may go to a destination."""

from itertools import pairwise

from django.conf import settings

from agent.variance.section import Section
from apps.accounts.models import Member
from apps.reports.models import Destination, Version

WANTING = "No owner has consented to it."
LAPSED = "The report has changed since an owner consented."
REMOVED = "It was removed."
_PRESENTATION = {"key", "title", "amount", "percent", "needs"}


def is_inside(address: str) -> bool:
    """Only the operator says, since nobody has proved that a username or an address is theirs."""
    return address.rpartition("@")[2].lower() in settings.TIEOUT_INSIDE_DOMAINS


def is_outside(destination: Destination) -> bool:
    return destination.kind != Destination.Kind.EMAIL or not is_inside(destination.label)


def bar(destination: Destination, version: Version) -> str:
    """Why that version of the report may not go there, if it may not."""
    if destination.removed_at:
        return REMOVED
    if not is_outside(destination):
        return ""
    if (seen := destination.consented_to) is None:
        return WANTING
    if version.number <= seen.number:
        return LAPSED if _widens(seen, version) else ""
    since = destination.report.versions.filter(number__range=(seen.number, version.number))
    for before, after in pairwise(since.select_related("author")):
        # What an owner adds, an owner has consented to.
        if after.author.role != Member.Role.OWNER and _widens(before, after):
            return LAPSED
    return ""


def _widens(before: Version, after: Version) -> bool:
    """Whether it may show records that the other did not. A new method can hold new SQL."""
    known = [_reach(section) for section in before.setup.sections]
    return after.method != before.method or any(_reach(one) not in known for one in after.setup.sections)


def _reach(section: Section) -> dict[str, object]:
    return section.model_dump(exclude=_PRESENTATION)
