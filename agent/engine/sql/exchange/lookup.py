"""Finds each row's rate in a rate table.

The table is first turned into one way from each currency to the target for each date that has any. A row then
takes the latest of its currency, so the join never repeats it, and costs a sort and not rows times rates.
"""

from dataclasses import dataclass

from agent.engine.sql import choices, functions, types
from agent.engine.sql.arithmetic import number
from agent.engine.sql.calls import Call, Key, Over
from agent.engine.sql.expressions import (
    Expr,
    Field,
    Traits,
    all_of,
    condition,
    is_present,
    literal,
    quote,
    widen,
)
from agent.engine.sql.rows import Relation, Rows, union
from agent.engine.sql.stages import Join, Sort, Stage
from agent.errors import Refused
from connectors.core.standard import EXCHANGE_RATES
from connectors.core.tables import Unit

CARRIED_DAYS = 7
"""A day's rate stands for this many days after it: past any run of holidays, and well short of a month."""
QUOTES_JOINED_BY = " and "

_EARLIER = "RANGE BETWEEN UNBOUNDED PRECEDING AND INTERVAL 1 DAY PRECEDING"


@dataclass(frozen=True)
class RateTable:
    title: str
    stage: Stage
    columns: dict[str, Field]

    @classmethod
    def of(cls, title: str, relation: Relation) -> "RateTable":
        columns = {name.lower(): field for name, field in relation.columns}
        if missing := [column.name for column in EXCHANGE_RATES.required if column.name not in columns]:
            raise Refused(
                f"{title} is not a rate table, as it lacks {', '.join(missing)}. One has date, "
                "from_currency, to_currency and rate (units of to_currency for one of from_currency)."
            )
        return cls(title, relation.stage, columns)


class RateLookup(Join):
    """Puts beside each row the latest way, if any, from its currency to the target."""

    def __init__(self, rows: Stage, code: Field, day: Field, target: str, table: RateTable) -> None:
        ways = _best(_ways(_tidied(table), target))
        self.found = _refs(ways)
        self.code, self.day, self.target, self.table = code, day, target, table
        ends = (code.ref(), self.found["start"], day.ref(), self.found["date"])
        super().__init__("LOOKUP", rows, ways.stage, condition("is", "{} = {} AND {} >= {}", *ends))

    def clauses(self) -> str:
        return f"FROM {self.left.name} ASOF LEFT JOIN {self.right.name} ON {self.test.sql}"


def tidy_code(code: Expr) -> Expr:
    if isinstance(code.value, str):
        return literal(code.value.strip().upper())
    return functions.call("upper", [functions.call("trim", [functions.cast(code, types.TEXT)])])


def plain(rate: Expr) -> Expr:
    """A file's reader may have taken a column of rates for amounts."""
    return rate.but(unit=Unit.NUMBER, currency=None, caveat=None, grains=(), converted=False)


def quoted(start: Expr, rate: Expr, finish: Expr) -> Expr:
    """A rate in words that leave no doubt which way round it is: 1 EUR = 1.0811 USD."""
    digits = f"rtrim(rtrim(CAST({rate.sql} AS VARCHAR), '0'), '.')" if rate.traits.scale else rate.sql
    sql = f"('1 ' || coalesce(nullif({start.sql}, ''), 'unit') || ' = ' || {digits} || ' ' || {finish.sql})"
    return Expr("quote", sql, Traits(types.TEXT), (start, rate, finish))


def _tidied(table: RateTable) -> Relation:
    given = {name: field.ref(name) for name, field in table.columns.items()}
    start, finish = tidy_code(given["from_currency"]), tidy_code(given["to_currency"])
    rate = plain(number(given["rate"], f"{table.title}.rate"))
    rows = Rows(table.stage)
    rows.where(is_present(rate))
    rates = _select(
        rows,
        start=start,
        finish=finish,
        rate=rate,
        date=functions.cast(given["date"], types.DATE),
        end=functions.cast(given.get("end_date", literal(None)), types.DATE),
        quote=quoted(start, rate, finish),
    )
    return _renumbered(rates)


def _ways(rates: Relation, target: str) -> Relation:
    """Each rate into the target, either way round; and each pair of one date through a third currency."""
    nothing = literal(None)
    alone = _steps(rates, into=target)
    only = _refs(alone)
    direct = _select(Rows(alone.stage), **only, first_times=nothing, first_over=nothing)

    before, after = _steps(rates), _steps(rates, into=target)
    first, last = _refs(before), _refs(after)
    meet = condition(
        "is",
        "{} = {} AND {} = {} AND {} IS NOT DISTINCT FROM {}",
        *(first["finish"], last["start"], first["date"], last["date"], first["end"], last["end"]),
    )
    both = (first["quote"], last["quote"])
    quotes = f"({both[0].sql} || {quote(QUOTES_JOINED_BY)} || {both[1].sql})"
    ranks = (first["rank"], last["rank"])
    changes = {
        "start": first["start"],
        "date": choices.extreme("least", [first["date"], last["date"]]),  # the same, but traced to both
        "quote": Expr("quote", quotes, Traits(types.TEXT), both),
        "rank": Expr("rank", f"(2 + 2 * {ranks[0].sql} + {ranks[1].sql})", Traits(types.WHOLE), ranks),
    }
    pairs = Rows(Join("INNER", before.stage, after.stage, meet))
    crossed = _select(pairs, **last | changes, first_times=first["times"], first_over=first["over"])
    return union([direct, crossed])


def _steps(rates: Relation, into: str | None = None) -> Relation:
    """Each rate as it is quoted, to multiply by, and turned round, to divide by. One over it would round."""
    sides = []
    for rank, (start, finish) in enumerate([("start", "finish"), ("finish", "start")]):
        copy = union([rates])
        rows, given = Rows(copy.stage), _refs(copy)
        arrives = [condition("is", "{} = {}", given[finish], literal(into))] if into else []
        rows.where(all_of([condition("is", "{} <> {}", given[start], given[finish]), *arrives]))
        rate, nothing = given.pop("rate"), literal(None)
        turned = {"start": given[start], "finish": given[finish], "rank": literal(rank)}
        times, over = (nothing, rate) if rank else (rate, nothing)
        sides.append(_select(rows, **given | turned, times=times, over=over))
    return union(sides)


def _best(ways: Relation) -> Relation:
    """For each currency and date, the shortest way, with what it takes to tell if another rivals it."""
    rows, given = Rows(ways.stage), dict(ways.columns)
    start, date, rank = given["start"], given["date"], given["rank"]
    place, equals = Field("place", Traits(types.WHOLE)), Field("equals", Traits(types.WHOLE))
    covered = Field("covered", Traits(types.DATE))
    rows.window(Call("row_number", over=Over((start, date), (Key(rank),))), place)
    rows.window(Call("count", over=Over((start, date, rank))), equals)
    rows.window(Call("max", given["end"], over=Over((start,), (Key(date),), _EARLIER)), covered)
    rows.where(condition("is", "{} = 1", place.ref()))
    return _renumbered(Relation(rows.stage, (*ways.columns, ("equals", equals), ("covered", covered))))


def _renumbered(relation: Relation) -> Relation:
    """The same rows under one id. An unpivoted table has one a currency, and each copy repeats them."""
    stage = Sort(relation.stage, ())
    stage.labels = ()
    return Relation(stage, relation.columns)


def _select(rows: Rows, **values: Expr) -> Relation:
    typed = {name: widen(v, types.WHOLE) if v.type == types.NULL else v for name, v in values.items()}
    columns = tuple((name, rows.define(value, name)) for name, value in typed.items())
    return Relation(rows.stage, columns)


def _refs(relation: Relation) -> dict[str, Expr]:
    return {name: field.ref() for name, field in relation.columns}
