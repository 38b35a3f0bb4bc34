"""Pieces of a query as a reader is shown them: as they were written, with parameters filled in."""

import re
from datetime import date, datetime

from agent.engine.records import Recipe, to_json
from agent.engine.sql.choices import COMPARISONS
from agent.engine.sql.expressions import Expr, quote
from connectors.core.tables import Value

# The text was printed from a tree, so it has no comments, and quotes are all that can hide a dollar sign.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\$(\w+)|\b(CURRENT_DATE\b(?:\(\))?|today\(\))""")
_TYPED_DATE = re.compile(r"\bCAST\(('\d{4}-\d\d-\d\d') AS DATE\)")


def filled(text: str, recipe: Recipe) -> str:
    given = recipe.given

    def fill(token: re.Match[str]) -> str:
        name = "today" if token[2] else token[1]
        return as_sql(given[name]) if name in given else token[0]

    return _TYPED_DATE.sub(r"DATE \1", _TOKEN.sub(fill, text))


def as_sql(value: Value) -> str:
    text = str(to_json(value))
    match value:
        case None:
            return "NULL"
        case str():
            return quote(value)
        case date():
            return f"{'TIMESTAMPTZ' if isinstance(value, datetime) else 'DATE'} '{text}'"
    return text.upper()


def text_of(value: Expr) -> str:
    """How it was written. Of what the compiler made up, only simple tests are put into words."""
    if value.label:
        return value.label
    if value.op == "literal":
        return as_sql(value.value)
    args = [text_of(arg) for arg in value.args]
    if not args or not all(args):
        return ""
    if value.op in COMPARISONS:
        return f" {value.op} ".join(args)
    if value.op == "in":
        return f"{args[0]} IN ({', '.join(args[1:])})"
    return args[0] if value.op == "widen" else ""


def unwidened(value: Expr) -> Expr:
    while value.op == "widen":
        value = value.args[0]
    return value
