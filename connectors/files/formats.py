"""Tells what kind of file this is, by its content. An extension settles only what that leaves open."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from pathlib import PurePosixPath
from types import ModuleType

from connectors.core.errors import SourceError
from connectors.files import archive, limits, looks
from connectors.files.content import Content
from connectors.files.grid import quote

_HEAD_BYTES = 16_384
_PAGE_BYTES = 1_000_000


class Family(StrEnum):
    """What a format's reader offers."""

    TEXT = "text"  # grid(content, None)
    WORKBOOK = "workbook"  # sheets(content), and grid(content, sheet)
    RECORDS = "records"  # read(content, options), as do the rest
    STATEMENT = "statement"
    DOCUMENT = "document"


@dataclass(frozen=True)
class Format:
    title: str
    family: Family
    module: str

    @property
    def reader(self) -> ModuleType:
        """Imported on first use, since some are slow to import."""
        return import_module(f"connectors.files.{self.module}")


DELIMITED = Format("delimited text", Family.TEXT, "text.delimited")
XLSX = Format("an XLSX workbook", Family.WORKBOOK, "workbooks.xlsx")
XLSB = Format("an XLSB workbook", Family.WORKBOOK, "workbooks.xlsb")
XLS = Format("an XLS workbook", Family.WORKBOOK, "workbooks.xls")
ODS = Format("an ODS spreadsheet", Family.WORKBOOK, "workbooks.ods")
XML_SHEETS = Format("an XML spreadsheet", Family.WORKBOOK, "workbooks.spreadsheetml")
HTML_TABLE = Format("an HTML table", Family.WORKBOOK, "workbooks.html")
PARQUET = Format("a Parquet file", Family.RECORDS, "records.parquet")
JSON = Format("a JSON file", Family.RECORDS, "records.json")
OFX = Format("an OFX bank statement", Family.STATEMENT, "statements.ofx")
CAMT = Format("a CAMT bank statement", Family.STATEMENT, "statements.camt")
MT940 = Format("an MT940 bank statement", Family.STATEMENT, "statements.mt940")
BAI2 = Format("a BAI2 bank statement", Family.STATEMENT, "statements.bai2")
PDF = Format("a PDF document", Family.DOCUMENT, "documents.pdf")
DOCX = Format("a Word document", Family.DOCUMENT, "documents.docx")
PROSE = Format("a text document", Family.DOCUMENT, "documents.prose")

_USUALLY = {
    extension: family
    for family, extensions in {
        Family.TEXT: ".csv .tsv .tab .txt",
        Family.WORKBOOK: ".xlsx .xlsm .xlsb .xls .ods .fods",
        Family.RECORDS: ".parquet .json .jsonl .ndjson",
        Family.STATEMENT: ".ofx .qfx .qbo .sta .mt940 .940 .bai .bai2 .xml .053",
        Family.DOCUMENT: ".pdf .docx .md .markdown",
    }.items()
    for extension in extensions.split()
}
_CODE = re.compile(
    r"\.(log|out|err|py|ipynb|r|rb|pl|php|[cm]?js|[jt]sx?|java|kt|go|rs|swift|[ch](pp)?|cs|vb|bas|sql|s?css"
    r"|sh|ps1|bat|ya?ml|toml|ini|cfg|conf|lock|tex|rst|eml|ics|vcf)"
)

_AS_TABLE = "Export it as XLSX or CSV."
_AS_TEXT = "Save it as DOCX or PDF."
_UNPACK = "Unpack it, and add the files that it holds."
_PASSWORD = "protected by a password. Save a copy without one."
_IMAGE = "an image, and Tieout does not read pictures. Add the file or export that it shows."
_UNREADABLE = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|\0...ftyp(hei|avif|mif)": _IMAGE,
    rb"\x1f\x8b|BZh.1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ][0\0]": (
        f"an archive. {_UNPACK}"
    ),
    rb"SQLite format 3\0|\0\x01\0\0Standard (Jet|ACE)": "a database. Export its tables as CSV.",
    rb"ARROW1\0|Obj\x01": "an Arrow or Avro file. Export it as Parquet or CSV.",
    rb"PARE[^ -~]": f"an encrypted Parquet file. {_AS_TABLE}",
    rb"\{\\rtf": f"an RTF document. {_AS_TEXT}",
    rb"MIME-Version: 1.0\s.{0,300}multipart/related": "a web archive. Open it, and save it as XLSX or PDF.",
    rb"ID;P[^\n]*\n[PBFCO];[PYXLD]": "a SYLK spreadsheet. Open it, and save it as XLSX.",
    rb"!(Type:|Option:|Account\s*\nN)": "a QIF file. Download the statement as OFX or CSV.",
}
# The part or stream that each kind of container has.
_PARTS: dict[str, Format | str] = {
    r"xl/workbook\d*\.xml|workbook\.xml": XLSX,
    r"xl/workbook\.bin": XLSB,
    r"word/document\d*\.xml": DOCX,
    r"ppt/presentation\.xml": "a PowerPoint presentation. Save it as PDF.",
    r"index/.*\.iwa|.*index\.zip": "an Apple Numbers or Pages file. Export it as XLSX, CSV or PDF.",
}
_STREAMS: dict[str, Format | str] = {
    "encryptedpackage": _PASSWORD,
    "workbook|book": XLS,
    "worddocument": f"an old Word document (.doc). {_AS_TEXT}",
    "powerpoint document": "a PowerPoint presentation. Save it as PDF.",
    "__substg1.*": "an Outlook message. Save its attachments, or print it to PDF.",
}
_UNKNOWN = "not a kind of file that Tieout reads. Export it as CSV, XLSX or PDF."

_FIGURE = re.compile(r">(?>(&\w+;|[^\w<>])*)([A-Z]{3} ?)?\d[^<>a-z]*(&\w+;|<)")
_CAMT = re.compile(r"xsd:camt\.05[234]|<([\w.-]+:)?BkToCstmr(Stmt|AcctRpt|DbtCdtNtfctn)\b")
_MT940 = re.compile(r"(^|[\r\n\x01]|\{4:) *:20:.{0,400}?[\r\n@] *:(25P?|28C?|60[FM]):", re.DOTALL)
_BAI2 = re.compile(r"\s*01,([^,\n]*,){2} *\d{6},.{0,400}?[/\s]02,([^,\n]*,){2} *[1-4]?, *\d{6}", re.DOTALL)


def extension(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def expected(path: str) -> Family | None:
    """What a file is likely to be, going by its name alone."""
    return _USUALLY.get(extension(path))


def identify(content: Content) -> Format:
    """A file that Tieout cannot read is refused, by the name of its format where that is known."""
    head = content.read(_HEAD_BYTES)
    found = _binary(content, head) or _text(content, looks.decoded(head))
    if isinstance(found, str):
        raise SourceError(f"{content.path} is {found}")
    streamed = found in (DELIMITED, PARQUET)
    limits.check_size(content.path, content.size, None if streamed else limits.HELD_BYTES)
    return found


def _binary(content: Content, head: bytes) -> Format | str | None:
    """Here and below, a text says what the file is and what to do about it."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped(content)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        from connectors.files.workbooks import compound

        return _holding(compound.names(content), _STREAMS) or _UNKNOWN
    if re.match(rb"\x09[\0\x02\x04\x08][\x04-\x10]\0..[\x05\x10]\0", head, re.DOTALL):
        return XLS  # before Excel 5, or written by a script, with no container
    if re.match(rb"PAR1[\0-\x08\x15]", head):
        return PARQUET
    if re.match(rb"(\xef\xbb\xbf)?\s*%PDF-\d|.{0,1024}%PDF-\d\.\d\s.{0,100}\d 0 obj", head, re.DOTALL):
        return PDF
    return next((what for start, what in _UNREADABLE.items() if re.match(start, head, re.DOTALL)), None)


def _zipped(content: Content) -> Format | str:
    with archive.opened(content) as zip:
        parts = {part.filename.replace("\\", "/").lower(): part for part in zip.infolist()}
        if "meta-inf/manifest.xml" not in parts and "content.xml" not in parts:
            return _holding(parts, _PARTS) or f"a zip archive. {_UNPACK}"
        kind, manifest = (
            next(archive.chunks(zip, parts[name]), b"") if name in parts else b""
            for name in ("mimetype", "meta-inf/manifest.xml")
        )
    if b"encryption-data" in manifest:
        return _PASSWORD
    return (
        ODS if b"spreadsheet" in (kind or manifest) else f"an OpenDocument text or presentation. {_AS_TEXT}"
    )


def _holding(names: Collection[str], kinds: dict[str, Format | str]) -> Format | str | None:
    return next((kind for part, kind in kinds.items() if any(re.fullmatch(part, n) for n in names)), None)


def _text(content: Content, text: str) -> Format | str:
    suffix, family = extension(content.path), expected(content.path)
    if looks.binary(text):
        return "not a text file, nor a workbook. Save it as CSV or XLSX." if family else _UNKNOWN
    if suffix in (".md", ".markdown"):
        return PROSE
    if _CODE.fullmatch(suffix) or text.startswith("#!/"):
        return DELIMITED if looks.columns(text, strictly=True) else _UNKNOWN
    if declared := _declared(content, text):
        return declared
    if suffix in (".csv", ".tsv", ".tab") or looks.columns(text):
        return DELIMITED
    if content.size < _HEAD_BYTES and not text.strip():
        return "empty."
    # The end of `Notes 01.03` is no extension.
    if suffix in (".txt", ".text") or not re.fullmatch(r"\.[a-z]\w*", suffix):
        return _UNKNOWN if "\0" in text else PROSE
    if family is Family.WORKBOOK and "\n" in text.strip():
        return DELIMITED
    if suffix in (".json", ".jsonl", ".ndjson"):
        return JSON  # whose reader says where it is damaged
    return (
        f"not what its name says: it starts {quote(text.strip())}. Export it again." if family else _UNKNOWN
    )


def _declared(content: Content, text: str) -> Format | str | None:
    """The formats whose first lines say what they are."""
    if re.search(r"^\s*(OFXHEADER\s*:|<OFX>)|<\?OFX\s", text[:2000], re.IGNORECASE | re.MULTILINE):
        return OFX
    if looks.like_json(text):
        return JSON
    if _MT940.search(text):
        return MT940
    if _BAI2.match(text):
        return BAI2
    match looks.root(text):
        case None:
            return None
        case "ofx":
            return OFX
        case "workbook" if "urn:schemas-microsoft-com:office:spreadsheet" in text:
            return XML_SHEETS
        case "document" if "application/vnd.oasis.opendocument.spreadsheet" in text:
            return ODS
        case "html":
            return _web_page(
                looks.decoded(content.read(_PAGE_BYTES)), expected(content.path) is Family.WORKBOOK
            )
        case "svg":
            return _IMAGE
    return CAMT if _CAMT.search(text) else f"XML, but not a bank statement or a spreadsheet. {_AS_TABLE}"


def _web_page(text: str, named_workbook: bool) -> Format | str:
    if re.search(r"""type\s*=\s*["']?password""", text, re.IGNORECASE):
        return "a web page that asks to sign in. Sign in, and download the file again."
    cells = re.split(r"<t[dh]\b", text, maxsplit=2000, flags=re.IGNORECASE)[1:]
    # Pages are laid out with tables too, but those have few cells and no figures.
    if len(cells) > 1 and (any(map(_FIGURE.search, cells)) or (named_workbook and len(cells) > 5)):
        return HTML_TABLE
    return "a web page with no table of figures. Download the file again, or print the page to PDF."
