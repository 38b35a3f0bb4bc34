"""An edition in Slack's Block Kit.

mrkdwn has no escape for its own marks. So it holds only figures and links, and all other text is plain_text.
"""

import json
from html import escape
from typing import Any

from agent.answer.document import Figure
from agent.answer.terminal import plain
from agent.context.quoting import counted
from agent.variance.key_figure import KeyFigure
from apps.exports.pack import Part
from apps.reports.messages.issue import Issue, lead_of, scope_of

Block = dict[str, Any]
MOST_BLOCKS, LONGEST_HEADER, LONGEST_TEXT, MOST_FIELDS = 50, 150, 2_000, 10
MOST_NOTICES = 8
MOST_ROWS = 10
"""Of a section's key figures, the material ones first."""
# Look-alikes, since no contract says whether plain_text decodes an entity.
_BRACKETS = str.maketrans("<>", "\N{FULLWIDTH LESS-THAN SIGN}\N{FULLWIDTH GREATER-THAN SIGN}")


def compose(issue: Issue) -> bytes:
    pack, notices = issue.pack, issue.notices
    blocks = [_header(issue.subject), _context(_plain(f"{pack.entity} · {issue.day}"))]
    blocks += [_section(f"\N{WARNING SIGN} {notice}") for notice in notices[:MOST_NOTICES]]
    if more := len(notices[MOST_NOTICES:]):
        blocks.append(_section(f"\N{WARNING SIGN} Read {counted(more, 'more notice')} in Tieout first."))
    sections = issue.sections
    for shown, part in enumerate(sections):
        drawn = _part(part)
        if len(blocks) + len(drawn) > MOST_BLOCKS - 2:
            titles = ", ".join(one.title for one in sections[shown:])
            blocks.append(_section(f"There is no room here for these sections: {titles}."))
            break
        blocks += drawn
    if pack.address:
        blocks.append(
            _context(
                _marked(f"<{_escaped(pack.address)}|Open the report>. Each figure links to its records.")
            )
        )
    # With blocks, the text is only what a notification shows.
    message = {"text": _escaped(issue.subject), "mrkdwn": False, "blocks": blocks}
    return json.dumps(message | {"unfurl_links": False, "unfurl_media": False}).encode()


def _part(part: Part) -> list[Block]:
    figures = part.findings.figures if part.findings else ()
    kept = sorted(figures, key=lambda one: (not one.material, not one.total))[:MOST_ROWS]
    rows = [one for one in figures if one in kept]
    blocks = [_header(part.title)]
    small = [_plain(scope)] if (scope := scope_of(part)) else []
    if lead := lead_of(part):
        blocks.append(_section(plain(lead.spans)))
    fields = [field for one in rows for field in (_plain(one.label), _marked(_movement(part, one)))]
    for first in range(0, len(fields), MOST_FIELDS):
        blocks.append({"type": "section", "fields": fields[first : first + MOST_FIELDS]})
    if rest := [one for one in figures if one not in kept]:
        material = sum(one.material for one in rest)
        small.append(_plain(f"Not shown: {counted(len(rest), 'key figure')}, {material or 'none'} material"))
    if any(figure.warnings for figure in part.answer.figures):
        small.append(_plain("Some figures carry warnings, which Tieout shows"))
    if part.address:
        tabled = {_cell(f) for one in rows for f in (one.now, one.then, one.change, one.percent) if f}
        said = [part.answer.figure(span.figure) for span in lead.spans if span.figure] if lead else []
        links = [_linked(part, figure) for figure in said if figure and _cell(figure) not in tabled][:8]
        small.append(_marked(" · ".join([*links, f"<{_escaped(part.address)}|Drivers and basis>"])))
    return [*blocks, _context(*small)] if small else blocks


def _movement(part: Part, one: KeyFigure) -> str:
    now = f"*{_linked(part, one.now)}*" if one.now else "no data"
    said = [f"{now} against {_linked(part, one.then)}" if one.then else now]
    moves = [_linked(part, figure) for figure in (one.change, one.percent) if figure]
    if one.material:
        moves.append(
            {True: "*material, favourable*", False: "*material, adverse*", None: "*material*"}[one.favourable]
        )
    return "\n".join(filter(None, [*said, " · ".join(moves)]))


def _cell(figure: Figure) -> tuple[str, int, str]:
    return figure.result_id, figure.row, figure.column


def _linked(part: Part, figure: Figure) -> str:
    link, display = _escaped(part.link(figure)), _escaped(figure.display)
    return f"<{link}|{display}>" if link else display


def _escaped(text: str) -> str:
    return escape(text, quote=False)


def _plain(text: str, limit: int = LONGEST_TEXT) -> Block:
    if len(text) > limit:
        # Between words, so that no number is shown in part.
        text = text[: limit - 1].rpartition(" ")[0] + "…"
    return {"type": "plain_text", "text": text.translate(_BRACKETS).strip() or "(blank)", "emoji": False}


def _marked(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _header(text: str) -> Block:
    return {"type": "header", "text": _plain(text, LONGEST_HEADER)}


def _section(text: str) -> Block:
    return {"type": "section", "text": _plain(text)}


def _context(*elements: Block) -> Block:
    return {"type": "context", "elements": elements}
