"""The kinds of file that an answer is saved as, for the command line and the browser alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent.answer.document import Answer
from agent.bundle.write import Provenance, write_bundle
from agent.contract import OWN_SQL
from agent.errors import Refused
from apps.exports.csv_file import write_csv
from apps.exports.csv_lines import CONTENT_TYPE
from apps.exports.pack import Pack, pack_of
from apps.exports.pdf import write_pdf
from apps.exports.signing import key_of
from apps.exports.workbook import write_workbook
from apps.runs.models import Run
from apps.runs.services import engine_for


@dataclass(frozen=True)
class Format(ABC):
    noun: str
    suffix: str
    content_type: str

    @abstractmethod
    def write(self, run: Run, answer: Answer, target: Path) -> None: ...


@dataclass(frozen=True)
class PackFormat(Format):
    """One that a report's edition can be saved in too."""

    write_pack: Callable[[Pack, Path], None]

    def write(self, run: Run, answer: Answer, target: Path) -> None:
        self.write_pack(pack_of(run, answer), target)


class _Bundle(Format):
    def write(self, run: Run, answer: Answer, target: Path) -> None:
        if run.blueprint == OWN_SQL:
            raise Refused("A query is not a checked answer, so it has no bundle. Export it as a workbook.")
        provenance = Provenance(str(run.id), run.workspace.name, run.workspace.is_demo)
        write_bundle(answer, engine_for(run), provenance=provenance, key=key_of(run.workspace), target=target)


WORKBOOK = PackFormat(
    "workbook", ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", write_workbook
)
PDF = PackFormat("PDF", ".pdf", "application/pdf", write_pdf)
CSV = PackFormat("CSV file", ".csv", CONTENT_TYPE, write_csv)
BUNDLE = _Bundle("bundle", ".zip", "application/zip")
PACK_FORMATS = {format.suffix: format for format in (WORKBOOK, PDF, CSV)}
FORMATS: dict[str, Format] = {**PACK_FORMATS, BUNDLE.suffix: BUNDLE}
