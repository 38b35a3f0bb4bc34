"""Tells what kind of file this is. Its first bytes count for more than its extension."""

import re
from pathlib import PurePosixPath

from connectors.core.errors import SourceError

HEAD_BYTES = 1024
TEXT = "delimited text"
WORKBOOK = "XLSX"

_READ = {".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm"}
_BY_EXTENSION = {
    extension: name
    for name, extensions in {
        "an XLS workbook": ".xls",
        "an XLSB workbook": ".xlsb",
        "an ODS spreadsheet": ".ods",
        "a Numbers spreadsheet": ".numbers",
        "a Parquet file": ".parquet",
        "a JSON file": ".json .jsonl .ndjson",
        "an OFX bank statement": ".ofx .qfx .qbo",
        "a QIF file": ".qif",
        "an MT940 bank statement": ".sta .mt940",
        "a BAI2 bank statement": ".bai .bai2",
        "an XML file": ".xml",
        "a PDF document": ".pdf",
        "a Word document": ".doc .docx",
        "a compressed archive": ".zip .gz .7z",
    }.items()
    for extension in extensions.split()
}
_BY_CONTENT = {
    "an XLS workbook, or a workbook with a password": rb"\xd0\xcf\x11\xe0",
    "an ODS spreadsheet": rb"PK.{28}mimetypeapplication/vnd\.oasis\.opendocument\.spreadsheet",
    "a PDF document": rb"%PDF-",
    "a Parquet file": rb"PAR1\x15",
    "a compressed archive": rb"\x1f\x8b",
    "an OFX bank statement": rb"\s*OFXHEADER",
    "a CAMT bank statement": rb"\s*<.*xsd:camt\.",
    "a web page": rb"(?i)\s*<(!doctype html|html|table)",
    "an XML file": rb"\s*<\?xml",
    "a JSON file": rb'\s*(\[\s*)?\{\s*"',
    "an MT940 bank statement": rb"(.*\n)?:20:.*\n:25:",
    "a BAI2 bank statement": rb"01,[^\n]*/\s*\n02,",
}


def has_table_extension(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _READ


def identify(path: str, head: bytes) -> str:
    """TEXT or WORKBOOK. Any other format is refused by name."""
    head = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    extension = PurePosixPath(path).suffix.lower()
    named = _BY_EXTENSION.get(extension)
    found = next((name for name, start in _BY_CONTENT.items() if re.match(start, head, re.DOTALL)), None)
    if extension == ".xls" and head.startswith(b"\xd0"):
        found = named
    if found or named:
        raise SourceError(f"{path} is {found or named}, which Tieout cannot read. Save it as CSV or XLSX.")
    if extension not in _READ:
        raise SourceError(
            f"{path} is not named as a CSV, TSV or XLSX file, which are those that Tieout reads."
        )
    return WORKBOOK if head.startswith(b"PK\x03\x04") else TEXT
