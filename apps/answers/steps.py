"""A run's events as the steps that a person reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.events import Answered, Drafted, Event, ModelReplied, Reviewed, ToolReturned

_UNDER_WAY = {
    "find_tables": "Looking for tables",
    "describe": "Reading a table's columns",
    "query": "Running a query",
    "run_blueprint": "Running a blueprint",
    "check": "Comparing two amounts",
    "answer": "Checking the answer",
}
_VERDICTS = {
    True: "Reviewed: a second model call read the answer against its SQL and rows, and passed it",
    False: "The review did not pass the draft answer",
    None: "The review gave no clear verdict",
}


@dataclass(frozen=True)
class Step:
    state: Literal["done", "refused", "pending", "said"]
    text: str
    sql: str = ""
    remarks: tuple[str, ...] = ()
    """A reviewer's own words, which nothing has checked."""


def steps_of(events: Sequence[Event], *, under_way: bool) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, dict[str, Any]] = {}
    for previous, event in zip([None, *events], events, strict=False):
        if isinstance(event, ModelReplied):
            steps += [Step("said", text) for text in _said(event)]
            calls = {block["id"]: block for block in event.content if block["type"] == "tool_use"}
        elif isinstance(event, ToolReturned):
            sql = _sql(calls.pop(event.call_id, {}))
            # The review's own step has said that it sent the draft back.
            if not (isinstance(previous, Reviewed) and previous.passed is False):
                # Never `content`: for a refused answer it quotes the numbers that the model typed.
                steps.append(Step("refused" if event.is_error else "done", event.summary, sql))
        elif isinstance(event, Reviewed):
            remarks = event.problems or _said(event.reply)
            steps.append(Step("done" if event.passed else "refused", _VERDICTS[event.passed], "", remarks))
        elif isinstance(event, Answered) and _asked_a_model(events) and not was_reviewed(events):
            steps.append(Step("done", "Not reviewed, as TIEOUT_REVIEW was off"))
    if under_way and events and isinstance(events[-1], Drafted | Reviewed):
        steps.append(Step("pending", "Reviewing the answer"))
    elif under_way and (call := next(iter(calls.values()), None)):
        steps.append(Step("pending", _UNDER_WAY.get(call["name"], "Working"), _sql(call)))
    return steps


def was_reviewed(events: Sequence[Event]) -> bool:
    """A passing verdict ends the run, so it can only be about the answer that is shown."""
    return any(isinstance(event, Reviewed) and event.passed for event in events)


def _asked_a_model(events: Sequence[Event]) -> bool:
    return any(isinstance(event, ModelReplied) for event in events)


def _said(reply: ModelReplied) -> tuple[str, ...]:
    return tuple(filter(None, (block["text"].strip() for block in reply.content if block["type"] == "text")))


def _sql(call: dict[str, Any]) -> str:
    # A refused call may have any input at all.
    given = call.get("input")
    sql = given.get("sql") if isinstance(given, dict) else None
    return sql.strip() if isinstance(sql, str) else ""
