"""A pack's figures as CSV, each with its citation."""

from pathlib import Path

from apps.exports.pack import Pack


def write_csv(pack: Pack, target: Path) -> None:
    raise NotImplementedError


def key_figures_csv(pack: Pack) -> bytes:
    """What a report's address serves: a row for each key figure."""
    raise NotImplementedError
