"""Tables, joins and SELECTs. Each has its SQL, and works out its own rows, in order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

from tests.engine.properties import terms
from tests.engine.properties.books import TABLES, ZONE
from tests.engine.properties.oracle import Row, Undecided, Value, sources_of
from tests.engine.properties.terms import DATE, NUMBER, TEXT, Key, Term, column, listed, one_of
from tests.engine.properties.totals import aggregate

MOST_ROWS = 150


@dataclass(frozen=True, eq=False)
class Relation:
    """What may follow FROM, or a whole query. A query's columns are c1, c2 and so on."""

    sql: str
    columns: tuple
    evaluate: Callable

    def rows(self, run):
        if self not in run.known:
            run.known[self] = self.evaluate(run)
            if len(run.known[self]) > MOST_ROWS:
                raise Undecided
        return run.known[self]


def table(name, alias):
    names, columns = {}, []
    for title, type in TABLES[name].items():
        names[title] = f"CAST({alias}.{title} AS DATE)" if type == "timestamp" else f"{alias}.{title}"
        kind = {"text": TEXT, "date": DATE, "timestamp": DATE}.get(type, NUMBER)
        places = int("".join(filter(str.isdigit, type)) or 0)
        columns.append(column(names[title], Term("", kind, None, places)))

    def value(record, title, held):
        if isinstance(held, int | Decimal):
            return Value(Fraction(held), sources=frozenset([(record, title)]))
        return Value(held.astimezone(ZONE).date() if isinstance(held, datetime) else held)

    def evaluate(run):
        return [
            Row(run, {names[t]: value(record, t, held[t]) for t in names}, frozenset([record]))
            for record, held in run.tables[name].items()
        ]

    return Relation(f"s.{name} AS {alias}", tuple(columns), evaluate)


def spine(alias):
    """December to March."""
    months = [date(2023, 12, 1), date(2024, 1, 1), date(2024, 2, 1), date(2024, 3, 1)]
    return Relation(
        f"generate_series(DATE '{months[0]}', DATE '{months[-1]}', INTERVAL 1 MONTH) AS {alias}(month)",
        (column(f"{alias}.month", terms.constant(months[0])),),
        lambda run: [Row(run, {f"{alias}.month": Value(month)}, frozenset()) for month in months],
    )


def named(query, name, alias):
    """A query's rows under an alias. `name` is that of a CTE or a result, or the query in brackets."""

    def evaluate(run):
        return [
            Row(run, {f"{alias}.{title}": value for title, value in row.cells.items()}, row.records)
            for row in query.rows(run)
        ]

    columns = tuple(column(f"{alias}.{term.sql}", term) for term in query.columns)
    return Relation(f"{name} AS {alias}", columns, evaluate)


def beside(left, right):
    return Row(left.run, left.cells | right.cells, left.records | right.records)


def join(kind, left, right, on):
    def evaluate(run):
        rows, unmatched = [], dict.fromkeys(right.rows(run))
        for row in left.rows(run):
            matches = [other for other in right.rows(run) if on(beside(row, other)).true]
            if kind in ("SEMI", "ANTI"):
                rows += [row] * (bool(matches) == (kind == "SEMI"))
            else:
                rows += [beside(row, other) for other in matches] or [row] * (kind in ("LEFT", "FULL"))
            for other in matches:
                unmatched.pop(other, None)
        return rows + list(unmatched) * (kind in ("RIGHT", "FULL"))

    columns = left.columns + right.columns * (kind not in ("SEMI", "ANTI"))
    return Relation(f"{left.sql} {kind} JOIN {right.sql} ON {on.sql}", columns, evaluate)


def groups(run, rows, keys):
    """A row for each group, in the order of the keys. A key rests on all of its rows."""
    found = []
    for members in run.in_order(rows, [Key(key) for key in keys]) if keys else [rows]:
        cells = {}
        for key in keys:
            values = [key(row) for row in members]
            cells[key.sql] = Value(values[0].true, max(value.slack for value in values), sources_of(values))
        found.append(Row(run, cells, frozenset().union(*(row.records for row in members)), members))
    return found


def weigh(items, rows):
    """Note numbers that are too large in groups that HAVING will drop: their totals are still taken."""
    for row in rows:
        decided, alone = len(row.run.decisions), replace(row, known={})
        alone.siblings = [alone]
        for item in items:
            item(alone)
        del row.run.decisions[decided:]


def outputs(likes):
    return tuple(column(f"c{n}", like) for n, like in enumerate(likes, 1))


def select(source, items, *, where=None, keys=None, having=None, qualify=None, distinct=False):
    """With `keys`, even none, it is grouped."""
    columns = outputs(items)
    shown = ", ".join(f"{item.sql} AS {name.sql}" for item, name in zip(items, columns, strict=True))
    clauses = {"WHERE": [where], "GROUP BY": keys or [None], "HAVING": [having], "QUALIFY": [qualify]}
    sql = f"SELECT {'DISTINCT ' * distinct}{shown} FROM {source.sql}"
    sql += "".join(f" {word} {listed(parts)}" for word, parts in clauses.items() if parts[0])

    def evaluate(run):
        rows = [Row(run, row.cells, row.records) for row in source.rows(run) if not where or where(row).true]
        if keys is not None:
            rows = groups(run, rows, keys)
            if having:
                weigh(items, rows)
                rows = [row for row in rows if having(row).true]
        for row in rows:
            row.siblings = rows
        made = [
            Row(run, {name.sql: item(row) for item, name in zip(items, columns, strict=True)}, row.records)
            for row in rows
        ]
        made = [new for new, row in zip(made, rows, strict=True) if not qualify or qualify(row).true]
        return groups(run, made, columns) if distinct else made

    return Relation(sql, columns, evaluate)


def ordered(query, keys, limit=None, skip_first=False):
    sql = f"{query.sql} ORDER BY {listed(keys)}" + f" LIMIT {limit}" * bool(limit) + " OFFSET 1" * skip_first

    def evaluate(run):
        return [row for tied in run.in_order(query.rows(run), keys) for row in tied][skip_first:][:limit]

    return Relation(sql, query.columns, evaluate)


def combined(op, left, right):
    """UNION ALL, UNION, EXCEPT or INTERSECT."""
    pairs = list(zip(left.columns, right.columns, strict=True))
    columns = outputs(one_of("", pair, None) for pair in pairs) if op.startswith("UNION") else left.columns

    def same(one, other):
        found = [(a(one), b(other), (a, b)) for a, b in pairs]
        alike = [terms.holds("=", one.run, x, y, both) or x.true is y.true is None for x, y, both in found]
        return all(alike)

    def evaluate(run):
        if op.startswith("UNION"):
            rows = [
                Row(run, {name.sql: name(row) for name in columns}, row.records)
                for row in left.rows(run) + right.rows(run)
            ]
        else:
            found = {row: [other for other in right.rows(run) if same(row, other)] for row in left.rows(run)}
            rows = [row for row, others in found.items() if bool(others) == (op == "INTERSECT")]
        return rows if op == "UNION ALL" else groups(run, rows, columns)

    return Relation(f"({left.sql}) {op} ({right.sql})", columns, evaluate)


def unpivoted(query):
    """A row for each of the two numbers that is not NULL, named in c1: all of the first, then the second."""
    _, day, *amounts = query.columns
    amount = one_of("", amounts, None)

    def evaluate(run):
        return [
            Row(
                run,
                {"c1": Value(term.sql), "c2": day(row), "c3": run.hold(term(row), amount.places)},
                row.records,
            )
            for term in amounts
            for row in query.rows(run)
            if term(row).true is not None
        ]

    sql = f"SELECT kind AS c1, c2, amount AS c3 FROM ({query.sql}) UNPIVOT (amount FOR kind IN (c3, c4))"
    return Relation(sql, outputs([*query.columns[:2], amount]), evaluate)


def pivoted(query, function):
    """For each date, a total of the first number for each of two customers."""
    customer, day, amount, _ = query.columns
    cells = [
        aggregate(function, amount, where=terms.compare("=", customer, terms.constant(name)))
        for name in ("ash", "elm")
    ]
    sql = (
        f"SELECT 'birch' AS c1, c2, ash AS c3, elm AS c4 FROM (SELECT c1, c2, c3 FROM ({query.sql})) "
        f"PIVOT ({function}(c3) FOR c1 IN ('ash', 'elm'))"
    )
    return replace(select(query, [terms.constant("birch"), day, *cells], keys=[day]), sql=sql)


def rolled_up(query, function):
    """Totals by customer and date, then by customer, then in all. A key that a level lacks is NULL."""
    keys = query.columns[:2]
    items = [*keys, *(aggregate(function, amount) for amount in query.columns[2:])]
    levels = [select(query, items, keys=keys[:size]) for size in (2, 1, 0)]
    totals = f"{items[2].sql} AS c3, {items[3].sql} AS c4"
    sql = f"SELECT c1, c2, {totals} FROM ({query.sql}) GROUP BY ROLLUP (c1, c2)"
    return Relation(sql, levels[0].columns, lambda run: [row for level in levels for row in level.rows(run)])


def _matches(source, where, outer):
    """The subquery's rows for one row of the query around it, whose columns `where` may name."""
    return [row for row in source.rows(outer.run) if where(beside(outer, row)).true]


def scalar(total, source, where):
    def evaluate(row):
        return total(replace(row, members=_matches(source, where, row)))

    return one_of(f"(SELECT {total.sql} FROM {source.sql} WHERE {where.sql})", [total], evaluate)


def exists(source, where):
    sql = f"EXISTS (SELECT 1 FROM {source.sql} WHERE {where.sql})"
    return terms.condition(sql, lambda row: bool(_matches(source, where, row)))


def within(term, member, source, where):
    def evaluate(row):
        value, others = term(row), [member(other) for other in _matches(source, where, row)]
        return terms.either([terms.holds("=", row.run, value, other, (term, member)) for other in others])

    sql = f"{term.sql} IN (SELECT {member.sql} FROM {source.sql} WHERE {where.sql})"
    return terms.condition(sql, evaluate)
