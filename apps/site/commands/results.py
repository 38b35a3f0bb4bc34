"""A result as the command line gives it."""

from typing import Any

from agent.engine.engine import Engine
from agent.engine.records import Result, to_json
from apps.site.commands.output import say, say_table


def result_json(engine: Engine, result: Result, limit: int | None = None) -> dict[str, Any]:
    names = [column.name for column in result.columns]
    rows = [[to_json(row[name].value) for name in names] for row in engine.rows(result, limit)]
    return {"columns": names, "rows": rows}


def say_result(engine: Engine, result: Result, limit: int | None = None) -> None:
    table = result_json(engine, result, limit)
    numeric = [place for place, column in enumerate(result.columns) if column.type.numeric]
    say_table(table["columns"], table["rows"], numeric)
    shown = f"the first {limit:,} of " if limit is not None and limit < result.row_count else ""
    say(f"({shown}{result.row_count:,} {'row' if result.row_count == 1 else 'rows'})")
    for warning in result.warnings:
        say(f"Warning: {warning}")
