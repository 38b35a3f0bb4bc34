"""Puts a finished edition's messages in the outbox."""

from apps.accounts.models import Member
from apps.reports.models import Edition


def hand_over(edition: Edition, *, queue: bool = True) -> None:
    """Whatever its cause and status call for, all or nothing. A second call adds nothing."""
    raise NotImplementedError


def decide(member: Member, edition: Edition, *, approved: bool, queue: bool = True) -> None:
    raise NotImplementedError


def released(edition: Edition) -> bool:
    """Whether its figures may leave: it was issued, did not fail, and has any approval that it needs."""
    raise NotImplementedError
