"""Settings, routes, the Celery app and the `tieout` command."""
