"""A run's events as the steps that a person reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.events import Event, ModelReplied, ToolReturned

_UNDER_WAY = {
    "find_tables": "Looking for tables",
    "describe": "Reading a table's columns",
    "query": "Running a query",
    "run_blueprint": "Running a blueprint",
    "answer": "Checking the answer",
}


@dataclass(frozen=True)
class Step:
    state: Literal["done", "refused", "pending", "said"]
    text: str
    sql: str = ""


def steps_of(events: Sequence[Event], *, under_way: bool) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, dict[str, Any]] = {}
    for event in events:
        if isinstance(event, ModelReplied):
            said = (block["text"].strip() for block in event.content if block["type"] == "text")
            steps += [Step("said", text) for text in said if text]
            calls = {block["id"]: block for block in event.content if block["type"] == "tool_use"}
        elif isinstance(event, ToolReturned):
            sql = _sql(calls.pop(event.call_id, {}))
            # Never `content`: what the model is told of a refused answer quotes the numbers that it typed.
            steps.append(Step("refused" if event.is_error else "done", event.summary, sql))
    if under_way and (call := next(iter(calls.values()), None)):
        steps.append(Step("pending", _UNDER_WAY.get(call["name"], "Working"), _sql(call)))
    return steps


def _sql(call: dict[str, Any]) -> str:
    # A refused call may have any input at all.
    given = call.get("input")
    sql = given.get("sql") if isinstance(given, dict) else None
    return sql.strip() if isinstance(sql, str) else ""
