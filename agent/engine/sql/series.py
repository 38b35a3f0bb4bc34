"""Spines: generate_series and range."""

from typing import TYPE_CHECKING, cast

from sqlglot import exp

from agent.engine.sql import functions, types
from agent.engine.sql.dialect import call_name, only, unsupported
from agent.engine.sql.expressions import Expr, Traits, literal, widen
from agent.engine.sql.rows import Relation
from agent.engine.sql.stages import Series

if TYPE_CHECKING:
    from agent.engine.sql.scalars import Scalars

MAX_MEMBERS = 100_000
_NAMES = ("generate_series", "range")


def call_in(node: exp.Expr) -> exp.Anonymous | None:
    """The series that a FROM item or a selected `unnest(...)` stands for, if it is one."""
    if isinstance(node, exp.Table | exp.Lateral):
        node = node.this
    if isinstance(node, exp.Unnest) or call_name(node) == "unnest":
        node = node.expressions[0] if len(node.expressions) == 1 else node
    return cast(exp.Anonymous, node) if call_name(node) in _NAMES else None


def is_lateral(call: exp.Anonymous) -> bool:
    return any(isinstance(n, exp.Column) for n in call.walk(prune=lambda n: isinstance(n, exp.Query)))


def spine(scalars: "Scalars", call: exp.Anonymous, item: exp.Expr) -> Relation:
    """Repeat each of the rows once for every member of the series."""
    only(item, "this", "expressions", "alias", "view")
    args = [scalars.value(arg) for arg in call.expressions]
    if len(args) == 3 and args[2].type in (types.INTERVAL, types.TEXT):
        first, last = (functions.cast(a, types.DATE) if a.type == types.TEXT else a for a in args[:2])
        step = functions.cast(args[2], types.INTERVAL)
        type = types.INSTANT if types.INSTANT in (first.type, last.type) else types.WALL_CLOCK
        args = [widen(first, type), widen(last, type), step]
        count = f"(epoch({args[1].sql}) - epoch({args[0].sql})) / epoch({step.sql})"
        type = types.DATE if first.type == types.DATE and functions.is_whole_days(step) else type
    elif 1 <= len(args) <= 3 and all(arg.traits.scale == 0 for arg in args):
        whole = [*([literal(0)] if len(args) == 1 else []), *args, literal(1)][:3]
        args, type = [widen(arg, types.WHOLE) for arg in whole], types.WHOLE
        count = f"({args[1].sql} - {args[0].sql}) / {args[2].sql}"
    else:
        unsupported(call, "A series runs over whole numbers, or over dates by an INTERVAL.")
    name = call.name.lower()
    # DuckDB may build the list whichever branch is taken, so a list that is too long gets no end.
    end = f"CASE WHEN {count} <= {MAX_MEMBERS} THEN {args[1].sql} END"
    too_long = f"error('A series may have at most {MAX_MEMBERS:,} members.')"
    members = f"{name}({args[0].sql}, {end}, {args[2].sql})"
    sql = f"CASE WHEN {count} > {MAX_MEMBERS} THEN {too_long} ELSE {members} END"
    stage = scalars.rows.stage = Series(scalars.rows.stage, Expr(name, sql, Traits(type), tuple(args)), type)
    return Relation(stage, ((name, stage.value),))
