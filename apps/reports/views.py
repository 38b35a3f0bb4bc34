"""The list of reports, and each one's page."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import MemberRequest
from apps.reports import services
from apps.reports.access import report_or_404


def reports(request: MemberRequest) -> HttpResponse:
    page = {"section": "reports", "reports": services.reports_of(request.member.workspace)}
    return render(request, "reports/reports.html", page)


def report(request: MemberRequest, report_id: UUID) -> HttpResponse:
    found = report_or_404(request.member, report_id, deleted=True)
    return render(request, "reports/report.html", {"section": "reports", "report": found})
