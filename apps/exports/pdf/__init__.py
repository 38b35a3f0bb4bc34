"""A pack as a PDF, and a chart as a picture."""

from dataclasses import replace
from pathlib import Path

from agent.answer.document import Answer, Chart
from apps.answers.charts import draw
from apps.exports.pack import Pack
from apps.exports.pdf.document import document_of
from apps.exports.pdf.shapes import shapes_of
from apps.exports.pdf.typesetting import Copy, as_pdf, as_png

_PICTURE_WIDTH = 576  # with its margins, 600


def write_pdf(pack: Pack, target: Path) -> None:
    """Needs no source. Raises `Refused` if it is too large, or its evidence does not give its figures."""
    target.write_bytes(as_pdf("document.typ", Copy.of(document_of(pack))))


def chart_png(chart: Chart, answer: Answer) -> bytes:
    """1,200 pixels wide, to be shown at 600. It holds its title and units."""
    figures = {figure.id: figure for figure in answer.figures}
    marked = [figures[mark.figure] for mark in chart.marks]
    title = chart.title or marked[0].column.replace("_", " ").capitalize()
    [shapes] = shapes_of(draw(replace(chart, title=title), marked, ()), _PICTURE_WIDTH)
    return as_png("picture.typ", Copy.of(shapes), scale=2)
