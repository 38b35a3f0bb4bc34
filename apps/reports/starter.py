"""A month-end pack, made of whichever of the usual sections a workspace's sources can feed."""

from agent.blueprints import registry
from agent.blueprints.feeds import Feeds
from agent.errors import Refused
from agent.variance import checking
from agent.variance.section import Section
from apps.accounts.models import Member
from apps.blueprints.services import browsing
from apps.reports import services
from apps.reports.models import Report
from apps.reports.setup import Setup

_USUAL = ("profit_and_loss", "budget_vs_actual", "mrr_bridge", "ar_ageing", "burn_runway")


def set_up(member: Member) -> Report:
    """Two who ask at once get the same one."""
    workspace = member.workspace
    if not (setup := month_end_pack(Feeds.of(browsing(workspace)))):
        raise Refused("No source has a ledger, subscriptions, invoices or a bank's transactions.")
    deleted = workspace.reports.exclude(deleted_at=None).count()
    return services.create(member, setup, click=f"month-end pack {deleted}")


def month_end_pack(feeds: Feeds) -> Setup | None:
    sections = []
    for name in _USUAL:
        blueprint = registry.get(name)
        if feeds.lacking(blueprint):
            continue
        sources = feeds.chosen(blueprint)
        sections.append(
            Section(
                key=name,
                title=blueprint.title,
                blueprint=name,
                budget_source=sources.pop("budget_source", ""),
                parameters=sources,
                against=checking.comparisons(blueprint)[0],
            )
        )
    if not sections:
        return None
    return Setup(title="Month-end pack", sections=tuple(sections), schedule="third working day")
