"""Submits the answer. If it passes its checks, the run is over."""

from pydantic import Field

from agent.answer.compose import compose
from agent.answer.document import Answer, Check
from agent.context.quoting import counted
from agent.context.sources import notices
from agent.errors import Refused
from agent.tools.tool import Arguments, Report, Run, Tool


class SubmitAnswer(Arguments):
    text: str = Field(description="Markdown, with a reference for every figure.")


def answer(arguments: SubmitAnswer, run: Run) -> Report:
    draft = compose(
        arguments.text,
        run.engine,
        question=run.contract.question,
        checks=_current_checks(run),
        notices=notices(run.history.events),
    )
    cited = [run.engine.results.get(id) for id in draft.results.values()]
    if stale := _outdated(run) & {result.id for result in run.engine.with_inputs(cited)}:
        names = ", ".join(sorted(run.engine.results.get(id).name for id in stale))
        raise Refused(
            f"A call that would have replaced {names} has just failed, so this answer rests on the earlier "
            "version. Mend that call, or send the answer again if the earlier version is what you mean."
        )
    return accepted(draft)


def accepted(draft: Answer) -> Report:
    return Report("Accepted.", f"Answered with {counted(len(draft.figures), 'figure')}", answer=draft)


def _current_checks(run: Run) -> tuple[Check, ...]:
    """A blueprint's checks stand for as long as its results can be cited, directly or through a copy."""
    checked = [returned for turn in run.history.turns for returned in turn.returned if returned.checks]
    if not checked:
        return ()
    held = [run.engine.result(name) for name in run.engine.results.names()]
    current = {result.id for result in run.engine.with_inputs(held)}
    return tuple(
        check for returned in checked if current & set(returned.results) for check in returned.checks
    )


def _outdated(run: Run) -> set[str]:
    """The results that this same reply tried and failed to replace. The model has not seen that yet."""
    done = run.history.turns[-1].done
    failed = {
        str(call.arguments.get("name")).lower()
        for call, returned in done
        if returned.is_error and call.tool in ("query", "run_blueprint") and isinstance(call.arguments, dict)
    }
    if not failed:
        return set()
    held = (run.engine.result(name) for name in run.engine.results.names())
    just_made = {id for _, returned in done for id in returned.results}
    return {result.id for result in held if failed & {result.name, result.made_by}} - just_made


TOOL = Tool(
    "answer",
    "Submit the final answer. Code checks it: if it is refused, mend what the error names and submit again.",
    SubmitAnswer,
    answer,
)
