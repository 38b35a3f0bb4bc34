import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from agent.answer.document import Answer
from agent.errors import Refused
from apps.accounts.access import MemberRequest
from apps.exports.formats import BUNDLE, Format
from apps.exports.pack import Part
from apps.exports.signing import fingerprint_of
from apps.runs.access import run_or_404
from apps.runs.models import Run
from apps.runs.services import answer_of, engine_for


@require_safe
def bundle(request: MemberRequest, run_id: UUID) -> HttpResponseBase:
    run, answer = _answered(request, run_id)
    part = Part(run.question, answer, engine_for(run))
    fetches = {fetch.id: fetch for result in part.results for fetch in part.engine.fetches_beneath(result)}
    context = {
        "run": run,
        "signer": fingerprint_of(run.workspace),
        "filename": _filename(run.question, BUNDLE),
        "fetches": list(fetches.values()),
    }
    return render(request, "exports/bundle.html", context)


@require_safe
def download(request: MemberRequest, run_id: UUID, format: Format) -> HttpResponseBase:
    run, answer = _answered(request, run_id)
    write = partial(format.write, run, answer)
    return as_download(request, format, write, run.question, back_to=run.get_absolute_url())


def as_download(
    request: MemberRequest, format: Format, write: Callable[[Path], None], title: str, *, back_to: str
) -> HttpResponseBase:
    """If the file is refused, the page at `back_to` says why."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / f"answer{format.suffix}"
        try:
            write(target)
        except Refused as refusal:
            messages.error(request, f"No {format.noun} was made. {refusal}")
            return redirect(back_to)
        # An open file outlives its folder, and the response closes it.
        file = target.open("rb")
    name = _filename(title, format)
    return FileResponse(file, as_attachment=True, filename=name, content_type=format.content_type)


def _answered(request: MemberRequest, run_id: UUID) -> tuple[Run, Answer]:
    run = run_or_404(request.member, run_id)
    if (answer := answer_of(run)) is None:
        raise Http404
    return run, answer


def _filename(title: str, format: Format) -> str:
    return (slugify(title)[:60].strip("-") or "answer") + format.suffix
