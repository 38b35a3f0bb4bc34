"""An edition as an email: its notices, its findings, and as much of the rest as a mail program shows."""

import logging
import tempfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from django.template.loader import render_to_string
from django.utils.text import slugify

from agent.answer.document import Chart
from agent.answer.terminal import plain
from agent.errors import Refused
from apps.exports.formats import WORKBOOK
from apps.exports.pack import Annex, Part
from apps.exports.pdf import chart_png
from apps.exports.workbook import write_workbook
from apps.outbox.message import Attachment, Email
from apps.reports.delivery.messages.abridging import LEVELS, Level, Picture, abridged, figures_of
from apps.reports.delivery.messages.issue import Issue, finding_of, scope_of, warnings_of
from apps.reports.delivery.messages.tables import at_a_glance, of_annex

logger = logging.getLogger(__name__)

LARGEST_HTML = 85_000
"""Bytes. Gmail hides all past about 102,000, and the encoding adds some."""
LARGEST_ATTACHMENT = 6_000_000
"""Bytes. Encoded, and with the pictures, it is within the 10 MB at which many mail servers stop."""
MOST_PICTURES = 8
ANNEX_ROWS = 8
_ATTACHED = "The attached workbook holds every figure, with its calculation and its source records."


def compose(issue: Issue, *, attach: bool = True) -> Email:
    """A preview does without the workbook, which is the slow part."""
    attachment, about = _workbook(issue) if attach else (None, _ATTACHED)
    pack = issue.pack
    pictures = _pictures(pack.parts)
    for level in LEVELS:
        html = render_to_string("reports/email/edition.html", _page(issue, pictures, level, about))
        if len(html.encode()) <= LARGEST_HTML:
            break
    shown = {one.id: one.png for one in pictures.values() if f'"cid:{one.id}"' in html}
    return Email(issue.subject, _text(issue, about), html, shown, attachment)


def _workbook(issue: Issue) -> tuple[Attachment | None, str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.xlsx"
        try:
            write_workbook(issue.pack, path)
        except Refused as refusal:
            return None, f"No workbook could be made. {refusal}"
        if path.stat().st_size > LARGEST_ATTACHMENT:
            limit = LARGEST_ATTACHMENT // 1_000_000
            return None, f"The workbook is over {limit} MB, so it is not attached. Download it from Tieout."
        name = (slugify(issue.subject)[:80].strip("-") or "report") + WORKBOOK.suffix
        return Attachment(name, WORKBOOK.content_type, path.read_bytes()), _ATTACHED


def _pictures(parts: Sequence[Part]) -> dict[int, Picture]:
    """Each part's first chart, by the part's place."""
    pictures: dict[int, Picture] = {}
    for place, part in enumerate(parts):
        chart = next((block for block in part.answer.blocks if isinstance(block, Chart)), None)
        if chart and chart.marks and len(pictures) < MOST_PICTURES:
            try:
                png = chart_png(chart, part.answer)
                # By its content, as a mail program may show an earlier picture that had the same id.
                id = f"{sha256(png).hexdigest()[:32]}@tieout"
                pictures[place] = Picture(id, chart, png, figures_of(chart, part))
            except Exception:
                # Its figures go as a table, which is no reason to hold up the report.
                logger.exception("A chart of run %s could not be drawn.", part.run_id)
    return pictures


def _page(issue: Issue, pictures: dict[int, Picture], level: Level, about: str) -> dict[str, object]:
    pack, notices = issue.pack, issue.notices
    parts = [_part(part, pictures.get(place), level) for place, part in enumerate(pack.parts)]
    openings = [plain(block.spans) for part in pack.parts for block in finding_of(part)]
    glance, glanced = at_a_glance(issue.sections)
    return {
        "title": issue.title,
        "issue": issue,
        "address": pack.address,
        "notices": notices,
        "preheader": next(iter([*notices, *openings]), ""),
        "glance": glance,
        "glanced": glanced,
        "parts": [*parts, *(_annex(annex, level) for annex in pack.annexes)],
        "workbook": about,
    }


def _part(part: Part, picture: Picture | None, level: Level) -> dict[str, object]:
    kept, answer, warned = abridged(part, picture, level), part.answer, warnings_of(part)
    return {
        "title": part.title,
        "about": scope_of(part),
        "address": part.address,
        "links": {figure.id: part.link(figure) for figure in answer.figures},
        "blocks": kept.blocks,
        "cut": kept.cut,
        "left_out": kept.left_out,
        "notes": [note for note in answer.notes if level.rows and note not in warned],
    }


def _annex(annex: Annex, level: Level) -> dict[str, object]:
    table, links = of_annex(annex, min(level.rows, ANNEX_ROWS))
    shown = [table] if table and level.rows else []
    return {"title": annex.title, "about": annex.about, "links": links, "blocks": shown, "cut": not shown}


def _text(issue: Issue, about: str) -> str:
    pack = issue.pack
    said = [issue.subject, f"{pack.entity}, {issue.day}", *issue.notices]
    for part in pack.parts:
        body = part.answer.text
        for notice in part.answer.notices:
            body = body.removeprefix(f"! {notice}").lstrip()
        said += [f"{part.title}\n{'=' * len(part.title)}", body]
        said.append(part.address and f"Trace any figure to its records: {part.address}")
    said += [f"{annex.title}: see the workbook. {annex.about}" for annex in pack.annexes]
    said += [about, pack.address and f"Open the report: {pack.address}"]
    return "\n\n".join(filter(None, said))
