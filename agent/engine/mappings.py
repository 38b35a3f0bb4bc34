"""Lets files stand in for a standard table."""

from agent.engine.engine import Engine
from connectors.core.tables import View


def mapping(table: str, sql: str) -> View:
    """The view that a saved mapping's SQL stands for."""
    raise NotImplementedError


def check_mapping(engine: Engine, source: str, table: str, sql: str) -> None:
    """Raise `Refused` unless the SQL gives what the standard table requires."""
    raise NotImplementedError
