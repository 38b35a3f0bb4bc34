"""Repeats an answer with no model: on fresh data, or with an assumption changed."""
