"""A pack as a PDF, and a chart as a picture."""

from pathlib import Path

from agent.answer.document import Answer, Chart
from apps.exports.pack import Pack


def write_pdf(pack: Pack, target: Path) -> None:
    raise NotImplementedError


def chart_png(chart: Chart, answer: Answer) -> bytes:
    """1,200 pixels wide, to be shown at 600."""
    raise NotImplementedError
