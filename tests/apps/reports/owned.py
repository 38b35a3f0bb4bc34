"""What the test of every route needs to know of this app's."""

from uuid import uuid4

from django.utils import timezone

from agent.variance.section import Section
from apps.reports.setup import Setup

POSTED = {"make-feed", "revoke-feed", "edition-decision"}


def values(member):
    """For each key in a route, one of the member's own objects."""
    workspace = member.workspace
    section = Section(key="sales", title="Our secret sales", blueprint="mrr_bridge")
    record = Setup(title="Our secret sales", sections=(section,)).model_dump_json()
    report = workspace.reports.create(owner=member)
    version = report.versions.create(workspace=workspace, number=1, record=record, method="{}", author=member)
    edition = report.editions.create(
        id=uuid4(), workspace=workspace, version=version, cause="preview", due_at=timezone.now()
    )
    feed = report.feeds.create(workspace=workspace, name="Our secret sales", token_hash="0", made_by=member)
    return {"feed_id": feed.id, "suffix": "csv", "report_id": report.id, "edition_id": edition.id}
