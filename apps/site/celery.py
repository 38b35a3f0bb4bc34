"""The Celery app. Its queue carries only wake-ups, so a lost message loses no work."""

import os
import sys

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "apps.site.settings")
# Django's checks would import every page, and what each needs, into a worker that serves none.
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")

SWEEP_SECONDS = 2
# Far longer than a busy queue makes a task wait, or lost runs would never be found while it stayed busy.
SWEEP_EXPIRY_SECONDS = 600
_REDIS = {"socket_connect_timeout": 5, "socket_timeout": 5, "socket_keepalive": True}

# Celery puts the working folder on the import path, where a stray pandas.py would be run as ours.
_import_path = list(sys.path)
app = Celery("tieout", include=["apps.runs.tasks", "apps.outbox.tasks", "apps.reports.tasks"])
sys.path[:] = _import_path

app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost",
    # The memory broker is polled, by default only once a second.
    broker_transport_options=_REDIS if settings.REDIS_URL else {"polling_interval": 0.05},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_publish_retry=False,
    task_ignore_result=True,
    # Celery would close the database connection after every task, whatever CONN_MAX_AGE says.
    CELERY_DB_REUSE_MAX=1000,
    # Steps mostly wait on the network, or compute in DuckDB outside the interpreter's lock.
    worker_pool="threads",
    worker_concurrency=8,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        task: {"task": task, "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_EXPIRY_SECONDS}}
        for task in ("runs.sweep", "outbox.sweep", "reports.sweep", "reports.tick")
    },
)
