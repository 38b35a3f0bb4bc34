"""Shows how a file is read."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from connectors.files import names, reader
from connectors.files.options import Options


def inspect(path: Path, time_zone: ZoneInfo) -> dict[str, Any]:
    data = path.read_bytes()
    file = names.file_table(path.name)
    sheets = reader.sheet_names(data) if path.suffix.lower() == ".xlsx" else []
    parts: list[tuple[str, str | None]] = list(zip(names.sheet_tables(file, sheets), sheets, strict=True))
    tables = []
    for name, sheet in parts or [(file, None)]:
        reading = reader.read(path.name, data, sheet, Options(time_zone))
        columns = [{"name": c.name, "header": c.header, "type": c.type.value} for c in reading.columns]
        tables.append(
            {"name": name, "sheet": sheet, "rows": reading.rows.num_rows, "columns": columns, "skipped": []}
        )
    return {"tables": tables, "warnings": []}
