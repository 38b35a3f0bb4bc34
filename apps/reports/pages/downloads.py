"""An edition as a workbook, a PDF or a CSV file."""

from dataclasses import replace
from pathlib import Path
from uuid import UUID

from django.http import Http404, HttpResponseBase
from django.urls import path
from django.views.decorators.http import require_safe

from apps.accounts.access import MemberRequest
from apps.exports.formats import PACK_FORMATS
from apps.exports.pack import Pack
from apps.exports.views import as_download
from apps.reports.delivery.delivering import released
from apps.reports.editions.contents import pack_of
from apps.reports.models import Edition
from apps.reports.pages.access import edition_or_404

_DRAFT = "Draft: this edition is a preview or a test, or has not been approved."


def pack_to_save(edition: Edition) -> Pack:
    """Marked as a draft, unless its figures may leave."""
    pack = pack_of(edition)
    return pack if released(edition) else replace(pack, notices=(_DRAFT, *pack.notices), draft=True)


@require_safe
def edition_file(request: MemberRequest, report_id: UUID, edition_id: UUID, suffix: str) -> HttpResponseBase:
    edition = edition_or_404(request.member, report_id, edition_id)
    if not (format := PACK_FORMATS.get(f".{suffix}")):
        raise Http404

    def write(target: Path) -> None:
        format.write_pack(pack_to_save(edition), target)

    title = f"{str(edition)[:48]} {edition.due_on}"
    return as_download(request, format, write, title, back_to=edition.get_absolute_url())


urlpatterns = [
    path(
        "<uuid:report_id>/editions/<uuid:edition_id>/report.<slug:suffix>", edition_file, name="edition-file"
    )
]
