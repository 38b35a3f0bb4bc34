"""What a finished edition says."""

from django.utils import timezone

from agent.errors import Refused
from agent.variance.key_figure import Findings
from apps.exports.pack import Pack, Part, absolute
from apps.reports.editions.annexes import annexes_of
from apps.reports.models import Edition, Piece
from apps.runs.services import answer_of, engine_for

BY_A_MODEL = "Investigated by a model"


def pack_of(edition: Edition) -> Pack:
    """Raises `Refused` unless it is ready or quiet."""
    if edition.status == Edition.Status.FAILED:
        raise Refused(f"This edition failed, so it has no figures. {edition.reason}")
    if edition.status == Edition.Status.WORKING:
        raise Refused("This edition is still being made.")
    workspace = edition.workspace
    return Pack(
        edition.version.setup.title,
        tuple(map(_part, shown_pieces(edition))),
        entity=workspace.name,
        preparer=str(edition.report.owner),
        made_at=timezone.localtime(edition.finished_at, workspace.zone),
        notices=tuple(edition.notices),
        annexes=annexes_of(edition),
        address=absolute(edition.get_absolute_url()),
        fictional=workspace.is_demo,
    )


def shown_pieces(edition: Edition) -> list[Piece]:
    """The sections in order, each followed by those of its investigations that have an answer."""
    keys = [section.key for section in edition.version.setup.sections]
    pieces = edition.pieces.filter(role__in=[Piece.Role.SECTION, Piece.Role.INVESTIGATION])
    sound = pieces.filter(settled=True, problem="").select_related("run__workspace")
    return sorted(sound, key=lambda piece: keys.index(piece.section))


def findings_in(piece: Piece) -> Findings | None:
    """Reads no other row."""
    return piece.found if piece.findings else None


def _part(piece: Piece) -> Part:
    run, answer = piece.run, answer_of(piece.run)
    assert answer
    title = run.question if piece.role == Piece.Role.SECTION else f"{BY_A_MODEL}: {piece.question}"
    return Part(title, answer, engine_for(run), str(run.id), findings_in(piece))
