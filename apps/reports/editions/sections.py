"""Starts the run of an edition's section."""

import re

from django.db.models import Q

from agent.variance.section import BLUEPRINT, Section
from apps.reports.editions import pieces
from apps.reports.models import Edition, Piece
from apps.reports.pinning import pins_of
from apps.runs.method import Method
from apps.runs.services import ask_unattended
from apps.sources.models import Source


def start_next(edition: Edition, queue: bool) -> Piece | None:
    done = set(edition.pieces.filter(role=Piece.Role.SECTION).values_list("section", flat=True))
    section = next((one for one in edition.version.setup.sections if one.key not in done), None)
    if section is None:
        return None
    method = pins_of(edition.version)[section.key].method
    run = ask_unattended(
        edition.report.owner,
        section.title,
        method,
        _sources(edition, section, method),
        queue=queue,
        blueprint=BLUEPRINT,
        parameters=section.as_parameters(),
        fresh=True,
        as_of=edition.due_on,
    )
    return pieces.add(edition, section.key, Piece.Role.SECTION, run)


def _sources(edition: Edition, section: Section, method: Method) -> list[Source]:
    """One that was disconnected stays if the section needs it, so that it fails and is not passed over."""
    named = re.findall(r"\w+", " ".join([*section.parameters.values(), section.budget_source]).lower())
    pinned = edition.workspace.sources.filter(name__in=method.mappings)
    sources = list(pinned.filter(Q(disconnected_at=None) | Q(name__in=named)))
    if others := pinned.exclude(disconnected_at=None).exclude(name__in=named):
        ours = Piece.objects.filter(edition__version=edition.version, section=section.key)
        sources += others.filter(results__run__piece__in=ours.filter(role=Piece.Role.SECTION)).distinct()
    return sources
