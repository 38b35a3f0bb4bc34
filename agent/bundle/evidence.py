"""Reads a fetch's Parquet file without trusting it, and takes its control totals."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.bundle import limits, rows
from agent.bundle.contents import ControlTotal
from agent.errors import Refused
from connectors.core.pages import schema
from connectors.core.tables import Column, Table, Unit

_BATCH_ROWS = 65_536
_BATCH_BYTES = 1 * limits.GB
_FOOTER = {"thrift_string_size_limit": 32 * limits.MB, "thrift_container_size_limit": 100_000}


class EvidenceReader:
    """Reads the evidence of one bundle, which shares one limit."""

    def __init__(self) -> None:
        self._left = limits.EVIDENCE_BYTES

    def totals(self, path: Path, table: Table) -> tuple[ControlTotal, ...]:
        totals = _Totals(table)
        for batch in self._batches(path, table):
            totals.add(batch)
        return totals.finish()

    def copy(self, path: Path, table: Table, target: Path) -> tuple[int, tuple[ControlTotal, ...]]:
        """Write the records afresh, and return their count and totals.

        The engine reads only this copy. In the original, false statistics could hide rows from a query
        that every other reader sees.
        """
        count, totals = 0, _Totals(table)
        with pq.ParquetWriter(target, schema(table), compression="zstd") as writer:
            for batch in self._batches(path, table):
                totals.add(batch)
                writer.write_batch(batch)
                count += len(batch)
        return count, totals.finish()

    def _batches(self, path: Path, table: Table) -> Iterator[pa.RecordBatch]:
        shape = schema(table)
        texts = [field.name for field in shape if field.type == pa.string()]
        try:
            with pq.ParquetFile(path, **_FOOTER) as file:
                self._check_footer(file, shape)
            # Text stays packed until its size is known: a few bytes can stand for a long text in every row.
            with pq.ParquetFile(path, read_dictionary=texts, **_FOOTER) as file:
                count = 0
                for batch in file.iter_batches(_BATCH_ROWS):
                    batch.validate(full=True)
                    count += len(batch)
                    size = sum(map(_decoded_size, batch.columns))
                    self._left -= size
                    if count > limits.EVIDENCE_ROWS or size > _BATCH_BYTES or self._left < 0:
                        raise _too_large()
                    yield batch.cast(shape)
        except (pa.ArrowException, OSError, UnicodeError):
            raise Refused("it is not a Parquet file that can be read.") from None

    def _check_footer(self, file: pq.ParquetFile, shape: pa.Schema) -> None:
        if [(f.name, f.type) for f in file.schema_arrow] != [(f.name, f.type) for f in shape]:
            raise Refused("its columns or their types are not those that its table declares.")
        groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        count = sum(group.num_rows for group in groups)
        if any(chunk.file_path for chunk in chunks):
            raise Refused("it keeps its rows in another file.")
        least = max(count * len(shape), sum(chunk.total_uncompressed_size for chunk in chunks))
        if count > limits.EVIDENCE_ROWS or least > self._left:
            raise _too_large()


def _too_large() -> Refused:
    return Refused(
        f"it unpacks to more than a bundle may hold: {limits.EVIDENCE_ROWS:,} rows a file, "
        f"{_BATCH_BYTES // limits.GB} GB in {_BATCH_ROWS:,} rows, and {limits.EVIDENCE_BYTES // limits.GB} "
        "GB of evidence in all."
    )


def _decoded_size(array: pa.Array) -> int:
    if not pa.types.is_dictionary(array.type):
        return int(array.nbytes)
    return 4 * len(array) + (pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)


class _Totals:
    """Which columns are added, and how, is part of the format."""

    def __init__(self, table: Table) -> None:
        self._columns = [c for c in table.columns if c.type.numeric and c.unit is not Unit.LABEL]
        # By currency, the count of values and their sum in units of the column's last place.
        self._sums: dict[Column, dict[str, tuple[int, int]]] = {column: {} for column in self._columns}

    def add(self, batch: pa.RecordBatch) -> None:
        for column, sums in self._sums.items():
            # Arrow's sums wrap round in silence, and 76 digits leave them no way to.
            values = batch[column.name].cast(pa.decimal256(76, column.scale))
            codes = (
                pc.ascii_upper(pc.ascii_trim(batch[column.currency_column].fill_null(""), " "))
                if column.currency_column
                else pa.repeat(column.currency or "", len(batch))
            )
            groups = pa.table({"code": codes, "x": values}).group_by("code", use_threads=False)
            for group in groups.aggregate([("x", "count"), ("x", "sum")]).to_pylist():
                if group["x_count"]:
                    count, units = sums.get(group["code"], (0, 0))
                    over, under = group["x_sum"].as_integer_ratio()
                    sums[group["code"]] = (count + group["x_count"], units + over * 10**column.scale // under)

    def finish(self) -> tuple[ControlTotal, ...]:
        return tuple(
            ControlTotal(
                column.name,
                code or None,
                count,
                rows.number(Decimal(f"{units}e-{column.scale}"), rows.places_of(column.unit)),
            )
            for column, sums in self._sums.items()
            for code, (count, units) in sorted(sums.items())
        )
