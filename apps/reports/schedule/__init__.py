"""When a report runs. Imports no Django."""

from apps.reports.schedule.schedule import Schedule
from apps.reports.schedule.words import EXAMPLES
from apps.reports.schedule.working_days import holiday_choices

__all__ = ["EXAMPLES", "Schedule", "holiday_choices"]
