"""The next request, from a stretch's events.

A stretch only grows. The provider's cache needs that, and a thinking block is rejected if anything before
it has changed.
"""

from datetime import date
from typing import Any

from agent.context.history import History, Stretch, Turn
from agent.context.quoting import counted, tagged
from agent.context.tokens import estimate
from agent.events import ModelReplied, ToolReturned

CACHED = {"type": "ephemeral"}
# What the API adds of its own to a request that has tools.
OVERHEAD_TOKENS = 400
_FEW_STEPS = 3


def status(left: int, history: History, today: date, time_zone: str) -> str:
    """The last thing that the model reads before it replies. `left` counts its turns, this one included."""
    lines = [f"Today is {today}, in {time_zone}. You have {counted(left, 'turn')} left."]
    if history.idle_turns:
        if not history.turns[-1].reply.whole:
            lines.append("Your last reply was cut off. Keep the next one shorter.")
        lines.append("Plain text is not an answer. Call a tool, and finish by calling `answer`.")
    if left == 1:
        lines.append("This is the last: call `answer` now with what you have, and say what is missing.")
    elif left <= _FEW_STEPS:
        lines.append("Answer now if you can, so that a turn is left to mend the answer if it is refused.")
    return tagged("status", "\n".join(lines))


def build(stretch: Stretch, status: str) -> dict[str, Any]:
    messages = []
    told = [_text(stretch.opened.opening)]
    for turn in stretch.turns:
        messages.append({"role": "user", "content": [*told, _text(turn.reply.status)]})
        messages.append({"role": "assistant", "content": _replayed(turn.reply)})
        told = [_result(returned) for returned in turn.returned]
    messages.append({"role": "user", "content": [*told, _text(status)]})
    # A marker on the request follows its last block, so no earlier message is touched to move it.
    return {
        "tools": stretch.opened.tools,
        "system": stretch.opened.system,
        "messages": messages,
        "cache_control": CACHED,
    }


def size(stretch: Stretch, status: str) -> int:
    """The next call's input in tokens: our estimate, or more if the API's last count says so."""
    estimated = estimate(build(stretch, status)) + OVERHEAD_TOKENS
    return max(estimated, _counted(stretch.turns[-1]) + estimate(status)) if stretch.turns else estimated


def _counted(turn: Turn) -> int:
    # Hidden thinking is billed as input when it is sent back, and only the usage shows how long it was.
    return sum(turn.reply.usage.values()) + estimate([_result(returned) for returned in turn.returned])


def _replayed(reply: ModelReplied) -> list[dict[str, Any]]:
    """The reply's blocks, less those that the API sends but will not take back."""
    blocks = [block for block in reply.content if not _unfinished(block)]
    if not blocks or blocks[-1].get("type") in ("thinking", "redacted_thinking"):
        blocks.append(_text("(no reply)"))
    return blocks


def _unfinished(block: dict[str, Any]) -> bool:
    needed = {"text": "text", "thinking": "signature"}.get(block.get("type", ""))
    return needed is not None and not (block.get(needed) or "").strip()


def _result(returned: ToolReturned) -> dict[str, Any]:
    block = {"type": "tool_result", "tool_use_id": returned.call_id, "content": returned.content}
    return {**block, "is_error": True} if returned.is_error else block


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
