"""What the test of every route needs to know of this app's."""

import json
from uuid import uuid4

from django.utils import timezone

from agent.storage import dump
from agent.variance.section import Section
from apps.reports.pinning import Pin
from apps.reports.setup import Setup
from apps.runs.method import Method

POSTED = {"make-feed", "revoke-feed", "edition-decision"}


def values(member):
    """For each key in a route, one of the member's own objects."""
    workspace = member.workspace
    section = Section(key="sales", title="Our secret sales", blueprint="mrr_bridge")
    setup = Setup(title="Our secret sales", sections=(section,))
    method = json.dumps({"sales": dump(Pin(Method.today(workspace), {}))})
    report = workspace.reports.create(owner=member)
    version = report.versions.create(
        workspace=workspace, number=1, record=setup.model_dump_json(), method=method, author=member
    )
    edition = report.editions.create(
        approval=report.version.setup.approval,
        id=uuid4(),
        workspace=workspace,
        version=version,
        cause="preview",
        due_at=timezone.now(),
    )
    feed = report.feeds.create(workspace=workspace, name="Our secret sales", token_hash="0", made_by=member)
    return {
        "blueprint": "mrr_bridge",
        "key": "sales",
        "feed_id": feed.id,
        "suffix": "csv",
        "report_id": report.id,
        "edition_id": edition.id,
    }
