"""What the partials on destinations and deliveries need to know."""

from typing import Any

from django import template
from django.conf import settings
from django.db.models import QuerySet

from apps.accounts.models import Member
from apps.outbox import approvals
from apps.outbox.models import Delivery
from apps.reports import services
from apps.reports.delivery import consent, delivering, destinations
from apps.reports.feeds import feeds
from apps.reports.models import Edition, Handover, Report

register = template.Library()
register.filter(delivering.awaited_without_messages)
register.filter(feeds.lapse)
_MOST_TROUBLES = 5


@register.filter
def troubles(member: Member) -> QuerySet[Delivery]:
    """The latest of their own reports'. With no mail server, this is how they hear of a failure."""
    own = Delivery.objects.filter(editions__report__owner=member, editions__report__deleted_at=None)
    return own.filter(Delivery.NEEDS_A_PERSON).defer("payload")[:_MOST_TROUBLES]


@register.simple_tag
def audience_of(report: Report, member: Member) -> dict[str, Any]:
    version = report.version
    found = destinations.of(report).select_related("added_by__user", "consented_by__user", "consented_to")
    rows = [(one, consent.is_outside(one), consent.bar(one, version)) for one in found]
    may_change = services.may_change(member, report)
    return {
        "rows": rows,
        "version": version.number,
        "may_change": may_change,
        "may_consent": may_change and member.role == Member.Role.OWNER,
        "contact": destinations.contact_of(report.owner),
        "inside": settings.TIEOUT_INSIDE_DOMAINS,
        "unlinked": not settings.TIEOUT_ORIGIN,
        "no_mail": approvals.why_not(member.workspace),
    }


@register.simple_tag
def handover_of(edition: Edition) -> dict[str, Any]:
    awaited = delivering.awaits_approval(edition)
    return {
        "record": Handover.objects.filter(edition=edition).first(),
        "deliveries": edition.deliveries.defer("payload").order_by("created_at"),
        "awaited": awaited,
        "successor": awaited and delivering.successor_of(edition),
        "has_figures": delivering.has_figures(edition),
    }
