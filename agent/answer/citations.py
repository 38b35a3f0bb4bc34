"""Finds the cells that an answer cites, and keeps count of its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from itertools import count

from agent.answer.document import Figure, Span
from agent.answer.formats import SETTLED_PLACES, display, rounded
from agent.answer.markup import printable
from agent.answer.references import Address
from agent.engine.engine import Engine
from agent.engine.records import BY_MODEL, Cell, Precision, Result, ResultColumn, Row
from agent.errors import Refused
from connectors.core.tables import Unit, Value

MAX_CITED_ROWS = 250_000

# What rests on a quotient may be off in its last places, so its sign and equality are judged here.
_COMPARED_PLACES = 6
_SCALE_OF = {Unit.POINTS: Unit.PERCENT, Unit.RATIO_POINTS: Unit.RATIO}


@dataclass(frozen=True)
class Place:
    """A cell, and where it is. Rows count from 1."""

    result: Result
    row: int
    column: ResultColumn
    values: Row

    @property
    def cell(self) -> Cell:
        return self.values[self.column.name]

    @property
    def number(self) -> Decimal | None:
        """The value without the residue that rounded quotients leave in a sum."""
        value = self.cell.value
        if isinstance(value, bool) or not isinstance(value, int | Decimal):
            return None
        if self.column.precision >= Precision.DRIFTED and not rounded(Decimal(value), SETTLED_PLACES):
            return Decimal(0)
        return Decimal(value)

    @property
    def sign(self) -> int:
        number = self.number or Decimal(0)
        if self.column.precision >= Precision.DRIFTED:
            number = rounded(number, _COMPARED_PLACES)
        return (number > 0) - (number < 0)

    def beside(self, name: str) -> "Place | None":
        column = self.result.column(name)
        return Place(self.result, self.row, column, self.values) if column else None


class Citations:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.results: dict[str, Result] = {}
        self.columns: dict[tuple[str, str], tuple[Result, ResultColumn]] = {}
        """The columns that the reader sees something of."""
        self.figures: list[Figure] = []
        self._rows: dict[str, list[Row]] = {}
        self._currencies: dict[tuple[str, str], str | None] = {}

    def result(self, name: str) -> Result:
        result = self.engine.result(name)
        if result.row_count > MAX_CITED_ROWS:
            raise Refused(
                f"{name} has {result.row_count:,} rows, and an answer can cite a result of at most "
                f"{MAX_CITED_ROWS:,}. Query the rows or totals that you need from it."
            )
        return self.results.setdefault(result.name, result)

    def rows(self, result: Result) -> list[Row]:
        if result.id not in self._rows:
            self._rows[result.id] = self.engine.rows(result)
        return self._rows[result.id]

    def only_currency(self, result: Result, column: ResultColumn) -> str | None:
        if (key := (result.id, column.name)) not in self._currencies:
            cells = (row[column.name] for row in self.rows(result))
            codes = {cell.currency for cell in cells if cell.value or cell.currency}
            self._currencies[key] = codes.pop() if len(codes) == 1 else None
        return self._currencies[key]

    def column(self, result: Result, name: str) -> ResultColumn:
        if not (column := result.column(name)):
            names = ", ".join(column.name for column in result.columns)
            raise Refused(f"{result.name} has no column {name!r}. Its columns are {names}.")
        return column

    def use(self, result: Result, column: ResultColumn) -> None:
        self.columns[result.id, column.name] = result, column

    def place(self, result: Result, row: int, column: ResultColumn) -> Place:
        return Place(result, row, column, self.rows(result)[row - 1])

    def find(self, address: Address) -> Place:
        result = self.result(address.result)
        column = self.column(result, address.column)
        if not result.row_count:
            raise Refused(f"{result.name} has no rows, so there is no figure. Say that nothing matched.")
        if address.keys:
            return self.place(result, self._keyed(result, address.keys), column)
        if address.position is None and result.row_count > 1:
            raise Refused(
                f"{result.name} has {result.row_count:,} rows. Choose one, as in "
                f'{result.name}[{result.columns[0].name}="…"].{column.name}, or show them with a table.'
            )
        row = 1 if address.position is None else address.position
        if not 1 <= row <= result.row_count:
            raise Refused(f"The rows of {result.name} count from 1 to {result.row_count}.")
        if result.row_count > 1:
            need_order(result, "A row's position")
        return self.place(result, row, column)

    def figure(self, place: Place, text: str) -> Span:
        self.use(place.result, place.column)
        value = place.cell.value
        figure = Figure(
            id=f"f{len(self.figures) + 1}",
            value=Decimal(value) if isinstance(value, int | Decimal) else None,
            display=text,
            unit=_SCALE_OF.get(place.column.unit, place.column.unit),
            currency=place.cell.currency,
            result=place.result.name,
            result_id=place.result.id,
            row=place.row,
            column=place.column.name,
            warnings=place.column.warnings_at(place.row),
        )
        self.figures.append(figure)
        return Span(text, figure.id)

    def label(self, value: Value) -> str:
        """A value that is not a figure, as text. Instants are on the workspace's clock."""
        if isinstance(value, datetime):
            local = value.astimezone(self.engine.time_zone)
            value = local.date() if local.time() == time() else local
        return printable(display(Cell(value), Unit.LABEL))

    def is_figure(self, result: Result, column: ResultColumn) -> bool:
        """Years, codes and ranks are numbers that name a row. They measure nothing."""
        if not column.type.numeric or column.unit is Unit.LABEL:
            return False
        if column.from_evidence:
            return True
        values = [row[column.name].value for row in self.rows(result)[:1000]]
        if "year" in column.name.lower() and all(value in range(1900, 2100) for value in values):
            return False
        return len(values) < 2 or values not in ([*range(len(values))], [*range(1, len(values) + 1)])

    def derive(self, parents: Sequence[Result], suffix: str, sql: str, purpose: str) -> Result:
        """Compute a total or a difference as a result of its own, so that it can be opened too."""
        makers = [parent.made_by for parent in parents]
        made_by = BY_MODEL if BY_MODEL in makers else makers[0]
        stem = f"{parents[0].name[:40]}_{suffix}"
        for attempt in count(1):
            name = stem if attempt == 1 else f"{stem}_{attempt}"
            held = self.engine.results.latest(name)
            if held is None:
                held = self.engine.query(name, sql, purpose=purpose, made_by=made_by)
                break
            same_inputs = set(held.recipe.results.values()) == {parent.id for parent in parents}
            if same_inputs and (held.recipe.sql, held.purpose) == (sql, purpose):
                break
        assert held is not None
        return self.results.setdefault(held.name, held)

    def _keyed(self, result: Result, keys: Sequence[tuple[str, str]]) -> int:
        rows = self.rows(result)
        found = list(range(len(rows)))
        for key, text in keys:
            name = self.column(result, key).name
            values = {index: rows[index][name].value for index in found}
            found = [i for i, value in values.items() if self.label(value) == text or value == text]
            found = found or [i for i, value in values.items() if self._resembles(value, text)]
            if not found:
                known = list(dict.fromkeys(self.label(value)[:60] for value in values.values()))
                some = ", ".join(map(repr, known[:12])) + (", …" if len(known) > 12 else "")
                raise Refused(f"No row of {result.name} has {name} = {text!r}. The values are {some}.")
        if len(found) > 1:
            raise Refused(f"{len(found):,} rows of {result.name} have those keys. Add a key that picks one.")
        return found[0] + 1

    def _resembles(self, value: Value, text: str) -> bool:
        match value:
            case None:
                return text.lower() == "null"
            case bool() | str():
                return str(value).strip().casefold() == text.strip().casefold()
            case date():
                return self.label(value) == f"{text}-01"
        try:
            return Decimal(text) == value
        except InvalidOperation:
            return False


def need_order(result: Result, what: str) -> None:
    if not result.ordered:
        raise Refused(f"{what} means nothing in {result.name}, as its SQL has no ORDER BY. Add one.")
