"""The kinds of file that an answer is saved as, for the command line and the browser alike."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent.answer.document import Answer
from agent.bundle.write import Provenance, write_bundle
from agent.contract import OWN_SQL
from agent.errors import Refused
from apps.exports.pack import pack_of
from apps.exports.signing import key_of
from apps.exports.workbook import write_workbook
from apps.runs.models import Run
from apps.runs.services import engine_for


@dataclass(frozen=True)
class Format:
    noun: str
    suffix: str
    content_type: str
    write: Callable[[Run, Answer, Path], None]


def _workbook(run: Run, answer: Answer, target: Path) -> None:
    write_workbook(pack_of(run, answer), target)


def _bundle(run: Run, answer: Answer, target: Path) -> None:
    if run.blueprint == OWN_SQL:
        raise Refused("A query is not a checked answer, so it has no bundle. Export it as a workbook.")
    provenance = Provenance(str(run.id), run.workspace.name, run.workspace.is_demo)
    write_bundle(answer, engine_for(run), provenance=provenance, key=key_of(run.workspace), target=target)


WORKBOOK = Format(
    "workbook", ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _workbook
)
BUNDLE = Format("bundle", ".zip", "application/zip", _bundle)
FORMATS = {format.suffix: format for format in (WORKBOOK, BUNDLE)}
