"""Warnings for a filter that no record can meet, since no data must never read as zero."""

from collections.abc import Iterator, Sequence

from agent.engine.sql.expressions import literal
from agent.engine.sql.guard import FOUND, Guard
from agent.engine.sql.stages import Scan
from connectors.core.filters import Filter
from connectors.core.tables import Type

_MOST_VALUES = 20


def guards(scan: Scan, title: str, filters: Sequence[Filter], *, narrowed: bool) -> Iterator[Guard]:
    """`narrowed` says that the evidence is only part of the table, so that its extent is not known."""
    fields = {name: field for field, name in scan.columns.items()}
    if narrowed:
        message = f"No record of {title} has {' and '.join(map(str, filters))}."
        yield Guard(f"SELECT 1 FROM {scan.name} HAVING count(*) = 0", (), message, fatal=False)
    for one in filters:
        field = fields[one.column]
        if one.op == "in" and len(one.texts) <= _MOST_VALUES:
            for value, text in zip(one.values, one.texts, strict=True):
                matches = f"count(*) FILTER (WHERE {field.name} = {literal(value).sql})"
                query = f"SELECT 1 FROM {scan.name} HAVING {matches} = 0 AND (count(*) > 0 OR {not narrowed})"
                where = f"the records fetched from {title}" if narrowed else title
                yield Guard(
                    query, [field], f"{one.column} = '{text}' occurs nowhere in {where}.", fatal=False
                )
        elif one.op != "in" and one.type in (Type.DATE, Type.TIMESTAMP) and not narrowed:
            days = f"CAST(min({field.name}) AS DATE), CAST(max({field.name}) AS DATE)"
            met = f"bool_or({field.name} {one.op} {literal(one.value).sql})"
            message = f"{title} has no data for {one}: its {one.column} runs from {FOUND} to {FOUND}."
            yield Guard(f"SELECT {days} FROM {scan.name} HAVING NOT {met}", [field], message, fatal=False)
