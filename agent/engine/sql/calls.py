"""Calls that read many rows: aggregates and window functions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent.engine.records import Precision
from agent.engine.sql.expressions import Field

MIXED = "|"
"""Stands between the codes of a group whose amounts are in more than one currency."""

PICKS = ("first", "last", "lag", "lead", "first_value", "last_value", "nth_value")
"""Functions whose value is that of one row."""
RANKS = ("row_number", "rank", "dense_rank", "ntile")


def told_apart(field: Field) -> str:
    """SQL to sort or group by. Totals that differ only by the drift of their quotients are the same."""
    drifted = field.traits.precision is Precision.DRIFTED
    return f"CAST(round({field.name}, 12) AS {field.traits.type})" if drifted else field.name


@dataclass(frozen=True)
class Key:
    field: Field
    descending: bool = False
    nulls_first: bool = False

    @classmethod
    def of(cls, field: Field, term: exp.Ordered) -> "Key":
        """The field, in the direction that a term of an ORDER BY gives."""
        return cls(field, bool(term.args.get("desc")), bool(term.args.get("nulls_first")))

    def sql(self) -> str:
        return " ".join(self.parts())

    def parts(self) -> tuple[str, str]:
        """The value, and its direction."""
        direction = "DESC" if self.descending else "ASC"
        return told_apart(self.field), f"{direction} NULLS {'FIRST' if self.nulls_first else 'LAST'}"


def order_by(keys: Sequence[Key], ties: Iterable[Field] = ()) -> str:
    terms = [key.sql() for key in (*keys, *map(Key, ties))]
    return f"ORDER BY {', '.join(terms)}" if terms else ""


@dataclass(frozen=True)
class Over:
    partition: tuple[Field, ...] = ()
    order: tuple[Key, ...] = ()
    frame: str = ""

    def sql(self, ties: Iterable[Field] = (), *, as_one_key: bool = False) -> str:
        partition = f"PARTITION BY {', '.join(map(told_apart, self.partition))}" if self.partition else ""
        if as_one_key:
            keys = (key.parts() for key in (*self.order, *map(Key, ties)))
            arguments = ", ".join(f"{value}, '{direction}'" for value, direction in keys)
            return f"OVER ({partition} ORDER BY create_sort_key({arguments}))"
        return f"OVER ({partition} {order_by(self.order, ties)} {self.frame})"


@dataclass(frozen=True)
class Call:
    function: str
    value: Field | None = None
    option: str = ""
    """A constant argument, as SQL: the offset of lag, the separator of string_agg."""
    where: Field | None = None
    distinct: bool = False
    ignore_nulls: bool = False
    order: tuple[Key, ...] = ()
    over: Over | None = None
    of_rows: bool = False
    """Whether its records are the rows that it reads, and not what `value` was made from."""
    formula: str = ""
    """The call as the SQL wrote it."""

    def fields(self) -> list[Field]:
        over = self.over or Over()
        keys = [key.field for key in (*self.order, *over.order)]
        return [field for field in (self.value, self.where, *over.partition, *keys) if field]

    def window(self, ids: Sequence[Field]) -> str:
        """The OVER clause. Ties are broken only where their order shows: rank() treats them alike."""
        if not self.over:
            return ""
        by_position = self.function in ("lag", "lead", "row_number", "ntile") or self.over.frame.startswith(
            "ROWS"
        )
        # Given one key, DuckDB finds each partition's first rows without sorting the rest.
        return self.over.sql(ids if by_position else (), as_one_key=self.function == "row_number")

    def quick_currency(self, *, single: bool) -> str:
        """A group's currency if all its rows have the same, whichever of them the amount is taken from."""
        assert self.value
        code = self.value.name
        if single:
            return f"any_value({code})"
        # Half the work of comparing the least code with the greatest.
        hashed = f"CASE WHEN {code} IS NOT NULL THEN hash({code}) END"
        return f"CASE WHEN bit_and({hashed}) <> bit_or({hashed}) THEN '{MIXED}' ELSE any_value({code}) END"

    def sql(self, ids: Sequence[Field], value: str | None = None) -> str:
        """`ids` are those of the rows that it reads. A trace passes `value` to ask which row was picked."""
        value = value or (self.value.name if self.value else "")
        if self.distinct and self.value:
            value = told_apart(self.value)
        tail = (f" FILTER (WHERE {self.where.name}) " if self.where else " ") + self.window(ids)
        match self.function:
            case "currency":
                low, high = f"min({value}){tail}", f"max({value}){tail}"
                # With no amount to go by, it is the currency of the other rows, if they have just one.
                least, most = (f"{side}({value}) {self.window(ids)}" for side in ("min", "max"))
                one = f"coalesce({low}, CASE WHEN {least} = {most} THEN {least} END)"
                return f"CASE WHEN {low} <> {high} THEN {low} || '{MIXED}' || {high} ELSE {one} END"
            case "key":
                return f"min({value})"
            case "lower_median":
                return f"quantile_disc({value}, 0.5){tail}"
            case "upper_median":
                return f"-(quantile_disc(-{value}, 0.5){tail})"
        arguments = ", ".join(part for part in (value, self.option) if part)
        if self.function in ("first", "last", "string_agg"):
            arguments += " " + order_by(self.order, [self.value] if self.distinct and self.value else ids)
        elif self.over and self.function.endswith("_value"):
            # Inside the call, since a tie-breaker in the window would move the edges of its frame.
            arguments += " " + order_by(self.over.order, ids)
        arguments = "DISTINCT " * self.distinct + arguments + " IGNORE NULLS" * self.ignore_nulls
        sql = f"{self.function}({arguments}){tail}"
        if self.function == "sum" and self.value and not self.value.traits.scale:
            return f"CAST({sql} AS DECIMAL(38,0))"
        return sql
