"""The scalar functions that a query may call. Whatever is not listed here is refused."""

import difflib
import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from agent.engine.records import QUOTIENT_PLACES, Precision
from agent.engine.sql import choices, types
from agent.engine.sql.arithmetic import calculate, round_to, settled, without_drift
from agent.engine.sql.expressions import (
    Expr,
    Traits,
    condition,
    derived,
    literal,
    quote,
    type_of,
    typed,
    widen,
)
from agent.errors import Refused
from connectors.core.tables import Unit

_TEXT = """
    char_length concat concat_ws contains ends_with instr json_extract_string json_valid lcase left len length
    levenshtein lower lpad ltrim md5 prefix regexp_extract regexp_full_match regexp_matches regexp_replace
    replace reverse right rpad rtrim sha256 split_part starts_with strip_accents strlen strpos substr
    substring suffix trim ucase upper"""
_DATE_PARTS = """
    date_part datepart day dayofmonth dayofweek dayofyear hour isodow isoyear minute month quarter week
    weekday weekofyear year yearweek"""
_DATES = """
    date_diff datediff date_sub datesub dayname epoch_ms last_day make_date monthname strftime strptime
    timezone to_days to_months to_timestamp to_weeks to_years try_strptime"""
# These read nothing but their arguments, and DuckDB computes them exactly.
_AS_THEY_ARE = frozenset(f"{_TEXT} {_DATE_PARTS} {_DATES}".split())
_FORMULAS = {"abs": "abs", "sqrt": "sqrt", "ln": "ln", "exp": "exp", "pow": "pow", "power": "pow", "mod": "%"}
_ROUNDING = {"round": "round", "trunc": "trunc", "floor": "floor", "ceil": "ceil", "ceiling": "ceil"}
_FORMS = {
    **dict.fromkeys(("abs", "sign", "sqrt", "ln", "exp", "floor", "ceil", "ceiling"), "number"),
    **dict.fromkeys(("coalesce", "ifnull", "greatest", "least", "nullif", "pow", "power", "mod"), "a, b"),
    **dict.fromkeys(("round", "trunc"), "number, places"),
    "if": "test, then, otherwise",
    "date": "value",
    "date_add": "day, INTERVAL 1 MONTH",
    "date_trunc": "'month', day",
}
_OVER_A_WINDOW = (
    "row_number",
    "rank",
    "dense_rank",
    "ntile",
    "lag",
    "lead",
    "first_value",
    "last_value",
    "nth_value",
)
_WHOLE_DAYS = ("day", "week", "month", "quarter", "year")
_MAX_PADDING = 1000

_REWRITES = {
    r"random|uuid.*|gen_random_uuid|setseed": "A result must be repeatable, so nothing may be random.",
    r"(try_)?convert_.*|try_convert|.*_convert|(fx|exchange)(_rate)?|to_(usd|eur|gbp|currency)": (
        "To change currency, write convert(amount, 'USD', date)."
    ),
    r"age|ago|epoch": "Use date_diff('day', a, b).",
    r"printf|format.*": "Numbers are formatted when they are shown. To pad a label, use lpad.",
    r"(quantile|percentile).*": "Use median, or rank the rows with row_number().",
    r"percent_rank": "Write (rank() OVER (...) - 1) / (count(*) OVER () - 1).",
    r"cume_dist": "Write count(*) OVER (ORDER BY ...) / count(*) OVER ().",
    r"grouping.*": "It needs GROUP BY ROLLUP, CUBE or GROUPING SETS.",
    r"columns": "Name each column, or write * EXCLUDE (...).",
    r"mode": "Count each value, then ORDER BY the count DESC LIMIT 1.",
    r"corr|covar_.*|regr_.*": "Write it from sum(x), sum(y), sum(x * y), sum(x * x) and count(*).",
    r"product": "Write exp(sum(ln(x))), which is approximate.",
    r"log|log2|log10": "Write ln(x) / ln(base).",
    r"to_char|date_format": "Use strftime(day, '%Y-%m').",
    r"dateadd": "Write day + INTERVAL 1 MONTH.",
    r"time_bucket": "Use date_trunc.",
    r"nvl|isnull|iff|iif": "Use coalesce or CASE.",
    r"(list|array|struct|map).*|string_split": "Lists cannot be traced. Use rows, or split_part.",
    r"unnest|generate_series|range": "For a spine, write FROM generate_series(first, last, step) AS s(name).",
    r"read_.*|.*_scan|glob|getenv|current_setting|duckdb_.*|pragma_.*|query.*": (
        "A query reads only source.table and earlier results: no files, network or settings."
    ),
}


def check_name(name: str) -> None:
    """Refuse a function that is known to have no place here, and say what to write in its stead."""
    for names, rewrite in _REWRITES.items():
        if re.fullmatch(names, name) and name not in _AS_THEY_ARE:
            raise Refused(f"The function {name} is not allowed. {rewrite}")


def call(name: str, args: Sequence[Expr]) -> Expr:
    match name, args:
        case ("coalesce" | "ifnull", [_, *_]):
            return choices.coalesce(args)
        case ("greatest" | "least", [_, *_]):
            return choices.extreme(name, args)
        case ("nullif", [value, other]):
            return choices.nullif(value, other)
        case ("if", [test, then, otherwise]):
            return choices.case([(test, then)], otherwise)
        case ("date", [value]):
            return cast(value, types.DATE)
        case ("date_add", [day, step]):
            return operate("+", day, step)
        case ("date_trunc" | "datetrunc", [unit, value]):
            return _date_trunc(unit, value)
        case ("sign", [value]) if value.numeric:
            above, below = (choices.compare(op, value, literal(0)).sql for op in "><")
            return Expr(
                name,
                f"(CAST({above} AS BIGINT) - CAST({below} AS BIGINT))",
                derived(types.WHOLE, args),
                (value,),
            )
        case ("error", [message]):
            return Expr("error", f"error({message.sql})", Traits(types.NULL), (message,))
        case (_, [value]) if name in _ROUNDING:
            return round_to(_ROUNDING[name], value)
        case ("round" | "trunc", [value, places]):
            return round_to(name, value, whole_number(places, f"The places of {name}", -38, 38))
        case ("abs" | "sqrt" | "ln" | "exp", [_]) | ("pow" | "power" | "mod", [_, _]):
            return calculate(_FORMULAS[name], *args)
        case ("lpad" | "rpad", [_, width, _]):
            whole_number(width, f"The width of {name}", 0, _MAX_PADDING)
    if name not in _AS_THEY_ARE:
        raise _unknown(name, len(args))
    args = [widen(arg, types.WHOLE) if arg.type == types.decimal(0) else arg for arg in args]
    value = apply(name, lambda sql: f'"{name}"({", ".join(sql)})', args)
    return value.but(unit=Unit.LABEL) if name in _DATE_PARTS.split() else value


def _unknown(name: str, count: int) -> Refused:
    if name in _OVER_A_WINDOW:
        return Refused(f"{name} needs a window. Add OVER (ORDER BY ...).")
    if form := _FORMS.get(name):
        return Refused(f"{name} does not take {count} argument(s) of this kind. Write {name}({form}).")
    close = difflib.get_close_matches(name, sorted({*_AS_THEY_ARE, *_FORMS}), n=3)
    hint = f"Did you mean {' or '.join(close)}? Otherwise write" if close else "Write"
    return Refused(
        f"There is no function {name} here. {hint} it with operators, CASE, and the usual functions of "
        "text and dates."
    )


def apply(op: str, write: Callable[[list[str]], str], args: Sequence[Expr]) -> Expr:
    """An operation that is left to DuckDB, so long as its type is one that can be held exactly."""
    type = type_of(args, write)
    sql = f"({write([arg.sql for arg in args])})"
    if type in ("DOUBLE", "FLOAT"):
        raise Refused(f"{op} would give a floating-point number here, which is not exact.")
    if type.endswith("]") or "(" in type.removeprefix("DECIMAL("):
        raise Refused(f"{op} would give a list or a struct here, which cannot be traced.")
    return _noted(Expr(op, sql, derived(type, args), tuple(args)))


def operate(op: str, left: Expr, right: Expr) -> Expr:
    """An arithmetic operator, on numbers or on dates and intervals."""
    in_time = (types.DATE, types.INSTANT, types.WALL_CLOCK, types.INTERVAL)
    if left.type not in in_time and right.type not in in_time:
        return calculate(op, left, right)
    args = [widen(arg, "INTEGER") if arg.traits.scale == 0 else arg for arg in (left, right)]
    value = apply(f"date {op}", lambda sql: f"{sql[0]} {op} {sql[1]}", args)
    step = right if left.type == types.DATE else left
    # DuckDB turns a date plus a month into a timestamp.
    if types.DATE in (left.type, right.type) and is_whole_days(step):
        return widen(value, types.DATE)
    return value


def is_whole_days(step: Expr) -> bool:
    """Whether an interval is certain to hold no hours."""
    for node in step.walk():
        if node.type == types.INTERVAL and (
            node.op in ("ref", "date /") or (node.op == "date -" and node.args[0].type != types.INTERVAL)
        ):
            return False
        if isinstance(node.value, str) and re.search(r"(?i)hour|min|sec|\d\s*[hms]\b|[:.]", node.value):
            return False
    return step.type == types.INTERVAL


def interval(amount: Expr, unit: str) -> Expr:
    if not unit:
        return cast(amount, types.INTERVAL)
    text = apply(
        "interval", lambda sql: f"{sql[0]} || ' ' || {sql[1]}", [cast(amount, types.TEXT), literal(unit)]
    )
    return cast(text, types.INTERVAL)


def cast(value: Expr, type: str, *, lenient: bool = False) -> Expr:
    """`type` is DuckDB's name for it, or just DECIMAL for a number with all the places that it needs."""
    read = value.sql
    if type == "DECIMAL":
        if value.numeric:
            return value
        if isinstance(value.value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value.value):
            return literal(Decimal(value.value))
        type = types.decimal(QUOTIENT_PLACES)
        read = _unrounded(value, type) if value.type == types.TEXT else read
    if value.type == type:
        return value
    verb = "TRY_CAST" if lenient else "CAST"
    places = types.scale(type)
    if type == types.TEXT and value.traits.precision >= Precision.ROUNDED:
        return apply(
            "cast",
            lambda sql: f"rtrim(rtrim(CAST({sql[0]} AS VARCHAR), '0'), '.')",
            [widen(without_drift(value), types.decimal(QUOTIENT_PLACES))],
        )
    if places is None:
        return apply("cast", lambda sql: f"{verb}({sql[0]} AS {type})", [value])
    if lenient and value.numeric:
        fits = condition("is", f"TRY_CAST({{}} AS {type}) IS NOT NULL", value)
        value = choices.case([(fits, value)], literal(None))
    type = types.decimal(places) if type.startswith("DECIMAL") or "HUGE" in type else types.WHOLE
    if not value.numeric:
        number = Expr("cast", f"{verb}({read} AS {type})", derived(type, [value]), (value,))
        return _noted(number)
    if places >= (value.traits.scale or 0):
        return widen(value, type)
    precision = Precision.APPROXIMATE if value.traits.precision is Precision.APPROXIMATE else Precision.EXACT
    traits = value.traits.but(type=type, precision=precision)
    return Expr("round", f"{verb}({settled(value, places)} AS {type})", traits, (value,))


def _unrounded(text: Expr, type: str) -> str:
    """SQL for the text, or an error if it is a number with more places than the type, which nobody chose."""
    long = quote(rf"^\s*[-+]?\d*\.\d{{{types.scale(type)}}}\d*[1-9]0*\s*$")
    fine = types.decimal(2 * QUOTIENT_PLACES)
    small = f"TRY_CAST({text.sql} AS {fine}) <> TRY_CAST(TRY_CAST({text.sql} AS {type}) AS {fine})"
    lost = f"regexp_matches({text.sql}, {long}) OR ({text.sql} ILIKE '%e-%' AND {small})"
    why = quote(f" has more than {types.scale(type)} places. Say how many to keep, as in DECIMAL(38, 24).")
    return f"CASE WHEN {lost} THEN error({text.sql} || {why}) ELSE {text.sql} END"


def whole_number(value: Expr, what: str, lowest: int, highest: int) -> int:
    if not isinstance(value.value, Decimal) or value.traits.scale or not lowest <= value.value <= highest:
        raise Refused(f"{what} must be a whole number from {lowest:,} to {highest:,}, written as such.")
    return int(value.value)


def _date_trunc(unit: Expr, value: Expr) -> Expr:
    if isinstance(value.value, str):
        value = cast(value, types.DATE)
    cut = apply("date_trunc", lambda sql: f"date_trunc({sql[0]}, {sql[1]})", [unit, value])
    # The first of the month is a date, whatever it was cut from.
    if isinstance(unit.value, str) and unit.value.lower().removesuffix("s") in _WHOLE_DAYS:
        return widen(cut, types.DATE)
    return cut


def _noted(value: Expr) -> Expr:
    """A number made of constants alone counts as typed, however it was spelt: length('four')."""
    if not (value.constant and value.numeric) or "exact(" in value.sql:
        return value
    number = types.evaluate(value.sql)
    return value.but(constants=typed(Decimal(number or 0)))
