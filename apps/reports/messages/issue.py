"""What every channel's message is written from."""

from dataclasses import dataclass

from django.utils import dateformat

from agent.answer.document import Prose
from apps.exports.pack import Pack, Part
from apps.outbox.message import subject_of
from apps.reports import contents
from apps.reports.models import Edition

_TEST = "This is a test. It went to one destination only, and is no edition of the report."
_QUIET_TEST = "Nothing is material, so the report itself would have stayed quiet."
_FICTIONAL = "This is a demo. The company and all of its data are fictional."


@dataclass(frozen=True)
class Issue:
    edition: Edition
    pack: Pack

    @property
    def is_test(self) -> bool:
        return self.edition.cause == Edition.Cause.TEST

    @property
    def sections(self) -> list[Part]:
        """Without a model's investigations."""
        return [part for part in self.pack.parts if part.findings]

    @property
    def period(self) -> str:
        """Empty unless its sections share one."""
        periods = {part.findings.period for part in self.pack.parts if part.findings}
        return periods.pop() if len(periods) == 1 else ""

    @property
    def title(self) -> str:
        return str(self.edition)

    @property
    def day(self) -> str:
        return dateformat.format(self.edition.due_at.astimezone(self.edition.workspace.zone), "j F Y")

    @property
    def subject(self) -> str:
        """With its day, so that one week's edition is not threaded under the last as a repeat."""
        return subject_of(f"{'[Test] ' * self.is_test}{self.title}: {self.period or self.day}")

    @property
    def notices(self) -> list[str]:
        """What must be read first. A section's own are named, and one that several share is given once."""
        said = [_TEST] * self.is_test + [_FICTIONAL] * self.pack.fictional
        said += [_QUIET_TEST] * (self.is_test and self.edition.status == Edition.Status.QUIET)
        said += self.pack.notices
        titles: dict[str, list[str]] = {}
        for part in self.pack.parts:
            for notice in part.answer.notices:
                titles.setdefault(notice, []).append(part.title)
        for notice, where in titles.items():
            if notice not in said:
                said.append(notice if len(self.pack.parts) == 1 else f"{', '.join(where)}: {notice}")
        return said


def issue_of(edition: Edition) -> Issue:
    return Issue(edition, contents.pack_of(edition))


def lead_of(part: Part) -> Prose | None:
    """Its first paragraph, which is its finding."""
    return next((b for b in part.answer.blocks if isinstance(b, Prose) and b.role == "paragraph"), None)


def scope_of(part: Part) -> str:
    if not (found := part.findings):
        return ""
    return f"{found.period}, against {found.against}" if found.against else found.period
