"""Turns the expressions of one SELECT into typed ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from dataclasses import field as default
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

from sqlglot import exp

from agent.engine.sql import aggregates, choices, functions, series, subqueries, types
from agent.engine.sql.arithmetic import calculate
from agent.engine.sql.dialect import call_name, only, spelt, unsupported, written
from agent.engine.sql.exchange import call as convert
from agent.engine.sql.expressions import Expr, Field, all_of, any_of, condition, literal, type_of, widen
from agent.engine.sql.rows import Grouping, Rows
from agent.engine.sql.scope import Scope, not_found
from agent.errors import Refused

if TYPE_CHECKING:
    from agent.engine.sql.select import Compiler

_ARITHMETIC: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
    exp.Pow: "pow",
}
_COMPARISONS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
}
_ON_TEXT: dict[type[exp.Expr], str] = {
    exp.DPipe: "{} || {}",
    exp.Glob: "{} GLOB {}",
    exp.RegexpLike: "{} ~ {}",
    exp.RegexpFullMatch: "{} SIMILAR TO {}",
    exp.SimilarTo: "{} SIMILAR TO {}",
}
_NOW = ("now", "get_current_timestamp", "transaction_timestamp")


@dataclass
class Scalars:
    compiler: "Compiler"
    rows: Rows
    scope: Scope
    outer: "Scalars | None" = None
    """The SELECT that this one is a subquery of."""
    joined_to_outer: bool = False
    aliases: Mapping[str, exp.Expr] = default(default_factory=dict)
    windows: Mapping[str, exp.Window] | None = None
    """The named windows; None where no window function may stand."""
    grouped: "tuple[Grouping, Scalars] | None" = None
    """After a GROUP BY: the grouping, and the expressions over the rows that go into it."""
    may_spread: bool = False
    """Whether an unnest of a series may stand here, and repeat the rows."""
    given: Mapping[str, Expr] = default(default_factory=dict)
    """Calls that an earlier stage has computed, by their text."""
    _done: dict[tuple[exp.Expr, str], Expr] = default(default_factory=dict)
    _expanding: set[str] = default(default_factory=set)

    def value(self, node: exp.Expr) -> Expr:
        """Labelled with the SQL that it came from, for a trace to show."""
        # Trees are equal whatever the case of some strings, and text can leave a modifier out.
        same = (node, written(node))
        if same not in self._done:
            value = self.given.get(same[1]) or self._key(node) or self._translate(node)
            self._done[same] = value if value.label else replace(value, label=spelt(node))
        return self._done[same]

    def test(self, node: exp.Expr) -> Expr:
        value = self.value(node)
        return value if value.type == types.BOOLEAN else widen(value, types.BOOLEAN)

    def field(self, node: exp.Expr) -> Field:
        return self.rows.define(self.value(node), written(node))

    def group(self) -> "Scalars":
        """The expressions over groups of these rows. Keys and aggregates are added as they are met."""
        grouping = Grouping(self.rows)
        return replace(self, rows=grouping.after, grouped=(grouping, self), _done={}, _expanding=set())

    def column(self, node: exp.Column) -> Expr:
        name = node.name.lower()
        named = self.scope.find(node)
        if named and not self.grouped:
            return named.field.ref(written(node))
        if not node.table and name in self.aliases and name not in self._expanding:
            self._expanding.add(name)
            try:
                return (
                    self.field(self.aliases[name]).ref(node.name)
                    if self.grouped
                    else self.value(self.aliases[name])
                )
            finally:
                self._expanding.discard(name)
        if named:
            raise Refused(
                f"{written(node)} must be in the GROUP BY, or inside an aggregate such as sum or max."
            )
        if self.outer and self.outer.knows(node):
            if not self.joined_to_outer:
                raise subqueries.Correlated
            return self.outer.value(node)
        raise not_found(
            "column",
            written(node),
            [column.name for column in self.scope.of(node.table) or self.scope.columns],
        )

    def knows(self, node: exp.Column) -> bool:
        return bool(self.scope.find(node) or (self.outer and self.outer.knows(node)))

    def _key(self, node: exp.Expr) -> Expr | None:
        """The group's key that this expression stands for, if it does."""
        if not self.grouped or aggregates.reads_many_rows(node) or isinstance(node, exp.Paren | exp.Literal):
            return None
        # What holds grouping() cannot be computed from the rows that went into the groups.
        if self.given and any(written(call) in self.given for call in node.find_all(exp.Anonymous)):
            return None
        grouping, before = self.grouped
        value = before._done.get((node, written(node)))
        if (
            not value
            and not node.find(exp.Query)
            and all(self.scope.find(c) for c in node.find_all(exp.Column))
        ):
            value = before.value(node)
        key = value and not value.constant and grouping.find(value)
        return key.ref(written(node)) if key else None

    def _translate(self, node: exp.Expr) -> Expr:
        if isinstance(node, exp.Window) or aggregates.is_aggregate(node):
            value = aggregates.translate(self, node)
            return replace(value, label=written(node)) if value.field else value
        if (op := _ARITHMETIC.get(type(node))) is not None:
            return functions.operate(op, self.value(node.this), self.value(node.expression))
        if (op := _COMPARISONS.get(type(node))) is not None:
            return choices.compare(op, self.value(node.this), self.value(node.expression))
        if (template := _ON_TEXT.get(type(node))) is not None:
            only(node, "this", "expression", "safe")
            return self._apply(template, node.this, node.expression)
        return self._constant(node) or self._condition(node) or self._other(node)

    def _constant(self, node: exp.Expr) -> Expr | None:
        given = self.compiler.parameters
        match node:
            case exp.Literal() | exp.RawString() | exp.ByteString():
                return literal(_number(node.name) if node.is_number else node.name.replace("\0", ""))
            case exp.Boolean():
                return literal(bool(node.this))
            case exp.Null():
                return literal(None)
            case exp.Placeholder():
                if node.name not in given:
                    raise not_found("parameter", written(node), [f"${name}" for name in given])
                return literal(given[node.name])
            case exp.CurrentDate() | exp.Anonymous() if call_name(node) in (None, "today", "current_date"):
                return literal(given["today"])
            case exp.CurrentTimestamp() | exp.Anonymous() if call_name(node) in (None, *_NOW):
                return literal(self.compiler.now)
        return None

    def _condition(self, node: exp.Expr) -> Expr | None:
        match node:
            case exp.And():
                return all_of(self.test(part) for part in node.flatten())
            case exp.Or():
                return any_of(self.test(part) for part in node.flatten())
            case exp.Not():
                if isinstance(inner := node.this.unnest(), exp.In):
                    return condition("not", "NOT {}", self._in(inner, negated=True))
                return condition("not", "NOT {}", self.test(node.this))
            case exp.Is(expression=exp.Null() | exp.Boolean()):
                negation = "NOT " if node.args.get("negate") else ""
                return condition("is", f"{{}} IS {negation}{written(node.expression)}", self.value(node.this))
            case exp.Between():
                only(node, "this", "low", "high")
                value, low, high = (self.value(node.args[key]) for key in ("this", "low", "high"))
                return all_of([choices.compare(">=", value, low), choices.compare("<=", value, high)])
            case exp.In():
                return self._in(node, negated=False)
            case exp.Exists():
                return subqueries.exists(self, node.this)
            case exp.Like() | exp.ILike():
                return self._like(node)
            case exp.Escape(this=exp.Like() | exp.ILike() as like):
                return self._like(like, node.expression)
        return None

    def _other(self, node: exp.Expr) -> Expr:
        match node:
            case exp.Paren():
                return self.value(node.this)
            case exp.Column(this=exp.Identifier()):
                return self.column(node)
            case exp.Subquery():
                return subqueries.scalar(self, node)
            case exp.Neg():
                value = self.value(node.this)
                return (
                    self._apply("-{}", node.this) if value.type == types.INTERVAL else calculate("neg", value)
                )
            case exp.Case():
                return self._case(node)
            case exp.If():
                otherwise = node.args.get("false") or exp.Null()
                return choices.case(
                    [(self.test(node.this), self.value(node.args["true"]))], self.value(otherwise)
                )
            case exp.Cast():
                only(node, "this", "to", "safe")
                lenient = isinstance(node, exp.TryCast)
                return functions.cast(self.value(node.this), _type(node.args["to"]), lenient=lenient)
            case exp.Interval():
                return functions.interval(self.value(node.this), node.text("unit").lower())
            case exp.Extract():
                return functions.call("date_part", [literal(node.name.lower()), self.value(node.expression)])
            case exp.AtTimeZone():
                return self._call("timezone", node.args["zone"], node.this)
            case exp.Substring():
                return self._call(
                    "substr",
                    node.this,
                    node.args.get("start") or exp.Literal.number(1),
                    node.args.get("length"),
                )
            case exp.StrPosition():
                only(node, "this", "substr")
                return self._call("strpos", node.this, node.args["substr"])
            case exp.Trim():
                name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(
                    node.text("position") or node.args.get("position") or "", "trim"
                )
                return self._call(name, node.this, node.expression)
            case exp.JSONExtractScalar():
                path = node.expression
                path = exp.Literal.string(written(path)[1:-1]) if isinstance(path, exp.JSONPath) else path
                return self._call("json_extract_string", node.this, path)
            case exp.Anonymous() if (
                self.may_spread and call_name(node) == "unnest" and (call := series.call_in(node))
            ):
                self.may_spread = False
                return series.spine(self, call, node).columns[0][1].ref(written(node))
            case exp.Tuple():
                unsupported(node, "Name the columns one by one, or join them into one text with concat_ws.")
            case exp.Anonymous() if call_name(node) == "convert":
                return convert.translate(self, node)
            case exp.Anonymous():
                functions.check_name(node.name.lower())
                return self._call(node.name.lower(), *node.expressions)
            case exp.Explode() | exp.Unnest():
                unsupported(node, "For a spine, write FROM generate_series(first, last, step) AS s(name).")
        return unsupported(node)

    def _call(self, name: str, *args: exp.Expr | None) -> Expr:
        return functions.call(name, [self.value(arg) for arg in args if arg])

    def _apply(self, template: str, *args: exp.Expr) -> Expr:
        return functions.apply("text", lambda sql: template.format(*sql), [self.value(arg) for arg in args])

    def _like(self, node: exp.Like | exp.ILike, *escape: exp.Expr) -> Expr:
        template = f"{{}} {node.key.upper()} {{}}" + " ESCAPE {}" * len(escape)
        test = replace(self._apply(template, node.this, node.expression, *escape), op="like")
        return condition("not", "NOT {}", test) if node.args.get("negate") else test

    def _case(self, node: exp.Case) -> Expr:
        def test(when: exp.Expr) -> Expr:
            return (
                choices.compare("=", self.value(node.this), self.value(when))
                if node.this
                else self.test(when)
            )

        branches = [(test(branch.this), self.value(branch.args["true"])) for branch in node.args["ifs"]]
        return choices.case(branches, self.value(node.args.get("default") or exp.Null()))

    def _in(self, node: exp.In, *, negated: bool) -> Expr:
        only(node, "this", "expressions", "query")
        if isinstance(node.this, exp.Tuple):
            unsupported(node, "Use EXISTS, or a join on each column.")
        if query := node.args.get("query"):
            return subqueries.among(self, node.this, query, negated=negated)
        options = [self.value(option) for option in node.expressions]
        if not options:
            unsupported(node)
        if negated and any(option.type == types.NULL for option in options):
            raise Refused(
                "NOT IN over a NULL is never true. Leave the NULL out, and add IS NOT NULL if it is meant."
            )
        return choices.among(self.value(node.this), options)


def _number(text: str) -> Decimal:
    try:
        return Decimal(text)
    except InvalidOperation:
        raise Refused(f"{text} is not a decimal number.") from None


def _type(node: exp.DataType) -> str:
    """DuckDB's name for a type that a value may be cast to."""
    # A cast to floating point is a habit for making a division keep its places, which here it always does.
    if node.is_type("double", "float") or (node.is_type("decimal") and not node.expressions):
        return "DECIMAL"
    if node.is_type(*exp.DataType.TEXT_TYPES):
        return types.TEXT
    plain = all(isinstance(part, exp.DataTypeParam) and part.this.is_int for part in node.expressions)
    if plain and not node.is_type("userdefined"):
        type = type_of([], lambda _: f"CAST(NULL AS {written(node)})")
        if types.scale(type) is not None or type in (
            types.BOOLEAN,
            types.DATE,
            types.INSTANT,
            types.WALL_CLOCK,
            types.INTERVAL,
        ):
            return type
    return unsupported(node, "Cast to DECIMAL, INTEGER, VARCHAR, DATE, TIMESTAMP, INTERVAL or BOOLEAN.")
