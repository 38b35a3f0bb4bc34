from uuid import uuid4

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.views.decorators.http import require_http_methods, require_safe

from agent.blueprints import registry as blueprints
from agent.blueprints.routing import Route, route
from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.blueprints.listing import Supply
from apps.blueprints.services import browsing
from apps.blueprints.views import address_of
from apps.demo.suggestions import suggestions
from apps.runs import services
from apps.runs.access import asked_before, asked_by_people
from apps.runs.follow_ups import up_to
from apps.runs.forms import QuestionForm
from apps.runs.models import Run
from apps.site.paging import page_of
from apps.sources import receiving

RECENT = 6
MOST_WAITING = 20


@require_http_methods(["GET", "HEAD", "POST"])
def ask(request: MemberRequest) -> HttpResponse:
    workspace, earlier = request.member.workspace, asked_before(request)
    form = QuestionForm(request.POST or None, initial={"question": earlier.question if earlier else ""})
    # "And for April?" means nothing without the questions that led to it.
    before = up_to(earlier)[:-1] if earlier else []
    if request.method == "POST":
        received = receiving.receive(request)
    else:
        received = receiving.attached(workspace, list(earlier.attached.values()) if earlier else [])
    if form.is_valid() and received.whole:
        try:
            follows = before[-1] if before else None
            return _put_question(request, form.cleaned_data["question"], follows, received)
        except Refused as refusal:
            form.add_error("question", str(refusal))
    page = {
        "section": "ask",
        "form": form,
        "click": uuid4(),
        "before": before,
        "received": received,
        "has_sources": workspace.sources.exists(),
        "model_configured": services.model_configured(),
        "suggestions": suggestions(timezone.localdate()) if workspace.is_demo else (),
        "areas": [(title, blueprints.folders(area).values()) for area, title in blueprints.AREAS.items()],
        "waiting": _waiting(request),
        "runs": asked_by_people(request.member)[:RECENT],
    }
    return render(request, "runs/ask.html", page)


@require_safe
def history(request: MemberRequest) -> HttpResponse:
    runs = asked_by_people(request.member)
    page = page_of(request, "page", runs.count())
    shown = {"section": "history", "runs": runs[page.offset : page.last], "page": page}
    return render(request, "runs/history.html", shown | {"waiting": _waiting(request)})


def _waiting(request: MemberRequest) -> QuerySet[Run]:
    """Listed apart, as a run may wait for days and sink below newer ones."""
    return asked_by_people(request.member).filter(status=Run.Status.WAITING)[:MOST_WAITING]


def _put_question(
    request: MemberRequest, question: str, follows: Run | None, received: receiving.Received
) -> HttpResponse:
    if services.model_configured():
        click, fresh = request.POST.get("click", ""), "fresh" in request.POST
        run = services.ask(
            request.member, question, follows=follows, attached=received.tables, fresh=fresh, click=click
        )
        receiving.tell(request, received)
        return redirect(run)
    engine = browsing(request.member.workspace)
    routes = route(question, engine, Supply.of(engine).feeds)
    remedy = "To ask anything, set ANTHROPIC_API_KEY and start Tieout again."
    asked = Truncator(question).chars(120)
    if received.kept:
        receiving.tell(request, received)
        fits = (
            format_html("The blueprint {} fits it, once a file is mapped. ", _links(routes[:1]))
            if routes
            else ""
        )
        messages.info(request, format_html("No model was used for “{}”. {}{}", asked, fits, remedy))
        return redirect(received.address)
    if not routes:
        raise Refused(f"No model was used, and no blueprint fits that question. Choose one below. {remedy}")
    others = format_html(" Or try {}.", _links(routes[1:])) if routes[1:] else ""
    said = (
        "No model was used. This blueprint is the nearest to “{}”, so check the form before you run it.{} {}"
    )
    messages.info(request, format_html(said, asked, others, remedy))
    if routes[0].cautions:
        messages.warning(request, " ".join(routes[0].cautions))
    return redirect(address_of(routes[0]))


def _links(routes: list[Route]) -> str:
    return format_html_join(
        ", ", '<a href="{}">{}</a>', ((address_of(one), one.blueprint.title) for one in routes)
    )
