"""What a report's owner is told. It holds no figure, so it needs no approval and no consent."""

from collections.abc import Sequence

from django.template.loader import render_to_string
from django.utils import dateformat

from apps.exports.pack import absolute
from apps.outbox.message import Email, subject_of
from apps.outbox.wording import all_of
from apps.reports.editions import notices
from apps.reports.models import Edition


def failed(edition: Edition) -> Email:
    return _note(
        edition,
        "Failed",
        "could not be finished, so nothing was sent to its readers.",
        edition.reason,
        notices.timing(edition),
        "Once the cause is mended, try it again from the edition's page.",
    )


def awaiting(edition: Edition) -> Email:
    held = "Nothing is sent until a person approves it."
    if not notices.partial(edition):
        return _note(edition, "Needs approval", f"is ready. {held}")
    remedy = "If records are missing, bring the source up to date, then decline the edition and try it again."
    return _note(edition, "Needs approval", f"has figures that may be partial. {held}", remedy)


def lapsed(edition: Edition, labels: Sequence[str]) -> Email:
    return _note(
        edition,
        "Needs consent",
        f"does not go to {all_of(labels)}, as the report has changed since an owner consented.",
        "An owner of the workspace can consent again on the report's page.",
    )


def _note(edition: Edition, state: str, news: str, *more: str) -> Email:
    due = dateformat.format(edition.due_at.astimezone(edition.workspace.zone), "j F Y, H:i T")
    subject, address = subject_of(f"{state}: {edition}"), absolute(edition.get_absolute_url())
    paragraphs = [f"The edition of {due} {news}", *filter(None, more)]
    why = f"You are told because you own this report in {edition.workspace.name}'s Tieout."
    page = {"title": subject, "paragraphs": paragraphs, "address": address, "why": why}
    text = "\n\n".join(filter(None, [*paragraphs, address, why]))
    return Email(subject, text, render_to_string("reports/email/owner.html", page))
