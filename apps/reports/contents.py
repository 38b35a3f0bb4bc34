"""What a finished edition says."""

from agent.variance.key_figure import Findings
from apps.exports.pack import Pack
from apps.reports.models import Edition, Piece


def pack_of(edition: Edition) -> Pack:
    """Raises `Refused` unless it is ready or quiet."""
    raise NotImplementedError


def findings_in(piece: Piece) -> Findings | None:
    """Reads no other row."""
    raise NotImplementedError
