"""Shows how a file is read."""

from io import BytesIO
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from connectors.core.errors import SourceError
from connectors.files import catalog, disk, reader
from connectors.files.options import Options


def inspect(path: Path, time_zone: ZoneInfo) -> dict[str, Any]:
    """The file's tables as JSON. A sheet that cannot be read is a warning, unless none can be."""
    name = disk.printable(path.name)
    data = disk.load(path, name)
    file = catalog.glance(name, BytesIO(data), len(data))
    if file.problem:
        raise SourceError(file.problem)
    entries = {entry.sheet: entry for entry in catalog.entries([file]).values() if not entry.same_as}
    tables, warnings = [], []
    for sheet in file.sheets or (None,):
        try:
            reading = reader.read(name, data, sheet, Options(time_zone))
        except SourceError as error:
            warnings.append(str(error))
            continue
        tables.append(
            {
                "name": entries[sheet].name,
                "sheet": sheet,
                "rows": reading.rows.num_rows,
                "columns": [
                    {"name": c.name, "header": c.header, "type": c.type.value} for c in reading.columns
                ],
                "skipped": [{"row": line, "why": why} for line, why in reading.skipped],
            }
        )
        warnings += [*entries[sheet].warnings, *reading.warnings]
        warnings += [warning for column in reading.columns for warning in column.warnings]
    warnings = list(dict.fromkeys(warnings))
    if not tables:
        raise SourceError(" ".join(warnings))
    return {"tables": tables, "warnings": warnings}
