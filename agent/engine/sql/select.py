"""Compiles queries, clause by clause in the order that SQL applies them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlglot import exp

from agent.engine.sql import aggregates, choices, conversion, functions, subtotals, tables
from agent.engine.sql.calls import Call, Key, Over
from agent.engine.sql.dialect import only, spelt, unsupported, written
from agent.engine.sql.expressions import Field, all_of, literal
from agent.engine.sql.labels import labelled
from agent.engine.sql.rows import Relation, Rows, distinct, union
from agent.engine.sql.scalars import Scalars
from agent.engine.sql.scope import Named, Scope, not_found
from agent.engine.sql.stages import Join, Sort, new_id
from agent.errors import Refused
from connectors.core.tables import Value

_CLAUSES = ("expressions", "from_", "joins", "where", "group", "having", "windows", "qualify", "distinct")
_ENDINGS = ("with_", "order", "limit", "offset")

Item = tuple[str, exp.Expr | Named]
"""An output column's name, and its expression or the column that `*` brought."""


@dataclass(frozen=True)
class Compiler:
    open: Callable[[str, str], Relation]
    parameters: Mapping[str, Value]
    now: datetime
    ctes: Mapping[str, Relation]

    def table(self, source: str, name: str) -> Relation:
        """`source.table`; the source is empty for a bare name."""
        return labelled(self.open(source, name), source, name)

    def query(self, node: exp.Expr, outer: Scalars | None = None) -> Relation:
        compiler = self._with(node.args.get("with_"))
        match node:
            case exp.Select():
                return compiler._select(node, outer)
            case exp.Subquery():
                only(node, "this", "alias", *_ENDINGS)
                relation = compiler.query(node.this, outer)
            case exp.SetOperation():
                relation = compiler._combine(node)
            case _:
                relation = tables.statement(compiler, node)
        if not any(node.args.get(key) for key in ("order", "limit", "offset")):
            return relation
        scalars = Scalars(
            compiler, Rows(relation.stage), Scope([Named(*column) for column in relation.columns])
        )
        keys = _order(scalars, node, relation.columns)
        return compiler._sort(replace(relation, stage=scalars.rows.stage), keys, node)

    def filtered(self, node: exp.Select, outer: Scalars | None, outer_rows: Rows | None = None) -> Scalars:
        """FROM and WHERE. With `outer_rows`, for each of the rows of the SELECT around this one."""
        scalars = tables.joined(self, node, outer, outer_rows)
        scalars.aliases = {e.alias.lower(): e.this for e in node.expressions if isinstance(e, exp.Alias)}
        if where := node.args.get("where"):
            for part in _cheapest_first(where):
                test = scalars.test(part.this)
                scalars.rows.where(test, spelt(part))
                conversion.note_rates(scalars.scope, test)
        return scalars

    def _with(self, clause: exp.With | None) -> "Compiler":
        compiler = self
        for cte in clause.expressions if clause else ():
            if clause and clause.recursive:
                unsupported(clause, "For a spine of dates, use generate_series.")
            only(cte, "this", "alias", "materialized")
            relation = tables.renamed(compiler.query(cte.this), cte.args["alias"])
            compiler = replace(compiler, ctes={**compiler.ctes, cte.alias.lower(): relation})
        return compiler

    def _select(self, node: exp.Select, outer: Scalars | None) -> Relation:
        only(node, *_CLAUSES, *_ENDINGS)
        scalars = self.filtered(node, outer)
        items = [item for expression in node.expressions for item in _items(scalars.scope, expression)]
        if not items:
            raise Refused("The SELECT has no columns.")
        later = [*node.expressions, *(node.args.get(key) for key in ("qualify", "order"))]
        if (
            node.args.get("group")
            or node.args.get("having")
            or any(e and aggregates.has_aggregate(e) for e in later)
        ):
            scalars = _group(scalars, node, items)
        if having := node.args.get("having"):
            scalars.rows.where(scalars.test(having.this), spelt(having))

        scalars.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
        scalars.may_spread = not any(e and e.find(exp.Window) for e in later)
        columns = tuple((name, _output(scalars, item)) for name, item in items)
        scalars.may_spread = False
        # Every window sees the rows before QUALIFY, those in the ORDER BY too.
        keys = _order(scalars, node, columns)
        if qualify := node.args.get("qualify"):
            scalars.rows.where(scalars.test(qualify.this), spelt(qualify))
        unique = node.args.get("distinct")
        if unique and unique.args.get("on"):
            each = [_sort_field(scalars, e, columns) for e in unique.args["on"].expressions]
            wording = " ".join(spelt(one) for one in (unique, node.args.get("order")) if one)
            _first_of_each(scalars, each, keys, wording)
        subtotals.guard_sums(scalars.rows.stage)
        relation = Relation(scalars.rows.stage, columns)
        if unique and not unique.args.get("on"):
            relation = distinct(relation)
            kept = {before: after for (_, before), (_, after) in zip(columns, relation.columns, strict=True)}
            if any(key.field not in kept for key in keys):
                raise Refused("With DISTINCT, ORDER BY may only name columns that are selected.")
            keys = [replace(key, field=kept[key.field]) for key in keys]
        return self._sort(relation, keys, node)

    def _combine(self, node: exp.SetOperation) -> Relation:
        only(node, "this", "expression", "distinct", "by_name", *_ENDINGS)
        sides, first = [node.expression], node.this
        # One stage for a chain of UNION ALL, which a mapping of twelve months is.
        while (
            _is_plain_union(node) and _is_plain_union(first) and not any(first.args.get(k) for k in _ENDINGS)
        ):
            sides, first = [first.expression, *sides], first.this
        if isinstance(node, exp.Intersect) and isinstance(first, exp.Union | exp.Except):
            unsupported(node, "Bracket the sides of INTERSECT.")
        relations = [self.query(side) for side in (first, *sides)]
        if node.args.get("by_name"):
            relations = _by_name(relations)
        if isinstance(node, exp.Union):
            stacked = union(relations)
            # Rows that are each a total have nothing else to be known by.
            texts = [field for _, field in stacked.columns if field.traits.scale is None]
            stacked.stage.labels += tuple(texts[:1])
            return distinct(stacked) if node.args.get("distinct") else stacked

        left, right = relations
        if not node.args.get("distinct") or len(left.columns) != len(right.columns):
            unsupported(node, "Give both sides the same columns and leave out ALL, or use NOT EXISTS.")
        pairs = zip(left.columns, right.columns, strict=True)
        same = all_of(choices.compare("IS NOT DISTINCT FROM", a.ref(), b.ref()) for (_, a), (_, b) in pairs)
        kind = "SEMI" if isinstance(node, exp.Intersect) else "ANTI"
        join = Join(kind, left.stage, right.stage, same)
        join.written = f"{node.key.upper()} {spelt(node.expression)}"
        return distinct(Relation(join, left.columns))

    def _sort(self, relation: Relation, keys: Sequence[Key], node: exp.Expr) -> Relation:
        def count(clause: exp.Expr | None) -> int | None:
            if clause is None:
                return None
            if isinstance(clause, exp.Fetch):
                only(clause.args["limit_options"], "rows")
            else:
                only(clause, "expression")
            number = clause.expression or clause.args.get("count") or exp.Literal.number(1)
            value = Scalars(self, Rows(relation.stage), Scope()).value(number)
            return functions.whole_number(value, "LIMIT or OFFSET", 0, 10**15)

        limit, offset = count(node.args.get("limit")), count(node.args.get("offset"))
        if keys or limit is not None or offset:
            return Relation(Sort(relation.stage, keys, limit, offset or 0), relation.columns)
        return relation


def _cheapest_first(where: exp.Where) -> list[exp.Where]:
    """The conditions beside an EXISTS go before it, so that it is looked up for fewer rows."""
    parts = list(where.this.flatten(unnest=False)) if isinstance(where.this, exp.And) else []
    plain = [part for part in parts if not part.find(exp.Exists)]
    if not 0 < len(plain) < len(parts):
        return [where]
    rest = [part for part in parts if part.find(exp.Exists)]
    return [exp.Where(this=exp.and_(*tests, wrap=False)) for tests in (plain, rest)]


def _items(scope: Scope, node: exp.Expr) -> list[Item]:
    star = node.this if isinstance(node, exp.Column) else node
    if not isinstance(star, exp.Star):
        if isinstance(node, exp.Column) and (named := scope.find(node)):
            return [(named.name, node)]
        return [
            (node.alias or (node.name if isinstance(node, exp.Column) else written(node)), node.unalias())
        ]

    only(star, "except_", "replace", "rename")
    columns = [c for c in scope.of(node.text("table"), node.text("db")) if c.starred]
    if not columns:
        raise not_found("table", node.text("table") or "to select * from", [c.table for c in scope.columns])

    def find(column: exp.Column) -> list[Named]:
        found = [
            c for c in Scope(columns).of(column.table) or columns if c.name.lower() == column.name.lower()
        ]
        if not found:
            raise not_found("column", written(column), [c.name for c in columns])
        return found

    left_out = [named for column in star.args.get("except_") or () for named in find(column)]
    replaced = {c: e.this for e in star.args.get("replace") or () for c in find(exp.column(e.alias))}
    renamed = {c: e.alias for e in star.args.get("rename") or () for c in find(e.this)}
    return [(renamed.get(c, c.name), replaced.get(c, c)) for c in columns if c not in left_out]


def _output(scalars: Scalars, item: exp.Expr | Named) -> Field:
    if not isinstance(item, Named):
        return scalars.field(item)
    key = scalars.grouped[0].find(item.field.ref()) if scalars.grouped else item.field
    if key is None:
        raise Refused(f"{item.name} must be in the GROUP BY, or inside an aggregate such as sum or max.")
    return key


def _group(before: Scalars, select: exp.Select, items: Sequence[Item]) -> Scalars:
    def key_of(key: exp.Expr | Named) -> subtotals.Key:
        return (key.field.ref(), key.name) if isinstance(key, Named) else (before.value(key), written(key))

    def listed(node: exp.Expr) -> subtotals.Key:
        return key_of(items[_place(node, len(items))][1] if node.is_int else node)

    clause = select.args.get("group") or exp.Group()
    if clause.args.get("all"):
        keys = [key_of(item) for _, item in items if isinstance(item, Named) or _is_key(before, item)]
    elif len(levels := subtotals.levels_of(clause)) > 1:
        later = [select.args.get(key) for key in ("having", "qualify", "order", "distinct")]
        uses = [*select.expressions, *filter(None, later), *(select.args.get("windows") or ())]
        return subtotals.stack(before, levels, listed, uses)
    else:
        keys = [listed(node) for node in levels[0]]
    after = before.group()
    assert after.grouped
    for value, text in keys:
        after.grouped[0].key(value, text).label = text
    return after


def _is_key(before: Scalars, node: exp.Expr, seen: tuple[str, ...] = ()) -> bool:
    """Whether GROUP BY ALL groups by it: it reads a column, and no aggregate, even through an alias."""
    columns = [n for n in node.walk(prune=lambda n: isinstance(n, exp.Query)) if isinstance(n, exp.Column)]
    aliases = {c.name.lower() for c in columns if not before.scope.find(c)} & before.aliases.keys() - set(
        seen
    )
    if aggregates.reads_many_rows(node) or not columns:
        return False
    return all(_is_key(before, before.aliases[name], (*seen, name)) for name in aliases)


def _order(scalars: Scalars, node: exp.Expr, columns: Sequence[tuple[str, Field]]) -> list[Key]:
    keys = []
    for key in node.args["order"].expressions if node.args.get("order") else ():
        only(key, "this", "desc", "nulls_first")
        everything = isinstance(key.this, exp.Var) and key.this.name.upper() == "ALL"
        for by in (
            [field for _, field in columns] if everything else [_sort_field(scalars, key.this, columns)]
        ):
            keys.append(Key.of(by, key))
    return keys


def _sort_field(scalars: Scalars, node: exp.Expr, columns: Sequence[tuple[str, Field]]) -> Field:
    if node.is_int:
        return columns[_place(node, len(columns))][1]
    while isinstance(node, exp.Paren):
        node = node.this
    if isinstance(node, exp.Column) and not node.table:
        for name, output in columns:
            if name.lower() == node.name.lower():
                return output
    return scalars.field(node)


def _place(node: exp.Expr, count: int) -> int:
    if not 1 <= (place := int(written(node))) <= count:
        raise Refused(f"There is no column {place} to group or order by: the SELECT has {count}.")
    return place - 1


def _first_of_each(scalars: Scalars, partition: Sequence[Field], keys: Sequence[Key], wording: str) -> None:
    place = new_id()
    order = tuple(key for key in keys if key.field not in partition)
    scalars.rows.window(Call("row_number", over=Over(tuple(partition), order)), place)
    scalars.rows.where(choices.compare("=", place.ref(), literal(1)), wording)


def _is_plain_union(node: exp.Expr) -> bool:
    return isinstance(node, exp.Union) and not node.args.get("distinct") and not node.args.get("by_name")


def _by_name(relations: Sequence[Relation]) -> list[Relation]:
    """The relations with the same columns in the same order, NULL where one lacks a column."""
    titles = {name.lower(): name for relation in relations for name, _ in relation.columns}
    aligned = []
    for relation in relations:
        rows, own = Rows(relation.stage), {name.lower(): field for name, field in relation.columns}
        columns = tuple(
            (name, own.get(key) or rows.define(literal(None), name)) for key, name in titles.items()
        )
        aligned.append(Relation(rows.stage, columns))
    return aligned
