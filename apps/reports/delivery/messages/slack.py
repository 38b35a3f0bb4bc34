"""An edition in Slack's Block Kit.

mrkdwn has no escape for its own marks. So it holds only figures and links, and all other text is plain_text.
"""

import json
from html import escape
from typing import Any

from agent.answer.document import Figure
from agent.answer.terminal import plain
from agent.context.quoting import counted, fitting, listed
from agent.variance.key_figure import KeyFigure
from apps.exports.pack import Part
from apps.reports.delivery.messages.issue import (
    NO_ROW,
    Issue,
    cells_of,
    finding_of,
    foremost,
    not_shown,
    opening_of,
    scope_of,
    warnings_of,
)

Block = dict[str, Any]
MOST_BLOCKS, LONGEST_HEADER, LONGEST_TEXT = 50, 150, 2_000
LARGEST = 12_000
"""Characters of JSON. Slack documents no such limit, but is known to refuse blocks of about 13,000."""
ROWS = (5, 3, 1, 0)
"""How many of each section's key figures to try. Each takes two of a block's ten fields."""
_MORE = "There is no room here for the rest."
_VERDICTS = {True: "*material, favourable*", False: "*material, unfavourable*", None: "*material*"}
# Look-alikes, since no contract says whether plain_text decodes an entity.
_BRACKETS = str.maketrans("<>", "\N{FULLWIDTH LESS-THAN SIGN}\N{FULLWIDTH GREATER-THAN SIGN}")


def compose(issue: Issue) -> bytes:
    opening, sections = _opening(issue), issue.sections
    for rows in ROWS:
        drawn = [_part(part, rows) for part in sections]
        if _fits(blocks := _whole(issue, opening, drawn)):
            break
    while drawn and not _fits(blocks):
        drawn.pop()
        blocks = _whole(issue, opening, drawn)
    # With blocks, the text is only what a notification shows.
    message = {"text": _escaped(issue.subject), "mrkdwn": False, "blocks": blocks}
    return json.dumps(message | {"unfurl_links": False, "unfurl_media": False}).encode()


def _opening(issue: Issue) -> list[Block]:
    return [
        _header(issue.subject),
        _context(_plain(f"{issue.pack.entity} · {issue.day}")),
        *_warned(issue.notices, "notice"),
    ]


def _warned(texts: list[str], noun: str) -> list[Block]:
    shown = fitting(texts[:10], LARGEST // 3) or texts[:1]
    if more := len(texts) - len(shown):
        shown.append(f"Read {counted(more, f'more {noun}')} in Tieout first.")
    return [_section(f"\N{WARNING SIGN} {text}") for text in shown]


def _finding(part: Part) -> list[Block]:
    lines = ["• " * (one.role == "item") + plain(one.spans) for one in finding_of(part)]
    # Whole sentences, as part of one may say something else.
    shown = fitting(lines, LONGEST_TEXT - len(_MORE)) or lines[:1]
    return [_section("\n".join([*shown, *[_MORE] * (len(shown) < len(lines))]))] if lines else []


def _whole(issue: Issue, opening: list[Block], drawn: list[list[Block]]) -> list[Block]:
    blocks = [*opening, *(block for section in drawn for block in section)]
    if rest := [part.title for part in issue.sections[len(drawn) :]]:
        blocks.append(_section(f"There is no room here for these sections: {listed(rest, 500)}."))
    if address := _escaped(issue.pack.address):
        blocks.append(_context(_marked(f"<{address}|Open the report>. Each figure links to its records.")))
    return blocks


def _fits(blocks: list[Block]) -> bool:
    return len(blocks) <= MOST_BLOCKS and len(json.dumps(blocks, separators=(",", ":"))) <= LARGEST


def _part(part: Part, most: int) -> list[Block]:
    assert part.findings
    figures, opening = part.findings.figures, opening_of(part)
    rows = foremost(figures, most)
    blocks = [_header(part.title), *_finding(part), *_warned(warnings_of(part), "warning")]
    small = [_plain(scope)] if (scope := scope_of(part)) else []
    fields = [field for one in rows for field in (_plain(one.label), _marked(_movement(part, one)))]
    blocks += [{"type": "section", "fields": fields}] if fields else []
    if hidden := [one for one in (*figures, *part.findings.unshown) if one not in rows]:
        small.append(_plain(not_shown(hidden)))
    if part.address:
        # Plain text has no links, so those of the finding's other figures follow it.
        tabled = {_cell(figure) for one in rows for figure in cells_of(one)}
        said = [part.answer.figure(span.figure) for one in opening for span in one.spans if span.figure]
        links = [_linked(part, figure) for figure in said if figure and _cell(figure) not in tabled]
        if links:
            small.append(_marked(f"Also traced: {', '.join(fitting(links, LONGEST_TEXT))}"))
        small.append(_marked(f"<{_escaped(part.address)}|Open the section>"))
    return [*blocks, _context(*small)] if small else blocks


def _movement(part: Part, one: KeyFigure) -> str:
    now = f"*{_linked(part, one.now)}*" if one.now else NO_ROW
    then = _linked(part, one.then) if one.then else NO_ROW
    said = [f"{now} against {then}" if part.findings and part.findings.against else now]
    moves = [_linked(part, figure) for figure in (one.change, one.percent) if figure]
    if moves:
        moves[0] = f"Change {moves[0]}"
    if one.material:
        moves.append(_VERDICTS[one.favourable])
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
