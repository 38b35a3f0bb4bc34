"""Begins each occurrence of each report, once."""

from apps.reports.models import Report


def reschedule(report: Report) -> None:
    """In the transaction that saves, pauses, resumes or deletes the report."""
    raise NotImplementedError


def tick() -> None:
    raise NotImplementedError
