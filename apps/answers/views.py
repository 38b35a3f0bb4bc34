from uuid import UUID, uuid4

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from agent.answer.document import Figure
from agent.blueprints.registry import BLUEPRINTS
from agent.engine.engine import Engine
from agent.engine.records import Result, ResultColumn
from agent.errors import Refused
from agent.events import Answered, Failed, StretchOpened
from apps.accounts.access import MemberRequest
from apps.answers.blocks import blocks_of
from apps.answers.cells import check_cells, shown_row
from apps.answers.levels import open_level
from apps.answers.steps import steps_of, was_reviewed
from apps.runs.access import run_or_404
from apps.runs.assumptions import assumptions_form, start_repeat
from apps.runs.comparison import comparison_of
from apps.runs.models import Run
from apps.runs.services import answer_of, engine_for, events_of
from apps.site.paging import page_of
from connectors.core.tables import Unit

LATEST_REPEATS = 10


@require_http_methods(["GET", "HEAD", "POST"])
def run(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """A POST repeats the answer. It comes here, so that a mistake is shown beside its field."""
    found = run_or_404(request.member, run_id)
    form = assumptions_form(found, request.POST if "recompute" in request.POST else None)
    if request.method == "POST":
        try:
            if started := start_repeat(request, found, form):
                return redirect(started)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(found)
    events = events_of(found)
    steps = steps_of(events, under_way=not found.finished)
    page: dict[str, object] = {
        "section": "history",
        "run": found,
        **_heading(found),
        "steps": steps,
        "reviewed": was_reviewed(events),
        "calling": steps and steps[-1].state == "pending",
        "model": next((event.model for event in events if isinstance(event, StretchOpened)), None),
    }
    if not found.finished:
        return render(request, "runs/run.html", page)

    engine = engine_for(found)
    asking = reverse("blueprint", args=[found.blueprint]) if found.blueprint else reverse("ask")
    page["again"] = f"{asking}?from={found.id}"
    page |= {"form": form, "click": uuid4(), "repeats": found.repeats.all()[:LATEST_REPEATS]}
    page["comparison"] = comparison_of(request, found, engine)
    page["results"] = [engine.results.latest(name) for name in engine.results.names()]
    for event in events:
        if isinstance(event, Failed):
            page["failure"] = event.reason
        elif isinstance(event, Answered):
            page["answer"] = answer = event.answer
            page["figures"] = {figure.id: figure for figure in answer.figures}
            page["repeatable"] = bool(answer.results or found.earlier_id)
            page["blocks"] = blocks_of(answer, engine)
            page["checks"] = [(check, check_cells(found, engine, check)) for check in answer.checks]
    return render(request, "runs/run.html", page)


@require_safe
def figure(request: MemberRequest, run_id: UUID, figure_id: str) -> HttpResponse:
    found = run_or_404(request.member, run_id)
    answer = answer_of(found)
    cited = answer.figure(figure_id) if answer else None
    if cited is None:
        raise Http404
    engine = engine_for(found)
    held = engine.results.get(cited.result_id)
    column = held.column(cited.column)
    assert column is not None
    return _trace(request, found, engine, held, cited.row, column, cited)


@require_safe
def cell(request: MemberRequest, run_id: UUID, result_id: UUID, row: int, column: int) -> HttpResponse:
    found = run_or_404(request.member, run_id)
    engine = engine_for(found)
    held = _result_or_404(engine, result_id)
    if not (1 <= row <= held.row_count and 1 <= column <= len(held.columns)):
        raise Http404
    return _trace(request, found, engine, held, row, held.columns[column - 1])


@require_safe
def result(request: MemberRequest, run_id: UUID, result_id: UUID) -> HttpResponse:
    found = run_or_404(request.member, run_id)
    engine = engine_for(found)
    held = _result_or_404(engine, result_id)
    page = page_of(request, "page", held.row_count)
    shown: dict[str, object] = {"section": "history", "run": found, "result": held, "page": page}
    try:
        rows = enumerate(engine.rows(held, page.last)[page.offset :], page.first)
        shown["rows"] = [shown_row(found, held, number, row).values() for number, row in rows]
    except Refused as refusal:
        shown["problem"] = str(refusal)
    return render(request, "answers/result.html", shown | {"fetches": engine.fetches_beneath(held)})


def _heading(run: Run) -> dict[str, object]:
    """A blueprint's run is named after its parameters, which read better under its title than in it."""
    blueprint = BLUEPRINTS.get(run.blueprint)
    if blueprint is None:
        return {"title": run.question}
    given = [
        (field, run.parameters.get(key), key) for key, field in blueprint.parameters.model_fields.items()
    ]
    return {
        "title": blueprint.title if run.question.startswith(f"{blueprint.title}:") else run.question,
        "parameters": [(field.title or key, text) for field, text, key in given if text],
    }


def _trace(
    request: MemberRequest,
    run: Run,
    engine: Engine,
    result: Result,
    row: int,
    column: ResultColumn,
    figure: Figure | None = None,
) -> HttpResponse:
    page: dict[str, object] = {"section": "history", "run": run, "result": result, "figure": figure}
    # A ratio that the answer shows as 61.3% would lose a digit as 0.61.
    page["as_answered"] = figure and figure.unit is Unit.RATIO and (figure.value or 0) > 0
    page["warnings"] = figure.warnings if figure else column.warnings_at(row)
    try:
        page["level"] = open_level(request, engine, result, row, column)
    except Refused as refusal:
        page["problem"] = str(refusal)
    return render(request, "answers/trace.html", page)


def _result_or_404(engine: Engine, id: UUID) -> Result:
    try:
        return engine.results.get(str(id))
    except Refused:
        raise Http404 from None
