"""Expressions that read many rows: aggregates and window functions."""

from dataclasses import dataclass, replace
from fractions import Fraction

from tests.engine.properties.oracle import NULL, SETTLED, Value, sources_of
from tests.engine.properties.terms import NUMBER, Key, Term, calculate, furthest, listed, one_of, quotient


def aggregate(function, term=None, *, where=None, distinct=False):
    """count, sum, avg, median, min or max, of a group's rows."""
    sql = f"{function}({'DISTINCT ' * distinct}{term.sql if term else '*'})"
    sql += f" FILTER (WHERE {where.sql})" if where else ""

    def evaluate(group):
        run = group.run
        pairs = [(row, term(row) if term else Value(True)) for row in group.members]
        pairs = [(row, value) for row, value in pairs if not where or where(row).true]
        rows, values = ([pair[side] for pair in pairs if pair[1].true is not None] for side in (0, 1))
        sources = sources_of(values)
        if distinct or function == "median":
            runs = run.in_order(rows, [Key(term)])
            values = [term(row) for tied in runs for row in (tied[:1] if distinct else tied)]
        if distinct and term.rounded:  # They are told apart, and so added, at 12 places.
            values = [replace(value, slack=value.slack + SETTLED / 2) for value in values]
        if function == "count":
            counted = frozenset((record, None) for row in rows for record in row.records)
            return Value(Fraction(len(values)), sources=counted)
        if not values:
            return NULL
        if function in ("min", "max"):
            return furthest(run, values, 1 if function == "max" else -1)
        if function == "median":
            values = [values[(len(values) - 1) // 2], values[len(values) // 2]]
        # Rows may be added in any order, so any part of the sum may be the one that does not fit.
        run.hold(Value(sum(abs(value.true) for value in values)), term.places)
        total = Value(sum(value.true for value in values), sum(value.slack for value in values), sources)
        return total if function == "sum" else calculate("/", run, total, Value(Fraction(len(values))))

    if function in ("avg", "median"):
        return quotient(sql, evaluate)
    return Term(sql, NUMBER, evaluate) if function == "count" else one_of(sql, [term], evaluate)


def arg_extreme(function, term, by):
    """arg_max or arg_min."""

    def evaluate(group):
        rows = [row for row in group.members if None not in (term(row).true, by(row).true)]
        return term(group.run.in_order(rows, [Key(by, function == "arg_max")])[0][0]) if rows else NULL

    return one_of(f"{function}({term.sql}, {by.sql})", [term], evaluate)


@dataclass(frozen=True, eq=False)
class Over:
    partition: tuple = ()
    order: tuple = ()
    rows: tuple | None = None
    """How many rows before and after make up the frame. Without it, all up to the last of the row's ties."""

    @property
    def sql(self):
        clauses = [f"PARTITION BY {listed(self.partition)}"] if self.partition else []
        clauses += [f"ORDER BY {listed(self.order)}"] if self.order else []
        if self.rows:
            before, after = ("UNBOUNDED" if count is None else count for count in self.rows)
            clauses.append(f"ROWS BETWEEN {before} PRECEDING AND {after} FOLLOWING")
        return f"OVER ({' '.join(clauses)})"

    def ties(self, row):
        """The row's partition, as runs of tied rows."""
        if self not in row.known:
            for partition in row.run.in_order(row.siblings, [Key(term) for term in self.partition]):
                runs = row.run.in_order(partition, self.order)
                for member in partition:
                    member.known[self] = runs
        return row.known[self]

    def line(self, row):
        """The partition in order, and the row's place in it."""
        line = [member for tied in self.ties(row) for member in tied]
        return line, line.index(row)

    def frame(self, row):
        line, place = self.line(row)
        if not self.rows:
            return line[: line.index(next(tied for tied in self.ties(row) if row in tied)[-1]) + 1]
        before, after = (len(line) if count is None else count for count in self.rows)
        return line[max(0, place - before) : place + after + 1]


def running(total, over):
    """An aggregate as a window function."""

    def evaluate(row):
        return total.unrounded(replace(row, members=over.frame(row)))

    return replace(total, sql=f"{total.sql} {over.sql}", unrounded=evaluate)


def rank(function, over):
    """row_number, rank or dense_rank."""

    def evaluate(row):
        (line, place), runs = over.line(row), over.ties(row)
        dense = next(n for n, tied in enumerate(runs) if row in tied)
        before = {"row_number": place, "rank": line.index(runs[dense][0]), "dense_rank": dense}[function]
        return Value(Fraction(before + 1))

    return Term(f"{function}() {over.sql}", NUMBER, evaluate)


def neighbour(function, term, steps, default, over):
    """lag or lead."""
    options = [term, default] if default else [term]
    sql = f"{function}({term.sql}, {steps}{f', {default.sql}' if default else ''}) {over.sql}"

    def evaluate(row):
        line, place = over.line(row)
        place += steps if function == "lead" else -steps
        values = [*(option(row) for option in options), NULL]
        return term(line[place]) if 0 <= place < len(line) else values[1]

    return one_of(sql, options, evaluate)


def edge(function, term, over):
    """first_value or last_value."""

    def evaluate(row):
        term(row)  # It may be too large in a row that is never picked.
        return term(over.frame(row)[0 if function == "first_value" else -1])

    return one_of(f"{function}({term.sql}) {over.sql}", [term], evaluate)
