"""A section of a report: one blueprint on a rolling period, set against another, with its drivers."""
