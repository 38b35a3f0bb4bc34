"""`tieout trace`."""

from argparse import Namespace
from itertools import groupby
from typing import Any

from agent.engine.records import to_json
from agent.engine.working import Input, Record
from agent.errors import Refused
from apps.runs.services import engine_for
from apps.site.commands.answered import answered
from apps.site.commands.output import say, say_json, say_table


def trace(options: Namespace) -> None:
    run, answer = answered(options.run)
    figure = answer.figure(options.figure)
    if figure is None:
        ids = [figure.id for figure in answer.figures]
        known = f"Its figures run from {ids[0]} to {ids[-1]}." if ids else "It has no figures."
        raise Refused(f"The answer has no figure {options.figure!r}. {known}")
    engine = engine_for(run)
    result = engine.results.get(figure.result_id)
    with engine.trace(result, figure.row, figure.column) as opened:
        formula, inputs, records = opened.working().formula, opened.inputs(), list(opened.records())
    if options.json:
        say_json(
            {
                "value": to_json(figure.value),
                "formula": formula,
                "sql": result.recipe.sql,
                "inputs": [_input_json(cell) for cell in inputs],
                "record_count": len(records),
                "records": [_record_json(record) for record in records],
            }
        )
        return
    say(f"{figure.display} is {figure.result}[{figure.row}].{figure.column}")
    say(f"Value: {to_json(figure.value) or 'NULL'} {figure.currency or ''}".rstrip())
    say(f"Formula: {formula}")
    for warning in figure.warnings:
        say(f"Warning: {warning}")
    say(f"\n{result.recipe.sql.expandtabs(4)}\n")
    if inputs:
        cells = [(f"{cell.result}[{cell.row}].{cell.column}", to_json(cell.cell.value)) for cell in inputs]
        say_table(["input", "value"], cells, right=[1])
        say()
    _say_records(records)


def _input_json(cell: Input) -> dict[str, Any]:
    return {"result": cell.result, "row": cell.row, "column": cell.column, "value": to_json(cell.cell.value)}


def _record_json(record: Record) -> dict[str, Any]:
    return {
        "source": record.source,
        "table": record.table,
        "record": record.record,
        "link": record.link,
        "values": {column: to_json(value) for column, value in record.values.items()},
    }


def _say_records(records: list[Record]) -> None:
    """Each record with the cells that went into the figure. The JSON form has all its columns."""
    say(f"{len(records):,} source {'record' if len(records) == 1 else 'records'}")
    for (source, table), group in groupby(records, lambda record: (record.source, record.table)):
        held = list(group)
        used = list(dict.fromkeys(column for record in held for column in record.used))
        rows = [[r.record, *(to_json(r.values[c]) if c in r.used else "" for c in used)] for r in held]
        say(f"\n{source}.{table}")
        say_table(["record", *used], rows, right=range(1, len(used) + 1))
