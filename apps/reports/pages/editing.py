"""The pages on which a report is made, and its settings and sections are changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlencode
from uuid import UUID, uuid4, uuid5

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint
from agent.blueprints.cards import slots
from agent.blueprints.desk import Desk
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.saved.record import Saved
from agent.variance.section import Section
from apps.accounts.access import MemberRequest
from apps.blueprints.dates import shown_dates
from apps.blueprints.forms import DATED
from apps.blueprints.listing import Supply
from apps.blueprints.services import browsing
from apps.reports import services
from apps.reports.models import Report
from apps.reports.pages import foresight, rolling
from apps.reports.pages.access import changeable_or_404, named_report, seen_in
from apps.reports.pages.budgets import Budget
from apps.reports.pages.forms import ParametersForm, SectionForm, SettingsForm
from apps.reports.pinning import pins_of
from apps.reports.setup import Setup
from apps.runs.access import asked_before
from apps.runs.follow_ups import first_asked
from apps.runs.method import Method

_SAVE_AGAIN = "Save again to put what is on this page over theirs."


@dataclass
class _Editor:
    """The two forms of one section."""

    request: MemberRequest
    engine: Engine
    blueprint: Blueprint
    saved: Saved | None

    @classmethod
    def of(cls, request: MemberRequest, name: str, pinned: Method | None = None) -> "_Editor":
        workspace = request.member.workspace
        engine = pinned.imposed(workspace, browsing(workspace)) if pinned else browsing(workspace)
        saved = engine.judgements.saved()
        try:
            blueprint = registry.listed(name, saved, deleted=bool(pinned))
        except Refused:
            raise Http404 from None
        return cls(request, engine, blueprint, next((one for one in saved if one.name == name), None))

    @cached_property
    def supply(self) -> Supply:
        return Supply.of(self.engine)

    def fill(self, parameters: Mapping[str, str], choices: Mapping[str, object], taken: set[str]) -> None:
        data, feeds = _posted(self.request), self.supply.feeds
        self.own = ParametersForm(self.blueprint, self.saved, self.engine, feeds, data, parameters)
        self.form = SectionForm(self.blueprint, self.engine, feeds, taken, data, choices)

    @property
    def period(self) -> str:
        return (self.form["period"].value() or "") if "period" in self.form.fields else ""

    def section(self, key: str) -> Section | None:
        """None unless it is to be saved, and both forms are in order."""
        valid = [self.own.is_valid(), self.form.is_valid()]
        return self.form.section(key, self.own.given) if all(valid) and _saving(self.request) else None

    def budgets(self) -> HttpResponse:
        """The form asks for these once it is shown, as a vendor may be slow to give them."""
        sources = [feed.name for feed in self.supply.feeds.all if feed.has("budget_lines")]
        found = [Budget.of(source, self.engine) for source in sources]
        return render(self.request, "reports/budget_versions.html", {"budgets": list(filter(None, found))})

    def page(self, **more: object) -> HttpResponse:
        entries, form = self.own.entries, self.form
        said = {}
        if "period" in form.fields:
            said = foresight.of_period(self.period, form["against"].value(), self.engine)
        page = {
            "section": "reports",
            "blueprint": self.blueprint,
            "form": form,
            "own": self.own,
            "entries": [entry for entry in entries if not entry.folded],
            "folded": [entry for entry in entries if entry.folded],
            "period_said": said.get("section-period"),
            "against_said": said.get("section-against"),
            "lacking": self.supply.lacking(self.blueprint, self.saved),
            "problems": self.supply.problems,
        }
        return render(self.request, "reports/section.html", page | more)


@require_safe
def choose(request: MemberRequest) -> HttpResponse:
    """The blueprint for a new section."""
    engine = browsing(request.member.workspace)
    supply, saved = Supply.of(engine), {one.name: one for one in engine.judgements.saved() if not one.deleted}
    offered = registry.offered(engine.judgements.saved())
    groups = {title: list(registry.folders(area).values()) for area, title in registry.AREAS.items()}
    groups["Saved here"] = [offered[name] for name in saved]
    page = {
        "section": "reports",
        "report": named_report(request.member, request.GET.get("report", "")),
        "groups": [
            (title, [(one, supply.lacking(one, saved.get(one.name))) for one in blueprints])
            for title, blueprints in groups.items()
        ],
        "connected": bool(supply.feeds.all),
        "problems": supply.problems,
    }
    return render(request, "reports/choose.html", page)


@require_http_methods(["GET", "HEAD", "POST"])
def add_section(request: MemberRequest, blueprint: str) -> HttpResponse:
    """To a report, or as the first of a new one."""
    member, editor = request.member, _Editor.of(request, blueprint)
    if "budgets" in request.GET:
        return editor.budgets()
    if "carry" in request.POST:  # from the blueprint's own form
        return redirect(f"{request.path}?{urlencode(_given(editor.blueprint, request.POST))}")
    report = named_report(member, (request.POST or request.GET).get("report", ""))
    click = request.POST.get("click", "")[:64] or str(uuid4())
    # The second click of a double click finds its section there, and changes nothing.
    key = uuid5(member.workspace_id, click).hex[:12]
    others = [one for one in report.version.setup.sections if one.key != key] if report else []
    carried, title = _carried(editor), editor.blueprint.title
    editor.fill(carried.parameters, {"title": title, **carried.choices}, {one.title for one in others})
    settings = SettingsForm(_posted(request), initial={"title": title})
    section, problem = editor.section(key), ""
    try:
        if section and report:
            last = report.version
            services.edit(member, report, _with(last.setup, section), seen=last.number)
            messages.success(request, f"Added “{section.title}”.")
            return redirect(report)
        if section and settings.is_valid():
            setup = Setup(sections=(section,), **settings.cleaned_data)
            made = services.create(member, setup, click=click)
            messages.success(request, "The report is set up. Preview it, and then say where it should go.")
            return redirect(made)
    except Refused as refusal:
        problem = str(refusal)
    return editor.page(
        report=report,
        reports=[one for one in services.reports_of(member.workspace) if services.may_change(member, one)],
        settings=settings,
        schedule_said=_schedule_said(request, settings.typed, None, editor.period),
        changes=[] if request.POST else carried.changes,
        click=click,
        problem=problem,
    )


@require_http_methods(["GET", "HEAD", "POST"])
def edit_section(request: MemberRequest, report_id: UUID, key: str) -> HttpResponse:
    report = changeable_or_404(request.member, report_id)
    last = report.version
    old = next((one for one in last.setup.sections if one.key == key), None)
    if old is None:
        raise Http404
    editor = _Editor.of(request, old.blueprint, pins_of(last)[key].method)
    if "budgets" in request.GET:
        return editor.budgets()
    editor.fill(old.parameters, old.model_dump(), {one.title for one in last.setup.sections} - {old.title})
    section = editor.section(key)
    setup = _with(last.setup, section) if section else None
    seen, problem = _save(request, report, setup)
    if setup and not problem:
        return redirect(f"{report.get_absolute_url()}#sections")
    return editor.page(report=report, old=old, seen=seen, problem=problem)


@require_http_methods(["GET", "HEAD", "POST"])
def edit_settings(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report = changeable_or_404(request.member, report_id)
    old = report.version.setup
    form = SettingsForm(_posted(request), initial=old.model_dump())
    setup = old.model_copy(update=form.cleaned_data) if form.is_valid() and _saving(request) else None
    upsets = foresight.upsets(report, setup) if setup else []
    seen, problem = _save(request, report, setup)
    if setup and not problem:
        for sentence in upsets:
            messages.warning(request, sentence)
        return redirect(report)
    page = {"section": "reports", "report": report, "settings": form, "seen": seen, "problem": problem}
    said = _schedule_said(request, form.typed, report)
    return render(request, "reports/settings.html", page | {"schedule_said": said})


@require_safe
def dates(request: MemberRequest) -> JsonResponse:
    """What each period on a form stands for, and its schedule, as they are typed."""
    engine, typed = browsing(request.member.workspace), request.GET
    reader, report = Desk(engine, "").reader, named_report(request.member, typed.get("report", ""))
    said = foresight.of_period(typed.get("section-period", ""), typed.get("section-against", ""), engine)
    timing = {name: typed.get(f"report-{name}", "") for name in ("schedule", "holidays")}
    said["report-schedule"] = _schedule_said(request, timing, report, typed.get("section-period", ""))
    with suppress(Refused):
        every = slots(registry.get(typed.get("blueprint", ""), engine.judgements.saved(), deleted=True))
        own = {slot.name: typed.get(slot.name, "") for slot in every}
        said |= {slot.name: shown_dates(slot, every, own, reader) for slot in every if slot.format in DATED}
    return JsonResponse(said)


def _posted(request: MemberRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _saving(request: MemberRequest) -> bool:
    """With no script, another button only shows the dates."""
    return "look" not in request.POST


def _save(request: MemberRequest, report: Report, setup: Setup | None) -> tuple[int, str]:
    """Gives the version that the form now stands on, and why it was not saved."""
    seen = seen_in(request) if request.POST else report.version.number
    try:
        if setup:
            services.edit(request.member, report, setup, seen=seen)
            messages.success(request, "Saved. It holds from the next edition.")
    except services.Overtaken as refusal:
        return report.version.number, f"{refusal} {_SAVE_AGAIN}"
    except Refused as refusal:
        return seen, str(refusal)
    return seen, ""


def _with(setup: Setup, section: Section) -> Setup:
    """In the place of the one that has its key, or else last."""
    sections = {one.key: one for one in setup.sections} | {section.key: section}
    return setup.model_copy(update={"sections": tuple(sections.values())})


def _given(blueprint: Blueprint, query: QueryDict) -> dict[str, str]:
    typed = {name: ",".join(query.getlist(name)) for name in blueprint.parameters.model_fields}
    return {name: text for name, text in typed.items() if text}


def _carried(editor: _Editor) -> rolling.Carried:
    """From an answer, from the address, or else the likeliest sources."""
    blueprint, engine = editor.blueprint, editor.engine
    if earlier := asked_before(editor.request):
        day = first_asked(earlier).created_at.astimezone(engine.time_zone).date()
        carried = rolling.carry(blueprint, earlier.parameters, replace(engine, asked_on=day))
        if earlier.changes:
            carried.changes.append("That answer was recomputed with other assumptions, which are not kept.")
        return carried
    given = _given(blueprint, editor.request.GET) or editor.supply.feeds.chosen(blueprint)
    return rolling.carry(blueprint, given, engine)


def _schedule_said(
    request: MemberRequest, typed: Mapping[str, str], report: Report | None, period: str = ""
) -> str:
    """`period` is that of a new report's first section."""
    first = (Section(key="", title="", blueprint="", period=period),) if period else ()
    setup = Setup(title="", sections=report.version.setup.sections if report else first)
    timing = {name: text.strip() for name, text in typed.items()}
    return foresight.of_schedule(request.member.workspace, setup.model_copy(update=timing), report)
