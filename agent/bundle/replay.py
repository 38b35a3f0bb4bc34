"""Computes a bundle's results again from its evidence, and compares them with what it states."""

import csv
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from agent.bundle import limits, rows, wording
from agent.bundle.archive import Unpacked
from agent.bundle.contents import Contents, ControlTotal, StatedResult, evidence_name
from agent.bundle.evidence import EvidenceReader
from agent.bundle.findings import Findings, quoted
from agent.engine import results
from agent.engine.engine import Engine
from agent.engine.records import Fetch, Result
from agent.engine.session import Session
from agent.engine.sql.expressions import quote
from agent.errors import Refused
from agent.storage import HeldResults
from connectors.core.pages import RECORD


class Replay:
    def __init__(self, contents: Contents, files: Mapping[str, Unpacked], folder: Path, findings: Findings):
        self._contents, self._unpacked, self._findings = contents, files, findings
        self._files = _ScratchFiles(folder)
        self._results = _CitedResults(contents)
        self.computed = self._results.held
        """By the bundle's own ids, the results that could be computed."""
        zone = ZoneInfo(contents.time_zone)
        self.engine = Engine({}, self._files, _NoFetches(), self._results, zone, contents.asked_at)

    def check_evidence(self) -> None:
        reader = EvidenceReader()
        for fetch, table in self._contents.fetches():
            if not (file := self._unpacked.get(evidence_name(fetch))):
                continue
            title = f"{evidence_name(fetch)} ({fetch.source}.{fetch.table})"
            try:
                count, totals = reader.copy(file.path, table, copy := self._files.fresh())
                if self._distinct_records(copy) != count:
                    raise Refused("it holds a record twice, or one with no id.")
            except Refused as refusal:
                self._findings.faults.append(f"{title} is refused: {refusal}")
                continue
            # Altered evidence is computed from too, to find the figures that it moves.
            self._files.paths[fetch.evidence] = copy
            problems = ["is not the file that was fetched"] if file.sha256 != fetch.evidence else []
            if count != fetch.row_count:
                problems.append(f"has {count:,} rows, and its fetch states {fetch.row_count:,}")
            problems += _total_differences(self._contents.control_totals[fetch.id], totals)
            self._findings.faults += [f"{title} {problem}." for problem in problems]

    def _distinct_records(self, copy: Path) -> int:
        """In DuckDB, which keeps to its limit of memory however many there are."""
        self._files.paths[copy.name] = copy
        with Session(self._files, [copy.name], "UTC") as session:
            [(count,)] = session.rows(
                f"SELECT count(DISTINCT {RECORD}) FROM read_parquet({quote(str(copy))})"
            )
        return int(count)

    def check_results(self) -> None:
        stems = self._contents.stems()
        for stated in self._contents.results:
            try:
                result = self._compute(stated)
            except Refused as refusal:
                self._findings.faults.append(f"{stems[stated.id]}.sql cannot be computed: {refusal}")
                continue
            self._results.add(result)
            self._compare(stated, result, stems[stated.id])

    def _compute(self, stated: StatedResult) -> Result:
        recipe = stated.recipe
        lacking = [name for name, id in recipe.results.items() if id not in self.computed]
        lacking += [
            key for key, found in recipe.fetches.items() for f in found if f.evidence not in self._files.paths
        ]
        if lacking:
            raise Refused(f"it reads {lacking[0]}, which is missing or refused.")
        blank = Result(
            stated.id, stated.name, stated.purpose, stated.made_by, (), 0, False, (), (), recipe, ""
        )
        try:
            return replace(self.engine.recompute(blank), id=stated.id)
        except (Refused, MemoryError):
            raise
        except LookupError:
            raise Refused("it names a table or a result that the bundle does not hold for it.") from None
        except Exception as error:
            # The engine wrote every other recipe that it meets, and has no words for the faults of this one.
            raise Refused(f"its recipe is not one that Tieout writes ({type(error).__name__}).") from None

    def _compare(self, stated: StatedResult, result: Result, stem: str) -> None:
        faults, found = self._findings.faults, StatedResult.of(result)
        shape, found_shape = (
            [(c.name, c.type.numeric or c.type) for c in r.columns] for r in (stated, found)
        )
        if shape != found_shape:
            columns = ", ".join(f"{column.name} ({column.type})" for column in found.columns)
            faults.append(f"{stem}.sql states other columns than its SQL gives: {quoted(columns)}.")
            return
        if stated.row_count != found.row_count:
            faults.append(f"{stem}.sql states {stated.row_count:,} rows, and gives {found.row_count:,}.")
        reworded = dict.fromkeys(wording.differences(stated.warnings, found.warnings))
        for theirs, ours in zip(stated.columns, found.columns, strict=True):
            reworded |= dict.fromkeys(wording.differences(theirs.warnings, ours.warnings))
            if (theirs.type, theirs.unit) != (ours.type, ours.unit):
                kinds = [f"{column.type}, {column.unit}" for column in (theirs, ours)]
                reworded[f"gives {ours.name} the type and unit ({kinds[0]}) in place of ({kinds[1]})"] = None
        self._findings.reworded += [f"{stem}.sql {difference}." for difference in reworded]
        if file := self._unpacked.get(f"{stem}.csv"):
            lines = rows.result_lines(stated.columns, results.read(result, self._files.path(result.data)))
            if difference := _row_difference(file.path, lines):
                faults.append(f"{stem}.csv is not what its SQL gives from the evidence: {difference}.")


def _total_differences(stated: Sequence[ControlTotal], found: Sequence[ControlTotal]) -> Iterator[str]:
    theirs, ours = ({(one.column, one.currency): one for one in totals} for totals in (stated, found))
    if len(theirs) < len(stated):
        yield "has a control total that is stated twice"
    for key in theirs | ours:
        if theirs.get(key) != ours.get(key):
            said, real = (
                f"{one.total} over {one.count:,} values" if one else "nothing"
                for one in (theirs.get(key), ours.get(key))
            )
            yield f"adds up to {real} in {' '.join(filter(None, key))}, and its control total is {said}"


def _row_difference(path: Path, lines: Iterator[bytes]) -> str | None:
    with path.open("rb") as file:
        heading = b""
        for number, line in enumerate(lines):
            heading = heading or line
            if (stated := file.read(len(line))) != line:
                stated += b"" if stated.endswith(b"\n") else file.readline(1000)
                where = f"row {number:,}" if number else "its heading"
                return f"{where} {_cell_difference(heading, stated, line)}"
        return "it has rows beyond the last" if file.read(1) else None


def _cell_difference(heading: bytes, stated: bytes, found: bytes) -> str:
    texts = [line.decode(errors="replace") for line in (heading, stated, found)]
    with suppress(csv.Error, ValueError):
        cells = zip(*(next(csv.reader(text.splitlines(keepends=True)), []) for text in texts), strict=True)
        if differing := [f"{quoted(a)} in place of {quoted(b)} for {name}" for name, a, b in cells if a != b]:
            return f"has {', and '.join(differing[:5])}"
    return f"has {quoted(texts[1].removesuffix(chr(10)))} in place of {quoted(texts[2][:-1])}"


class _ScratchFiles:
    """Files that the engine knows by the bundle's hashes, under names that the bundle has no say in."""

    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        self._folder = folder
        self._count = self._bytes = 0

    def fresh(self) -> Path:
        self._count += 1
        return self._folder / f"rows-{self._count}.parquet"

    def put(self, path: Path) -> str:
        self._bytes += path.stat().st_size
        if self._bytes > limits.SCRATCH_BYTES:
            raise Refused(f"the results take more than {limits.SCRATCH_BYTES // limits.GB} GB.")
        copy = self.fresh()
        self.paths[copy.name] = shutil.copyfile(path, copy)
        return copy.name

    def path(self, sha256: str) -> Path:
        return self.paths[sha256]


class _CitedResults(HeldResults):
    """Gives a name the version that the answer cited, which need not be the last to be computed."""

    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self._cited = contents.answer.results
        self._stated = contents.stems()

    def latest(self, name: str) -> Result | None:
        if name in self._cited:
            return self.held.get(self._cited[name])
        # A total that is derived anew, as when the run had given its name to a result that is not here.
        return next((r for r in self.held.values() if r.name == name and r.id not in self._stated), None)


class _NoFetches:
    def recent(self, source: str, table: str, shape: str) -> Sequence[Fetch]:
        return ()

    used = recent

    def use(self, fetch: Fetch) -> None:
        raise Refused("Nothing is fetched while a bundle is verified.")
