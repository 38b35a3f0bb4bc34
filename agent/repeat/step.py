"""A repeat is one step: it gives a whole answer and a whole comparison, or it fails."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agent.answer.citations import Citations, Place
from agent.answer.compose import compose
from agent.answer.document import Answer
from agent.engine.engine import Engine
from agent.errors import Delayed, Refused
from agent.events import Answered, Contract, Event, Failed, ToolReturned
from agent.repeat import differences, records
from agent.repeat.earlier import Earlier
from agent.repeat.event import BlueprintCall, Change, Repeated
from agent.repeat.figures import Comparison
from agent.repeat.plain import without_words
from agent.repeat.replay import Afresh, Replay
from agent.repeat.rewriting import Rewrite
from connectors.core.errors import RetryAt, SourceError

_LEFT_OUT = "The words that the model wrote are left out, as they may not be true of these figures."
_OF_THE_DAY = re.compile(
    r"\b(?:today|yesterday|so far|to[ -]date|[mqy]td|ago|yet|in progress|not over"
    r"|(?:this|last|next|current) (?:week|month|quarter|year))\b",
    re.IGNORECASE,
)


def repeat(
    contract: Contract,
    earlier: Earlier,
    changes: Sequence[Change],
    engine: Engine,
    notices: Sequence[str] = (),
) -> list[Event | Repeated]:
    """With `changes`, on the same evidence; with none, on fresh data. Raises `Delayed` as `step` does."""
    try:
        if changes:
            replay = Replay(earlier, engine)
            answer, repeated = _recompute(replay, changes)
        else:
            replay = Replay(earlier, replace(engine, fetches=Afresh(engine.fetches)))
            answer, repeated = _run_again(replay, contract, notices)
    except RetryAt as error:
        raise Delayed(str(error), error.at) from None
    except (Refused, SourceError) as error:
        return [Failed(str(error))]
    repeated = replace(
        repeated,
        warnings=differences.new_warnings(replay, answer),
        checks=differences.of_checks(replay, answer),
        caveats=earlier.caveats,
        calls=tuple(replay.calls),
    )
    made = [replay.made[id] for id in earlier.made if id in replay.made]
    steps = [ToolReturned("", "query", "", False, f"Computed {one.name} again", (one.id,)) for one in made]
    return [*steps, repeated, Answered(answer)]


def _run_again(replay: Replay, contract: Contract, notices: Sequence[str]) -> tuple[Answer, Repeated]:
    earlier, engine = replay.earlier, replay.engine
    comparison = Comparison(earlier.engine, engine, {})
    if contract.blueprint:
        call = BlueprintCall(contract.blueprint, contract.parameters, ())
        outcome = replay.blueprint(call, {result.id for result in earlier.needed})
        wording, notices = outcome.text, [*notices, *differences.of_method(replay)]
        answer = compose(
            wording,
            engine,
            question=contract.question,
            checks=outcome.checks,
            notices=notices,
            by_model=False,
        )
    else:
        replay.on_fresh_data()
        wording, notices = earlier.wording, [*notices, *differences.of_method(replay)]
        kept = (
            "The words are those of the earlier answer. Its results are the same, and no model read it again."
        )
        # Words can turn untrue of the same figure, once the clock, a mapping or a warning has moved.
        dated = earlier.engine.today != engine.today and _OF_THE_DAY.search(wording)
        warned = any(old.warnings != replay.made[old.id].warnings for old in earlier.cited)
        same = not (notices or dated or warned) and all(map(comparison.same_rows, earlier.cited))
        answer = (same and _in_words(replay, wording, contract.question, [kept])) or _in_figures(
            replay, wording, contract.question, notices
        )
    pairs = comparison.pairs(earlier.answer, answer)
    then = [*(pair.then for pair in pairs if pair.then), *_checked(earlier.engine, earlier.answer)]
    now = [*(pair.now for pair in pairs if pair.now), *_checked(engine, answer)]
    tables = records.compare(earlier.engine, then, engine, now, moved=any(pair.moved for pair in pairs))
    figures = tuple(pair.compared() for pair in pairs)
    told = {place.result.name for pair in pairs if pair.moved and (place := pair.now or pair.then)}
    others = tuple(
        old.name for old in earlier.cited if old.name not in told and not comparison.same_rows(old)
    )
    return answer, Repeated(figures, tuple(tables), others=others, wording=wording, changes=earlier.changes)


def _recompute(replay: Replay, changes: Sequence[Change]) -> tuple[Answer, Repeated]:
    earlier = replay.earlier
    rewrite = Rewrite(earlier, changes)
    replay.on_the_same_data(rewrite)
    comparison = Comparison(earlier.engine, replay.engine, rewrite.renamed)
    changed = f"Recomputed from the same records, with {rewrite.summary}."
    kept = f"{changed} The words were written for the earlier figures, and no model has read them again."
    answer = None if rewrite.doubtful else _in_words(replay, rewrite.wording, rewrite.question, [kept])
    if not answer or not comparison.same_story(earlier.answer, answer):
        answer = _in_figures(replay, rewrite.wording, rewrite.question, [changed])
    figures = tuple(pair.compared() for pair in comparison.pairs(earlier.answer, answer))
    every = tuple({change.numeral: change for change in (*earlier.changes, *changes)}.values())
    return answer, Repeated(figures, edits=tuple(rewrite.edits()), wording=rewrite.wording, changes=every)


def _in_words(replay: Replay, wording: str, question: str, notices: Sequence[str]) -> Answer | None:
    """The model's words, if they were still shown, no check has turned, and they pass as new ones must."""
    outcomes = [
        [check.passed for check in checks] for checks in (replay.earlier.answer.checks, replay.checks())
    ]
    if replay.earlier.worded and outcomes[0] == outcomes[1]:
        with suppress(Refused):
            return _compose(replay, question, notices)(wording)
    return None


def _in_figures(replay: Replay, wording: str, question: str, notices: Sequence[str]) -> Answer:
    markdown, lost = without_words(wording, replay.engine, question)
    return _compose(replay, question, [*notices, *lost, _LEFT_OUT])(markdown, by_model=False)


def _compose(replay: Replay, question: str, notices: Sequence[str]) -> partial[Answer]:
    notices = [*(f"When this was first asked: {caveat}" for caveat in replay.earlier.caveats), *notices]
    return partial(compose, engine=replay.engine, question=question, checks=replay.checks(), notices=notices)


def _checked(engine: Engine, answer: Answer) -> list[Place]:
    citations = Citations(engine)
    results = [engine.results.get(check.result_id) for check in answer.checks]
    return [citations.place(result, 1, citations.column(result, "difference")) for result in results]
