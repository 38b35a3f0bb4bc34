"""An edition as JSON. Receivers rely on its keys, so one may be added but none changed."""

import json
from datetime import UTC, datetime

from agent.answer.document import Figure
from agent.answer.terminal import plain
from agent.variance.key_figure import KeyFigure
from apps.exports.pack import Part
from apps.reports.delivery.messages.issue import Issue, finding_of, warnings_of
from connectors.core.tables import Unit

VERSION = 1
_DIFFERENCES = {Unit.RATIO: Unit.RATIO_POINTS, Unit.PERCENT: Unit.POINTS}


def compose(issue: Issue) -> bytes:
    edition, pack = issue.edition, issue.pack
    sections = zip(edition.version.setup.sections, issue.sections, strict=True)
    event = {
        # A type of its own, so that a receiver that knows nothing of tests cannot book one.
        "type": "report.test" if issue.is_test else "report.edition",
        "version": VERSION,
        "timestamp": _instant(edition.finished_at or edition.created_at),
        "data": {
            "workspace": edition.workspace.name,
            "report": {"id": str(edition.report_id), "title": issue.title, "version": edition.version.number},
            "edition": {
                "id": str(edition.id),
                "due_at": _instant(edition.due_at),
                "link": pack.address or None,
            },
            "notices": issue.notices,
            "sections": [_section(section.key, part) for section, part in sections],
        },
    }
    return json.dumps(event, separators=(",", ":")).encode()


def _section(key: str, part: Part) -> dict[str, object]:
    found = part.findings
    assert found
    return {
        "key": key,
        "title": part.title,
        "link": part.address or None,
        "period": {"name": found.period, "start": found.start.isoformat(), "end": found.end.isoformat()},
        "against": found.against or None,
        "threshold": found.threshold or None,
        "summary": [plain(block.spans) for block in finding_of(part)],
        "warnings": warnings_of(part),
        "key_figures": [_key_figure(part, one) for one in found.figures],
        "key_figures_left_out": len(found.unshown),
        "checks": [{"name": check.name, "passed": check.passed} for check in part.answer.checks],
        "notes": part.answer.notes,
    }


def _key_figure(part: Part, one: KeyFigure) -> dict[str, object]:
    return {
        "key": one.key,
        "label": one.label,
        "material": one.material,
        "favourable": one.favourable,
        "current": _figure(part, one.now),
        "comparison": _figure(part, one.then),
        "change": _figure(part, one.change, difference=True),
        "relative_change": _figure(part, one.percent),
    }


def _figure(part: Part, figure: Figure | None, *, difference: bool = False) -> dict[str, object] | None:
    if figure is None:
        return None
    return {
        "value": None if figure.value is None else f"{figure.value:f}",
        "display": figure.display,
        "unit": (_DIFFERENCES.get(figure.unit, figure.unit) if difference else figure.unit).value,
        "currency": figure.currency,
        "warnings": figure.warnings,
        "link": part.link(figure) or None,
    }


def _instant(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
