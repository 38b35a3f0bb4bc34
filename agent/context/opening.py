"""Opens a stretch: the sources, the question and, after the first, the work so far as plain text."""

import json
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from agent.context import prompt
from agent.context.history import Call, History, Stretch
from agent.context.quoting import clipped, counted, data, inert, listed, one_line, tagged
from agent.context.sources import Catalogue
from agent.context.tokens import estimate
from agent.engine.engine import Engine
from agent.engine.records import Result
from agent.errors import Refused
from agent.events import Contract, StretchOpened, ToolReturned
from agent.model.settings import ModelSettings

INSTRUCTIONS = files(__package__).joinpath("instructions.md").read_text(encoding="utf-8")
# The least room in which the model can still be shown a result.
_WORKING_TOKENS = 600
_HEADINGS_TOKENS = 150
_MOST_SOURCE_TOKENS = 4_000


def open_stretch(
    contract: Contract,
    history: History,
    engine: Engine,
    settings: ModelSettings,
    tools: list[dict[str, Any]],
    status: str,
) -> StretchOpened:
    """Raises `Refused` if not even an opening fits within the bound."""
    question = tagged("question", contract.question)
    system = [{"type": "text", "text": INSTRUCTIONS, "cache_control": prompt.CACHED}]
    bare = StretchOpened(settings.model, system, tools, question)
    fixed = prompt.size(Stretch(bare), status) + _HEADINGS_TOKENS
    room = settings.context_tokens - fixed
    if room < _WORKING_TOKENS:
        raise _too_small(settings, fixed + _WORKING_TOKENS)
    catalogue = Catalogue.of(engine, engine.sources)
    parts = [sources(catalogue, engine, min(room // 3, _MOST_SOURCE_TOKENS)), question]
    if history.turns:
        room -= estimate(parts[0])
        held = _results(engine, room // 5)
        parts += [held, _steps(history, room - estimate(held))]
    opened = replace(bare, opening="\n\n".join(parts), unread=catalogue.unread)
    # An opening that passed the bound would be followed by another, without end.
    if (size := prompt.size(Stretch(opened), status)) > settings.context_tokens:
        raise _too_small(settings, size)
    return opened


def _too_small(settings: ModelSettings, needed: int) -> Refused:
    return Refused(
        f"TIEOUT_CONTEXT_TOKENS is {settings.context_tokens}, but the instructions, the tools and this "
        f"question need at least {needed}. Set it higher, or ask a shorter question."
    )


def sources(catalogue: Catalogue, engine: Engine, room: int) -> str:
    if not engine.sources:
        return "No source is connected."
    # With many sources the lines get shorter, and only then fewer.
    for width in (600, 200, 60, 0):
        lines = [catalogue.line(source, width) for source in engine.sources.values()]
        if len(shown := _within(lines, room)) == len(lines):
            return f"Sources:\n{data(*lines)}"
    return f"Sources ({len(lines) - len(shown):,} more through `find_tables`):\n{data(*shown)}"


def _results(engine: Engine, room: int) -> str:
    names = engine.results.names()
    if not names:
        return "You hold no results."
    lines = _within((_result_line(engine.result(name)) for name in reversed(names)), room)
    return f"You hold {counted(len(names), 'result')}, which `describe` shows again:\n{data(*lines)}"


def _result_line(result: Result) -> str:
    columns = listed([column.name for column in result.columns], 120)
    warned = f", {counted(len(result.warnings), 'warning')}" if result.warnings else ""
    shape = f"{counted(result.row_count, 'row')} ({columns}){warned}"
    return f"{result.name}: {shape}. {one_line(result.purpose, 100)}".rstrip()


def _steps(history: History, room: int) -> str:
    """The last turn, which the model has yet to read, may fill the room. Older ones leave space to work."""
    unread = history.turns[-1].done
    steps = _within((_step(*step) for step in reversed(unread)), room)
    if len(steps) < len(unread):
        steps = _squeezed(unread, room)
    else:
        older = (step for turn in reversed(history.turns[:-1]) for step in reversed(turn.done))
        steps += _within((_step(*step, limit=400) for step in older), room // 2 - estimate(steps))
    heading = "The conversation was shortened to save space. Carry on from your latest steps, oldest first:"
    return "\n\n".join([heading, *reversed(steps)])


def _squeezed(steps: list[tuple[Call, ToolReturned]], room: int) -> list[str]:
    limit = 3 * room
    while True:
        limit = limit * 3 // 4
        kept = _within((_step(*step, limit=limit) for step in reversed(steps)), room)
        if len(kept) == len(steps) or limit < 100:
            return kept


def _step(call: Call, returned: ToolReturned, limit: int | None = None) -> str:
    asked = inert(f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}")
    told = returned.content
    if limit is not None:
        asked = clipped(asked, limit)
        if len(told) > limit:
            told = _cut(told, limit)
    return f"You called {asked}\n{'It was refused' if returned.is_error else 'It returned'}: {told}"


def _cut(text: str, limit: int) -> str:
    # Cut between lines where there are any, so that no number is shown in part.
    kept = text[:limit].rpartition("\n")[0] or text[:limit]
    closing = "\n</data>" if kept.count("<data>") > kept.count("</data>") else ""
    return f"{kept}{closing}\n(The rest is left out.)"


def _within(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        # Measured as it may be sent: escaped, and after a blank line.
        room -= estimate(inert(text)) + 1
        if room < 0:
            break
        kept.append(text)
    return kept
