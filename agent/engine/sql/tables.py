"""The FROM clause: tables, subqueries, spines, typed rows, unpivots, and the joins between them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from agent.engine.sql import choices, conversion, functions, pivots, series, subqueries, units
from agent.engine.sql.dialect import call_name, only, spelt, unsupported, written
from agent.engine.sql.expressions import Expr, Field, all_of, derived, is_present, literal, quote
from agent.engine.sql.rows import Relation, Rows, numbered_apart, union
from agent.engine.sql.scalars import Scalars
from agent.engine.sql.scope import Named, Scope, not_found
from agent.engine.sql.stages import Join, Values, Where, beneath
from agent.engine.sql.types import TEXT, evaluate
from agent.errors import Refused

if TYPE_CHECKING:
    from agent.engine.sql.select import Compiler


_ONE_VALUE = "UNPIVOT makes one column of values. For several, write a SELECT for each set, with UNION ALL."


def joined(
    compiler: "Compiler", select: exp.Select, outer: Scalars | None, outer_rows: Rows | None
) -> Scalars:
    """Expressions over the rows of a FROM clause."""
    if clause := select.args.get("from_"):
        relation = _relation(compiler, clause.this)
        scope = Scope(_named(relation, clause.this))
    else:
        relation, scope = Relation(Values(), ()), Scope()
    rows = Rows(relation.stage)
    if outer_rows:
        pairs = rows.stage = Join("INNER", outer_rows.stage, relation.stage, literal(True))
        pairs.counted, pairs.labels = (relation.stage,), relation.stage.labels

    def scalars() -> Scalars:
        return Scalars(compiler, rows, scope, outer, joined_to_outer=outer_rows is not None)

    after_comma = False
    for join in select.args.get("joins") or ():
        if after_comma and join.side in ("RIGHT", "FULL"):
            unsupported(join, "Write CROSS JOIN in place of the comma before it.")
        after_comma |= not any(join.args.get(key) for key in ("kind", "side", "method", "on", "using"))
        _join(scalars(), join)
    return scalars()


def statement(compiler: "Compiler", node: exp.Expr) -> Relation:
    """A query that is not a SELECT."""
    if isinstance(node, exp.Values):
        return _values(compiler, node)
    if not isinstance(node, exp.Pivot):
        unsupported(node, "Write it as a SELECT.")
    if not node.args.get("unpivot"):
        return pivots.pivot(compiler, _relation(compiler, node.this), node)
    only(node, "this", "expressions", "unpivot", "into", "with_", "order", "limit", "offset")
    if (into := node.args.get("into")) and len(into.expressions) != 1:
        unsupported(into, _ONE_VALUE)
    name, value = (into.this.name, into.expressions[0].name) if into else ("name", "value")
    return _unpivot(_relation(compiler, node.this), node.expressions, name, value, keep_nulls=False)


def renamed(relation: Relation, alias: exp.TableAlias | None) -> Relation:
    names = [column.name for column in alias.columns] if alias else []
    if len(names) > len(relation.columns):
        raise Refused(f"{written(alias or exp.Null())} names more columns than there are.")
    columns = [(name, field) for name, (_, field) in zip(names, relation.columns, strict=False)]
    return replace(relation, columns=numbered_apart([*columns, *relation.columns[len(names) :]]))


def _relation(compiler: "Compiler", node: exp.Expr, before: Scalars | None = None) -> Relation:
    """`before` are the tables to its left, which it may not read."""
    if call := series.call_in(node):
        relation = series.spine(Scalars(compiler, Rows(Values()), Scope()), call, node)
    elif isinstance(node, exp.Table):
        relation = _table(compiler, node)
    elif isinstance(node, exp.Subquery) and not isinstance(node.this, exp.Table):
        only(node, "this", "alias", "pivots")
        try:
            relation = compiler.query(node.this, before)
        except subqueries.Correlated:
            unsupported(
                node, "A subquery in FROM cannot read another table. Group it by the key, and join that."
            )
    elif isinstance(node, exp.Values):
        relation = _values(compiler, node)
    elif isinstance(node, exp.Unnest):
        unsupported(node, "List rows with VALUES, or make a spine with generate_series.")
    else:
        unsupported(node, "Compute it in a CTE, and join that.")
    relation = renamed(relation, node.args.get("alias"))
    for pivot in node.args.get("pivots") or ():
        if not pivot.args.get("unpivot"):
            relation = pivots.pivot(compiler, relation, pivot)
        elif len(pivot.expressions) == len(pivot.fields) == 1 and pivot.expressions[0].name:
            [among], keep_nulls = pivot.fields, bool(pivot.args.get("include_nulls"))
            value = pivot.expressions[0].name
            relation = _unpivot(relation, among.expressions, among.this.name, value, keep_nulls)
        else:
            unsupported(pivot, _ONE_VALUE)
        relation = renamed(relation, pivot.args.get("alias"))
    return relation


def _table(compiler: "Compiler", node: exp.Table) -> Relation:
    if not isinstance(node.this, exp.Identifier):
        functions.check_name(call_name(node.this) or "")
        unsupported(node, "A query reads only source.table and earlier results.")
    if node.args.get("joins"):
        unsupported(node, "Put the join in a CTE, and name that.")
    if node.catalog:
        unsupported(node, "A table's name has two parts: source.table.")
    only(node, "this", "db", "alias", "pivots")
    if not node.db and (cte := compiler.ctes.get(node.name.lower())):
        return union([cte])
    return compiler.table(node.db.lower(), node.name.lower())


def _named(relation: Relation, node: exp.Expr) -> list[Named]:
    alias = (node.args.get("pivots") or [node])[-1].alias or node.alias
    table, source = (node.name, node.db) if isinstance(node, exp.Table) and not alias else (alias, "")
    named = [Named(name, field, table.lower(), source.lower()) for name, field in relation.columns]
    if alias and series.call_in(node) and named[0].name.lower() != alias.lower():
        named.append(replace(named[0], name=alias, starred=False))
    return named


def _join(scalars: Scalars, node: exp.Join) -> None:
    if node.args.get("pivots"):
        unsupported(node, "Put the join in a CTE, and pivot that.")
    only(node, "this", "kind", "side", "method", "on", "using")
    if node.method == "POSITIONAL":
        unsupported(node, "Number each side's rows with row_number(), and join on that.")
    if node.method not in ("", "NATURAL") or node.kind not in ("", "INNER", "OUTER", "CROSS", "SEMI", "ANTI"):
        unsupported(
            node, "Join on a range, and keep the latest match with QUALIFY row_number() OVER (...) = 1."
        )
    kind = node.kind if node.kind in ("SEMI", "ANTI") else node.side or "INNER"
    if node.kind in ("SEMI", "ANTI") and node.side not in ("", "LEFT"):
        unsupported(node, "Put the table whose rows are kept on the left.")
    rows, scope, on = scalars.rows, scalars.scope, node.args.get("on")

    if kind == "INNER" and (call := series.call_in(node.this)) and series.is_lateral(call):
        relation = renamed(series.spine(scalars, call, node.this), node.this.args.get("alias"))
        scope.columns += _named(relation, node.this)
        if node.args.get("using") or node.method:
            unsupported(node, "Write the condition with ON.")
        if on:
            rows.where(scalars.test(on), f"ON {spelt(on)}")
        return

    relation = _relation(scalars.compiler, node.this, scalars)
    left, right = Scope(list(scope.columns)), Scope(_named(relation, node.this))
    shared = [column.name for column in node.args.get("using") or ()]
    if node.method:
        shared = [column.name for column in right.of() if left.find(exp.column(column.name))]
        if not shared:
            raise Refused("The two sides of the NATURAL JOIN have no column in common.")
    pairs = [(_find(left, name), _find(right, name)) for name in shared]
    scope.columns += right.columns
    tests = [choices.compare("=", a.field.ref(), b.field.ref()) for a, b in pairs]
    filter_after = bool(on and kind == "INNER" and on.find(exp.Query))
    if on and not filter_after:
        before = rows.stage
        tests.append(scalars.test(on))
        if any(isinstance(stage, Join) and before in beneath(stage.right) for stage in beneath(rows.stage)):
            unsupported(on, "Move the correlated subquery to a CTE.")
    join = rows.stage = Join(kind, rows.stage, relation.stage, all_of(tests))
    if tests:
        join.written = _as_written(node)
    conversion.note_rates(scope, all_of(tests))
    if on and filter_after:
        rows.where(scalars.test(on), f"ON {spelt(on)}")

    if kind in ("SEMI", "ANTI"):
        scope.columns = left.columns
        return
    for a, b in pairs:
        merged = {"RIGHT": b.field, "FULL": None}.get(kind, a.field)
        merged = merged or rows.define(choices.coalesce([a.field.ref(), b.field.ref()]), a.name)
        scope.columns[scope.columns.index(b)] = replace(b, merged=True)
        place = scope.columns.index(a)
        scope.columns[place : place + 1] = [Named(a.name, merged), replace(a, merged=True)]


def _as_written(join: exp.Join) -> str:
    """A join's clause. A subquery is left out of it, since its own conditions are on its own stages."""
    short = join.copy()
    if isinstance(short.this, exp.Subquery):
        short.this.set("this", exp.var("…"))
    return spelt(short)


def _find(scope: Scope, name: str) -> Named:
    if named := scope.find(exp.column(name)):
        return named
    raise not_found("column", name, [column.name for column in scope.of()])


def _values(compiler: "Compiler", node: exp.Values) -> Relation:
    scalars = Scalars(compiler, Rows(Values()), Scope())
    rows = [[scalars.value(cell) for cell in row.expressions] for row in node.expressions]
    if len({len(row) for row in rows}) != 1 or not all(cell.constant for row in rows for cell in row):
        unsupported(node, "Each row of VALUES must hold the same number of constants.")
    columns: list[list[Expr]] = [choices.unify(column) for column in zip(*rows, strict=True)]
    fields = [
        Field(f"col{n}", derived(column[0].type, column, unit=units.shared_unit(column)))
        for n, column in enumerate(columns)
    ]
    return Relation(Values(fields, list(zip(*columns, strict=True))), tuple((f.label, f) for f in fields))


def _listed(node: exp.Expr, scope: Scope) -> list[exp.Expr]:
    """The columns that `COLUMNS(* EXCLUDE (...))` or `COLUMNS('pattern')` stands for."""
    if not isinstance(node, exp.Columns) and call_name(node) != "columns":
        return [node]
    chosen = node.this if isinstance(node, exp.Columns) else node.expressions[0]
    names = [column.name for column in scope.columns]
    if chosen.is_string:
        names = [name for name in names if evaluate(f"regexp_matches({quote(name)}, {quote(chosen.name)})")]
    elif isinstance(chosen, exp.Star):
        only(chosen, "except_")
        left_out = {_find(scope, column.name).name for column in chosen.args.get("except_") or ()}
        names = [name for name in names if name not in left_out]
    if not names or not (chosen.is_string or isinstance(chosen, exp.Star)):
        unsupported(node, "Name each column to unpivot.")
    return [exp.column(name) for name in names]


def _unpivot(relation: Relation, on: list[exp.Expr], name: str, value: str, keep_nulls: bool) -> Relation:
    scope = Scope([Named(*column) for column in relation.columns])
    turned = []
    for node in (one for item in on for one in _listed(item, scope)):
        column = node.this if isinstance(node, exp.Alias | exp.PivotAlias) else node
        if not isinstance(column, exp.Column | exp.Identifier):
            unsupported(node, "Name each column to unpivot.")
        named = _find(scope, column.name)
        turned.append((named.name if column is node else node.args["alias"].name, named))
    kept = [
        place for place, column in enumerate(scope.columns) if column not in [named for _, named in turned]
    ]

    branches, numbers = [], any(named.field.traits.scale is not None for _, named in turned)
    for label, named in turned:
        copy = union([relation])
        rows = Rows(copy.stage)
        columns = [copy.columns[place] for place in kept]
        cell = copy.columns[scope.columns.index(named)][1].ref()
        if numbers and cell.type == TEXT:
            # A month that is not filled in yet is read as text, and must not turn the other months to text.
            fault = literal(
                f"{named.name} holds text, so it cannot be unpivoted with numbers. CAST it first."
            )
            cell = choices.case([(is_present(cell), functions.call("error", [fault]))], literal(None))
        columns += [(name, rows.define(literal(label), name)), (value, rows.define(cell, named.name))]
        branches.append(Relation(rows.stage, tuple(columns)))
    stacked = union(branches)
    stacked.stage.labels += (stacked.columns[-2][1],)
    if keep_nulls:
        return stacked
    return replace(stacked, stage=Where(stacked.stage, is_present(stacked.columns[-1][1].ref())))
