"""The list of reports, and each one's page."""

from uuid import UUID, uuid4

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.accounts.models import Workspace
from apps.blueprints.listing import Supply
from apps.blueprints.services import browsing
from apps.reports import pinning, services, starter
from apps.reports.delivery import consent, destinations
from apps.reports.editions import editions
from apps.reports.models import Destination, Edition, Report
from apps.reports.pages import budgets, describing, history, trend
from apps.reports.pages.access import report_or_404, seen_in
from apps.reports.pages.needs import needs_of
from apps.reports.schedule import scheduler
from apps.runs.services import model_configured
from apps.site.paging import page_of

EDITIONS_TO_A_PAGE = 12
LATEST_VERSIONS = 20
_STEPS = {"up": -1, "down": 1}


@require_http_methods(["GET", "HEAD", "POST"])
def reports(request: MemberRequest) -> HttpResponse:
    """A POST sets up the month-end pack."""
    workspace = request.member.workspace
    if request.method == "POST":
        try:
            made = starter.set_up(request.member)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect("reports")
        for section in made.version.setup.sections:
            if problem := budgets.problem(section, browsing(workspace)):
                messages.warning(request, f"The pack is set up, but needs a version of the budget. {problem}")
                return redirect("report-section", made.id, section.key)
        messages.success(request, "The pack is set up. Preview it, and then say where it should go.")
        return redirect(made)
    rows = _rows(workspace)
    pack = None if rows else starter.month_end_pack(Supply.of(browsing(workspace)).feeds)
    return render(request, "reports/reports.html", {"section": "reports", "rows": rows, "pack": pack})


@require_http_methods(["GET", "HEAD", "POST"])
def report(request: MemberRequest, report_id: UUID) -> HttpResponse:
    found = report_or_404(request.member, report_id, deleted=True)
    if request.method == "POST":
        try:
            return redirect(_act(request, found))
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(found)
    version, pins = found.version, history.Pins(request.member.workspace)
    every = found.editions.order_by("-due_at", "-created_at")
    shown = page_of(request, "page", every.count(), EDITIONS_TO_A_PAGE)
    page = {
        "section": "reports",
        "report": found,
        "version": version,
        "setup": version.setup,
        "may_change": services.may_change(request.member, found),
        "model": model_configured(),
        "click": uuid4(),
        "schedule": describing.schedule_of(version.setup, scheduler.timing_in(found.workspace)),
        "upcoming": describing.next_of(found, version.setup),
        "today": history.periods_asked(version, timezone.now(), pins),
        "needs": [] if found.deleted_at else needs_of([version])[found.id],
        "drift": [] if found.deleted_at else pinning.drift(version),
        "sections": describing.sections_of(version),
        "trends": trend.trends_of(found, version.setup, pins),
        "lines": [
            history.line_of(one, pins) for one in history.with_details(every)[shown.offset : shown.last]
        ],
        "page": shown,
        "reached": [one for one in destinations.of(found) if not consent.bar(one, version)],
        "versions": describing.versions_of(found, LATEST_VERSIONS),
    }
    return render(request, "reports/report.html", page)


def _rows(workspace: Workspace) -> list[dict[str, object]]:
    every = services.reports_of(workspace)
    versions = services.latest_versions(every)
    needs, last, timing = needs_of(versions), history.last_issued(every), scheduler.timing_in(workspace)
    rows = []
    for version in versions:
        row = {
            "report": version.report,
            "setup": version.setup,
            "schedule": describing.schedule_of(version.setup, timing).partition(". ")[0].rstrip("."),
            "needs": needs[version.report_id],
        }
        if edition := last.get(version.report_id):
            row |= {
                "last": edition,
                "outcome": history.state_of(edition),
                "deliveries": history.deliveries_of(edition),
            }
        rows.append(row)
    return rows


def _act(request: MemberRequest, report: Report) -> str:
    """Does what one of the page's buttons asks, and says where to go next."""
    member, do, here = request.member, request.POST.get("do", ""), report.get_absolute_url()
    if do in (Edition.Cause.PREVIEW, Edition.Cause.TEST, Edition.Cause.BY_HAND):
        return _begin(request, report, do).get_absolute_url()
    if do == "pause":
        services.pause(member, report)
    elif do == "resume":
        services.resume(member, report)
        messages.success(request, "Resumed. What fell due while it was paused is not run.")
    elif do == "repin":
        services.repin(member, report, seen=seen_in(request))
        messages.success(request, "It goes by today's method from the next edition.")
    elif do == "delete":
        services.delete(member, report)
        messages.success(request, f"Deleted “{report}”. The links in what it sent still open.")
        return "reports"
    elif do in ("remove", *_STEPS):
        _rearrange(request, report, do)
        return f"{here}#sections"
    else:
        raise Refused("That is not something that a report can do.")
    return here


def _begin(request: MemberRequest, report: Report, cause: str) -> Edition:
    if cause != Edition.Cause.PREVIEW or report.deleted_at:
        services.require_change(request.member, report)
    to = _destination(request, report) if cause == Edition.Cause.TEST else None
    click = request.POST.get("click", "")
    return editions.begin(
        report, cause, asker=request.member, click=click, test_to=to, investigate="investigate" in request.GET
    )


def _destination(request: MemberRequest, report: Report) -> Destination:
    try:
        return get_object_or_404(destinations.of(report), id=UUID(request.POST.get("destination", "")))
    except ValueError:
        raise Http404 from None


def _rearrange(request: MemberRequest, report: Report, do: str) -> None:
    setup = report.version.setup
    sections = list(setup.sections)
    at = next((n for n, one in enumerate(sections) if one.key == request.POST.get("key")), None)
    if at is None:
        raise Refused("That section has already been removed.")
    section = sections.pop(at)
    if do in _STEPS:
        sections.insert(max(at + _STEPS[do], 0), section)
    changed = setup.model_copy(update={"sections": tuple(sections)})
    services.edit(request.member, report, changed, seen=seen_in(request))
    if do == "remove":
        messages.success(request, f"Removed “{section.title}”. Earlier editions keep it.")
