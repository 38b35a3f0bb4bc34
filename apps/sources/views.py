from collections.abc import Sequence
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Max
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from agent.errors import Refused
from apps.accounts.access import MemberRequest, may_manage_sources, may_upload
from apps.sources import services
from apps.sources.forms import MappingForm, SettingsForm, SourceForm
from apps.sources.listing import listed
from apps.sources.models import Source
from connectors import registry
from connectors.core.errors import SourceError
from connectors.core.standard import STANDARD_TABLES


@require_safe
def sources(request: MemberRequest) -> HttpResponse:
    return _sources_page(request)


@require_POST
def upload(request: MemberRequest) -> HttpResponse:
    if not may_upload(request.member):
        raise PermissionDenied("The demo holds fictional data only, so it takes no files.")
    home, kept, refusals = None, [], []
    for file in request.FILES.getlist("files"):
        name = file.name or ""
        try:
            home = services.save_upload(request.member.workspace, name, file.chunks())
            kept.append(name)
        except (Refused, SourceError) as refusal:
            refusals.append(str(refusal) if name in str(refusal) else f"{name}: {refusal}")
    if home:
        what = kept[0] if len(kept) == 1 else f"{len(kept)} files"
        messages.success(request, f"Added {what} to the source {home.name}.")
    if home and not refusals:
        return redirect("source", home.id)
    return _sources_page(request, refusals or ["Choose at least one file."])


@require_http_methods(["GET", "HEAD", "POST"])
def add(request: MemberRequest, connector: str) -> HttpResponse:
    if connector not in registry.NAMES:
        raise Http404
    _require_manager(request)
    kind = registry.get(connector)
    form = SourceForm(kind.settings_type, request.POST or None, initial={"source_name": connector})
    if form.is_valid():
        workspace, name = request.member.workspace, form.cleaned_data["source_name"]
        try:
            added = services.add_source(workspace, name, connector, form.given, trusted=False)
        except (Refused, SourceError) as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Added {name}. It is first read when a question needs it.")
            return redirect("source", added.id)
    return _render(request, "sources/add.html", title=kind.title, form=form)


@require_safe
def source(request: MemberRequest, source_id: UUID) -> HttpResponse:
    found = _source_or_404(request, source_id)
    return _render(
        request,
        "sources/source.html",
        source=found,
        listed=listed(services.browse(found.workspace), found.name),
        mappings=found.mappings.all(),
        may_manage=may_manage_sources(request.member),
    )


@require_safe
def table(request: MemberRequest, source_id: UUID, table_name: str) -> HttpResponse:
    found = _source_or_404(request, source_id)
    engine = services.browse(found.workspace)
    tables = listed(engine, found.name)
    if not (tables.problem or tables.has(table_name)):
        raise Http404
    try:
        described = engine.describe(found.name, table_name)
    except (Refused, SourceError) as error:
        return _render(request, "sources/table.html", source=found, name=table_name, problem=str(error))
    return _render(request, "sources/table.html", source=found, name=table_name, table=described)


@require_http_methods(["GET", "HEAD", "POST"])
def mapping(request: MemberRequest, source_id: UUID) -> HttpResponse:
    found = _source_or_404(request, source_id)
    _require_manager(request)
    saved = next((m for m in found.mappings.all() if m.table == request.GET.get("table")), None)
    form = MappingForm(
        request.POST or None, initial={"table": saved.table, "sql": saved.sql} if saved else {}
    )
    if form.is_valid():
        try:
            saved = services.save_mapping(found, form.cleaned_data["table"], form.cleaned_data["sql"])
        except (Refused, SourceError) as refusal:
            form.add_error("sql", str(refusal))
        else:
            messages.success(request, f"Saved {saved}.")
            return redirect("source", found.id)
    return _render(
        request, "sources/mapping.html", source=found, form=form, standards=STANDARD_TABLES.values()
    )


@require_http_methods(["GET", "HEAD", "POST"])
def change(request: MemberRequest, source_id: UUID) -> HttpResponse:
    found = _source_or_404(request, source_id)
    _require_manager(request)
    try:
        saved = services.settings_of(found)
    except (Refused, SourceError) as refusal:
        raise PermissionDenied(str(refusal)) from None
    form = SettingsForm(registry.get(found.connector).settings_type, saved, request.POST or None)
    if form.is_valid():
        try:
            services.change_settings(found, form.given)
        except (Refused, SourceError) as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Saved the settings of {found.name}.")
            return redirect("source", found.id)
    return _render(request, "sources/settings.html", source=found, form=form)


def _sources_page(request: MemberRequest, refusals: Sequence[str] = ()) -> HttpResponse:
    workspace = request.member.workspace
    engine = services.browse(workspace)
    rows = workspace.sources.annotate(last_read=Max("fetches__fetched_at")).order_by("name")
    # A folder is a path on the server, which a browser may name only if the operator allows it.
    names = [name for name in registry.NAMES if name != "folder" or settings.TIEOUT_PRIVATE_SOURCES]
    offered = map(registry.get, names if may_manage_sources(request.member) else ())
    return _render(
        request,
        "sources/sources.html",
        sources=[(row, listed(engine, row.name)) for row in rows],
        connectors=[(connector.name, connector.title, connector.kind) for connector in offered],
        refusals=refusals,
    )


def _source_or_404(request: MemberRequest, id: UUID) -> Source:
    return get_object_or_404(request.member.workspace.sources, id=id)


def _require_manager(request: MemberRequest) -> None:
    if request.member.workspace.is_demo:
        raise PermissionDenied("The demo holds fictional data only, so its sources cannot be changed.")
    if not may_manage_sources(request.member):
        raise PermissionDenied("Only an owner of this workspace can add or change a source.")


def _render(request: MemberRequest, template: str, **page: object) -> HttpResponse:
    return render(request, template, {"section": "sources", **page})
