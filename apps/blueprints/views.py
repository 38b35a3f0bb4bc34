"""The library, and each blueprint's form."""

from dataclasses import dataclass
from urllib.parse import urlencode
from uuid import uuid4

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint
from agent.blueprints.cards import slots
from agent.blueprints.desk import Desk
from agent.blueprints.routing import Route, route
from agent.blueprints.sql_files import sql_of
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.saved.record import Saved
from agent.saved.showing import as_written
from apps.accounts.access import MemberRequest
from apps.blueprints import services
from apps.blueprints.dates import shown_dates
from apps.blueprints.forms import DATED, BlueprintForm
from apps.blueprints.listing import Supply
from apps.runs import services as runs
from apps.runs.access import asked_before

LONGEST_SEARCH = 200


@dataclass(frozen=True)
class Item:
    blueprint: Blueprint
    address: str
    lacking: list[str]


@require_safe
def library(request: MemberRequest) -> HttpResponse:
    engine = services.browsing(request.member.workspace)
    supply, saved = Supply.of(engine), {one.name: one for one in engine.judgements.saved() if not one.deleted}
    words = request.GET.get("q", "")[:LONGEST_SEARCH].strip()

    def item(found: Route) -> Item:
        return Item(
            found.blueprint,
            address_of(found),
            supply.lacking(found.blueprint, saved.get(found.blueprint.name)),
        )

    offered = registry.offered(engine.judgements.saved())
    if words:
        routes = route(words, engine, supply.feeds)
        # Part of a name will do, as it is half typed.
        spelt = [
            one for one in offered.values() if words.lower() in f"{one.name} {one.title} {one.about}".lower()
        ]
        routes += [
            Route(one, {}) for one in spelt if one.name not in {found.blueprint.name for found in routes}
        ]
        groups = {"Best first": routes}
    else:
        groups = {
            title: [Route(one, {}) for one in registry.folders(area).values()]
            for area, title in registry.AREAS.items()
        }
        groups["Saved here"] = [Route(offered[name], {}) for name in saved]
    listed = {title: list(map(item, routes)) for title, routes in groups.items()}
    page = {"section": "blueprints", "groups": listed.items(), "words": words, "problems": supply.problems}
    return render(request, "blueprints/library.html", page | {"connected": bool(supply.feeds.all)})


@require_http_methods(["GET", "HEAD", "POST"])
def blueprint(request: MemberRequest, name: str) -> HttpResponse:
    workspace = request.member.workspace
    engine = services.browsing(workspace)
    chosen, saved = _found(name, engine)
    if "sql" in request.GET:
        return _sql(request, chosen, saved)
    supply, earlier = Supply.of(engine), asked_before(request)
    filled = {key: request.GET.get(key, "") for key in chosen.parameters.model_fields if key in request.GET}
    initial = earlier.parameters if earlier else filled or supply.feeds.chosen(chosen)
    form = BlueprintForm(
        chosen, saved, engine, supply.feeds, request.POST if request.method == "POST" else None, initial
    )
    if form.is_valid():
        try:
            click, fresh = request.POST.get("click", ""), "fresh" in request.POST
            return redirect(runs.ask_blueprint(request.member, name, form.given, fresh=fresh, click=click))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    entries = form.entries
    page = {
        "section": "blueprints",
        "blueprint": chosen,
        "saved": saved and services.standing(workspace).get(name=name),
        "fixed": saved and saved.method.fixed,
        "given": saved and saved.method.given,
        "form": form,
        "entries": [entry for entry in entries if not entry.folded],
        "folded": [entry for entry in entries if entry.folded],
        "lacking": supply.lacking(chosen, saved),
        "problems": supply.problems,
        "click": uuid4(),
    }
    return render(request, "blueprints/blueprint.html", page)


@require_safe
def dates(request: MemberRequest) -> JsonResponse:
    """What each period on a form stands for, as it is typed."""
    engine = services.browsing(request.member.workspace)
    every, reader = slots(_found(request.GET.get("blueprint", ""), engine)[0]), Desk(engine, "").reader
    typed = {slot.name: request.GET.get(slot.name, "") for slot in every}
    return JsonResponse({s.name: shown_dates(s, every, typed, reader) for s in every if s.format in DATED})


def address_of(found: Route) -> str:
    """Of its form, filled in."""
    query = urlencode(found.parameters)
    return reverse("blueprint", args=[found.blueprint.name]) + f"?{query}" * bool(query)


def _found(name: str, engine: Engine) -> tuple[Blueprint, Saved | None]:
    saved = engine.judgements.saved()
    try:
        return registry.listed(name, saved), next((one for one in saved if one.name == name), None)
    except Refused:
        raise Http404 from None


def _sql(request: MemberRequest, chosen: Blueprint, saved: Saved | None) -> HttpResponse:
    if saved is None:
        files = [(name, [(sql.strip(), False)]) for name, sql in sql_of(chosen.name).items()]
    else:
        files = [as_written(step, saved.method) for step in saved.method.steps]
    page = {"section": "blueprints", "blueprint": chosen, "saved": saved, "files": files}
    return render(request, "blueprints/sql.html", page)
