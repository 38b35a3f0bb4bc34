"""The records and earlier cells that a walk has reached."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from agent.engine.records import Cell, Fetch, Result
from agent.engine.session import Session
from agent.engine.sql.expressions import Field, identifier, quote
from agent.engine.sql.scans import stored_name
from agent.engine.sql.stages import ROW, Origin, Scan
from agent.engine.working import Input, Order, Record
from connectors.core.pages import LINK, RECORD
from connectors.core.tables import Unit

_PAGE = 20_000


class Found:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._reads: dict[Origin, dict[tuple[Fetch, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
        self._inputs: list[tuple[Result, str, str]] = []

    def add(self, result: Result, scan: Scan, field: Field | None, rows: str, *, direct: bool) -> None:
        """Note some rows of a scan in `result`. `direct` says that the traced cell is in that result."""
        ids = f"SELECT {scan.ids[0].name} AS {ROW} FROM {rows}"
        if isinstance(scan.origin, Origin):
            used = quote(scan.columns[field]) if field else "CAST(NULL AS VARCHAR)"
            fetches = result.recipe.fetches[scan.origin.name]
            self._reads[scan.origin][fetches].append(f"SELECT {ROW}, {used} AS _used FROM ({ids})")
        elif direct:
            self._inputs.append(
                (scan.origin, scan.columns[field] if field else scan.origin.columns[0].name, ids)
            )

    def inputs(self) -> list[Input]:
        found = {}
        for result, name, ids in self._inputs:
            place, column = next((n, c) for n, c in enumerate(result.columns) if c.name == name)
            currency = stored_name(place, "currency") if column.unit is Unit.MONEY else "NULL"
            select = f"SELECT {ROW}, {stored_name(place)}, {currency} FROM ({self._session.result(result)})"
            for row, value, code in self._session.rows(f"{select} WHERE {ROW} IN ({ids})"):
                found[result.name, row, place] = Input(result.name, row, name, Cell(value, code or None))
        return [found[key] for key in sorted(found)]

    def record_count(self) -> int:
        return sum(count for _, _, count in self._tables)

    def records(
        self, offset: int = 0, limit: int | None = None, order: Order | None = None
    ) -> Iterator[Record]:
        end = self.record_count() if limit is None else offset + limit
        for origin, kept, count in self._tables:
            names = [column.name for column in origin.table.columns]
            columns = ", ".join([RECORD, LINK, "_used", *map(identifier, names)])
            if order and order.table == origin.name and order.column in names:
                key = f"{identifier(order.column)} {'DESC' if order.descending else 'ASC'} NULLS LAST"
                place = f"row_number() OVER (ORDER BY {key}, _place)"
                kept = self._session.keep(f"SELECT * REPLACE ({place} AS _place) FROM {kept}")
            for start in range(max(offset, 0), min(end, count), _PAGE):
                page = f"_place > {start} AND _place <= {min(end, start + _PAGE)}"
                for record, link, used, *values in self._session.rows(
                    f"SELECT {columns} FROM {kept} WHERE {page} ORDER BY _place"
                ):
                    used = tuple(name for name in names if name in used)
                    yield Record(
                        origin.source,
                        origin.table.name,
                        record,
                        link,
                        dict(zip(names, values, strict=True)),
                        used,
                    )
            offset, end = offset - count, end - count

    @cached_property
    def _tables(self) -> list[tuple[Origin, str, int]]:
        """Each table's records, numbered. One that came through several fetches is still one record."""
        tables = []
        for origin in sorted(self._reads, key=lambda origin: origin.name):
            reads = " UNION ALL ".join(
                f"SELECT *, {n} AS _read FROM ({self._session.evidence(fetches)}) JOIN "
                f"(SELECT {ROW}, list(DISTINCT _used) AS _used "
                f"FROM ({' UNION ALL '.join(selects)}) GROUP BY 1) USING ({ROW})"
                for n, (fetches, selects) in enumerate(self._reads[origin].items())
            )
            if len(self._reads[origin]) > 1:
                record = f"PARTITION BY {RECORD}"
                reads = (
                    f"SELECT * REPLACE (flatten(list(_used) OVER ({record})) AS _used) FROM ({reads}) "
                    f"QUALIFY row_number() OVER ({record} ORDER BY _read) = 1"
                )
            kept = self._session.keep(
                f"SELECT *, row_number() OVER (ORDER BY _read, {ROW}) AS _place FROM ({reads})"
            )
            tables.append((origin, kept, self._session.rows(f"SELECT count(*) FROM {kept}")[0][0]))
        return tables
