"""An edition's page: its progress, and then what it says and what became of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotModified
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from agent.answer.document import Answer
from agent.engine.progress import Progress
from agent.errors import Refused
from agent.variance.key_figure import Findings
from apps.accounts.access import MemberRequest
from apps.answers.blocks import blocks_of
from apps.answers.cells import check_cells
from apps.exports.pack import Annex
from apps.outbox.models import Delivery
from apps.reports import services
from apps.reports.delivery import delivering
from apps.reports.editions import editions, notices, turns
from apps.reports.editions.annexes import annexes_of
from apps.reports.editions.contents import findings_in, shown_pieces
from apps.reports.models import Edition, Piece
from apps.reports.pages import history
from apps.reports.pages.access import edition_or_404
from apps.reports.pages.trend import traced
from apps.runs.models import Run
from apps.runs.reading import readings_of
from apps.runs.services import answer_of, engine_for

Role = Piece.Role
_DOING: dict[str, str] = {
    Role.RECHECK: "Checking an earlier period of",
    Role.INVESTIGATION: "Investigating in",
}


@dataclass(frozen=True)
class Part:
    """A section or an investigation, with what the templates of an answer need."""

    piece: Piece
    answer: Answer
    findings: Findings | None
    drawn: dict[str, object]

    @property
    def material(self) -> int:
        return sum(figure.material for figure in self.findings.figures) if self.findings else 0

    @property
    def lead(self) -> dict[str, object] | None:
        """The key figure that it opens with."""
        one = next((one for one in self.findings.figures if one.lead), None) if self.findings else None
        if one is None:
            return None
        now, change = (figure and traced(figure, str(self.piece.run_id)) for figure in (one.now, one.change))
        return {"label": one.label, "now": now, "change": change, "favourable": one.favourable}

    @property
    def failed_checks(self) -> int:
        return sum(not check.passed for check in self.answer.checks)


@dataclass(frozen=True)
class Step:
    text: str
    state: str
    """`done`, `pending` or `said`, as a run's steps are styled."""
    run: Run | None = None
    reading: tuple[Progress, ...] = ()


@require_http_methods(["GET", "HEAD", "POST"])
def edition(request: MemberRequest, report_id: UUID, edition_id: UUID) -> HttpResponse:
    """A POST tries a failed or declined one again."""
    found = edition_or_404(request.member, report_id, edition_id)
    may_retry = found.cause == Edition.Cause.PREVIEW or services.may_change(request.member, found.report)
    if request.method == "POST":
        try:
            if not may_retry:
                services.require_change(request.member, found.report)
            return redirect(editions.try_again(request.member, found))
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(found)
    version = _version_of(found)
    if version and version == request.headers.get("If-None-Match"):
        return HttpResponseNotModified()
    pins = history.Pins(request.member.workspace)
    page: dict[str, object] = {
        "section": "reports",
        "edition": found,
        "report": found.report,
        "period": history.period_of(found, pins),
        "state": history.state_of(found),
        "version": version,
        "may_retry": may_retry and not found.report.deleted_at,
        "may_change": services.may_change(request.member, found.report),
        "retry": getattr(found, "retry", None),
        "outdated": found.version != found.report.version,
    }
    if found.status == Edition.Status.WORKING:
        page |= {"steps": _steps(found), "behind": turns.ahead_of(found).first()}
    elif found.status == Edition.Status.FAILED:
        page["timing"] = notices.timing(found)
    else:
        parts = list(map(_part, shown_pieces(found)))
        page |= {"parts": parts, "notices": _notices(found, parts), "declined": delivering.declined(found)}
        page["annexes"] = list(map(_table, annexes_of(found, str)))
    return render(request, "reports/edition.html", page)


def _part(piece: Piece) -> Part:
    run, answer = piece.run, answer_of(piece.run)
    assert answer
    engine = engine_for(run)
    drawn: dict[str, object] = {
        "figures": {figure.id: figure for figure in answer.figures},
        "blocks": blocks_of(answer, engine),
        "checks": [(check, check_cells(run, engine, check)) for check in answer.checks],
    }
    return Part(piece, answer, findings_in(piece), drawn)


def _notices(edition: Edition, parts: Sequence[Part]) -> list[str]:
    """Its own, and then each of its parts' once, with where it belongs."""
    titles: dict[str, list[str]] = {}
    for part in parts:
        for notice in part.answer.notices:
            titles.setdefault(notice, []).append(
                part.piece.run.question if part.findings else part.piece.question
            )
    named = (text if len(parts) == 1 else f"{', '.join(where)}: {text}" for text, where in titles.items())
    return list(dict.fromkeys([*edition.notices, *named]))


def _table(annex: Annex) -> dict[str, object]:
    """Each heading and entry with whether its column holds numbers."""
    numeric = annex.numeric
    rows = [list(zip(row, numeric, strict=True)) for row in annex.rows]
    return vars(annex) | {"columns": list(zip(annex.headings, numeric, strict=True)), "rows": rows}


def _steps(edition: Edition) -> list[Step]:
    """No figure is shown until the whole edition is sound."""
    titles = {section.key: section.title for section in edition.version.setup.sections}
    pieces = list(edition.pieces.exclude(role=Role.SET_ASIDE).select_related("run"))
    steps = []
    for piece in pieces:
        text = (
            f"{_DOING[piece.role]} “{titles[piece.section]}”"
            if piece.role in _DOING
            else titles[piece.section]
        )
        if piece.run.finished:
            steps.append(Step(text, "done"))
        else:
            steps.append(Step(text, "pending", piece.run, tuple(readings_of(piece.run))))
    begun = {piece.section for piece in pieces}
    return steps + [Step(title, "said") for key, title in titles.items() if key not in begun]


def _version_of(edition: Edition) -> str | None:
    """Changes whenever the page would. None once it has settled."""
    sending = list(edition.deliveries.filter(status__in=Delivery.UNDER_WAY).values_list("status", "tries"))
    if edition.handed_at and not sending:
        return None
    runs = list(edition.pieces.values_list("run__status", "run__reading", "run__delay_reason"))
    seen = (edition.status, edition.started_at, edition.handed_at, runs, sending)
    return f'W/"{hashlib.sha256(repr(seen).encode()).hexdigest()[:20]}"'
