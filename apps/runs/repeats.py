"""Hands a stored run to the code that repeats it."""

from collections.abc import Iterator
from dataclasses import replace

from agent.contract import Contract
from agent.engine.engine import Engine
from agent.events import Event, ToolReturned
from agent.repeat.earlier import Earlier, blueprint_calls
from agent.repeat.event import BlueprintCall, Change, Repeated
from agent.repeat.step import repeat
from agent.storage import load
from agent.threads.outdated import ids_of
from apps.conventions.services import changed_since
from apps.definitions.services import changes_since
from apps.runs.method import Method
from apps.runs.models import Run
from apps.runs.services import answer_of
from apps.runs.storage import engine_for, events_of, held_ids, repeated_of, resettled


def as_earlier(run: Run) -> Earlier:
    """Without its events, which only a repeat needs and a long run has many of."""
    answer = answer_of(run)
    assert answer is not None
    return Earlier(answer, engine_for(run), held_ids(run), repeated=repeated_of(run))


def with_history(run: Run) -> Earlier:
    """With all that tells how its blueprints were called."""
    earlier = as_earlier(run)
    held = set(earlier.made)
    borrowed = [one for one in _borrowed(run) if held.issuperset(one.results)]
    return replace(earlier, events=events_of(run), borrowed=borrowed)


def repeat_events(run: Run, repeated: Run, contract: Contract, engine: Engine) -> list[Event | Repeated]:
    earlier = with_history(repeated)
    changes = [load(Change, change) for change in run.changes]
    notices = changes_since(run.workspace, earlier.answer.definitions)
    notices += changed_since(run.workspace, engine, {name for one in earlier.needed for name in one.sources})
    if not changes:
        notices += _other_settings(repeated, earlier)
    if run.method:
        notices += _other_mappings(run, earlier)
    return repeat(contract, earlier, changes, engine, notices)


def _borrowed(run: Run) -> Iterator[BlueprintCall]:
    """The blueprints that were run by its subthreads, or earlier in its thread."""
    others, before = list(run.subthreads.all()), run.follows
    while before:
        others += [before, *before.subthreads.all()]
        before = before.follows or before.earlier
    for other in others:
        events = events_of(other)
        if repeated := repeated_of(other):
            yield from repeated.calls
        elif other.blueprint:
            calls = (event for event in events if isinstance(event, ToolReturned))
            for one in calls:
                yield BlueprintCall(other.blueprint, other.parameters, tuple(ids_of(one)), other.as_of)
        else:
            yield from blueprint_calls(events)


def _other_mappings(run: Run, earlier: Earlier) -> Iterator[str]:
    today = {str(one): one.sql for one in run.workspace.mappings.select_related("source")}
    views = {key: view for result in earlier.needed for key, view in result.recipe.views.items()}
    pinned = Method.read(run.method).mappings
    for key, view in sorted(views.items()):
        if view.name in pinned.get(key.partition(".")[0], {}) and today.get(key) != view.sql:
            yield f"The mapping {key} has since been changed. This answer goes by the report's pinned one."


def _other_settings(run: Run, earlier: Earlier) -> Iterator[str]:
    ids = {f.id for result in earlier.needed for found in result.recipe.fetches.values() for f in found}
    for name in sorted({name for id, name in resettled(run).items() if id in ids}):
        yield f"The settings of the source {name} have changed since it was read for the earlier answer."
