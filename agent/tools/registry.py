"""Every tool, and the one way in which a call to any of them is run."""

import re
from typing import Any

from agent.context.quoting import clipped, data, inert, one_line
from agent.errors import Delayed, Refused
from agent.events import Unread
from agent.tools import answer, describe, find_tables, query, run_blueprint
from agent.tools.tool import Report, Run, Tool
from connectors.core.errors import RetryAt, SourceError

_ALL: tuple[Tool[Any], ...] = (find_tables.TOOL, describe.TOOL, query.TOOL, run_blueprint.TOOL, answer.TOOL)
TOOLS = {tool.name: tool for tool in _ALL}
_ERROR_CHARACTERS = 3_000


def definitions() -> list[dict[str, Any]]:
    return [tool.definition() for tool in TOOLS.values()]


def use(name: str, given: object, run: Run) -> Report:
    """Run one call. Whatever the model could mend or work around comes back as an error for it to read."""
    try:
        if name not in TOOLS:
            raise Refused(f"There is no tool named {name!r}. The tools are {', '.join(TOOLS)}.")
        tool = TOOLS[name]
        arguments = tool.parse(given)
        return tool.use(arguments, run)
    except RetryAt as error:
        raise Delayed(str(error), error.at) from None
    except SourceError as error:
        cause = str(error)
        return Report(
            f"A source could not be read.\n{data(clipped(cause, _ERROR_CHARACTERS))}",
            inert(one_line(cause, 200)),
            is_error=True,
            unread=(Unread(_blamed(tool.tables(arguments), cause), cause),),
        )
    except Refused as error:
        # A refused answer's message quotes the numbers that were typed, which no person should be shown.
        summary = "A draft answer was sent back to be mended" if name == "answer" else str(error)
        return Report(
            inert(clipped(str(error), _ERROR_CHARACTERS)), inert(one_line(summary, 200)), is_error=True
        )


def _blamed(tables: list[str], cause: str) -> tuple[str, ...]:
    """Of the tables that a call named, those whose source the failure names; failing that, all."""
    words = set(re.findall(r"\w+", cause.lower()))
    named = [table for table in tables if table.partition(".")[0] in words]
    return tuple(dict.fromkeys(named or tables))
