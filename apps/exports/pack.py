"""What an export or a message is made from: one answer, or a report's several."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from agent.answer.document import Answer, Figure
from agent.contract import OWN_SQL
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.own_sql import RESULT
from agent.variance.key_figure import Findings
from apps.runs.inbox import unread
from apps.runs.models import Run
from apps.runs.services import engine_for
from connectors.core.tables import Unit

FICTIONAL = "This is demonstration data. The company and every figure are fictional."
BY_A_MODEL = "A model wrote the words. The figures were computed, not typed."


@dataclass(frozen=True)
class Part:
    title: str
    answer: Answer
    engine: Engine
    run_id: str = ""
    findings: Findings | None = None
    """Set for a report's section."""

    @cached_property
    def address(self) -> str:
        """Of its page. Like every address here, it is empty unless TIEOUT_URL is set."""
        # `reverse` loads every view, which a command has no other use for.
        return absolute(reverse("run", args=[self.run_id])) if self.run_id and settings.TIEOUT_ORIGIN else ""

    @cached_property
    def results(self) -> list[Result]:
        """Those that it cites or checks, and then all that they were computed from."""
        ids = [*self.answer.results.values(), *(check.result_id for check in self.answer.checks)]
        return self.engine.with_inputs(map(self.engine.results.get, ids))

    def link(self, figure: Figure) -> str:
        return absolute(reverse("figure", args=[self.run_id, figure.id])) if self.address else ""


@dataclass(frozen=True)
class Entry:
    """A cell of an annex."""

    text: str
    value: Decimal | None = None
    link: str = ""
    unit: Unit | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Annex:
    """A table that no answer holds, such as the records that changed an earlier period."""

    title: str
    about: str
    headings: tuple[str, ...]
    rows: tuple[tuple[Entry, ...], ...]
    note: str = ""
    """What was left out, if anything was."""

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds amounts."""
        places = range(len(self.headings))
        return [any(row[n].value is not None or row[n].unit for row in self.rows) for n in places]


@dataclass(frozen=True)
class Pack:
    title: str
    parts: tuple[Part, ...]
    entity: str = ""
    preparer: str = ""
    made_at: datetime | None = None
    """In the workspace's time zone."""
    notices: tuple[str, ...] = ()
    """What must be read first, beside each answer's own."""
    annexes: tuple[Annex, ...] = ()
    address: str = ""
    fictional: bool = False
    draft: bool = False
    """Whether its figures have not been released. A notice says why."""


def absolute(path: str) -> str:
    return f"{settings.TIEOUT_ORIGIN}{path}" if settings.TIEOUT_ORIGIN else ""


def pack_of(run: Run, answer: Answer) -> Pack:
    engine, workspace = engine_for(run), run.workspace
    if run.blueprint == OWN_SQL:  # its answer cites no cell
        result = engine.result(RESULT)
        answer = replace(answer, results={RESULT: result.id}, notices=(*answer.notices, *result.warnings))
    part = Part(run.question, answer, engine, str(run.id))
    return Pack(
        run.question,
        (part,),
        entity=workspace.name,
        preparer=str(run.asker),
        made_at=timezone.localtime(run.finished_at or run.created_at, workspace.zone),
        notices=tuple(
            f"The run wrote its answer before it read this message. {message.author}: {message.text}"
            for message in unread(run)
        ),
        address=part.address,
        fictional=workspace.is_demo,
    )
