"""Draws random queries. Each has a text, a date and then numbers, so that any two can be joined or united."""

from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count

from tests.engine.properties import relations, terms, totals
from tests.engine.properties.books import CUSTOMERS, DAYS, TABLES
from tests.engine.properties.terms import DATE, NUMBER, TEXT, Key, constant

_CONSTANTS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "12",
    "100",
    "-1",
    "0.125",
    "0.5",
    "1.075",
    "100.0",
    "0.0000001",
    "1e9",
]


@dataclass(frozen=True)
class Scope:
    columns: tuple
    members: "Scope | None" = None
    """After a GROUP BY, the rows that go into a group."""
    windows: bool = False
    subqueries: bool = False


@dataclass(frozen=True)
class Query:
    statements: dict
    """SQL by the name of its result, in the order to run it. The last is `answer`."""
    relation: relations.Relation
    earlier: tuple
    views: dict

    def __str__(self):
        return "\n".join(f"{name}: {sql}" for name, sql in (self.views | self.statements).items())


class Generator:
    """`adding` leaves out whatever could cancel or hide a change in an amount. `filtering` favours conditions
    that a source could apply. `large` names a table that is too long to be joined to itself."""

    def __init__(self, pick, *, adding=False, filtering=False, large=None):
        self.pick, self.adding, self.filtering, self.large = pick, adding, filtering, large
        self.tables = [large] if large else pick.sample(list(TABLES), len(TABLES))
        self.names = count(1)
        self.statements, self.stored, self.ctes, self.views = {}, {}, {}, {}

    def draw(self, width, depths):
        relation = self.statement("answer", self.pick.choice(depths), width)
        return Query(self.statements, relation, tuple(self.stored.values()), self.views)

    def chance(self, share):
        return self.pick.random() < share

    def some(self, share, make):
        return make() if self.chance(share) else None

    def name(self, letter):
        return f"{letter}{next(self.names)}"

    def statement(self, name, depth, width):
        outer, self.ctes = self.ctes, {}
        query = self.query(depth, width)
        ctes = ", ".join(f"{title} AS ({cte.sql})" for title, cte in self.ctes.items())
        self.statements[name] = f"WITH {ctes} {query.sql}" if ctes else query.sql
        self.ctes = outer
        return query

    def query(self, depth, width):
        if depth and self.chance(0.2):
            op = self.pick.choice(["UNION ALL"] * 3 + ["UNION", "UNION", "EXCEPT", "INTERSECT"])
            left = self.query(depth - 1, width)
            if op != "UNION ALL" and self.chance(0.6):
                # Unrelated queries seldom have a row in common.
                source = relations.named(left, f"({left.sql})", self.name("t"))
                right = relations.select(source, source.columns, where=self.test(Scope(source.columns), 0))
            else:
                right = self.query(depth - 1, width)
            query = relations.combined(op, left, right)
        else:
            query = self.select(depth, width)
        if self.chance(0.7 if self.large else 0.3):
            keys = [self.key(term) for term in self.pick.sample(query.columns, self.pick.choice([1, 1, 2]))]
            return relations.ordered(query, keys, self.pick.choice([None, 2, 3, 5]), self.chance(0.25))
        return query

    def select(self, depth, width):
        source = self.joined(depth)
        scope = Scope(source.columns, subqueries=True)
        where = self.some(0.6 if self.filtering else 0.4, lambda: self.test(scope, 1))
        keys = having = None
        if self.chance(0.3 if self.large or self.filtering else 0.5):
            plain = Scope(source.columns)
            kinds = self.pick.choice([[], [], [TEXT], [TEXT], [TEXT], [DATE], [TEXT, DATE], [NUMBER]])
            keys = [self.leaf(plain, kind) if kind == NUMBER else self.label(plain, kind) for kind in kinds]
            scope = Scope(tuple(terms.column(key.sql, key) for key in keys), scope, subqueries=True)
            having = self.some(0.2, lambda: self.test(scope, 0))
        scope = replace(scope, windows=self.chance(0.4))
        items = [self.leaf(scope, TEXT), self.leaf(scope, DATE)]
        items += [self.number(scope, self.pick.choice([0, 1, 1, 2])) for _ in range(width)]
        qualify = None
        if scope.windows and self.chance(0.25):
            rank = totals.rank(self.pick.choice(["row_number", "rank", "dense_rank"]), self.over(scope))
            qualify = terms.compare("<=", rank, constant(Decimal(self.pick.randint(1, 3))))
        if keys == [] and not any(items[0].sql.startswith(name) for name in ("min", "max")):
            items[0] = totals.aggregate("min", self.leaf(scope.members, TEXT))
        return relations.select(
            source, items, where=where, keys=keys, having=having, qualify=qualify, distinct=self.chance(0.12)
        )

    def joined(self, depth):
        left = self.source(depth)
        if self.chance(0.1):
            months = relations.spine(self.name("t"))
            day = terms.of_date("month", self.leaf(Scope(left.columns), DATE))
            on = terms.compare(self.pick.choice(["=", "<="]), day, months.columns[0])
            left = relations.join("LEFT", months, left, on)
        for _ in range(self.pick.choice([0, 1, 1, 1] if self.filtering else [0, 0, 0, 1, 1, 2])):
            right = self.other_source(depth)
            on = self.link(Scope(left.columns), Scope(right.columns))
            kind = self.pick.choice(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
            left = relations.join(kind, left, right, on)
        return left

    def other_source(self, depth):
        if not self.large:
            return self.source(depth)
        return relations.table(self.pick.choice([t for t in TABLES if t != self.large]), self.name("t"))

    def source(self, depth):
        alias, known = self.name("t"), self.stored | self.ctes
        if known and self.chance(0.3):
            name = self.pick.choice(list(known))
            return relations.named(known[name], name, alias)
        if not depth or self.chance(0.25):
            # Mostly in turn, since a source is sent only the filters that every use of a table shares.
            self.tables.append(self.tables.pop(0 if self.chance(0.75) else -1))
            return relations.table(self.tables[-1], alias)
        forms = ["subquery", "cte", "result"] * 3 + ["view", "unpivot", "pivot", "rollup"]
        name, form = self.name("q"), self.pick.choice(forms)
        if form == "view":
            # A view can name neither the results nor the CTEs of the query that reads it.
            own = Generator(self.pick, adding=self.adding, filtering=self.filtering, large=self.large)
            query = own.statement(name, 0, 2)
            self.views[name], name = own.statements[name], f"s.{name}"
        elif form in ("unpivot", "pivot", "rollup"):
            query = self.query(depth - 1, 2)
            function = "sum" if self.adding else self.pick.choice(["sum", "sum", "avg", "count", "max"])
            reshape = relations.pivoted if form == "pivot" else relations.rolled_up
            query = relations.unpivoted(query) if form == "unpivot" else reshape(query, function)
            name = f"({query.sql})"
        elif form == "result":
            query = self.stored[name] = self.statement(name, depth - 1, 2)
        elif form == "cte":
            query = self.query(depth - 1, 2)
            self.ctes[name] = query
        else:
            query = self.query(depth - 1, 2)
            name = f"({query.sql})"
        return relations.named(query, name, alias)

    def link(self, left, right):
        kind = self.pick.choice([TEXT, TEXT, TEXT, DATE, NUMBER])
        op = "=" if self.chance(0.8) else "<"
        on = terms.compare(op, self.leaf(left, kind), self.leaf(right, kind))
        if self.chance(0.9 if self.filtering else 0.3):
            return terms.all_of(on, self.test(Scope(left.columns + right.columns), 0))
        return on

    def key(self, term):
        return Key(term, descending=self.chance(0.5), nulls_first=self.chance(0.2))

    def leaf(self, scope, kind):
        columns = [term for term in scope.columns if term.kind == kind]
        if columns and not (scope.members and kind == NUMBER and self.chance(0.7)):
            return self.pick.choice(columns)
        if kind == NUMBER:
            return self.total(scope.members)
        return totals.aggregate(self.pick.choice(["min", "max"]), self.leaf(scope.members, kind))

    def label(self, scope, kind):
        term = self.leaf(scope, kind)
        if self.chance(0.5):
            return term
        if kind == DATE:
            return terms.of_date(self.pick.choice(["month", "month", "quarter"]), term)
        if self.chance(0.5):
            return terms.coalesce(term, constant("ash"))
        return terms.case(self.test(scope, 0), term, constant("other"))

    def total(self, scope, *, in_window=False):
        term = self.number(scope, self.pick.choice([0, 0, 1]))
        functions = (
            ["sum"] * 4
            + ["avg", "avg", "count", "min", "max", "median", "median"]
            + ["arg"] * (not in_window)
        )
        function = "sum" if self.adding else self.pick.choice(functions)
        if function == "arg":
            by = self.leaf(scope, self.pick.choice([NUMBER, DATE]))
            return totals.arg_extreme(self.pick.choice(["arg_min", "arg_max"]), term, by)
        distinct = function in ("sum", "avg", "count") and not self.adding and self.chance(0.1)
        if function == "count" and not distinct and self.chance(0.5):
            term = None
        where = self.some(0.25, lambda: self.test(scope, 0))
        return totals.aggregate(function, term, where=where, distinct=distinct)

    def over(self, scope, *, framed=False):
        plain = replace(scope, windows=False, subqueries=False)
        partition = (self.leaf(plain, self.pick.choice([TEXT, TEXT, DATE])),) if self.chance(0.5) else ()
        kinds = self.pick.choice([[DATE], [DATE], [NUMBER], [TEXT, NUMBER], []])
        rows = (self.pick.choice([None, 0, 1, 2]), self.pick.choice([None, 0, 0, 1]))
        order = tuple(self.key(self.leaf(plain, kind)) for kind in kinds)
        return totals.Over(partition, order, rows if framed and self.chance(0.4) else None)

    def window(self, scope):
        plain = replace(scope, windows=False, subqueries=False)
        function = self.pick.choice(["total"] * 4 + ["lag", "lead", "first_value", "last_value", "rank"])
        if function == "total":
            return totals.running(self.total(plain, in_window=True), self.over(scope, framed=True))
        if function == "rank":
            return totals.rank(self.pick.choice(["row_number", "rank", "dense_rank"]), self.over(scope))
        term = self.number(plain, self.pick.choice([0, 0, 1]))
        if function in ("lag", "lead"):
            default = self.some(0.5, lambda: self.operand(plain, 0))
            return totals.neighbour(function, term, self.pick.choice([1, 1, 2]), default, self.over(scope))
        return totals.edge(function, term, self.over(scope, framed=True))

    def subquery(self, scope, *, correlated):
        """A source, its scope, and a condition on its rows."""
        source = self.other_source(0)
        inner = Scope(source.columns)
        if correlated and not scope.members:
            return source, inner, self.link(Scope(scope.columns), inner)
        return source, inner, self.test(inner, 0)

    def operand(self, scope, depth):
        return (
            constant(Decimal(self.pick.choice(_CONSTANTS))) if self.chance(0.3) else self.number(scope, depth)
        )

    def number(self, scope, depth):
        if scope.windows and self.chance(0.35):
            return self.window(scope)
        if scope.subqueries and self.chance(0.04):
            source, inner, where = self.subquery(scope, correlated=self.chance(0.6))
            return relations.scalar(self.total(inner), source, where)
        if not depth:
            return self.leaf(scope, NUMBER)
        first = self.number(scope, depth - 1)
        forms = ["+", "case", "coalesce"]
        if not self.adding:
            forms += ["-", "*", "*", "/", "/", "/", "percent", "%", "cut", "cut", "sign", "extreme", "nullif"]
        form = self.pick.choice(forms)
        if form == "cut":
            function = self.pick.choice(["round", "round", "cast", "trunc", "floor", "ceil"])
            places = {"cast": [0, 2, 4], "floor": [0], "ceil": [0]}.get(function, [-2, 0, 1, 2, 2, 6])
            first = self.there_and_back(first) if self.chance(0.4) else first
            return terms.cut(function, first, self.pick.choice(places))
        if form == "sign":
            return terms.signed(self.pick.choice(["abs", "-"]), first)
        second = self.operand(scope, self.pick.randrange(depth))
        match form:
            case "case":
                return terms.case(
                    self.test(scope, 0), *self.pick.choice([[first], [first, second], [second, first]])
                )
            case "coalesce":
                return terms.coalesce(first, second)
            case "nullif":
                return terms.nullif(first, second)
            case "extreme":
                return terms.extreme(self.pick.choice(["greatest", "least"]), first, second)
            case "percent":
                return terms.arithmetic("/", terms.arithmetic("*", constant(Decimal("100.0")), first), second)
            case "%" if first.rounded or second.rounded:
                form = "-"
        return terms.arithmetic(form, first, second)

    def there_and_back(self, term):
        """The same number, through a quotient that is rounded on the way: it comes back a hair off."""
        parts = constant(Decimal(self.pick.choice([3, 7, 12])))
        return terms.arithmetic("*", terms.coalesce(terms.arithmetic("/", term, parts), parts), parts)

    def test(self, scope, depth):
        scope = replace(scope, windows=False)
        if depth and self.chance(0.4):
            connect = self.pick.choice([terms.all_of, terms.all_of, terms.any_of])
            test = connect(self.test(scope, depth - 1), self.test(scope, depth - 1))
            return terms.negated(test) if self.chance(0.15) else test
        kind, op = self.pick.choice([TEXT, DATE, NUMBER]), self.pick.choice(list(terms.COMPARISONS))
        term = self.leaf(scope, kind)
        if scope.subqueries and self.chance(0.12):
            if self.chance(0.5):
                source, inner, where = self.subquery(scope, correlated=False)
                return relations.within(term, self.leaf(inner, kind), source, where)
            source, _, where = self.subquery(scope, correlated=self.chance(0.8))
            found = relations.exists(source, where)
            return terms.negated(found) if self.chance(0.4) else found
        if self.chance(0.1):
            return terms.negated(terms.is_null(term)) if self.chance(0.6) else terms.is_null(term)
        if kind == TEXT:
            return terms.among(term, [constant(name) for name in self.pick.sample(CUSTOMERS, 3)])
        if kind == DATE:
            day, part = (
                self.pick.choice(DAYS),
                self.pick.choice(["", "", "month", "quarter", "year", "label"]),
            )
            other = {"year": Decimal(day.year), "label": day.isoformat()[:7]}.get(part, day)
            return terms.compare(op, terms.of_date(part, term) if part else term, constant(other))
        if self.chance(0.8 if self.filtering else 0.4):
            return terms.compare(op, term, constant(Decimal(self.pick.choice(_CONSTANTS))))
        if self.chance(0.15):
            return terms.compare(op, self.there_and_back(term), term)
        plain = replace(scope, subqueries=False)
        return terms.compare(op, self.number(scope, self.pick.choice([0, 1])), self.operand(plain, 0))
