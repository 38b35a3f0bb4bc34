"""Holds a report to the method that it was set up with."""

from apps.accounts.models import Workspace
from apps.reports.models import Version
from apps.reports.setup import Setup


def pin(workspace: Workspace, setup: Setup, kept: Version | None = None) -> str:
    """For `Version.method`: that of `kept`, or else today's. Raises `Refused` if a section cannot run."""
    raise NotImplementedError


def drift(version: Version) -> list[str]:
    """A sentence for each thing that it goes by which the workspace has since changed."""
    raise NotImplementedError
