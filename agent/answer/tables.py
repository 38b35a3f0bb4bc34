"""A result as a table, with its subtotals, its "All others" and its total."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

from agent.answer import numerals
from agent.answer.citations import Place, need_order
from agent.answer.document import Grid, GridRow, Heading, Line, Span
from agent.answer.formats import rounded, shown_places
from agent.answer.lines import Lines
from agent.answer.markup import printable
from agent.answer.references import Shown, TableCall
from agent.engine.records import Result, ResultColumn
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from connectors.core.tables import Unit, Value

MAX_TABLE_ROWS = 200
MAX_TABLE_COLUMNS = 20

# An amount too small for these gets more to itself, as it would widen every row.
_MOST_SHARED_PLACES = 4
_CAPITALS = re.compile(
    r"\b(?:mrr|arr|arpa|arpu|nrr|grr|dso|dpo|cogs|ebitda|ar|ap|gl|sku|fx|id|[mqy]td|vat|usd|eur|gbp|jpy|fy\d*|[qh]\d)\b"
)
_SUMMING_UP = re.compile(r"\b(?:(?:sub)?total|closing|ending|overall)\b|^(?:all|net)$", re.IGNORECASE)


def grid(lines: Lines, call: TableCall) -> Grid:
    return _Table(lines, call).grid()


def _title(name: str, header: str | None) -> str:
    """A column's name as words. A file's own heading may show where they part, as InvoiceDate does."""
    if header and header.isalnum() and header.lower() == name:
        name = re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower()
    words = " ".join(printable(name).replace("_", " ").split())
    words = _CAPITALS.sub(lambda found: found[0].upper(), re.sub(r"\bpct\b", "%", words))
    return words[:1].upper() + words[1:]


class _Table:
    def __init__(self, lines: Lines, call: TableCall) -> None:
        self.lines, self.cells, self.citations = lines, lines.cells, lines.cells.citations
        self.result = result = self.citations.result(call.result)
        self.rows = self.citations.rows(result)
        self.limit = call.limit
        self.group = self.citations.column(result, call.group) if call.group else None
        self.totals = list(dict.fromkeys(self.citations.column(result, name) for name in call.totals))
        shown = call.columns or [Shown(column.name) for column in result.columns]
        self.columns = [(self.citations.column(result, each.column), each) for each in shown]
        if self.group and self.group not in dict(self.columns):
            self.columns.insert(0, (self.group, Shown(self.group.name)))

    def grid(self) -> Grid:
        self._check()
        headings = tuple(
            Heading(self._heading(column, shown), self.citations.is_figure(self.result, column))
            for column, shown in self.columns
        )
        if not self.rows:
            return Grid(headings, (), "No rows matched.")
        groups: dict[Value, list[int]] = {}
        for number, row in enumerate(self.rows, 1):
            groups.setdefault(row[self.group.name].value if self.group else None, []).append(number)
        limit = self._limit(list(groups.values()))
        left_out = sum(len(numbers[limit:]) for numbers in groups.values())
        others = self._others(limit) if left_out and self.totals else {}
        body = [number for numbers in groups.values() for number in numbers[:limit]]
        self.columns = [(column, self._one_precision(column, shown, body)) for column, shown in self.columns]
        subtotals = self._subtotals() if self.group and self.totals else {}

        rows: list[GridRow] = []
        for key, numbers in groups.items():
            rows += [self._body(number) for number in numbers[:limit]]
            if key in others:
                rows.append(self._summary(others[key], "All others", "others"))
            if key in subtotals:
                rows.append(self._summary(subtotals[key], f"Total {self.citations.label(key)}", "subtotal"))
        notes = []
        if left_out and not self.totals:
            notes.append(f"{len(self.rows) - left_out:,} of {len(self.rows):,} rows are shown.")
        if subtotals and self._currencies_differ():
            notes.append("There is no grand total, as the currencies differ.")
        elif self.totals:
            total = self._sums("total", identifier(self.result.name), "The total", by=None)
            rows.append(self._summary(total[None], "Total", "total"))
            if self._rounded():
                notes.append("Amounts are rounded, so the rows as shown may not add up to the total.")
        # A row of sums needs somewhere to say what it is.
        if self.totals and self._label_at() is None:
            headings = (Heading((), False), *headings)
        return Grid(headings, tuple(rows), " ".join(notes))

    def _check(self) -> None:
        if len(self.columns) > MAX_TABLE_COLUMNS:
            raise Refused(f"A table shows at most {MAX_TABLE_COLUMNS} columns. Choose some with columns=a,b.")
        if (self.limit or 0) > MAX_TABLE_ROWS:
            raise Refused(f"A table shows at most {MAX_TABLE_ROWS} rows. Lower the limit.")
        for column, shown in self.columns:
            self.citations.use(self.result, column)
            if shown.format.abs and column in self.totals and len(self._signs(column)) > 1:
                raise Refused(
                    f"{column.name} has both signs, so with abs its rows would not add up. Drop abs."
                )
        for column in self.totals:
            self.cells.vouch(self.result, column)
            if column not in dict(self.columns) or column == self.group:
                raise Refused(f"{column.name} is in total=, so it must be in columns= and not be the group.")
            values = [Fraction(place.number or 0) for place in self._places(column)]
            whole = {Unit.RATIO: 1, Unit.PERCENT: 100}.get(column.unit)
            if whole and values and abs(sum(values, Fraction(0)) - whole) > Fraction(whole, 100):
                raise Refused(
                    f"{column.name} is a rate, and rates do not add up. Leave it out of total=, and compute "
                    "the overall rate in SQL."
                )
            if self.cells.by_model and (label := self._own_total(values)):
                self.cells.objections.append(
                    f"The row {label!r} already sums the others, so a total would double it."
                )

    def _own_total(self, values: Sequence[Fraction]) -> str | None:
        whole = rounded(sum(values, Fraction(0)), 6)
        for row, value in zip(self.rows, values, strict=True):
            if value and rounded(2 * value, 6) == whole:
                for cell in row.values():
                    if isinstance(cell.value, str) and _SUMMING_UP.search(cell.value):
                        return cell.value
        return None

    def _limit(self, groups: Sequence[Sequence[int]]) -> int:
        """How many rows of each group are shown."""
        limit = self.limit or MAX_TABLE_ROWS
        if self.limit and any(len(numbers) > limit for numbers in groups):
            need_order(self.result, "A limit")
        if len(groups) > MAX_TABLE_ROWS:
            raise Refused(f"A table shows at most {MAX_TABLE_ROWS} groups. Group by something broader.")
        while sum(min(len(numbers), limit) for numbers in groups) > MAX_TABLE_ROWS:
            limit -= 1
        return limit

    def _one_precision(self, column: ResultColumn, shown: Shown, body: Sequence[int]) -> Shown:
        """Give every row the decimals that the finest needs. Each currency keeps its own."""
        if shown.format.compact or not self.citations.is_figure(self.result, column):
            return shown
        places = (self.citations.place(self.result, number, column) for number in body)
        cells = [self.cells.scaled(place, shown.format) for place in places if place.number is not None]
        needed = {shown_places(cell, unit, shown.format.places) for cell, unit in cells}
        needed = {each for each in needed if each <= _MOST_SHARED_PLACES}
        if not needed or len({cell.currency for cell, _ in cells} - {None}) > 1:
            return shown
        return replace(shown, format=replace(shown.format, places=max(needed)))

    def _heading(self, column: ResultColumn, shown: Shown) -> Line:
        if shown.title is not None:
            return self.lines.title(shown.title)
        typed = self.cells.typed
        source = typed.grounds.source_column(column.name)
        title = _title(column.name, source.header if source else None)
        if self.cells.by_model and numerals.find(numerals.plain(title)) and not source:
            for numeral in typed.judge(title).refused:
                # A name cannot hold a dash, so days_31_60 stands for a band.
                if numeral.kind != "whole" or not (typed.is_edge(numeral) or numeral.value in (0, 1)):
                    self.cells.objections.append(
                        f"The column name {column.name!r} holds a number, {numeral.text}. Give it a title "
                        f'without one, as in columns={column.name}:"Title".'
                    )
        return (Span(title),)

    def _body(self, number: int) -> GridRow:
        cells: list[Line] = [() for _ in range(bool(self.totals) and self._label_at() is None)]
        for column, shown in self.columns:
            place = self.citations.place(self.result, number, column)
            if self.cells.is_assumed(place) and self._beside_findings:
                cells.append((self.cells.assumption(place, shown.format),))
            else:
                cells.append((self.cells.show(place, shown.format, accounting=True),))
        return GridRow(tuple(cells))

    def _summary(self, sums: Place, label: str, role: Literal["others", "subtotal", "total"]) -> GridRow:
        cells: list[Line] = []
        for column, shown in self.columns:
            place = sums.beside(column.name) if column in self.totals else None
            cells.append((self.cells.show(place, shown.format, accounting=True),) if place else ())
        if (at := self._label_at()) is None:
            return GridRow(((Span(label),), *cells), role)
        cells[at] = (Span(label),)
        return GridRow(tuple(cells), role)

    @cached_property
    def _beside_findings(self) -> bool:
        """Whether a number from the question would stand among figures, and not in place of one."""
        return any(
            self.citations.is_figure(self.result, column) and not self.cells.is_assumed(place)
            for column, _ in self.columns
            for place in self._places(column)
        )

    def _label_at(self) -> int | None:
        return None if self.columns[0][0] in self.totals else 0

    def _subtotals(self) -> dict[Value, Place]:
        assert self.group
        return self._sums("subtotals", identifier(self.result.name), "The subtotals", by=self.group)

    def _others(self, limit: int) -> dict[Value, Place]:
        name = identifier(self.result.name)
        if not self.group:
            rest = f"(SELECT * FROM {name} OFFSET {limit}) AS rest"
            return self._sums("others", rest, f"The sum of the rows after the first {limit}", by=None)
        place = "place"
        while self.result.column(place):
            place += "_"
        rest = (
            f"(\n  SELECT * FROM (SELECT *, row_number() OVER () AS {place} FROM {name}) AS numbered\n"
            f"  QUALIFY row_number() OVER (PARTITION BY {identifier(self.group.name)} ORDER BY {place})"
            f" > {limit}\n) AS rest"
        )
        return self._sums("others", rest, f"The sums after each group's first {limit} rows", by=self.group)

    def _sums(self, suffix: str, rows: str, purpose: str, by: ResultColumn | None) -> dict[Value, Place]:
        """For each group, the first cell of its row of sums."""
        selected = [f"sum({identifier(column.name)}) AS {identifier(column.name)}" for column in self.totals]
        sql = f"SELECT {', '.join([identifier(by.name), *selected] if by else selected)}\nFROM {rows}"
        sql += f"\nGROUP BY {identifier(by.name)}" if by else ""
        try:
            sums: Result = self.citations.derive(
                [self.result], suffix, sql, f"{purpose} of {self.result.name}"
            )
        except Refused as refusal:
            raise Refused(f"Its rows cannot be added up. {refusal}") from None
        places = (self.citations.place(sums, row + 1, sums.columns[0]) for row in range(sums.row_count))
        return {place.cell.value if by else None: place for place in places}

    def _places(self, column: ResultColumn) -> list[Place]:
        return [Place(self.result, number, column, row) for number, row in enumerate(self.rows, 1)]

    def _rounded(self) -> bool:
        return any(
            place.number != rounded(place.number, shown_places(place.cell, column.unit, shown.format.places))
            for column, shown in self.columns
            if column in self.totals and column.unit is Unit.MONEY
            for place in self._places(column)
            if place.number
        )

    def _signs(self, column: ResultColumn) -> set[int]:
        return {place.sign for place in self._places(column)} - {0}

    def _currencies_differ(self) -> bool:
        return any(
            len({place.cell.currency for place in self._places(column) if place.sign}) > 1
            for column in self.totals
        )
