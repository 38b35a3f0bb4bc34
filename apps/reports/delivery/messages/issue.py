"""What every channel's message is written from."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from agent.answer.document import Figure, Prose
from agent.answer.terminal import plain
from agent.context.quoting import counted
from agent.conventions.period import spoken
from agent.variance.key_figure import KeyFigure
from apps.exports.pack import FICTIONAL, Pack, Part
from apps.outbox.message import subject_of
from apps.reports.editions.contents import pack_of
from apps.reports.models import Edition

NO_ROW = "none"
"""As the table of key figures has it, for a line that a period lacks."""
_TEST = "This is a test. It went to one destination only, and is no edition of the report."
_QUIET_TEST = "Nothing is material, so the report itself would have stayed quiet."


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
        """Empty unless its sections share one. A balance on its last day counts as within it."""
        found = [part.findings for part in self.pack.parts if part.findings]
        spans = [one for one in found if one.period != spoken(one.end)]
        names = {one.period for one in spans or found}
        return names.pop() if len(names) == len({one.end for one in found}) == 1 else ""

    @property
    def title(self) -> str:
        return str(self.edition)

    @property
    def day(self) -> str:
        return spoken(self.edition.due_on)

    @property
    def subject(self) -> str:
        """With its period or its day, so that one edition is not threaded under the last as a repeat."""
        return subject_of(f"{'[Test] ' * self.is_test}{self.title}: {self.period or self.day}")

    @property
    def notices(self) -> list[str]:
        """What must be read first. A section's own are named, and one that several share is given once."""
        said = [_TEST] * self.is_test + [FICTIONAL] * self.pack.fictional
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
    return Issue(edition, pack_of(edition))


def opening_of(part: Part) -> list[Prose]:
    """All that is before its first heading or exhibit."""
    opening = []
    for block in part.answer.blocks:
        if not isinstance(block, Prose) or block.role == "heading":
            break
        opening.append(block)
    return opening


def finding_of(part: Part) -> list[Prose]:
    """A section's verdict, and then each material variance with its drivers."""
    return [block for block in opening_of(part) if plain(block.spans) not in _cautions(part)]


def warnings_of(part: Part) -> list[str]:
    """What goes with its figures, however much else a message leaves out."""
    of_figures = (text for figure in part.answer.figures for text in figure.warnings)
    return list(dict.fromkeys([*_cautions(part), *of_figures]))


def foremost(figures: Sequence[KeyFigure], most: int) -> list[KeyFigure]:
    """In their own order. Where all do not fit, an immaterial line is not picked for coming first."""
    if len(figures) <= most:
        return list(figures)
    notable = [one for one in figures if one.lead or one.material or one.total] or figures
    kept = sorted(notable, key=lambda one: (not one.lead, not one.material, -_size(one)))[:most]
    return [one for one in figures if one in kept]


def not_shown(hidden: Sequence[KeyFigure]) -> str:
    material = sum(one.material for one in hidden)
    return f"Not shown: {counted(len(hidden), 'key figure')}, {material or 'none'} of them material."


def cells_of(figure: KeyFigure) -> list[Figure]:
    return [one for one in (figure.now, figure.then, figure.change, figure.percent) if one]


def scope_of(part: Part) -> str:
    if not (found := part.findings):
        return ""
    return f"{found.period}, against {found.against}" if found.against else found.period


def _cautions(part: Part) -> tuple[str, ...]:
    return part.findings.cautions if part.findings else ()


def _size(figure: KeyFigure) -> Decimal:
    return abs((figure.change and figure.change.value) or Decimal(0))
