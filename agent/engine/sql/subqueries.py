"""Subqueries inside expressions.

A correlated one is joined to the outer rows and grouped by their ids, so that it needs no lineage of its own.
"""

from typing import TYPE_CHECKING

from sqlglot import exp

from agent.engine.sql import aggregates, choices, types
from agent.engine.sql.dialect import only, unsupported, written
from agent.engine.sql.expressions import Expr, Field, Traits, all_of, condition, literal
from agent.engine.sql.guard import Guard
from agent.engine.sql.rows import Relation, Rows
from agent.engine.sql.stages import Join, Stage
from agent.errors import Refused

if TYPE_CHECKING:
    from agent.engine.sql.scalars import Scalars

_REWRITE = "Compute it in a CTE, and join that."


class Correlated(Exception):
    """A subquery named a column of the SELECT around it."""


def scalar(scalars: "Scalars", node: exp.Subquery) -> Expr:
    too_many = f"The subquery {written(node)[:120]} gave more than one row where one value is needed."
    if relation := _alone(scalars, node):
        stage = relation.stage
        stage.guards.append(Guard(f"SELECT 1 FROM {stage.name} OFFSET 1", (), too_many))
        scalars.rows.stage = Join("LOOKUP", scalars.rows.stage, stage, literal(True))
        # One value for every row is not a join that repeats a record.
        return _only_column(relation, node).ref(written(node)).but(grains=())

    select = _simple(node, "order", "limit")
    if len(select.expressions) != 1:
        raise Refused(f"The subquery {written(node)[:120]} must select one column.")
    selected = select.expressions[0].unalias()
    order, limit = select.args.get("order"), select.args.get("limit")
    if limit and written(limit).strip().upper() != "LIMIT 1":
        unsupported(limit, _REWRITE)
    inner = _per_outer_row(scalars, select)
    if aggregates.has_aggregate(selected):
        return inner.value(selected)
    if not limit:
        count = inner.field(_count())
        stage = scalars.rows.stage
        stage.guards.append(Guard(f"SELECT 1 FROM {stage.name} WHERE {count.name} > 1", (count,), too_many))
    keys = [key.copy() for key in order.expressions] if order else []
    for key in keys:
        if key.this.is_int or written(key.this) == select.expressions[0].alias:
            key.set("this", selected.copy())
    picked = exp.Order(this=selected.copy(), expressions=keys) if keys else selected.copy()
    return inner.value(exp.Anonymous(this="first", expressions=[picked]))


def exists(scalars: "Scalars", node: exp.Expr) -> Expr:
    if relation := _alone(scalars, node):
        stage = relation.stage
        traits = Traits(types.BOOLEAN, from_evidence=stage.from_evidence)
        return Expr("exists", f"(EXISTS (SELECT 1 FROM {stage.name}))", traits, stage=stage)
    select = _simple(node, "limit", "order", "distinct")
    if (limit := select.args.get("limit")) and not (limit.expression.is_int and limit.expression.to_py() > 0):
        unsupported(limit, _REWRITE)
    if any(aggregates.has_aggregate(item) for item in select.expressions):
        unsupported(node, _REWRITE)
    matches = _per_outer_row(scalars, select)
    assert matches.grouped
    # EXISTS never reads its columns, but what is refused elsewhere is refused there too.
    for item in select.expressions:
        if not item.is_star:
            matches.grouped[1].value(item.unalias())
    return choices.compare(">", matches.value(_count()), literal(0))


def among(scalars: "Scalars", subject: exp.Expr, node: exp.Expr, *, negated: bool) -> Expr:
    """`subject IN (node)`. `negated` says that a NOT stands before it."""
    value = scalars.value(subject)
    relation = _alone(scalars, node) or unsupported(node, "Write a correlated IN as EXISTS.")
    stage, member = relation.stage, _only_column(relation, node)
    if negated:
        message = (
            f"NOT IN {written(node)[:120]} holds a NULL, so it would match nothing. "
            "Add IS NOT NULL to the subquery, or use NOT EXISTS."
        )
        stage.guards.append(
            Guard(f"SELECT 1 FROM {stage.name} WHERE {member.name} IS NULL", (member,), message)
        )
    args = choices.compare("=", value, member.ref()).args
    left, right = choices.comparable(args)
    traits = Traits(types.BOOLEAN, from_evidence=value.traits.from_evidence or stage.from_evidence)
    return Expr("in subquery", f"({left} IN (SELECT {right} FROM {stage.name}))", traits, args, stage=stage)


def _alone(scalars: "Scalars", node: exp.Expr) -> Relation | None:
    """The subquery compiled by itself, or None if it is correlated."""
    try:
        return scalars.compiler.query(node, outer=scalars)
    except Correlated:
        return None


def _only_column(relation: Relation, node: exp.Expr) -> Field:
    if len(relation.columns) != 1:
        raise Refused(f"The subquery {written(node)[:120]} must select one column.")
    return relation.columns[0][1]


def _simple(node: exp.Expr, *also: str) -> exp.Select:
    select = node.unnest()
    allowed = {"expressions", "from_", "joins", "where", *also}
    if not isinstance(select, exp.Select) or any(v and key not in allowed for key, v in select.args.items()):
        unsupported(node, f"A correlated subquery may only filter and aggregate. {_REWRITE}")
    if any(join.side in ("RIGHT", "FULL") for join in select.args.get("joins") or ()):
        unsupported(node, _REWRITE)
    if limit := select.args.get("limit"):
        only(limit, "expression")
    return select


def _per_outer_row(scalars: "Scalars", select: exp.Select) -> "Scalars":
    """Expressions, on the outer rows, whose aggregates read each row's own matches."""
    outer: Stage = scalars.rows.stage
    inner = scalars.compiler.filtered(select, scalars, Rows(outer))
    grouped = inner.group()
    assert grouped.grouped
    grouping = grouped.grouped[0]
    same = [
        condition("is", "{} IS NOT DISTINCT FROM {}", id.ref(), grouping.key(id.ref(), "").ref())
        for id in outer.ids
    ]
    grouping.stage.labels = ()
    scalars.rows.stage = Join("LOOKUP", outer, grouping.stage, all_of(same))
    grouped.rows = scalars.rows
    return grouped


def _count() -> exp.Expr:
    return exp.Anonymous(this="count", expressions=[exp.Star()])
