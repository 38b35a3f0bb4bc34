"""A year of scheduled reports on a false clock, with two schedulers, downtime and kills."""
