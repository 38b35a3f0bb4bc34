"""An edition as an email: its notices, its findings, and as much of the rest as a mail program shows."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.template.loader import render_to_string
from django.utils.text import slugify

from agent.answer.document import Block, Chart, without_charts_of_tables
from agent.answer.terminal import plain
from agent.errors import Refused
from apps.exports.formats import WORKBOOK
from apps.exports.pack import Part
from apps.exports.pdf import chart_png
from apps.exports.workbook import write_workbook
from apps.outbox.message import Attachment, Email, tabled
from apps.reports.messages.abridging import LEVELS, Level, abridged, annex_table
from apps.reports.messages.issue import Issue, lead_of, scope_of

logger = logging.getLogger(__name__)

LARGEST_HTML = 85_000
"""Bytes. Gmail hides all past about 102,000, and the encoding adds some."""
LARGEST_ATTACHMENT = 6_000_000
"""Bytes. Encoded, and with the pictures, it is within the 10 MB at which many mail servers stop."""
MOST_PICTURES = 8
_ATTACHED = "The attached workbook holds every figure, with its calculation and its source records."


@dataclass(frozen=True)
class _Picture:
    id: str
    chart: Chart
    png: bytes
    kind: str = "picture"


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


def _pictures(parts: Sequence[Part]) -> dict[int, _Picture]:
    """Each part's first chart, by the part's place."""
    pictures: dict[int, _Picture] = {}
    for place, part in enumerate(parts):
        chart = next((block for block in part.answer.blocks if isinstance(block, Chart)), None)
        if chart and chart.marks and len(pictures) < MOST_PICTURES:
            try:
                pictures[place] = _Picture(f"chart-{place}@tieout", chart, chart_png(chart, part.answer))
            except Exception:
                # Its figures go as a table, which is no reason to hold up the report.
                logger.exception("A chart of run %s could not be drawn.", part.run_id)
    return pictures


def _page(issue: Issue, pictures: dict[int, _Picture], level: Level, about: str) -> dict[str, object]:
    parts = [_part(part, pictures.get(place), level) for place, part in enumerate(issue.pack.parts)]
    notices, lead = issue.notices, next(filter(None, map(lead_of, issue.pack.parts)), None)
    return {
        "title": issue.title,
        "issue": issue,
        "address": issue.pack.address,
        "notices": notices,
        "preheader": notices[0] if notices else plain(lead.spans) if lead else "",
        "glance": [one for one in parts if one["rows"]] if len(parts) > 1 and level.paragraphs else [],
        "parts": parts,
        "annexes": [(annex, *annex_table(annex, level)) for annex in issue.pack.annexes],
        "workbook": about,
    }


def _part(part: Part, picture: _Picture | None, level: Level) -> dict[str, object]:
    answer = part.answer
    kept, cut = abridged(answer.blocks, level)
    untabled = without_charts_of_tables(kept, answer.figures)
    blocks: list[Block | _Picture] = []
    for block in kept:
        if picture and block is picture.chart:
            blocks.append(picture)
        if not isinstance(block, Chart):
            blocks.append(block)
        elif block in untabled:
            # A picture has no links, so its figures follow it.
            blocks.append(tabled(block, answer))
    figures = part.findings.figures if part.findings else ()
    return {
        "title": part.title,
        "scope": scope_of(part),
        "address": part.address,
        "links": {figure.id: part.link(figure) for figure in answer.figures},
        "rows": figures[:1],
        "material": sum(one.material for one in figures),
        "blocks": blocks,
        "notes": answer.notes if level.notes else (),
        "cut": cut or (bool(answer.notes) and not level.notes),
    }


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
