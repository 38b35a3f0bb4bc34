"""What a section may ask of each blueprint."""

from collections.abc import Sequence

from agent.blueprints.blueprint import Blueprint
from agent.engine.engine import Engine
from agent.variance.section import Against, Section


def comparisons(blueprint: Blueprint) -> Sequence[Against]:
    """What it can be set against, the usual one first."""
    raise NotImplementedError


def filled(blueprint: Blueprint) -> frozenset[str]:
    """The parameters that a section's period and comparison fill, and that a form leaves out."""
    raise NotImplementedError


def check(section: Section, engine: Engine) -> None:
    """Raises `Refused` if the section could never run, or its period does not roll. Fetches nothing."""
    raise NotImplementedError
