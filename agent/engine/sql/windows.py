"""Reads an OVER clause."""

from typing import TYPE_CHECKING, Any

from sqlglot import exp

from agent.engine.sql.calls import Key, Over
from agent.engine.sql.dialect import only, unsupported
from agent.engine.sql.scope import not_found

if TYPE_CHECKING:
    from agent.engine.sql.scalars import Scalars


def over(scalars: "Scalars", node: exp.Window) -> Over:
    clauses = _clauses(node, dict(scalars.windows or {}))
    order = clauses["order"].expressions if clauses["order"] else ()
    return Over(
        tuple(scalars.field(part) for part in clauses["partition_by"] or ()),
        tuple(Key.of(scalars.field(key.this), key) for key in order),
        _frame(scalars, clauses["spec"]) if clauses["spec"] else "",
    )


def _clauses(node: exp.Window, named: dict[str, exp.Window]) -> dict[str, Any]:
    """A window's own clauses, over those of the named window that it builds on."""
    only(node, "this", "alias", "over", "partition_by", "order", "spec")
    base: dict[str, Any] = {}
    if name := node.text("alias").lower():
        if name not in named:
            raise not_found("window", name, named)
        base = _clauses(named.pop(name), named)
    return {key: node.args.get(key) or base.get(key) for key in ("partition_by", "order", "spec")}


def _frame(scalars: "Scalars", spec: exp.WindowSpec) -> str:
    only(spec, "kind", "start", "start_side", "end", "end_side")

    def edge(key: str) -> str:
        place = spec.args.get(key) or "CURRENT ROW"
        side = str(spec.args.get(f"{key}_side") or "").upper()
        if isinstance(place, str):
            return f"{place.upper()} {side}"
        if not (distance := scalars.value(place)).constant:
            unsupported(spec, "A frame's edges must be constants.")
        return f"{distance.sql} {side}"

    return f"{str(spec.args['kind']).upper()} BETWEEN {edge('start')} AND {edge('end')}"
