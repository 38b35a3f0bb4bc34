"""What a worker's process has imported before it is forked."""

import gc
from importlib import import_module

import django

from apps.site import startup

_MODULES = """
    agent.step agent.repeat.step agent.variance.report_section agent.blueprints.close.profit_and_loss
    apps.reports.schedule.scheduler apps.reports.tasks
    apps.outbox.tasks apps.site.urls celery.app.trace holidays.countries openpyxl pandas pyarrow.dataset
    typst"""

startup.economise()
django.setup()
for module in _MODULES.split():
    import_module(module)
gc.freeze()
