"""PIVOT, as the grouped SELECT that it stands for: a column is an aggregate with a FILTER."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import TYPE_CHECKING

import duckdb
from sqlglot import exp

from agent.engine.sql import aggregates, types
from agent.engine.sql.dialect import only, unsupported, written
from agent.engine.sql.rows import Relation, Rows
from agent.engine.sql.scalars import Scalars
from agent.engine.sql.scope import Named, Scope
from agent.errors import Refused

if TYPE_CHECKING:
    from agent.engine.sql.select import Compiler

MAX_COLUMNS = 200
_ROWS = "pivoted rows"


@dataclass(frozen=True)
class _Choice:
    """One entry of an IN list."""

    name: str
    tests: tuple[exp.Expr, ...]


def pivot(compiler: "Compiler", relation: Relation, node: exp.Pivot) -> Relation:
    """Either form. The statement holds its lists where the FROM form holds its aggregates."""
    if node.this:
        only(node, "this", "expressions", "using", "group", "with_", "order", "limit", "offset")
        lists, measures = node.expressions or [], node.args.get("using") or []
    else:
        if node.args.get("default_on_null"):
            unsupported(node, "Apply coalesce to the pivoted columns.")
        lists, measures = node.fields, node.expressions
    scope = Scope([Named(*column) for column in relation.columns])
    choices = [_choices(compiler, relation, scope, among) for among in lists]
    measures = measures or [exp.Anonymous(this="count", expressions=[exp.Star()])]
    if prod(map(len, choices)) * len(measures) > MAX_COLUMNS:
        raise Refused(
            f"A PIVOT may make at most {MAX_COLUMNS} columns. Keep the values as rows: GROUP BY them."
        )

    if group := node.args.get("group"):
        only(group, "expressions")
        keys = group.expressions
    else:
        read = [*(among.this for among in lists), *measures]
        used = {column.name.lower() for one in read for column in one.find_all(exp.Column)}
        keys = [exp.column(c.name, quoted=True) for c in scope.columns if c.name.lower() not in used]
    if not all(isinstance(key, exp.Column) for key in keys):
        unsupported(node, "A PIVOT groups by columns. Compute the key in a subquery.")

    cells = [(chosen, measure) for chosen in product(*choices) for measure in measures]
    select = exp.Select(
        expressions=[*(key.copy() for key in keys), *(_filtered(*cell) for cell in cells)],
        from_=exp.From(this=exp.Table(this=exp.to_identifier(_ROWS))),
        group=exp.Group(expressions=[key.copy() for key in keys]) if keys else None,
    )
    turned = replace(compiler, ctes={**compiler.ctes, _ROWS: relation}).query(select)
    names = [name for name, _ in turned.columns[: len(keys)]]
    for chosen, measure in cells:
        suffix = [_title(measure)] if measure.alias or len(measures) > 1 or not lists else []
        stem = name = "_".join([*(choice.name for choice in chosen), *suffix])
        repeat = 0
        while name.lower() in map(str.lower, names):
            repeat += 1
            name = f"{stem}_{repeat}"
        names.append(name)
    return Relation(turned.stage, tuple(zip(names, (field for _, field in turned.columns), strict=True)))


def _choices(compiler: "Compiler", relation: Relation, scope: Scope, among: exp.Expr) -> list[_Choice]:
    if not isinstance(among, exp.In) or not among.expressions or among.find(exp.Query):
        key = written(among.this if isinstance(among, exp.In) else among)[:80]
        raise Refused(
            "A PIVOT must list its values, since a query's columns are fixed before any row is read. "
            f"Find them with SELECT DISTINCT {key}, then write {key} IN ('a', 'b'). "
            "Or write each column as sum(x) FILTER (WHERE ...)."
        )
    keys = _members(among.this)
    scalars = Scalars(compiler, Rows(relation.stage), scope)
    as_text = [scalars.value(key).type == types.TEXT for key in keys]
    found = []
    for entry in among.expressions:
        alias = entry.args["alias"].name if isinstance(entry, exp.Alias | exp.PivotAlias) else ""
        values = _members(entry.this if alias else entry)
        if len(values) != len(keys):
            unsupported(entry, f"Give a value for each of {written(among.this)}.")
        names = [_text(value) for value in values]
        tests = (_test(*each) for each in zip(keys, values, names, as_text, strict=True))
        found.append(_Choice(alias or "_".join(names), tuple(tests)))
    return found


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node]


def _text(value: exp.Expr) -> str:
    """A listed value as it names its column. A bare word is text."""
    match value:
        case exp.Literal() | exp.Column(table=""):
            return value.name
        case exp.Cast(this=exp.Literal(is_string=True)) if value.is_type("date"):
            return value.text("this")
        case exp.Boolean():
            return written(value).lower()
        case exp.Null() | exp.Neg(this=exp.Literal()):
            return written(value)
    return unsupported(value, "List each value as it is: text, a number or a date.")


def _test(key: exp.Expr, value: exp.Expr, text: str, as_text: bool) -> exp.Expr:
    subject = exp.paren(key) if isinstance(key, exp.Binary) else key.copy()
    if isinstance(value, exp.Null):
        return exp.Is(this=subject, expression=exp.Null())
    listed = exp.Literal.string(text) if as_text or isinstance(value, exp.Column) else value.copy()
    return exp.EQ(this=subject, expression=listed)


def _filtered(chosen: Sequence[_Choice], measure: exp.Expr) -> exp.Expr:
    if not aggregates.has_aggregate(measure) or measure.find(exp.Window, exp.Query):
        unsupported(measure, "A PIVOT's values are aggregates, such as sum(amount).")
    tests = [test for choice in chosen for test in choice.tests]

    def narrow(node: exp.Expr) -> exp.Expr:
        if not tests or not aggregates.is_aggregate(node):
            return node
        call, own = (node.this, [node.expression.this]) if isinstance(node, exp.Filter) else (node, [])
        return exp.Filter(this=call.copy(), expression=exp.Where(this=exp.and_(*own, *tests)))

    return measure.unalias().transform(narrow)


def _title(measure: exp.Expr) -> str:
    """DuckDB's own name for an aggregate. The text is only parsed, and the compiler has accepted it."""
    try:
        return measure.alias or duckdb.SQLExpression(written(measure)).get_name()
    except duckdb.Error:
        return written(measure)
