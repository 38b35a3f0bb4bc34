"""Compiles `convert` to one exact formula, and to the reason why a row cannot be converted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlglot import exp

from agent.engine.records import Concern, Precision
from agent.engine.sql import choices, types
from agent.engine.sql.arithmetic import calculate, number
from agent.engine.sql.dialect import unsupported, written
from agent.engine.sql.exchange import arguments
from agent.engine.sql.exchange.arguments import Arguments
from agent.engine.sql.exchange.lookup import CARRIED_DAYS, RateLookup, RateTable, plain, quoted, tidy_code
from agent.engine.sql.expressions import Expr, Traits, any_of, condition, is_present, literal, quote
from agent.engine.sql.guard import Guard
from agent.engine.sql.rows import union
from agent.errors import Refused
from connectors.core.standard import EXCHANGE_RATES
from connectors.core.tables import Unit

if TYPE_CHECKING:
    from agent.engine.sql.scalars import Scalars

TARGET = "the target of convert"
"""The label of a currency that `convert` gave."""

_Fault = tuple[str, str]
"""SQL for when a row cannot be converted, and for the text that says why."""
_STATE_IT = "as in convert(amount, 'EUR', 'USD', date)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Conversion(Expr):
    target: str
    exchanged: Expr
    """Whether the row takes a rate."""
    fault: Expr
    """Why the row cannot be converted, or NULL if it can."""
    quote: Expr
    """The rates that the row takes, in words."""
    dated: Expr
    """Their date. A record's own rate has none."""
    rates: str
    """Where they are from: a rate table, or the SQL for a record's own. Empty if no row can take one."""


def translate(scalars: "Scalars", node: exp.Expr) -> Expr:
    if isinstance(node.find_ancestor(exp.Join, exp.Query), exp.Join):
        unsupported(node, "Convert in a CTE, and join that.")
    given = arguments.read(node, scalars.value)
    amount, target = number(given.amount, "convert"), given.target
    known = amount.traits.currency
    stated = given.currency and tidy_code(given.currency)
    if not (known or stated or given.rate):
        raise Refused(f"In {written(node)[:160]}, the amount's currency is not known. State it, {_STATE_IT}.")
    code = _code(stated, known)
    faults = [_disagreement(stated, known)] if stated and known else []

    reads = [amount, code, *([known] if known else [])]
    rates, words, dated = given.rate_written, literal(None), literal(None)
    if given.rate:
        rate = plain(number(given.rate, "The rate of convert"))
        if rate.constant and not code.constant:
            raise Refused(
                f"In {written(node)[:160]}, one rate cannot serve every currency. Say which it is for: "
                f"rate := CASE currency WHEN 'EUR' THEN {given.rate_written} END."
            )
        value, reads = calculate("*", amount, rate), [*reads, rate]
        words = quoted(code, rate, literal(target))
        faults += _own_faults(code, rate, given)
    elif code.value == target:
        value = rate = amount
    else:
        assert given.day
        rows, table = scalars.rows, _table(scalars, given)
        keys = rows.define(code, "currency"), rows.define(given.day, "date")
        lookup = rows.stage = RateLookup(rows.stage, *keys, target, table)
        value, rate = _at_rates(amount, lookup.found), lookup.found["times"]
        rates, words, dated = table.title, lookup.found["quote"], lookup.found["date"]
        reads += [*lookup.found.values(), lookup.day.ref()]
        faults += _table_faults(code, lookup)

    exchanged = condition("is", "coalesce({} <> {} AND {} <> 0, false)", code, literal(target), amount)
    chosen = choices.case([(exchanged, value)], amount)
    traits = Traits(
        chosen.type,
        Unit.MONEY,
        chosen.traits.precision,
        currency=replace(literal(target), label=TARGET),
        caveat=amount.traits.caveat,
        grains=amount.traits.grains,
        from_evidence=amount.traits.from_evidence or rate.traits.from_evidence,
        constants=amount.traits.constants | rate.traits.constants,
    )
    whens = " ".join(f"WHEN {when} THEN {why}" for when, why in faults)
    sql = f"(CASE WHEN {amount.sql} <> 0 THEN CASE {whens} END END)" if faults else "CAST(NULL AS VARCHAR)"
    conversion = Conversion(
        chosen.op,
        chosen.sql,
        traits,
        chosen.args,
        target=target,
        exchanged=exchanged,
        fault=Expr("fault", sql, Traits(types.TEXT), tuple(reads)),
        quote=words,
        dated=dated,
        rates=rates,
    )
    field = scalars.rows.define(conversion, written(node))
    if given.rate and _is_borrowed(given.rate, amount):
        message = (
            f"The rate {given.rate_written[:80]} is not from the amount's own record, so nothing checks "
            f"that it leads from the amount's currency to {target}. For a table of rates, write "
            f"convert(amount, '{target}', date, rates := 'source.table')."
        )
        scalars.rows.stage.guards.append(Guard("SELECT 1", (), message, Concern.CURRENCY, about=field))
    return field.ref()


def _is_borrowed(rate: Expr, amount: Expr) -> bool:
    """Whether a join or a subquery supplied the rate. A typed one has to be shown as an assumption anyway."""
    ids, own = ({id for grain in value.traits.grains for id in grain} for value in (rate, amount))
    typed = not ids and (rate.traits.constants or not rate.traits.from_evidence)
    return not (typed or ids & own)


def _code(stated: Expr | None, known: Expr | None) -> Expr:
    """Each row's currency, which is empty where it is not known."""
    code = stated or known or literal("")
    if isinstance(code.value, str):
        return code
    codes = [one for one in (stated, known) if one]
    sql = ", ".join(f"nullif({one.sql}, '')" for one in codes)
    return Expr("code", f"coalesce({sql}, '')", Traits(types.TEXT), tuple(codes))


def _table(scalars: "Scalars", given: Arguments) -> RateTable:
    compiler = scalars.compiler
    source, _, name = (given.rates or "").rpartition(".")
    if given.rates is None:
        source, name = arguments.only_source(given.sources), EXCHANGE_RATES.name
    elif not source and name in compiler.ctes:
        return RateTable.of(name, union([compiler.ctes[name]]))
    elif not source:
        source, name = name, EXCHANGE_RATES.name
    return RateTable.of(f"{source}.{name}", compiler.table(source, name))


def _at_rates(amount: Expr, found: Mapping[str, Expr]) -> Expr:
    """Its SQL is one quotient for every row. Its arguments are the steps that a row takes, for its trace."""

    def product(*names: str) -> Expr:
        both = calculate("*", *(choices.coalesce([found[name], literal(1)]) for name in names))
        # As one operand, it spares the slow exact division a step.
        return replace(both, op="rates") if both.traits.precision is Precision.EXACT else both

    def step(before: Expr, label: str, *names: str) -> list[tuple[Expr, Expr]]:
        rates = [replace(found[name], label=label) for name in names]
        return [(is_present(rate), calculate(op, before, rate)) for op, rate in zip("*/", rates, strict=True)]

    times, over = product("first_times", "times"), product("first_over", "over")
    value = calculate("/", calculate("*", amount, times), over)
    halfway = choices.case(step(amount, "first rate", "first_times", "first_over"), amount)
    multiplied, (_, divided) = step(halfway, "rate", "times", "over")
    shown = {
        "steps": choices.case([multiplied], divided),
        "quotation": found["quote"],
        "its date": found["date"],
    }
    args = tuple(replace(part, label=label) for label, part in shown.items())
    return Expr("exchange", value.sql, value.traits, args, label="{}, at {} on {}".format(*shown))


def _disagreement(stated: Expr, known: Expr) -> _Fault:
    differ = f"{stated.sql} <> '' AND {known.sql} <> '' AND {stated.sql} <> {known.sql}"
    return differ, _text(["The SQL says that an amount is in ", stated, ", but it is in ", known, "."])


def _own_faults(code: Expr, rate: Expr, given: Arguments) -> list[_Fault]:
    name, same = given.rate_written[:80], f"{code.sql} = {quote(given.target)}"
    subject = f"CASE WHEN {code.sql} = '' THEN 'An amount' ELSE 'An amount in ' || {code.sql} END || "
    return [
        (
            f"{same} AND {rate.sql} NOT IN (0, 1)",
            subject + _text([f" has {name} = ", rate, f", so that is not a rate into {given.target}."]),
        ),
        (same, "NULL"),
        (f"{rate.sql} IS NULL", subject + _text([f" has no rate in {name}."])),
        (f"{rate.sql} <= 0", subject + _text([f" has {name} = ", rate, ", and a rate must be above zero."])),
    ]


def _table_faults(code: Expr, lookup: RateLookup) -> list[_Fault]:
    found, day, title = lookup.found, lookup.day.ref(), lookup.table.title
    wanted: list[str | Expr] = [" from ", code, f" to {lookup.target} for ", day]
    until = f"coalesce({found['end'].sql}, {found['date'].sql} + {CARRIED_DAYS + 1})"
    legs = (found[name] for name in ("first_times", "first_over", "times", "over"))
    rule = f". A rate with no end_date stands for its day and the {CARRIED_DAYS} after it."
    return [
        (f"{code.sql} = {quote(lookup.target)}", "NULL"),
        (f"{code.sql} = ''", _text([f"An amount has no currency. If it is known, state it, {_STATE_IT}."])),
        (f"{day.sql} IS NULL", _text(["An amount in ", code, " has no date to find a rate for."])),
        (
            f"{found['covered'].sql} > {day.sql}",
            _text([f"{title} has rates whose periods overlap, so none is certain", *wanted, "."]),
        ),
        (f"({day.sql} < {until}) IS NOT TRUE", _text([f"{title} has no rate", *wanted, rule])),
        (f"{found['equals'].sql} > 1", _text([f"{title} has more than one rate", *wanted, "."])),
        (
            any_of(condition("is", "{} <= 0", leg) for leg in legs).sql,
            _text([f"{title} has a rate that is not above zero", *wanted, ": ", found["quote"], "."]),
        ),
    ]


def _text(pieces: Sequence[str | Expr]) -> str:
    sql = (quote(one) if isinstance(one, str) else f"left(CAST({one.sql} AS VARCHAR), 80)" for one in pieces)
    return f"concat({', '.join(sql)})"
