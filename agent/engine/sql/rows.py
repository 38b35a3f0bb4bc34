"""Builds stages one on another."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest

from agent.engine.records import Precision
from agent.engine.sql import choices, types, units
from agent.engine.sql.calls import Call, told_apart
from agent.engine.sql.expressions import Expr, Field, Traits, derived, literal, widen
from agent.engine.sql.stages import Compute, Group, Stage, Union, Where, Window
from agent.errors import Refused
from connectors.core.tables import Unit


@dataclass(frozen=True)
class Relation:
    """A compiled SELECT or table."""

    stage: Stage
    columns: tuple[tuple[str, Field], ...]


class Rows:
    """The rows of one SELECT as it is compiled. Each call may put a new stage on top."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._defined: dict[tuple[object, ...], Field] = {}
        self._open: list[Compute | Window] = []

    def define(self, value: Expr, formula: str) -> Field:
        """A field that holds the value. `formula` is how a trace shows it."""
        if value.field and value.traits == value.field.traits:
            return value.field
        currency = value.traits.currency
        key = (value.sql, value.traits.unit, currency and currency.sql, formula if value.constant else "")
        if key not in self._defined:
            traits = value.traits.but(
                currency=self._simple(currency), caveat=self._simple(value.traits.caveat)
            )
            field = self._defined[key] = Field(formula, traits)
            stage = self.stage
            if not (isinstance(stage, Compute) and self._may_join(stage, stage.values, value.fields())):
                stage = self.stage = Compute(stage)
                self._open.append(stage)
            stage.values[field] = value
        return self._defined[key]

    def window(self, call: Call, field: Field) -> None:
        stage = self.stage
        if not (isinstance(stage, Window) and self._may_join(stage, stage.calls, call.fields())):
            stage = self.stage = Window(stage)
            self._open.append(stage)
        stage.calls[field] = call

    def where(self, test: Expr, written: str = "") -> None:
        self.stage = Where(self.stage, test, written)

    def _may_join(self, stage: Stage, made: Container[Field], used: list[Field]) -> bool:
        return stage in self._open and not any(field in made for field in used)

    def _simple(self, companion: Expr | None) -> Expr | None:
        if companion is None or companion.constant:
            return companion
        return self.define(companion, "").ref()


class Grouping:
    """A GROUP BY as it is compiled: `before` are the rows that go in, `after` the groups."""

    def __init__(self, before: Rows) -> None:
        self.before = before
        self.stage = Group(before.stage)
        self.after = Rows(self.stage)
        self._keys: dict[str, Field] = {}

    def key(self, value: Expr, formula: str) -> Field:
        if value.sql not in self._keys:
            field = self.define(value, formula)
            traits = value.traits.but(caveat=None, grains=(self.stage.ids,))
            if traits.currency and not traits.currency.constant:
                code = Field("currency", Traits(types.TEXT))
                self.stage.calls[code] = Call("currency", self.define(traits.currency, ""))
                traits = traits.but(currency=code.ref())
            # An amount that DISTINCT keeps may yet be added up. A code or a year will not.
            if (caveat := value.traits.caveat) and (traits.scale or traits.unit is Unit.MONEY):
                kept = Field("caveat", Traits(types.TEXT))
                self.stage.calls[kept] = Call("min", self.define(caveat, ""))
                traits = traits.but(caveat=kept.ref())
            key = self._keys[value.sql] = Field(field.label, traits)
            if traits.precision is Precision.DRIFTED:
                # Grouped at 12 places, but handed on with all of them.
                settled = Expr("round", told_apart(field), Traits(traits.type), (field.ref(),))
                self.stage.keys[Field("", settled.traits)] = self.define(settled, "")
                self.stage.calls[key] = Call("key", field)
            else:
                self.stage.keys[key] = field
            self.stage.labels += (key,)
        return self._keys[value.sql]

    def find(self, value: Expr) -> Field | None:
        """The key that is this very expression, if there is one."""
        return self._keys.get(value.sql)

    def define(self, value: Expr, formula: str) -> Field:
        field = self.before.define(value, formula)
        self.stage.input = self.before.stage
        return field

    def aggregate(self, call: Call, field: Field) -> None:
        self.stage.input = self.before.stage
        self.stage.calls[field] = call


def numbered_apart(columns: Sequence[tuple[str, Field]]) -> tuple[tuple[str, Field], ...]:
    """The columns, with `_2`, `_3` after a name that an earlier one has."""
    named: dict[str, tuple[str, Field]] = {}
    for name, field in columns:
        titles = (name if n == 1 else f"{name}_{n}" for n in count(1))
        title = next(title for title in titles if title.lower() not in named)
        named[title.lower()] = (title, field)
    return tuple(named.values())


def distinct(relation: Relation) -> Relation:
    grouping = Grouping(Rows(relation.stage))
    columns = tuple((name, grouping.key(field.ref(), name)) for name, field in relation.columns)
    return Relation(grouping.stage, columns)


def union(relations: Sequence[Relation]) -> Relation:
    """UNION ALL, by position. Of one relation it makes a copy whose fields have new names."""
    if len({len(relation.columns) for relation in relations}) > 1:
        raise Refused("Each side of a UNION must have the same number of columns.")
    stage = Union([relation.stage for relation in relations])

    def merge(label: str, values: Sequence[Expr], traits: Traits) -> Field:
        field = Field(label, traits)
        for branch, value in zip(stage.branches, values, strict=True):
            branch.values[field] = value
        return field

    def companion(of_each: list[Expr | None]) -> Expr | None:
        first = of_each[0]
        if not any(of_each) or all(
            one and first and one.constant and one.sql == first.sql for one in of_each
        ):
            return first
        return merge("", [one or literal(None) for one in of_each], Traits(types.TEXT)).ref()

    def grains(values: Sequence[Expr]) -> tuple[tuple[Field, ...], ...]:
        # A row is of one branch only, so one set of ids can serve a term of each.
        terms = zip_longest(*(value.traits.grains for value in values), fillvalue=())
        return tuple(tuple(stage.carry(n, id) for n, ids in enumerate(term) for id in ids) for term in terms)

    columns = []
    for place, (name, first) in enumerate(relations[0].columns):
        values = _one_type([relation.columns[place][1].ref() for relation in relations])
        traits = derived(
            values[0].type,
            values,
            unit=units.shared_unit(values),
            currency=companion([value.traits.currency for value in values]),
            caveat=companion([value.traits.caveat for value in values]),
            grains=grains(values),
        )
        columns.append((name, merge(first.label if len(relations) == 1 else name, values, traits)))
    return Relation(stage, tuple(columns))


def _one_type(values: list[Expr]) -> list[Expr]:
    if any(value.type == types.TEXT for value in values):
        return [widen(value, types.TEXT) for value in values]
    return choices.unify(values)
