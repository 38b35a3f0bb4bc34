import tempfile
from pathlib import Path
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.exports.workbook import write_workbook
from apps.runs.access import run_or_404
from apps.runs.services import answer_of, engine_for

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@require_safe
def workbook(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run = run_or_404(request.member, run_id)
    answer = answer_of(run)
    if answer is None:
        raise Http404
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "answer.xlsx"
        try:
            write_workbook(
                answer, engine_for(run), question=run.question, target=target, fictional=run.workspace.is_demo
            )
        except Refused as refusal:
            messages.error(request, f"No workbook was made. {refusal}")
            return redirect(run)
        response = HttpResponse(target.read_bytes(), content_type=XLSX)
    name = slugify(run.question)[:60].strip("-") or "answer"
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.xlsx") or ""
    return response
