"""Makes, finds and revokes the addresses from which spreadsheets read a report."""

import secrets
from hashlib import sha256

from django.db import IntegrityError, transaction
from django.utils import timezone

from agent.errors import Refused
from apps.accounts.access import require_owner
from apps.accounts.models import Member
from apps.reports.delivery import consent
from apps.reports.models import Feed, Report, Version

LONGEST_NAME = 80
MOST_FEEDS = 20


def make(member: Member, report: Report, name: str) -> tuple[Feed, str]:
    """Returns it with its token, which cannot be had again."""
    require_owner(member, "make an address that lets a report's figures out")
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refused(f"Give the address a name of up to {LONGEST_NAME} characters that says who uses it.")
    if report.feeds.filter(revoked_at=None).count() >= MOST_FEEDS:
        raise Refused(f"A report can have {MOST_FEEDS} addresses. Revoke one that is no longer used.")
    token = secrets.token_hex(32)
    try:
        with transaction.atomic():
            feed = report.feeds.create(
                workspace=report.workspace, name=name, token_hash=_hash(token), made_by=member
            )
    except IntegrityError:
        raise Refused(
            f"This report already has an address named “{name}”. If it was lost, revoke it and make another."
        ) from None
    return feed, token


def revoke(member: Member, feed: Feed) -> None:
    """Any member may, so that whoever notices a leak can stop it."""
    Feed.objects.filter(id=feed.id, revoked_at=None).update(revoked_at=timezone.now(), revoked_by=member)


def opened_by(token: str) -> Feed | None:
    feeds = Feed.objects.filter(revoked_at=None, report__deleted_at=None)
    return feeds.filter(token_hash=_hash(token)).select_related("report__workspace").first()


def lapse(feed: Feed, version: Version) -> str:
    """Making it was an owner's consent to the report as it then stood, which an analyst cannot widen."""
    return consent.lapse(
        feed.report.versions.filter(created_at__lte=feed.created_at).latest("number"), version
    )


def note_use(feed: Feed) -> None:
    Feed.objects.filter(id=feed.id).update(used_at=timezone.now())


def _hash(token: str) -> str:
    # 256 random bits cannot be guessed, so the hash need not be slow.
    return sha256(token.encode(errors="replace")).hexdigest()
