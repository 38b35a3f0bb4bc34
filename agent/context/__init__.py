"""From a run's events to its next prompt."""
