"""Gives each file and sheet in a drive a table name of its own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import IO

from connectors.core.errors import SourceError
from connectors.files import formats, limits, names, workbook


@dataclass(frozen=True)
class File:
    path: str
    """From the drive's root, with forward slashes."""
    sheets: tuple[str, ...] = ()
    """Empty unless it is a workbook."""
    problem: str | None = None
    """Why it cannot be read, where that shows without reading its rows."""


@dataclass(frozen=True)
class Entry:
    name: str
    file: File
    sheet: str | None = None
    same_as: str | None = None
    """For a workbook's own name: the table of its first sheet."""
    warnings: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return self.file.path if self.sheet is None else f"{self.file.path}, sheet {self.sheet.strip()}"


def glance(path: str, stream: IO[bytes], size: int) -> File:
    """What can be known of a file without reading its rows."""
    try:
        format = formats.identify(path, stream.read(formats.HEAD_BYTES))
        limits.check_size(path, size)
        return File(path, tuple(workbook.sheet_names(path, stream)) if format == formats.WORKBOOK else ())
    except SourceError as error:
        return File(path, problem=str(error))


def entries(files: Iterable[File], reserved: Sequence[str] = ()) -> dict[str, Entry]:
    """Where several want one name, files come before sheets, and then the order is by path."""
    files = sorted(files, key=lambda file: file.path)
    data = [file for file in files if formats.has_table_extension(file.path)]
    wanted = [names.file_table(file.path) for file in data]
    found = [Entry(name, file) for name, file in zip(names.distinct(wanted, reserved), data, strict=True)]
    sheets = [(n, sheet) for n, entry in enumerate(found) for sheet in entry.file.sheets]
    for_sheets = [name for entry in found for name in names.sheet_tables(entry.name, entry.file.sheets)]
    given = names.distinct(for_sheets, [*reserved, *(entry.name for entry in found)])
    for name, (n, sheet) in zip(given, sheets, strict=True):
        found.append(Entry(name, found[n].file, sheet))
        if found[n].sheet is None:
            found[n] = replace(found[n], sheet=sheet, same_as=name)

    rivals = defaultdict(list)
    for name, entry in zip(wanted + for_sheets, found, strict=True):
        rivals[name].append(entry)
    named: dict[str, Entry] = {}
    for name, group in rivals.items():
        listed = "; ".join(f"{entry.name} is {entry.place}" for entry in group[:10])
        warnings = (f"Several files or sheets would be named {name}: {listed}.",) if len(group) > 1 else ()
        named |= {entry.name: replace(entry, warnings=warnings) for entry in group}
    # A file of another format takes only a name that is free, so that asking for it says what it is.
    for file in files:
        if (
            not formats.has_table_extension(file.path)
            and (name := names.file_table(file.path)) not in reserved
        ):
            named.setdefault(name, Entry(name, file))
    return dict(sorted(named.items()))
