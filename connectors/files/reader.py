"""A file's bytes as a typed table."""

import csv
import hashlib
import io
import re
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import openpyxl
import pyarrow as pa

from connectors.core.errors import SourceError
from connectors.core.pages import RECORD, to_arrow
from connectors.core.tables import Column, Table, Type, Unit
from connectors.files.names import column_names
from connectors.files.options import Options


@dataclass(frozen=True)
class Reading:
    columns: tuple[Column, ...]
    rows: pa.Table
    version: str
    completeness: str
    skipped: tuple[tuple[int, str], ...] = ()
    warnings: tuple[str, ...] = ()


def sheet_names(data: bytes) -> list[str]:
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True).sheetnames


def read(path: str, data: bytes, sheet: str | None, options: Options) -> Reading:
    lines, rows = [], []
    if sheet is None:
        reader = csv.reader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""))
        start = 1
        for row in reader:
            if any(row):
                lines.append(f"{path}:{start}")
                rows.append([cell.strip() for cell in row])
            start = reader.line_num + 1
    else:
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
        for number, cells in enumerate(book[sheet].iter_rows(values_only=True), 1):
            if any(cell is not None for cell in cells):
                lines.append(f"{path}:{sheet}!{number}")
                rows.append([_text(cell) for cell in cells])
    if not rows:
        raise SourceError(f"{path} is empty.")
    headers = rows[0]
    names = column_names(headers, range(len(headers)))
    currency = next((name for name in names if name.endswith("currency")), None)
    records: list[dict[str, Any]] = [{RECORD: line} for line in lines[1:]]
    columns = []
    for index, (name, header) in enumerate(zip(names, headers, strict=True)):
        texts = [row[index] if index < len(row) and row[index] != "NULL" else "" for row in rows[1:]]
        type, parse = _type([text for text in texts if text], options)
        money = type.numeric and bool(re.search("amount|cost|total|budget|price|mrr|class", name))
        columns.append(
            Column(
                name,
                type,
                header=header,
                scale=max(len(t.partition(".")[2]) for t in texts) if type is Type.DECIMAL else 0,
                unit=Unit.MONEY if money else Unit.NUMBER,
                currency_column=currency if money else None,
                currency=options.currency if money and not currency else None,
            )
        )
        for record, text in zip(records, texts, strict=True):
            record[name] = parse(text) if text else None
    version = hashlib.sha256(data + repr((path, sheet, options)).encode()).hexdigest()
    packed = to_arrow(Table(path, "", tuple(columns)), records)
    return Reading(tuple(columns), packed, version, "The whole file was read.")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{Decimal(f'{cell:.15g}'):f}"
    return "" if cell is None else str(cell).removesuffix(" 00:00:00")


def _type(texts: list[str], options: Options) -> tuple[Type, Any]:
    def instant(text: str) -> datetime:
        value = datetime.fromisoformat(text)
        return value if value.tzinfo else value.replace(tzinfo=options.time_zone)

    for type, pattern, parse in (
        (Type.INTEGER, r"-?(0|[1-9]\d{0,14})", int),
        (Type.DECIMAL, r"-?(0|[1-9]\d{0,14})(\.\d+)?", Decimal),
        (Type.DATE, r"\d{4}-\d\d-\d\d", date.fromisoformat),
        (Type.TIMESTAMP, r"\d{4}-\d\d-\d\d([ T][\d:.]+Z?)?", instant),
        (Type.BOOLEAN, r"(?i)true|false", lambda text: text.lower() == "true"),
    ):
        if texts and all(re.fullmatch(pattern, text) for text in texts):
            return type, parse
    return Type.TEXT, str
