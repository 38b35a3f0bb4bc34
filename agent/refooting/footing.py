"""Works out all that a workbook must hold for some results to be live."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from graphlib import TopologicalSorter

import numpy as np

from agent.engine.engine import Engine
from agent.engine.found import Found
from agent.engine.lineage import Cells, Lineage
from agent.engine.records import Fetch, Result
from agent.engine.requested import with_only
from agent.engine.session import Session
from agent.engine.sql.expressions import Field
from agent.engine.sql.stages import Origin, Scan
from agent.refooting.extracts import Extract
from agent.refooting.query import Query
from agent.refooting.terms import Cell, Day, Given, Number, Operation, Step, Term
from agent.refooting.totals import KeyedTotal, Total, Working
from connectors.core.tables import Column, Unit

MOST_TOLD_APART = 20
"""Past so many results, all are walked together, since each walk goes again through all that they share."""


class Footing:
    def __init__(
        self, engine: Engine, session: Session, cited: Sequence[Result], figured: Collection[str], room: int
    ) -> None:
        """`figured` are the ids of the results that have a figure. A sheet has `room` for so many rows."""
        self.session, self.room = session, room
        self.lineage = Lineage(session, engine.results)
        self.totals: dict[tuple[object, ...], Term] = {}
        self.asides: dict[Given | Step, None] = {}
        """What needs a cell of its own, on no other sheet."""
        self._used: set[Term] = set()
        self._extracts: dict[Origin, Extract] = {}
        self._fetches: dict[Origin, list[Fetch]] = {}
        ids = {result.id for result in cited}
        self.queries = {
            result.id: Query(self, result, cited=result.id in ids, figured=result.id in figured)
            for result in engine.with_inputs(cited)
        }
        for query in self.queries.values():
            for name, fetches in query.result.recipe.fetches.items():
                origin = Origin(name.partition(".")[0], query.result.recipe.tables[name])
                self._fetches.setdefault(_plain(origin), []).extend(fetches)
        walks: dict[str, list[Cells]] = {}
        for result in cited:
            self.queries[result.id].listed[:] = True
            cells = [self.lineage.cells(result, column) for column in _traced(result)]
            walks.setdefault(result.name if len(self.queries) <= MOST_TOLD_APART else "", []).extend(cells)
        for name, cells in walks.items():
            self.lineage.follow(cells, _Beneath(self, name))
        reads = {id: query.result.recipe.results.values() for id, query in self.queries.items()}
        for id in reversed(list(TopologicalSorter(reads).static_order())):
            self._use(self.queries[id].terms())

    @property
    def results(self) -> list[Query]:
        """Those that need a sheet, the cited ones first."""
        return [query for query in self.queries.values() if query.cited or query.listed.any()]

    @property
    def workings(self) -> list[Working]:
        return [working for query in self.queries.values() for working in query.workings if working.used]

    @property
    def extracts(self) -> list[Extract]:
        return sorted((one for one in self._extracts.values() if one.listed.any()), key=lambda one: one.name)

    def extract(self, origin: Origin, requested: Sequence[Column]) -> Extract:
        if (origin := _plain(origin)) not in self._extracts:
            self._extracts[origin] = Extract(self.session, origin, self._fetches[origin])
        self._extracts[origin].show(requested)
        return self._extracts[origin]

    def _use(self, whole: Iterable[Term]) -> None:
        """Lists all that the terms point at. Each of them is the whole of a cell."""
        waiting = [_in_cells(whole)]
        while waiting:
            term = next(waiting[-1], None)
            if isinstance(term, Cell):
                term.grid.use(term.column, term.row)
            elif isinstance(term, Operation):
                waiting.append(iter(term.args))
            elif term is None:
                waiting.pop()
            elif isinstance(term, Given):
                self.asides[term] = None
            elif isinstance(term, Step | Total | KeyedTotal) and term not in self._used:
                self._used.add(term)
                waiting.append(self._beneath(term))

    def _beneath(self, term: Step | Total | KeyedTotal) -> Iterator[Term]:
        if isinstance(term, Step):
            self.asides[term] = None
            return iter([term.term])
        if isinstance(term, KeyedTotal):
            term.grid.use(term.column, term.rows)
            term.key()
            return iter([])
        column = term.column
        lines = column.lines(term.low, term.high)
        lines = lines[~column.listed[lines]]
        column.listed[lines] = True
        return _in_cells(column.term(int(line)) for line in lines)


def is_fixed(term: Term | None) -> bool:
    """Whether no record's amount lies beneath it. A count of rows is live, but not an average of days."""
    waiting, seen = [iter([term] if term else [])], set[Term]()
    counted = dated = False
    while waiting:
        if (term := next(waiting[-1], None)) is None:
            waiting.pop()
        elif isinstance(term, Operation):
            waiting.append(iter(term.args))
        elif isinstance(term, Number):
            dated |= isinstance(term, Day)
        elif term not in seen:
            seen.add(term)
            match term:
                case Step():
                    waiting.append(iter([term.term]))
                case Total(column=column) if column.call.function != "count":
                    waiting.append(map(column.term, column.lines(term.low, term.high).tolist()))
                case Total() | Cell(column=None) | KeyedTotal(column=None):
                    counted = True
                case (
                    Cell(grid=Query() as grid, column=str(name))
                    | KeyedTotal(grid=Query() as grid, column=str(name))
                ):
                    rows = [term.row] if isinstance(term, Cell) else term.rows.tolist()
                    waiting.append(filter(None, map(grid.amounts[name].term, rows)))
                case Cell() | KeyedTotal():
                    return False
    return dated or not counted


class _Beneath(Found):
    """Lists the records that a result's trace would, whether or not a formula points at them."""

    def __init__(self, footing: Footing, result: str) -> None:
        super().__init__(footing.session)
        self._footing, self._result = footing, result

    def add(self, result: Result, scan: Scan, field: Field | None, rows: str, *, direct: bool) -> None:
        if isinstance(scan.origin, Origin):
            extract, id = self._footing.extract(scan.origin, scan.requested), scan.ids[0].name
            flags = extract.beneath.setdefault(self._result, np.zeros(extract.size, bool))
            for ids in self._session.numbers(f"SELECT {id} FROM {rows} WHERE {id} IS NOT NULL"):
                flags[extract.places(result.recipe.fetches[scan.origin.name], ids)] = True
            extract.listed |= flags


def _in_cells(terms: Iterable[Term]) -> Iterator[Term]:
    """A pasted value that is the whole of a cell stands in that cell."""
    return (term for term in terms if not (isinstance(term, Given) and term.pasted))


def _plain(origin: Origin) -> Origin:
    """It is the same table after the account has gained a custom field."""
    return Origin(origin.source, with_only(origin.table, ()))


def _traced(result: Result) -> list[str]:
    # A label rests on every row of its group, even those that a conditional sum leaves out.
    amounts = [c for c in result.columns if c.type.numeric and c.unit is not Unit.LABEL and c.from_evidence]
    return [column.name for column in amounts or result.columns]
