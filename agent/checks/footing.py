"""What the two sides of a check rest on, which decides how much their agreement shows."""

from dataclasses import dataclass
from typing import Self

from agent.answer.document import Figure
from agent.engine.engine import Engine

# Of each side. Past this, two sides that share a table are not known to be apart.
MOST_RECORDS = 50_000


@dataclass(frozen=True)
class Footing:
    tables: tuple[str, ...]
    records: frozenset[int]
    """Known by their ids and values, so that one file under two names is not taken for two."""
    cells: frozenset[tuple[int, str]]
    """A record that was only counted has one cell, with no name."""
    whole: bool
    """Whether `records` holds all that could be shared with the other side."""

    @classmethod
    def of(cls, figure: Figure, other: Figure | None, engine: Engine) -> Self:
        may_share = other is not None and bool(_layouts(figure, engine) & _layouts(other, engine))
        with engine.trace(engine.results.get(figure.result_id), figure.row, figure.column) as trace:
            records, count = list(trace.records(0, MOST_RECORDS)), trace.record_count()
            # They come by table, so the last may name one that the first do not.
            last = list(trace.records(count - 1, 1)) if count > MOST_RECORDS else []
        keys = [hash((record.record, *record.values.values())) for record in records]
        return cls(
            tuple(dict.fromkeys(f"{record.source}.{record.table}" for record in (*records, *last))),
            frozenset(keys),
            frozenset(
                (key, name) for key, one in zip(keys, records, strict=True) for name in one.used or [""]
            ),
            whole=not (may_share and last),
        )

    def repeats(self, other: "Footing") -> bool:
        """Whether one side is made of nothing but cells that are in the other."""
        return self.cells <= other.cells or other.cells <= self.cells

    def apart_from(self, other: "Footing") -> bool:
        both = bool(self.records and other.records) and self.whole and other.whole
        return both and self.records.isdisjoint(other.records)


def _layouts(figure: Figure, engine: Engine) -> set[tuple[str, ...]]:
    """Tables with different columns hold different records."""
    beneath = engine.with_inputs([engine.results.get(figure.result_id)])
    tables = (table for result in beneath for table in result.recipe.tables.values())
    return {tuple(column.name for column in table.columns) for table in tables}
