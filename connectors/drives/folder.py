"""A folder on the server, with one table per data file or sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field, field_validator

from connectors.core.connector import Connector, Kind, Settings
from connectors.core.errors import SourceError
from connectors.core.filters import Filter
from connectors.core.pages import Page
from connectors.core.tables import Listing, Table
from connectors.files import names, reader
from connectors.files.options import DateOrder, DecimalMark, Options


class FolderSettings(Settings):
    path: str = Field(min_length=1, description="The folder that holds the files.")
    currency: str | None = Field(None, description="The currency of files that name none, such as USD.")
    date_order: DateOrder | None = Field(None, description="How to read 03/04/2026: dmy or mdy.")
    decimal_mark: DecimalMark | None = Field(
        None, description="The decimal mark, where 1.234 leaves it open."
    )

    @field_validator("path", mode="before")
    @classmethod
    def _absolute(cls, path: str | Path) -> str:
        return str(Path(path).expanduser().absolute())


class Folder(Connector[FolderSettings]):
    name = "folder"
    title = "Folder"
    kind = Kind.DRIVE
    settings_type = FolderSettings

    def validate(self) -> None:
        if not self.context.trusted:
            raise SourceError("This source may not read folders on the server. Upload the files instead.")
        if not Path(self.settings.path).is_dir():
            raise SourceError(f"There is no folder at {self.settings.path}.")

    def _homes(self) -> dict[str, tuple[str, str | None]]:
        self.validate()
        root = Path(self.settings.path)
        homes: dict[str, tuple[str, str | None]] = {}
        for path in sorted(root.rglob("*")):
            relative = path.relative_to(root).as_posix()
            name = names.file_table(relative)
            if path.suffix == ".xlsx":
                sheets = reader.sheet_names(path.read_bytes())
                homes[name] = (relative, sheets[0])
                for table, sheet in zip(names.sheet_tables(name, sheets), sheets, strict=True):
                    homes[table] = (relative, sheet)
            elif path.suffix == ".csv":
                homes[name] = (relative, None)
        return homes

    def _read(self, name: str) -> reader.Reading:
        path, sheet = self._homes()[name]
        given = self.settings
        options = Options(self.context.time_zone, given.currency, given.date_order, given.decimal_mark)
        return reader.read(path, (Path(given.path) / path).read_bytes(), sheet, options)

    def tables(self) -> Sequence[Listing]:
        return [Listing(name, f"The file {path}.") for name, (path, _) in self._homes().items()]

    def table(self, name: str) -> Table | None:
        if name not in self._homes():
            return None
        reading = self._read(name)
        return Table(name, f"The file {self._homes()[name][0]}.", reading.columns, reading.version)

    def fetch(self, table: Table, filters: Sequence[Filter], cursor: str | None = None) -> Iterator[Page]:
        reading = self._read(table.name)
        if reading.version != table.version:
            raise SourceError(f"The file behind {table.name} changed while it was read. Ask again.")
        yield Page(reading.rows, None, reading.completeness)
