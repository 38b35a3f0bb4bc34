"""Reports: blueprints that run on a schedule, and are sent to people."""
