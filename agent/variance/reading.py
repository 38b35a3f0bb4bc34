"""Reads a section's key figures back from its answer."""

from agent.answer.document import Answer
from agent.engine.engine import Engine
from agent.variance.key_figure import Findings
from agent.variance.section import Section


def findings_of(section: Section, answer: Answer, engine: Engine) -> Findings:
    raise NotImplementedError
