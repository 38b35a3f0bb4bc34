"""Reads SQL into a tree, and refuses all but one SELECT."""

import re
from typing import NoReturn

import sqlglot
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parsers.duckdb import DuckDBParser

from agent.errors import Refused

MAX_CHARACTERS = 100_000
_OWN_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")


class _AsWritten(DuckDB):
    """DuckDB's dialect, with calls left as they were named. sqlglot would translate some into others."""

    class Parser(DuckDBParser):
        FUNCTIONS = {}
        EXTRACT_FUNCTIONS = {}
        FUNCTION_PARSERS = {name: DuckDBParser.FUNCTION_PARSERS[name] for name in _OWN_SYNTAX}
        # These would read a bare DECIMAL as DECIMAL(18, 3), which drops places.
        TYPE_CONVERTERS = {}

    class Generator(DuckDBGenerator):
        # sqlglot would drop it, not knowing that the call is a window function.
        def ignorenulls_sql(self, expression: exp.IgnoreNulls) -> str:
            return f"{self.sql(expression, 'this')} IGNORE NULLS"


def parse(sql: str) -> exp.Expr:
    if len(sql) > MAX_CHARACTERS:
        raise Refused(f"The SQL is longer than {MAX_CHARACTERS:,} characters. Split it into several results.")
    if "\0" in sql or not _encodable(sql):
        raise Refused("The SQL holds a character that is not text.")
    try:
        statements = [s for s in sqlglot.parse(sql, _AsWritten) if s and not isinstance(s, exp.Semicolon)]
    except ParseError as error:
        where = error.errors[0] if error.errors else {}
        near = f"{where.get('start_context', '')[-40:]}{where.get('highlight', '')}"
        raise Refused(f"The SQL does not parse at line {where.get('line', 1)}, near: {near}") from None
    except SqlglotError:
        raise Refused("The SQL does not parse. Look for a quote or a comment that is never closed.") from None
    if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Pivot | exp.Values):
        raise Refused(
            "Only one read-only SELECT is allowed. Nothing can be written, set, loaded or attached."
        )
    return statements[0]


def written(node: exp.Expr) -> str:
    """A piece of SQL as a person reads it in a trace or an error."""
    return node.sql(
        _AsWritten, normalize_functions="lower", comments=False, unsupported_level=ErrorLevel.IGNORE
    )


def is_plain_name(name: str) -> bool:
    """Whether a name needs no quotes."""
    keywords = {*_AsWritten.tokenizer_class.KEYWORDS, *DuckDBParser.NO_PAREN_FUNCTION_PARSERS}
    return bool(re.fullmatch("[a-z][a-z_]*", name)) and name.upper() not in keywords


def call_name(node: exp.Expr) -> str | None:
    return node.name.lower() if isinstance(node, exp.Anonymous) else None


def only(node: exp.Expr, *understood: str) -> None:
    """Refuse a clause that would otherwise be ignored in silence."""
    for key, value in node.args.items():
        if value and key not in understood:
            part = value[0] if isinstance(value, list) else value
            unsupported(part if isinstance(part, exp.Expr) else node)


def unsupported(node: exp.Expr, rewrite: str = "") -> NoReturn:
    raise Refused(f"This is not supported: {written(node).strip()[:120]}. {rewrite}".strip())


def _encodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeError:
        return False
    return True
