"""Run as a script on PostgreSQL: schedulers tick and a person edits, all at once, day after day."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial

from django.utils import timezone

from apps.site import startup


def race():
    from apps.accounts.services import first_workspace_owner
    from apps.reports.editions import editions
    from apps.reports.models import Report
    from apps.reports.schedule import scheduler
    from apps.site.celery import app
    from tests.apps.reports.delivery.helpers import new_report, revise
    from tests.apps.runs.test_at_once import together

    member, begun, begin = first_workspace_owner(), [], editions.begin
    app.send_task = lambda *_: None
    editions.begin = lambda *given, **named: begun.append(begin(*given, **named).due_at.day)
    now = datetime(2026, 3, 1, tzinfo=UTC)
    timezone.now = lambda: now
    report = new_report(member, schedule="daily")
    scheduler.reschedule(report)
    for step in range(5):
        now = datetime(2026, 3, 2, 12, tzinfo=UTC) + timedelta(days=2 * step)
        revise(member, report, schedule=f"daily at {9 + step}:00")
        together(*[scheduler.tick] * 3, partial(scheduler.reschedule, Report.objects.get()))
    print(json.dumps(begun))


if __name__ == "__main__":
    startup.economise()
    startup.start(log_to_file=False)
    race()
