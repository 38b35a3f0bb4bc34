"""A folder on the server, with one table per data file or sheet."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, field_validator

from connectors.core.connector import Connector, Kind, Settings
from connectors.core.errors import SourceError
from connectors.core.filters import Filter
from connectors.core.pages import RECORD, Page, to_arrow
from connectors.core.tables import Column, Listing, Table, Type, Unit, Value
from connectors.files import catalog, disk, formats, limits, reader, signs
from connectors.files.options import DateOrder, DecimalMark, Options

FILES = Listing("files", "One row per file in the folder, with its table or the reason that it has none.")
_FILE_COLUMNS = (
    Column("path", Type.TEXT, "The file's path within the folder."),
    Column("table_name", Type.TEXT, "Its table. For a workbook, that of its first sheet."),
    Column("size", Type.INTEGER, "In bytes.", unit=Unit.COUNT),
    Column("modified_at", Type.TIMESTAMP, "When it was last saved."),
    Column("problem", Type.TEXT, "Why it cannot be read, where that shows without reading its rows."),
)


class FolderSettings(Settings):
    path: str = Field(description="The folder that holds the files.")
    currency: str | None = Field(
        default=None, description="The currency of files that name none, such as USD."
    )
    date_order: DateOrder | None = Field(
        default=None, description="How to read 03/04/2026 where a file leaves it open: dmy, mdy or ymd."
    )
    decimal_mark: DecimalMark | None = Field(
        default=None, description="How to read 1.234 where a file leaves it open: the decimal mark, . or ,"
    )

    @field_validator("path", mode="before")
    @classmethod
    def _absolute(cls, path: object) -> str:
        if not isinstance(path, str | Path) or not str(path).strip() or "\0" in str(path):
            raise ValueError("must name a folder")
        return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (pathlib keeps "..")

    @field_validator("currency")
    @classmethod
    def _iso_code(cls, code: str | None) -> str | None:
        if code is not None and code.upper() not in signs.CODES:
            raise ValueError("must be an ISO currency code, such as USD")
        return code and code.upper()


@dataclass(frozen=True)
class _Found:
    file: catalog.File
    location: Path
    size: int | None = None
    modified_at: datetime | None = None


class Folder(Connector[FolderSettings]):
    name = "folder"
    title = "Folder"
    kind = Kind.DRIVE
    settings_type = FolderSettings
    declared = (FILES,)

    def validate(self) -> None:
        if not self.context.trusted:
            raise SourceError("This source may not read a path on the server. Upload the files instead.")
        if not os.path.isdir(self.settings.path):  # noqa: PTH112 (pathlib raises on a name too long)
            raise SourceError(f"There is no folder at {self.settings.path}.")

    def tables(self) -> Sequence[Listing]:
        entries = _entries(self._scan()).values()
        return [
            FILES,
            *(Listing(e.name, _about(e)) for e in entries if formats.has_table_extension(e.file.path)),
        ]

    def table(self, name: str) -> Table | None:
        found = self._open(name)
        return found[0] if found else None

    def fetch(self, table: Table, filters: Sequence[Filter], cursor: str | None = None) -> Iterator[Page]:
        found = self._open(table.name)
        if not found or found[0].version != table.version:
            raise SourceError(
                f"The files behind the table {table.name} changed while it was read. Ask again."
            )
        yield found[1]

    def _open(self, name: str) -> tuple[Table, Page] | None:
        files = self._scan()
        if name == FILES.name:
            return _files_table(files)
        if not (entry := _entries(files).get(name)):
            return None
        if entry.file.problem:
            raise SourceError(entry.file.problem)
        path, given = entry.file.path, self.settings
        options = Options(self.context.time_zone, given.currency, given.date_order, given.decimal_mark)
        reading = reader.read(path, disk.load(files[path].location, path), entry.sheet, options)
        about = f"{_about(entry)} {reading.about}"
        table = Table(name, about, reading.columns, reading.version, entry.warnings + reading.warnings)
        return table, Page(reading.rows, None, reading.completeness)

    def _scan(self) -> dict[str, _Found]:
        self.validate()
        root = Path(self.settings.path).resolve()
        found: dict[str, _Found] = {}

        def unlisted(error: OSError) -> None:
            folder = Path(error.filename)
            if folder == root:
                raise SourceError(disk.unopened(self.settings.path, error))
            name = disk.printable(folder.relative_to(root).as_posix())
            found[name] = _Found(catalog.File(name, problem=disk.unopened(name, error)), folder)

        for folder, folders, files in os.walk(root, onerror=unlisted):
            folders[:] = filter(_visible, folders)
            for location in (Path(folder, name) for name in files if _visible(name)):
                if file := _glance(root, location):
                    found[file.file.path] = file
                if len(found) > limits.FILES:
                    raise SourceError(
                        f"{self.settings.path} holds over {limits.FILES:,} files. Choose a smaller folder."
                    )
        return found


def _visible(name: str) -> bool:
    """Office keeps a lock file, `~$budget.xlsx`, beside each open workbook."""
    return not name.startswith((".", "~$")) and name.lower() not in ("thumbs.db", "desktop.ini")


def _glance(root: Path, location: Path) -> _Found | None:
    name = disk.printable(location.relative_to(root).as_posix())
    target = Path(os.path.realpath(location))
    try:
        if not target.is_relative_to(root) or not target.is_file():
            return None
        status = target.stat()
        with target.open("rb") as stream:
            file = catalog.glance(name, stream, status.st_size)
    except OSError as error:
        return _Found(catalog.File(name, problem=disk.unopened(name, error)), target)
    return _Found(file, target, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


def _entries(files: dict[str, _Found]) -> dict[str, catalog.Entry]:
    return catalog.entries((found.file for found in files.values()), reserved=[FILES.name])


def _about(entry: catalog.Entry) -> str:
    if entry.file.problem:
        return entry.file.problem
    return f"The file {entry.place}{f': another name for {entry.same_as}' if entry.same_as else ''}."


def _files_table(files: dict[str, _Found]) -> tuple[Table, Page]:
    entries = _entries(files).values()
    tables = {e.file.path: e.name for e in entries if not e.file.problem and (e.same_as or e.sheet is None)}
    rows: list[dict[str, Value]] = [
        {
            RECORD: path,
            "path": path,
            "table_name": tables.get(path),
            "size": found.size,
            "modified_at": found.modified_at,
            "problem": found.file.problem,
        }
        for path, found in sorted(files.items())
    ]
    table = Table(FILES.name, FILES.about, _FILE_COLUMNS, hashlib.sha256(ascii(rows).encode()).hexdigest())
    return table, Page(to_arrow(table, rows), None, "The whole folder was listed.")
