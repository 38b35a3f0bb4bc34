"""Aggregates and window functions, as a few calls whose lineage is known."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING

from sqlglot import exp

from agent.engine.sql import choices, functions, types
from agent.engine.sql.arithmetic import calculate, drift, number
from agent.engine.sql.calls import Call, Key, Over
from agent.engine.sql.dialect import call_name, only, unsupported, written
from agent.engine.sql.expressions import (
    Expr,
    Field,
    Traits,
    all_of,
    condition,
    is_null,
    is_present,
    literal,
    widen,
)
from agent.engine.sql.windows import over
from agent.errors import Refused
from connectors.core.tables import Unit

if TYPE_CHECKING:
    from agent.engine.sql.scalars import Scalars

_SYNONYMS = {
    "mean": "avg",
    "countif": "count_if",
    "max_by": "arg_max",
    "min_by": "arg_min",
    "argmax": "arg_max",
    "argmin": "arg_min",
    "listagg": "string_agg",
    "group_concat": "string_agg",
    "stddev": "stddev_samp",
    "variance": "var_samp",
}
_SPREADS = ("stddev_samp", "stddev_pop", "var_samp", "var_pop")
_GROUP_ONLY = ("any_value", "arg_max", "arg_min", "string_agg")
_AGGREGATES = (
    "sum",
    "count",
    "count_if",
    "avg",
    "min",
    "max",
    "median",
    "bool_and",
    "bool_or",
    "first",
    "last",
)
_FORMS = {
    **dict.fromkeys(("row_number", "rank", "dense_rank"), ""),
    **dict.fromkeys(("first_value", "last_value", *_SPREADS), "value"),
    **dict.fromkeys(("arg_max", "arg_min"), "value, order"),
    **dict.fromkeys(("lag", "lead"), "value, 1, default"),
    "ntile": "4",
    "nth_value": "value, 2",
    "string_agg": "value, ', '",
}


def is_aggregate(node: exp.Expr) -> bool:
    while isinstance(node, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        node = node.this
    name = call_name(node) or ""
    return _SYNONYMS.get(name, name) in (*_AGGREGATES, *_GROUP_ONLY, *_SPREADS)


def has_aggregate(node: exp.Expr) -> bool:
    """Whether the expression makes its SELECT a grouped one."""
    if isinstance(node, exp.Query):
        return False
    parts = list(node.iter_expressions())
    if isinstance(node, exp.Window) and is_aggregate(node.this):
        call = node.this.find(exp.Anonymous)
        parts = [part for part in parts if part is not node.this] + call.expressions
    return is_aggregate(node) or any(has_aggregate(part) for part in parts)


def reads_many_rows(node: exp.Expr) -> bool:
    inside = node.walk(prune=lambda part: isinstance(part, exp.Query))
    return any(isinstance(part, exp.Window) or is_aggregate(part) for part in inside)


def translate(scalars: "Scalars", node: exp.Expr) -> Expr:
    window = None
    if isinstance(node, exp.Window):
        if scalars.windows is None:
            raise Refused(
                f"{written(node)} cannot stand here. Filter on a window with QUALIFY, or use a subquery."
            )
        source, window, call = scalars, over(scalars, node), node.this
    elif scalars.grouped:
        source, call = scalars.grouped[1], node
    else:
        raise Refused(
            f"{written(node)} cannot stand here. Filter on an aggregate with HAVING, or use a subquery."
        )

    many = _Many(scalars, source, written(node), window)
    while isinstance(call, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        if isinstance(call, exp.Filter):
            many.where = source.test(call.expression.this)
        many.ignore_nulls |= isinstance(call, exp.IgnoreNulls)
        call = call.this
    name = call_name(call) or unsupported(node)
    functions.check_name(name)
    args = [value for arg in call.expressions for value in many.arguments(arg)]
    return many.call(_SYNONYMS.get(name, name), args)


def _is_flag(value: Expr) -> bool:
    """Whether adding it up counts rows."""
    if value.op in ("cast", "widen"):
        return _is_flag(value.args[0])
    return value.type == types.BOOLEAN or (value.op == "literal" and value.value == 1)


@dataclass
class _Many:
    scalars: "Scalars"
    source: "Scalars"
    """Over the rows that the call reads."""
    formula: str
    over: Over | None
    where: Expr | None = None
    distinct: bool = False
    ignore_nulls: bool = False
    order: tuple[Key, ...] = ()

    def arguments(self, node: exp.Expr | None) -> list[tuple[Expr, str]]:
        """The values in one argument, and how each was written. Notes the modifiers around them."""
        match node:
            case None:
                return []
            case exp.Star():
                only(node)
                return []
            case exp.Order():
                self.order = tuple(Key.of(self.source.field(key.this), key) for key in node.expressions)
                return self.arguments(node.this)
            case exp.IgnoreNulls() | exp.RespectNulls():
                self.ignore_nulls |= isinstance(node, exp.IgnoreNulls)
                return self.arguments(node.this)
            case exp.Distinct():
                self.distinct = True
                return [value for part in node.expressions for value in self.arguments(part)]
        return [(self.source.value(node), written(node))]

    def call(self, name: str, arguments: list[tuple[Expr, str]]) -> Expr:
        args = [
            self.source.rows.define(value, text).ref(text) if n == 0 and name != "ntile" else value
            for n, (value, text) in enumerate(arguments)
        ]
        if name in ("sum", "avg") and arguments and _is_flag(arguments[0][0]):
            args[0] = args[0].but(unit=Unit.COUNT)
        if self.over and (name in _GROUP_ONLY or self.order):
            raise Refused(f"{self.formula} is not supported. Use first_value, ordered inside OVER (...).")
        match name, args:
            case ("count", [] | [_]):
                return self._count(args[0] if args else None, of_rows=True)
            case ("count_if", [test]):
                self._also(widen(test, types.BOOLEAN))
                return self._count(None, of_rows=True)
            case ("sum", [value]):
                return self._sum(value)
            case ("avg", [value]):
                defaulted = any(node.op in ("case", "coalesce") for node in arguments[0][0].walk())
                return calculate("/", self._sum(value, "sum"), self._count(value, "count", of_rows=defaulted))
            case ("median", [value]):
                low, high = (
                    self._of(f"{side}_median", number(value, name), f"{side} middle")
                    for side in ("lower", "upper")
                )
                return calculate(
                    "/", calculate("+", low, high), literal(Decimal(2)).but(constants=frozenset())
                )
            case (_, [value]) if name in _SPREADS and not self.distinct:
                return self._spread(name, value)
            case ("min" | "max", [value]):
                return self._of(name, value)
            case ("bool_and" | "bool_or", [value]):
                return self._of(name, widen(value, types.BOOLEAN))
            case ("string_agg", [value] | [value, Expr(value=str())]):
                return self._of(
                    name, functions.cast(value, types.TEXT), option=args[1].sql if args[1:] else ""
                )
            case ("first" | "last" | "any_value", [value]) if not self.over:
                if name == "any_value" or self.ignore_nulls:
                    self._also(is_present(value))
                return self._pick("last" if name == "last" else "first", value)
            case ("arg_max" | "arg_min", [value, by]):
                self._also(is_present(value), is_present(by))
                self.order = (
                    Key(self.source.rows.define(by, arguments[1][1]), name == "arg_max"),
                    *self.order,
                )
                return self._pick("first", value)
        if self.over and not self.where and not self.distinct and (found := self._window_only(name, args)):
            return found
        raise Refused(f"{self.formula} is not supported with these arguments. {self._rewrite(name)}")

    def _rewrite(self, name: str) -> str:
        if name in _FORMS:
            return f"Write {name}({_FORMS[name]}), and choose or dedupe its rows in a subquery."
        if name in (*_AGGREGATES, *_GROUP_ONLY, *_SPREADS):
            return "Give it one value: add columns with +, or join them into one text with concat_ws."
        return "Only an aggregate, a rank, lag, lead, or first_value and its like can stand before OVER."

    def _window_only(self, name: str, args: list[Expr]) -> Expr | None:
        match name, args:
            case ("row_number" | "rank" | "dense_rank", []) | ("ntile", [_]):
                buckets = (
                    str(functions.whole_number(args[0], "The argument of ntile", 1, 10**6)) if args else ""
                )
                traits = Traits(types.WHOLE, Unit.LABEL, from_evidence=self.source.rows.stage.from_evidence)
                return self._add(Call(name, option=buckets), traits)
            case ("lag" | "lead", [value, *rest]) if len(rest) <= 2:
                steps = (
                    str(functions.whole_number(rest[0], f"The offset of {name}", 0, 10**6)) if rest else ""
                )
                picked = self._pick(name, value, steps)
                if len(rest) < 2:
                    return picked
                # The default is for a row that is not there, not for one whose value is NULL.
                found = picked if self.ignore_nulls else self._pick(name, literal(True), steps)
                return choices.case([(is_null(found), rest[1])], picked)
            case ("first" | "last" | "first_value" | "last_value", [value]) | ("nth_value", [value, _]):
                place = (
                    str(functions.whole_number(args[1], "The place in nth_value", 1, 10**6))
                    if args[1:]
                    else ""
                )
                return self._pick(name.removesuffix("_value") + "_value", value, place)
        return None

    def _count(self, value: Expr | None, part: str = "", *, of_rows: bool = False) -> Expr:
        traits = Traits(types.WHOLE, Unit.COUNT, from_evidence=self.source.rows.stage.from_evidence)
        count = self._add(
            Call("count", self._field(value) if value else None, distinct=self.distinct, of_rows=of_rows),
            traits,
            part,
        )
        # A correlated subquery has no group for an outer row that nothing matched.
        return choices.coalesce([count, literal(0)]) if self.scalars.joined_to_outer else count

    def _sum(self, value: Expr, part: str = "") -> Expr:
        value = widen(value, types.WHOLE) if value.type == types.BOOLEAN else number(value, "sum")
        known = value.traits
        traits = known.but(
            type=types.decimal(known.scale or 0),
            unit=Unit.NUMBER if known.unit is Unit.LABEL else known.unit,
            precision=drift(known.precision),
            from_evidence=known.from_evidence or self.source.rows.stage.from_evidence,
            currency=self._currency(value),
        )
        return self._add(Call("sum", self._field(value), distinct=self.distinct), traits, part)

    def _of(self, function: str, value: Expr, part: str = "", option: str = "") -> Expr:
        call = Call(
            function,
            self._field(value),
            option,
            distinct=self.distinct and function == "string_agg",
            order=self.order,
        )
        if self.distinct and function.endswith("median"):
            raise Refused(f"{self.formula} is not supported. Take the distinct values in a subquery.")
        return self._add(call, value.traits.but(currency=self._currency(value)), part)

    def _spread(self, name: str, value: Expr) -> Expr:
        total, count = self._sum(value, "sum"), self._count(value, "count")
        squares = self._sum(calculate("*", value, value), "sum of squares")
        degrees = calculate("-", count, literal(1)) if name.endswith("samp") else count
        deviations = calculate("-", squares, calculate("/", calculate("*", total, total), count))
        variance = calculate("abs", calculate("/", deviations, degrees))
        if name.startswith("var"):
            return variance.but(unit=Unit.NUMBER, currency=None)
        return calculate("sqrt", variance).but(unit=total.traits.unit, currency=total.traits.currency)

    def _pick(self, function: str, value: Expr, option: str = "") -> Expr:
        skips = self.ignore_nulls and self.over is not None
        call = Call(function, self._field(value), option, ignore_nulls=skips, order=self.order)
        code = value.traits.currency
        if code and not code.constant:
            code = choices.case([(is_present(value), code)], literal(None)) if skips else code
            code = self._add(replace(call, value=self._field(code)), Traits(types.TEXT))
        return self._add(call, value.traits.but(currency=code))

    def _currency(self, value: Expr) -> Expr | None:
        code = value.traits.currency
        if not code or code.constant:
            return code
        counts = all_of([condition("is", "{} <> 0", value), *([self.where] if self.where else [])])
        return self._add(Call("currency", self._field(code), where=self._field(counts)), Traits(types.TEXT))

    def _also(self, *tests: Expr) -> None:
        self.where = all_of([*([self.where] if self.where else []), *tests])

    def _field(self, value: Expr) -> Field:
        return self.source.rows.define(value, value.label or self.formula)

    def _add(self, call: Call, traits: Traits, part: str = "") -> Expr:
        where = call.where or (self._field(self.where) if self.where else None)
        call = replace(call, where=where, over=self.over, formula=self.formula)
        label = f"{part} in {self.formula}" if part else self.formula
        if self.over:
            field = Field(label, traits.but(caveat=None, grains=(self.scalars.rows.stage.ids,)))
            self.scalars.rows.window(call, field)
        else:
            assert self.scalars.grouped
            grouping = self.scalars.grouped[0]
            field = Field(label, traits.but(caveat=None, grains=(grouping.stage.ids,)))
            grouping.aggregate(call, field)
        return field.ref()
