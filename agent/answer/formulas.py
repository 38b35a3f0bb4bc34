"""The makeup of an expression, from that of the fields that it reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

from agent.answer import makeup
from agent.answer.makeup import HARMLESS, NULL, Asked, Constant, Makeup, calculated, mixed, number
from agent.engine.sql import types
from agent.engine.sql.expressions import Expr, Field
from agent.errors import Refused
from connectors.core.tables import Unit

_LONGEST_PERIOD = 366
_DATED = (types.DATE, types.INSTANT, types.WALL_CLOCK, types.INTERVAL)
_RESHAPING = ("abs", "round", "trunc", "floor", "ceil")
# Which arguments' text can come out. Of any other function only the first one's can.
_TEXT_OUT = {
    **dict.fromkeys(("text", "concat", "concat_ws", "strftime"), slice(None)),
    **dict.fromkeys(("replace", "regexp_replace", "lpad", "rpad"), slice(0, 3, 2)),
}
_TYPED_TEXT = Constant(None, "the length of text that the SQL made")
_MEASURING_TEXT = ("length", "len", "char_length", "strlen", "strpos", "instr", "levenshtein")


class Formulas:
    def __init__(self, asked: Asked) -> None:
        self.asked = asked
        self.fields: dict[Field, Makeup] = {}
        self._edited: set[makeup.Probe] = set()
        """Text that was joined to, padded or cut by something typed."""

    def field(self, field: Field) -> Makeup:
        if field not in self.fields:
            traits = field.traits
            percentage = traits.unit in (Unit.PERCENT, Unit.POINTS)
            known = makeup.recorded(field.name, evidence=traits.from_evidence, percentage=percentage)
            typed = frozenset(Constant(Fraction(constant)) for constant in traits.constants)
            self.fields[field] = replace(known, terms=typed)
        return self.fields[field]

    def of(self, value: Expr) -> Makeup:
        if value.field:
            return self.field(value.field)
        if value.op == "literal":
            return _literal(value)
        if value.op == "case":
            return self._case(value)
        args = [self.of(arg) for arg in value.args]
        if value.op in ("widen", "exchange"):
            return args[0]
        if value.op in ("coalesce", "greatest", "least"):
            return makeup.choice(value.sql, args)
        if value.type == types.NULL:
            return NULL
        if value.type == types.BOOLEAN or value.op == "sign":
            self._pin(value, args)
            decided = mixed(value.sql, [], args)
            return replace(decided, evidence=True) if value.stage and value.stage.from_evidence else decided
        if value.type in _DATED or (value.numeric and any(arg.type in _DATED for arg in value.args)):
            return self._dated(value, args)
        if not value.numeric:
            return self._text(value, args)
        if all(arg.numeric for arg in value.args):
            return self._arithmetic(value, args)
        return self._from_text(value, args)

    def _case(self, value: Expr) -> Makeup:
        options, tests = [], []
        for test, option in zip(value.args[:-1:2], value.args[1::2], strict=True):
            if not test.constant or "exact(" in test.sql:
                tests.append(self.of(test))
                options.append(self.of(option))
            elif _evaluate(test):
                return makeup.choice(value.sql, [*options, self.of(option)], tests)
        return makeup.choice(value.sql, [*options, self.of(value.args[-1])], tests)

    def _pin(self, test: Expr, args: Sequence[Makeup]) -> None:
        """After `WHERE amount = 4200`, the amount is the typed number."""
        if test.op not in ("=", "in", "in subquery", "IS NOT DISTINCT FROM"):
            return
        typed = {one for arg in args if not arg.measured for one in arg.verbatim if isinstance(one, Fraction)}
        for field in test.fields() if typed - {0, 1} else ():
            if (known := self.field(field)).measured and field.traits.scale is not None:
                self.fields[field] = replace(known, pins=known.pins | typed - {0, 1})

    def _arithmetic(self, value: Expr, args: Sequence[Makeup]) -> Makeup:
        op, first = "*" if value.op == "rates" else value.op, args[0]
        if op in ("+", "-", "*", "/"):
            return calculated(value.sql, op, first, args[1], self.asked)
        if first is NULL:
            return NULL
        if op == "neg":
            negated = calculated(value.sql, "*", first, number(Fraction(-1)), self.asked)
            return replace(first, probe=negated.probe, fixed=negated.fixed, offset=-first.offset)
        if op in _RESHAPING:
            whole = first.fixed is not None and first.fixed >= 0 and first.fixed.denominator == 1
            return first if whole else replace(first, probe=makeup.arbitrary(value.sql), fixed=None)
        if op == "//":
            quotient = calculated(value.sql, "/", first, args[1], self.asked)
            return replace(quotient, probe=makeup.arbitrary(value.sql), fixed=None)
        if op == "pow" and args[1].fixed == 0:
            return number(Fraction(1))
        if op == "pow":
            # A yearly rate is a monthly one to the twelfth power.
            exponent = makeup.settled(makeup.scaling(args[1], 1, first, self.asked))
            return mixed(value.sql, [first, replace(exponent, measured=False)])
        result = makeup.settled(mixed(value.sql, args)) if op == "%" else mixed(value.sql, args)
        if result.measured or result.constants:
            return result
        return replace(result, terms=frozenset([Constant(None, f"{op} of a typed number")]))

    def _dated(self, value: Expr, args: Sequence[Makeup]) -> Makeup:
        """Dates may be typed, but the time between two typed ones is a constant."""
        days = self._in_days(value, args)
        result = mixed(value.sql, [replace(arg, factors=frozenset(), terms=frozenset()) for arg in args])
        result = replace(result, verbatim=frozenset(), pins=frozenset(), multiplier=Fraction(1), amounts=0)
        if days and days is not NULL:
            result = replace(result, probe=days.probe, fixed=days.fixed)
        if not value.numeric:
            return result
        if result.probe[0] == result.probe[1] and result.measured:
            return makeup.made_up(value.sql, [Constant(None, "the time from a date to itself, moved")])
        if result.measured:
            return result
        size = Fraction(_evaluate(value) or 0) if value.constant else result.fixed
        if size is not None and size in HARMLESS:
            return number(size)
        length = None if size is None else abs(size)
        is_period = length is None or length <= _LONGEST_PERIOD
        period = Constant(length, "a number taken from typed dates", "scale" if is_period else "as typed")
        return replace(result if size is None else number(size), factors=frozenset([period]))

    def _in_days(self, value: Expr, args: Sequence[Makeup]) -> Makeup | None:
        if value.type == types.INTERVAL:
            days = value.constant and re.fullmatch(r"(-?\d+) days?", str(_evaluate(value, types.TEXT)))
            return number(Fraction(days[1])) if days else None
        if value.op in ("date +", "date -"):
            return calculated(value.sql, value.op[-1], args[0], args[1], self.asked)
        if re.fullmatch("date_?(diff|sub)", value.op) and str(value.args[0].value).lower() in ("day", "days"):
            return calculated(value.sql, "-", args[2], args[1], self.asked)
        if value.op == "cast" and value.type == types.DATE and value.constant:
            day = _evaluate(value)
            return number(Fraction(day.toordinal())) if isinstance(day, date) else None
        return None

    def _text(self, value: Expr, args: Sequence[Makeup]) -> Makeup:
        """Digits that the SQL puts in a text are typed, should the text be read as a number."""
        out = args[_TEXT_OUT.get(value.op, slice(1))]
        result = replace(makeup.settled(mixed(value.sql, out, args)), verbatim=frozenset())
        if any(not arg.measured or arg.probe in self._edited for arg in args):
            self._edited.add(result.probe)
        return result

    def _from_text(self, value: Expr, args: Sequence[Makeup]) -> Makeup:
        if value.constant and "exact(" not in value.sql:
            return number(Fraction(_evaluate(value) or 0), "spelt as text")
        if value.op in _MEASURING_TEXT:
            if args[0].measured and args[0].probe not in self._edited:
                return mixed(value.sql, args[:1])
            return makeup.made_up(value.sql, [_TYPED_TEXT])
        result = mixed(value.sql, args)
        if result.measured or result.constants or value.args[0].type == types.BOOLEAN:
            return replace(result, verbatim=args[0].verbatim)
        return replace(result, terms=frozenset([Constant(None, "a number spelt as text")]))


def _literal(value: Expr) -> Makeup:
    match typed := value.value:
        case None:
            return NULL
        case Decimal() if typed in HARMLESS or value.traits.constants:
            return number(Fraction(typed))
        case Decimal():
            # The compiler's own, such as the 2 of a median.
            return replace(number(Fraction(typed)), factors=frozenset(), verbatim=frozenset())
        case str():
            sizes = map(Fraction, re.findall(r"(?<![\\\d])[0-9]{1,38}(?:\.[0-9]{1,38})?", typed))
            digits = [Constant(size, "spelt as text") for size in sizes if size]
            return replace(makeup.made_up(value.sql, digits), verbatim=frozenset([typed]))
        case date() if not isinstance(typed, datetime):
            return replace(number(Fraction(typed.toordinal())), factors=frozenset(), verbatim=frozenset())
    return makeup.made_up(value.sql, ())


def _evaluate(value: Expr, type: str = "") -> "int | Decimal | None":
    """The value of a constant. One that fails is in a branch that no row took."""
    try:
        return types.evaluate(f"CAST({value.sql} AS {type})" if type else value.sql)  # type: ignore[no-any-return]
    except Refused:
        return None
