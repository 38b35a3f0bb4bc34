"""The records of one table that lie beneath some results, each once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from agent.engine.records import Fetch
from agent.engine.session import FILE_SPAN, Session
from agent.engine.sql.expressions import identifier
from agent.engine.sql.stages import ROW, Origin
from agent.refooting.grids import Flags, Grid, Places
from connectors.core.pages import LINK, RECORD
from connectors.core.tables import Column, Unit

_BATCH = 5_000


class Extract(Grid):
    """A record's place is its row in the table's evidence files, taken one after another."""

    def __init__(self, session: Session, origin: Origin, fetches: Sequence[Fetch]) -> None:
        """`origin` has none of the columns on request."""
        self._session, self.origin = session, origin
        self._fetches = {fetch.evidence: fetch for fetch in fetches}
        ends = np.cumsum([0, *map(session.row_count, self._fetches)]).tolist()
        self._starts = dict(zip(self._fetches, ends, strict=False))
        super().__init__(origin.name, ends[-1])
        self.columns = {column.name: column for column in origin.table.columns}
        self.beneath: dict[str, Flags] = {}
        """By a result's name, the records that went into it. Results that were walked together have none."""
        self._numbers: dict[str, NDArray[np.float64]] = {}
        self._requested: dict[str, tuple[pa.ChunkedArray, Flags]] = {}

    @property
    def amounts(self) -> list[Column]:
        return [c for c in self.columns.values() if c.type.numeric and c.unit is not Unit.LABEL]

    def places(self, fetches: Sequence[Fetch], ids: Places) -> Places:
        """Of the records with those ids in a scan of the fetches. -1, for no record, stays as it is."""
        if not self.size or len(self._starts) == 1:
            return np.where(ids < 0, ids, ids % FILE_SPAN)
        starts = np.array([self._starts[fetch.evidence] for fetch in fetches])
        places, found = ids.copy(), ids >= 0
        places[found] = self._first_copies[starts[ids[found] // FILE_SPAN] + ids[found] % FILE_SPAN]
        return places

    def show(self, requested: Sequence[Column]) -> None:
        self.columns |= {column.name: column for column in requested}

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as a spreadsheet holds it, with NaN for a blank."""
        if name not in self._numbers:
            self._numbers[name] = doubles(self.cells(name))
        return self._numbers[name]

    def cells(self, name: str) -> pa.ChunkedArray:
        if name in self.columns and self.columns[name].on_request:
            return self._on_request(name)[0]
        return pa.concat_tables(self._read(evidence, [name]) for evidence in self._fetches)[name]

    @property
    def linked(self) -> bool:
        return any(pc.any(pc.not_equal(batch[LINK], "")).as_py() for _, batch in self._listed([LINK]))

    def batches(self) -> Iterator[tuple[Places, dict[str, pa.Array]]]:
        """The listed records, a few at a time: their places, and their cells by column."""
        names = [RECORD, LINK, *(column.name for column in self.origin.table.columns)]
        for places, batch in self._listed(names):
            cells = {name: batch[name] for name in names}
            for name in self.columns.keys() - cells.keys():
                cells[name] = self._on_request(name)[0].take(places).combine_chunks()
            yield places, cells

    def fetched(self, name: str) -> Flags:
        """For a column on request, the records for which it was read."""
        return self._on_request(name)[1]

    def _listed(self, names: list[str]) -> Iterator[tuple[Places, pa.RecordBatch]]:
        for evidence, start in self._starts.items():
            with pq.ParquetFile(self._session.paths[evidence]) as file:
                for batch in file.iter_batches(_BATCH, columns=names, use_threads=False):
                    rows = np.flatnonzero(self.listed[start : start + len(batch)])
                    yield rows + start, batch.take(rows)
                    start += len(batch)

    @cached_property
    def _first_copies(self) -> Places:
        """A record that came through several fetches is listed again only if it had changed in between."""
        cells = ", ".join([RECORD, *(identifier(column.name) for column in self.origin.table.columns)])
        files = (self._session.file(evidence, start) for evidence, start in self._starts.items())
        rows = " UNION ALL ".join(f"SELECT {ROW}, {cells} FROM ({file})" for file in files)
        select = f"SELECT min({ROW}) OVER (PARTITION BY {cells}) FROM ({rows}) ORDER BY {ROW}"
        return np.concatenate(list(self._session.numbers(select)))

    def _on_request(self, name: str) -> tuple[pa.ChunkedArray, Flags]:
        """Each record's cell as it was seen first, and whether any fetch holds it."""
        if name not in self._requested:
            holders = [id for id, fetch in self._fetches.items() if self.columns[name] in fetch.requested]
            held = pa.concat_tables(self._read(evidence, [RECORD, name]) for evidence in holders)
            rows = pc.index_in(self.cells(RECORD), held[RECORD].combine_chunks())
            self._requested[name] = held[name].take(rows), rows.is_valid().to_numpy()
        return self._requested[name]

    def _read(self, evidence: str, names: list[str]) -> pa.Table:
        with pq.ParquetFile(self._session.paths[evidence]) as file:
            return file.read(names, use_threads=False)


def doubles(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    # By way of text, as a spreadsheet reads them. Arrow's own cast can miss the nearest double.
    pieces = (cells[start : start + _BATCH] for start in range(0, len(cells), _BATCH))
    return np.concatenate([[], *(piece.cast(pa.string()).cast(pa.float64()).to_numpy() for piece in pieces)])
