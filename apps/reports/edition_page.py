"""An edition's page: its progress, and then what it says and what became of it."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import MemberRequest
from apps.reports.access import edition_or_404


def edition(request: MemberRequest, report_id: UUID, edition_id: UUID) -> HttpResponse:
    found = edition_or_404(request.member, report_id, edition_id)
    return render(request, "reports/edition.html", {"section": "reports", "edition": found})
