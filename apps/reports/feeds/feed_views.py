"""A report's address for spreadsheets, and the forms that make and revoke one."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from agent.errors import Refused
from apps.accounts.access import MemberRequest, demo_is_open
from apps.exports.csv_lines import CONTENT_TYPE
from apps.exports.pack import absolute
from apps.reports.feeds import feeds
from apps.reports.feeds.feed_rows import key_figures_csv
from apps.reports.pages.access import report_or_404

_PRIVATE = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}


@login_not_required
@require_safe
def serve(request: HttpRequest) -> HttpResponse:
    # In the query, since Django and waitress log the path of a request that fails.
    feed = feeds.opened_by(request.GET.get("token", ""))
    if feed is None or (feed.report.workspace.is_demo and not demo_is_open(request)):
        return HttpResponse("Not found.\n", status=404, content_type="text/plain", headers=_PRIVATE)
    figures = key_figures_csv(feed)
    feeds.note_use(feed)
    return HttpResponse(figures, content_type=CONTENT_TYPE, headers=_PRIVATE)


@require_POST
def make(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report = report_or_404(request.member, report_id)
    try:
        feed, token = feeds.make(request.member, report, request.POST.get("name", ""))
    except Refused as refusal:
        messages.error(request, f"No address was made. {refusal}")
        return redirect(report)
    # No redirect, as the token would have to be stored to outlive one.
    place = f"{reverse('feed')}?token={token}"
    address = absolute(place) or request.build_absolute_uri(place)
    page = {"section": "reports", "report": report, "feed": feed, "address": address}
    return render(request, "reports/feed_made.html", page | {"local": not absolute(place)})


@require_POST
def revoke(request: MemberRequest, report_id: UUID, feed_id: UUID) -> HttpResponse:
    report = report_or_404(request.member, report_id, deleted=True)
    feed = get_object_or_404(report.feeds, id=feed_id)
    feeds.revoke(request.member, feed)
    messages.success(
        request, f"The address “{feed}” no longer works. A sheet keeps what it has already read."
    )
    return redirect(report)


urlpatterns = [
    path("figures.csv", serve, name="feed"),
    path("<uuid:report_id>/feeds/", make, name="make-feed"),
    path("<uuid:report_id>/feeds/<uuid:feed_id>/revoke/", revoke, name="revoke-feed"),
]
