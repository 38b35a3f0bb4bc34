"""Takes an edition from its start to its readers."""

from datetime import datetime
from uuid import UUID

from apps.accounts.models import Member
from apps.reports.models import Destination, Edition, Report


def begin(
    report: Report,
    cause: str,
    *,
    due_at: datetime | None = None,
    asker: Member | None = None,
    click: str = "",
    test_to: Destination | None = None,
    queue: bool = True,
) -> Edition:
    """One edition for each `due_at` of the schedule, or each `click`, however often this is called."""
    raise NotImplementedError


def advance(edition_id: UUID) -> None:
    """Does whatever is due, and never waits for a run."""
    raise NotImplementedError


def finish(edition: Edition) -> Edition:
    """For a command with no worker: advances it and its runs until it has ended."""
    raise NotImplementedError
