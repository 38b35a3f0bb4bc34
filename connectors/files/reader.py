"""A file's bytes as a typed table: grid, layout, totals, types, units."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from connectors.core.errors import SourceError
from connectors.core.pages import schema
from connectors.core.tables import Column, Table, Type
from connectors.files import columns, delimited, headings, layout, limits, names, totals, units, workbook
from connectors.files.cells import Profile
from connectors.files.conventions import Conventions
from connectors.files.grid import Grid
from connectors.files.headings import Says
from connectors.files.kinds import Kind
from connectors.files.options import Options

_KEPT_READINGS = 64
_KEPT_BYTES = 256_000_000


@dataclass(frozen=True)
class Reading:
    columns: tuple[Column, ...]
    rows: pa.Table
    """In the shape of `pages.schema`."""
    version: str
    about: str
    skipped: tuple[tuple[int, str], ...]
    """Each line that holds something but is not data or the header, and why."""
    warnings: tuple[str, ...]

    @property
    def completeness(self) -> str:
        totals = [why for _, why in self.skipped if why.startswith("a total, which")]
        agreed = totals and all(why.startswith("a total, which agrees") for why in totals)
        return f"The file was read to its end{', and agrees with its own totals' if agreed else ''}."


_readings: OrderedDict[str, Reading] = OrderedDict()
_lock = threading.Lock()


def read(path: str, data: bytes, sheet: str | None, options: Options) -> Reading:
    """The table in a text file, or in one sheet of a workbook. `path` is how records name the file."""
    limits.check_size(path, len(data))
    digest = hashlib.sha256(ascii((_own_version(), path, sheet, str(options.time_zone), options)).encode())
    digest.update(data)
    version = digest.hexdigest()
    with _lock:
        if version in _readings:
            _readings.move_to_end(version)
            return _readings[version]
    grid = delimited.read(path, data) if sheet is None else workbook.read(path, data, sheet)
    reading = _read(grid, f"{path}:" if sheet is None else f"{path}:{sheet}!", version, options)
    with _lock:
        _readings[version] = reading
        while len(_readings) > 1 and (
            len(_readings) > _KEPT_READINGS or sum(r.rows.nbytes for r in _readings.values()) > _KEPT_BYTES
        ):
            _readings.popitem(last=False)
    return reading


@cache
def _own_version() -> str:
    """Changes with the readers' code, so that evidence from an older reader is not reused."""
    modules = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()


def _read(grid: Grid, record_prefix: str, version: str, options: Options) -> Reading:
    if not grid.rows or not len(profile := Profile(grid)):
        raise SourceError(f"{grid.place} is empty.")
    found = layout.find(profile)
    measured = [n for n, heading in enumerate(found.headings) if headings.says(heading) is not Says.ID]
    conventions = Conventions(
        [profile.columns[n].take(found.rows) for n in measured], grid.separator, options
    )
    totals.set_aside(found, conventions)
    drafts = units.assign(_drafts(found, conventions), options.currency)
    if not len(found.rows):
        found.warnings.append(f"{grid.place} has no rows under its header.")

    described = tuple(draft.column for draft in drafts)
    lines = pa.array(profile.lines[found.rows]).cast(pa.string())
    arrays = [*(draft.array() for draft in drafts), pc.binary_join_element_wise(record_prefix, lines, "")]
    shape = schema(Table("", "", described))
    aside = (
        f" Other lines (titles, totals, notes) set aside: {len(found.skipped):,}." if found.skipped else ""
    )
    return Reading(
        columns=described,
        rows=pa.Table.from_arrays([*arrays, pa.nulls(len(lines), pa.string())], schema=shape),
        version=version,
        about=f"Rows: {len(lines):,}.{aside} {grid.about}".strip(),
        skipped=tuple(sorted(found.skipped.items())),
        warnings=(*grid.warnings, *found.warnings),
    )


def _drafts(found: layout.Layout, conventions: Conventions) -> list[columns.Draft]:
    profile = found.profile
    used = (profile.kinds[found.rows] != Kind.BLANK).any(axis=0)
    positions = [n for n, heading in enumerate(found.headings) if heading or used[n]]
    drafts = []
    for n, name in zip(
        positions, names.column_names([found.headings[n] for n in positions], positions), strict=True
    ):
        warnings = found.column_warnings.get(n, ())
        column = Column(name, Type.TEXT, header=found.written[n] or None, warnings=warnings)
        cells = profile.columns[n].take(found.rows)
        drafts.append(columns.Draft(column, cells, profile.lines[found.rows], found.place, found.units[n]))
        columns.decide(drafts[-1], conventions)
    return drafts
