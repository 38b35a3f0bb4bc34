"""OFX, QFX and QBO: version 1 (SGML, where a value needs no closing tag) and version 2 (XML)."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from connectors.core.errors import SourceError
from connectors.core.standard import BalanceKind
from connectors.files import limits
from connectors.files.content import Content
from connectors.files.grid import name_lines, quote
from connectors.files.options import Options
from connectors.files.reading import Reading
from connectors.files.statements import fields, tables
from connectors.files.statements.model import Balance, Entry, Statement

_HEADERS = tables.Headers(
    {
        "date": "DTPOSTED",
        "amount": "TRNAMT",
        "currency": "CURDEF",
        "account_id": "ACCTID",
        "value_date": "DTAVAIL",
        "description": "MEMO",
        "counterparty": "NAME",
        "reference": "CHECKNUM",
        "code": "TRNTYPE",
        "id": "FITID",
    },
    {"date": "DTASOF", "amount": "BALAMT", "currency": "CURDEF", "account_id": "ACCTID"},
)
_MARKUP = re.compile(
    r"<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"""|<(?P<closes>/?)(?:\w++:)?(?P<tag>[A-Za-z][\w.]*+)"""
    r"""(?>(?:\s++[\w:]++=["'][^<>"']*+["'])*)\s*+(?P<empty>/?)>""",
    re.DOTALL,
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_ERROR = re.compile(r"<SEVERITY>\s*+ERROR\s*+(?:</SEVERITY>\s*+)?(?:<MESSAGE>([^<]*))?", re.IGNORECASE)
_STATEMENTS = {"STMTRS", "CCSTMTRS", "INVSTMTRS"}
_BALANCES = {"LEDGERBAL": BalanceKind.CLOSING, "AVAILBAL": BalanceKind.AVAILABLE}
_ACCOUNTS = {"BANKACCTFROM", "CCACCTFROM", "INVACCTFROM"}
_PARTS = {"STMTTRN", "STMTTRNP", "INVTRAN", *_BALANCES, *_ACCOUNTS}
_MONEY_OUT = {"DEBIT", "DIRECTDEBIT", "CHECK", "POS", "ATM", "CASH", "FEE", "SRVCHG"}
_BALANCE_LINE = re.compile(
    r"saldo( anterior| do dia| final| inicial| total.*)?|s a l d o"
    r"|(opening|closing|beginning|ending|previous) balance|balance (brought |carried )?forward",
    re.IGNORECASE,
)


@dataclass
class _Block:
    """An element, with the first value of each tag within it. Empty tags make true nesting unknowable."""

    tag: str
    line: int
    values: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, tag: str) -> str:
        return self.values.get(tag, "")


def read(content: Content, options: Options) -> list[Reading]:
    return tables.of_file(parse(content), options, _HEADERS)


def parse(content: Content) -> list[Statement]:
    text = fields.text(content)
    marks = set(re.findall(r"(?i)<(?:TRN|BAL)AMT>[^<]{0,40}([.,])\d\d?(?![\d.,])", text))
    statements = [_statement(content, whole, parts, marks) for whole, parts in _blocks(content, text)]
    error = ""
    if found := _ERROR.search(text):
        line = text.count("\n", 0, found.start()) + 1
        reason = f" ({quote(found[1].strip())})" if found[1] else ""
        error = f"{content.path} holds an error from the bank at line {line}{reason}"
    if not statements:
        raise SourceError(
            f"{error} in place of a statement. Download it again."
            if error
            else f"{content.path} is an OFX file, but holds no bank or card statement."
        )
    if error:
        statements[0].warnings.append(f"{error}, so an account's statement may be missing.")
    return statements


def _tags(text: str) -> Iterator[tuple[int, str, str]]:
    """Each tag's line, its name (after a slash if it closes) and the text that follows it."""
    line, counted, end, tag = 1, 0, 0, ""
    pieces: list[str] = []
    for found in _MARKUP.finditer(text):
        between = text[end : found.start()]
        pieces.append(_ENTITY.sub(lambda entity: html.unescape(entity[0]), between))
        end = found.end()
        if not found["tag"]:
            pieces.append(found["literal"] or "")
            continue
        yield line, tag, "".join(pieces).strip()
        line, counted = line + text.count("\n", counted, end), end
        tag, pieces = found["closes"] + found["tag"].upper(), []
        if found["empty"]:
            yield line, tag, ""
            tag = f"/{tag}"
    yield line, tag, ""


def _blocks(content: Content, text: str) -> Iterator[tuple[_Block, list[_Block]]]:
    """Each statement, and its parts."""
    outside = _Block("OFX", 1)
    whole, part, parts = outside, None, list[_Block]()
    ended, count = False, 0
    for line, tag, value in _tags(text):
        if tag in ("OFX", "/OFX") or tag in _STATEMENTS:
            if whole is not outside:
                raise fields.damaged(content, whole.line, f"<{whole.tag}> is never closed")
            ended = tag == "/OFX"
            if tag in _STATEMENTS:
                whole, part, parts = _Block(tag, line), None, []
        elif whole is not outside and tag == f"/{whole.tag}":
            yield whole, parts
            whole, part = outside, None
        elif tag in _PARTS and whole is not outside:
            parts.append(part := _Block(tag, line))
            limits.check_shape(content.path, count := count + 1, 1)
        elif part and tag == f"/{part.tag}":
            part = None
        elif tag == "TRNAMT" and (not part or tag in part.values or not part.tag.startswith("STMTTRN")):
            raise fields.damaged(content, line, "an amount is in no transaction of a bank or card statement")
        elif not tag.startswith("/") and len(values := (part or whole).values) < limits.COLUMNS:
            values[tag] = values.get(tag) or value
    if not ended:
        raise fields.cut_short(content, "it does not end with </OFX>")


def _statement(content: Content, whole: _Block, parts: list[_Block], marks: set[str]) -> Statement:
    statement = Statement(content, "OFX", whole.line, currency=fields.currency(whole["CURDEF"]))
    start, end = _day(whole["DTSTART"]), _day(whole["DTEND"])
    statement.period = (start, end) if start and end else None
    for part in _withdraw(statement, parts):
        if part.tag in _ACCOUNTS:
            statement.account = part["ACCTID"]
            statement.bank, statement.kind = part["BANKID"], part["ACCTTYPE"]
        elif part.tag == "STMTTRN":
            _add_entry(statement, part, marks)
        elif part.tag == "STMTTRNP":
            statement.skipped.append((part.line, "a pending entry, which is not booked"))
        elif part.tag in _BALANCES and part["BALAMT"]:
            if (amount := _amount(part["BALAMT"], marks)) is None:
                raise fields.damaged(content, part.line, f"{quote(part['BALAMT'])} is not a balance")
            kind, day = _BALANCES[part.tag], _day(part["DTASOF"]) or end
            statement.balances.append(balance := Balance(part.line, kind, day, amount, part.tag))
            if kind is BalanceKind.CLOSING:
                statement.closing = balance
    if trades := [part.line for part in parts if part.tag == "INVTRAN"]:
        statement.skipped += [(line, "a trade or other investment activity") for line in trades]
        statement.warnings.append(
            f"{content.path} is an investment statement, of which only plain cash entries are read. "
            f"Trades and income are left out: {name_lines(trades)}."
        )
    statement.warnings += _doubts(statement)
    return statement


def _add_entry(statement: Statement, part: _Block, marks: set[str]) -> None:
    written = part["TRNAMT"]
    if (amount := _amount(written, marks)) is None:
        statement.leave_out(part.line, f"its amount {quote(written)} cannot be read")
        return
    if not marks and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", written):
        statement.warnings.append(
            f"{statement.at(part.line)}: {written} is read as {amount}, since OFX has no thousands marks."
        )
    # Under ORIGCURRENCY the amount has been converted already. Under CURRENCY it has not.
    currency = fields.currency(part["CURSYM"]) if "CURRENCY" in part.values else None
    name = part["EXTDNAME"] or part["NAME"]
    statement.entries.append(
        Entry(
            part.line,
            _day(part["DTPOSTED"]) or _day(part["DTUSER"]),
            amount,
            currency,
            value_date=_day(part["DTAVAIL"]),
            id=fields.reference(part["FITID"]),
            description=fields.words(part["MEMO"] if name in part["MEMO"] else f"{name} {part['MEMO']}"),
            counterparty=fields.words(name),
            reference=fields.reference(part["CHECKNUM"], part["REFNUM"]),
            code=part["TRNTYPE"].upper(),
        )
    )


def _withdraw(statement: Statement, parts: list[_Block]) -> list[_Block]:
    """The parts that are left once the bank's corrections are applied."""
    corrections = {part["CORRECTFITID"]: part for part in parts if part["CORRECTFITID"]}
    left = []
    for part in parts:
        if (correction := corrections.get(part["FITID"], part)) is not part:
            statement.skipped.append((part.line, f"an entry that line {correction.line} corrects"))
        elif part["CORRECTFITID"] and part["CORRECTACTION"].upper() == "DELETE":
            statement.skipped.append((part.line, f"the deletion of entry {part['CORRECTFITID']}"))
        else:
            left.append(part)
    statement.withdrawn = set(corrections)
    return left


def _doubts(statement: Statement) -> Iterator[str]:
    """Ways in which banks are known to break the format. With no opening balance, no check would tell."""
    path, entries = statement.content.path, statement.entries
    spent = [entry for entry in entries if entry.code in _MONEY_OUT and entry.amount]
    # One fee or purchase alone may well have been refunded.
    debits = [entry for entry in spent if entry.code == "DEBIT"] or (spent if len(spent) > 1 else [])
    if debits and all(entry.amount > 0 for entry in debits):
        codes = " or ".join(sorted({entry.code for entry in debits}))
        yield (
            f"{path}: every entry marked {codes} is positive ({name_lines([e.line for e in debits])}), so "
            "the bank may have left out or reversed the signs. Amounts are as written."
        )
    seen = Counter((entry.id, entry.date, entry.amount) for entry in entries if entry.id)
    if twice := [entry.line for entry in entries if seen[entry.id, entry.date, entry.amount] > 1]:
        yield (
            f"{path}: entries have the same FITID, date and amount ({name_lines(twice)}). All are counted, "
            "but the bank may have listed one twice."
        )
    if lines := [e.line for e in entries if e.amount and _BALANCE_LINE.fullmatch(e.description)]:
        yield f"{path}: entries that read like balances are counted as transactions ({name_lines(lines)})."


def _amount(written: str, marks: set[str]) -> Decimal | None:
    """`marks` are the decimal marks of the file's amounts that leave no doubt."""
    text = re.sub(r"[\s$€£']", "", written).replace("\N{MINUS SIGN}", "-")
    for thousands, point in (",.", ".,"):
        grouped = re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{point}\d*)?", text)
        if grouped and (grouped[2] or text.count(thousands) > 1 or marks == {point}):
            text = text.replace(thousands, "")
            break
    return fields.number(text.replace(",", "."))


def _day(written: str) -> date | None:
    return fields.day(written.replace("-", "", 2)[:8] if written[4:5] == "-" else written[:8])
