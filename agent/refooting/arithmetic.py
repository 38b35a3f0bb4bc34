"""Turns an expression into terms. Which branch a row takes is fixed here, and so is every date."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from agent.engine.sql import types
from agent.engine.sql.choices import Path, parts
from agent.engine.sql.expressions import Expr, is_null
from agent.engine.sql.stages import Stage
from agent.engine.written import filled, text_of
from agent.refooting.terms import ONE, ZERO, Given, Maker, Step, Term, apply, day, number, rounded, settled

if TYPE_CHECKING:
    from agent.refooting.rows import Rows

FROM_TEXT = "A number that was read out of text."
FROM_DATES = "A number that was worked out from dates or times."

_OPERATORS = {
    **{op: op for op in ("+", "-", "*", "/", "neg")},
    **{op: op.upper() for op in ("abs", "sqrt", "ln", "exp")},
    "pow": "POWER",
    "date +": "+",
    "date -": "-",
}
# Keeps a formula readable, and far inside Excel's 8,192 characters and 64 levels of brackets.
_LARGEST = 24
_MOST_ARGUMENTS = 8
_NEGATIVE_PLACES = re.compile(r", (-\d+)\) AS DECIMAL\(38,0\)\)$")


class Arithmetic:
    def __init__(self, rows: "Rows", stage: Stage, label: str) -> None:
        """The expressions are those of the field `label` in `stage`, which is at or beneath the rows."""
        self._rows, self._stage = rows, stage
        self._label = filled(label, rows.query.result.recipe)

    def maker(self, value: Expr, path: Path = ()) -> Maker:
        """`path` says in which rows the expression is reached."""
        make = self._maker(value, path)
        if not path or value.field:
            return make
        reached = self._rows.frame.numbers("1", path).item
        return lambda row: make(row) if reached(row) > 0 else None

    def fixed(self, value: Expr, path: Path, why: str) -> Maker:
        """The engine's own value, where no formula gives it."""
        rows, about = self._rows, filled(text_of(value), self._rows.query.result.recipe) or self._label
        values = rows.frame.values(value.sql, path)

        def make(row: int) -> Term | None:
            found = values[row].as_py()
            if found is None or isinstance(found, date):
                return day(found) if found else None
            if isinstance(found, bool):
                return ONE if found else ZERO
            if not value.traits.from_evidence:
                return number(found)
            return Given(float(found), why, exact=Decimal(found), about=about, result=rows.name)

        return make

    def _maker(self, value: Expr, path: Path) -> Maker:
        op, args = value.op, value.args
        if value.type == types.NULL:
            return lambda row: None
        if value.type == types.BOOLEAN:
            return self.fixed(value, path, "")
        if value.field:
            return self._rows.field(value.field)
        if op == "literal":
            term = self._literal(value)
            return lambda row: term
        if op == "case":
            return self._case(value, path)
        if op == "coalesce":
            return self._coalesce(args, path)
        if op == "exchange" or (op in ("widen", "cast") and _is_plain(args[0], value)):
            return self._maker(args[0], path)
        if op in ("date_diff", "datediff") and args[0].value in ("day", "days") and _are_days(args[1:]):
            op, args = "-", (args[2], args[1])
        countable = args and all(arg.numeric or arg.type == types.DATE for arg in args)
        if countable and (function := _function(op, value)):
            return self._of_all(
                function, [self._maker(arg, path) for arg in args], op in ("greatest", "least")
            )
        return self.fixed(value, path, FROM_TEXT if op == "cast" or not _has_dates(value) else FROM_DATES)

    def _literal(self, value: Expr) -> Term | None:
        if value.value is None or isinstance(value.value, date):
            return day(value.value) if value.value else None
        assert isinstance(value.value, int | Decimal)
        exact, query = Decimal(value.value), self._rows.query
        if value.label.startswith("$"):
            return Given(float(exact), exact=exact, about=value.label, result="")
        if value.traits.constants and not query.result.by_blueprint and self._stage in query.own:
            return Given(float(exact), exact=exact, about=self._label, result=query.result.name)
        return number(exact)

    def _case(self, value: Expr, path: Path) -> Maker:
        branches = [(arg, (*path, *reached)) for arg, reached, gives in parts(value) if gives]
        whens = " ".join(f"WHEN {test.sql} THEN {n}" for n, test in enumerate(value.args[:-1:2]))
        sql = f"CASE {whens} ELSE {len(branches) - 1} END" if whens else "0"
        taken = self._rows.frame.numbers(sql, path).item
        branch = cache(lambda n: self._maker(*branches[n]))
        return lambda row: branch(n)(row) if (n := taken(row)) >= 0 else None

    def _coalesce(self, options: Sequence[Expr], path: Path) -> Maker:
        option = cache(lambda n: self._maker(options[n], (*path, *map(is_null, options[:n]))))

        def make(row: int) -> Term | None:
            for n in range(len(options)):
                if term := option(n)(row):
                    return term
            return None

        return make

    def _of_all(self, function: Callable[..., Term | None], makers: list[Maker], skips_nulls: bool) -> Maker:
        if len(makers) > _MOST_ARGUMENTS:
            halves = makers[: len(makers) // 2], makers[len(makers) // 2 :]
            makers = [self._of_all(function, half, skips_nulls) for half in halves]
        steps: dict[int, Step] = {}

        def make(row: int) -> Term | None:
            if row in steps:
                return steps[row]
            args = [term for one in makers if (term := one(row))]
            term = function(*args) if args and (skips_nulls or len(args) == len(makers)) else None
            if term and term.size > _LARGEST:
                term = steps[row] = Step(
                    term.value,
                    term.pasted,
                    term.fragile,
                    term=term,
                    about=self._label,
                    result=self._rows.name,
                )
            return term

        return make


def _function(op: str, value: Expr) -> Callable[..., Term | None] | None:
    match op:
        case "greatest" | "least":
            return lambda *args: apply("MAX" if op == "greatest" else "MIN", *args)
        case "round" | "trunc" | "floor" | "ceil":
            # The type tells the places that are kept, unless they are tens or hundreds.
            negative = _NEGATIVE_PLACES.search(value.sql) if value.sql.startswith(f"CAST({op}(") else None
            places = int(negative[1]) if negative else value.traits.scale or 0
            return lambda term: rounded(op, term, places)
        case "sign":
            return lambda term: apply("SIGN", term if term.value else settled(term))
        case "//":
            return _quotient
        case "%":
            return _remainder
    return (lambda *args: apply(_OPERATORS[op], *args)) if op in _OPERATORS else None


def _quotient(whole: Term, part: Term) -> Term | None:
    exact = apply("/", whole, part)
    return exact and rounded("trunc", exact, 0)


def _remainder(whole: Term, part: Term) -> Term | None:
    """A spreadsheet's MOD has the sign of the divisor, and SQL's that of what is divided."""
    times = _quotient(whole, part)
    taken = times and apply("*", part, times)
    return taken and apply("-", whole, taken)


def _is_plain(inner: Expr, outer: Expr) -> bool:
    """Whether a change of type leaves the number, or the day, as it was."""
    if outer.type == types.DATE:
        return inner.type in (types.DATE, types.NULL)
    return inner.numeric or inner.type in (types.BOOLEAN, types.NULL)


def _are_days(values: Sequence[Expr]) -> bool:
    return all(value.type == types.DATE for value in values)


def _has_dates(value: Expr) -> bool:
    return any(part.type in (types.DATE, types.INSTANT, types.WALL_CLOCK) for part in value.walk())
