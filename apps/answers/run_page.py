"""A run's page: its work as it goes on, what it asks of a person, and then its answer."""

import re
from uuid import UUID, uuid4

from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotModified
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from agent.answer.document import Answer
from agent.blueprints.registry import offered
from agent.contract import OWN_SQL
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.events import Cancelled, Reviewed, StretchOpened
from apps.accounts.access import MemberRequest
from apps.answers import progress
from apps.answers.blocks import blocks_of
from apps.answers.cells import check_cells
from apps.answers.timeline import timeline_of
from apps.blueprints.services import is_deleted
from apps.runs import controls, inbox
from apps.runs.access import run_or_404
from apps.runs.assumptions import AssumptionsForm, assumptions_form, start_repeat
from apps.runs.comparison import comparison_of
from apps.runs.controls import Unsent
from apps.runs.follow_ups import first_asked, from_a_report, thread_of
from apps.runs.models import Run
from apps.runs.reading import readings_of
from apps.runs.services import answer_of, engine_for, failure_of, last_event, model_configured
from apps.site.paging import page_of

LATEST_REPEATS = 10


@require_http_methods(["GET", "HEAD", "POST"])
def run(request: MemberRequest, run_id: UUID) -> HttpResponse:
    """Its forms post here too, so that a mistake is shown beside its field."""
    found = run_or_404(request.member, run_id)
    if found.blueprint == OWN_SQL:
        return redirect("query", found.id)
    if "do" in request.POST:
        outcome = controls.act(request, found)
        if isinstance(outcome, Run):
            return redirect(outcome)
        found.refresh_from_db()
        return _page(request, found, assumptions_form(found, None), outcome)
    if (held := request.headers.get("If-None-Match")) and held == progress.version_of(found):
        return HttpResponseNotModified()
    form = assumptions_form(found, request.POST if "recompute" in request.POST else None)
    if request.method == "POST":
        try:
            if started := start_repeat(request, found, form):
                return redirect(started)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(found)
    return _page(request, found, form)


def _page(
    request: MemberRequest, run: Run, form: AssumptionsForm | None, unsent: Unsent | None = None
) -> HttpResponse:
    # Taken first, so that whatever happens while the page is drawn is news to the next poll.
    version = progress.version_of(run)
    engine, opened = engine_for(run), last_event(run, StretchOpened)
    resting = run.finished or run.status == Run.Status.WAITING
    # A run that waits for an approval has its answer already.
    answer = answer_of(run) if resting else None
    asking = reverse("blueprint", args=[run.blueprint]) if run.blueprint else reverse("ask")
    page: dict[str, object] = {
        "section": "reports" if run.unattended else "history",
        "run": run,
        "version": version,
        # With no script the page reloads itself, though never over what a person is writing.
        "reloads": not (resting or unsent or "still" in request.GET),
        "click": uuid4(),
        "again": f"{asking}?from={run.id}",
        "gone": is_deleted(run.workspace, run.blueprint),
        "reported": from_a_report(run),
        "piece": getattr(run if run.unattended else first_asked(run), "piece", None),
        "model": opened and opened.model,
        "budget": progress.budget_of(run),
        "plan": progress.plan_of(run),
        "timeline": timeline_of(request, run),
        "form": form,
        **_heading(run, engine),
        **_thread(run, answer),
        **_boxes(run, answer, unsent),
    }
    if answer:
        page |= _answer(request, run, answer, engine)
    else:
        page["reading"] = readings_of(run)
        page["checks_so_far"] = progress.checks_of(run)
        page["parked"] = (
            [] if run.finished else run.subthreads.filter(finished_at=None).exclude(delay_reason="")
        )
    if answer or run.finished:
        names = engine.results.names()
        page["results_page"] = shown = page_of(request, "results", len(names))
        page["results"] = [engine.results.latest(name) for name in names[shown.offset : shown.last]]
        page |= {"failure": failure_of(run), "cancelled": last_event(run, Cancelled)}
    return render(request, "runs/run.html", page)


def _answer(request: MemberRequest, run: Run, answer: Answer, engine: Engine) -> dict[str, object]:
    review = last_event(run, Reviewed)
    return {
        "answer": answer,
        "reviewed": review and review.passed,
        "figures": {figure.id: figure for figure in answer.figures},
        "blocks": blocks_of(answer, engine),
        "checks": [(check, check_cells(run, engine, check)) for check in answer.checks],
        "comparison": comparison_of(request, run, engine),
        "repeatable": bool(answer.results or run.earlier_id),
        "repeats": run.repeats.all()[:LATEST_REPEATS],
    }


def _boxes(run: Run, answer: Answer | None, unsent: Unsent | None) -> dict[str, object]:
    """The one form that takes a person's words now, and the messages that the run has not read."""
    question, unread = inbox.open_question(run), list(inbox.unread(run))
    box, text = "", ""
    if question:
        box = f"reply-{question.number}"
    elif run.finished and model_configured():
        box = "follow-up"
        if unread and not run.follow_ups.exists():
            text = "\n".join(message.text for message in unread)
    elif not (run.finished or answer or run.blueprint or run.earlier_id or run.unattended):
        box = "steer"
    returned = unsent if unsent and unsent.form == box else None
    return {
        "question": question,
        "replaced": question and inbox.replaced_by(run, question.asked),
        "unread": unread,
        "box": box,
        "typed": returned or Unsent(box, text),
        # Its form has gone from the page, as the run has moved on.
        "stray": None if returned else unsent,
    }


def _thread(run: Run, answer: Answer | None) -> dict[str, object]:
    """What else bears on the question. After "Make it 20%", a heading that says 15% must not stand alone."""
    thread = thread_of(run)
    at = thread.index(run)
    shown = {"", *(line for one in thread[: at + 1] for line in one.question.splitlines())}
    words = answer.question.splitlines() if answer and not run.blueprint else []
    said = [line for line in words if line not in shown]
    return {"before": thread[:at], "after": thread[at + 1 :], "said": said}


def _heading(run: Run, engine: Engine) -> dict[str, object]:
    """A blueprint's run is named after its parameters, which read better under its title than in it."""
    blueprint = offered(engine.judgements.saved()).get(run.blueprint) if run.blueprint else None
    if blueprint is None:
        return {"title": run.question}
    given = [
        (field, run.parameters.get(key), key) for key, field in blueprint.parameters.model_fields.items()
    ]
    return {
        "title": blueprint.title if run.question.startswith(f"{blueprint.title}:") else run.question,
        "parameters": [
            (field.title or key, re.sub(r",(?=[a-z])", ", ", text)) for field, text, key in given if text
        ],
    }
