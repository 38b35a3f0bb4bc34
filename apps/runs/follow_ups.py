"""A question that continues an earlier run's thread."""

from collections.abc import Mapping, Sequence

from agent.engine.engine import Engine
from agent.errors import Refused
from agent.events import Event
from agent.variance.section import BLUEPRINT as SECTION
from apps.accounts.models import Member
from apps.runs import services
from apps.runs.models import Run


def follow_up(
    member: Member,
    earlier: Run,
    question: str,
    *,
    attached: Mapping[str, str] | None = None,
    fresh: bool = False,
    click: str = "",
    queue: bool = True,
) -> Run:
    if earlier.workspace_id != member.workspace_id or earlier.parent_id:
        raise Refused("There is no such run to follow.")
    earlier.refresh_from_db()
    # One that waits only for approval to send has its answer, and will make nothing more.
    if not (earlier.finished or services.answer_of(earlier)):
        raise Refused("That run has not finished. Wait for it, or send it a message.")
    return services.ask(
        member, question, follows=earlier, attached=attached, fresh=fresh, click=click, queue=queue
    )


def thread_of(run: Run) -> list[Run]:
    """The questions that led to a run, the run, and all that follow from it, oldest first."""
    later, found = [], [run]
    while found := list(run.workspace.runs.filter(follows__in=found)):
        later += found
    return [*up_to(run), *sorted(later, key=lambda one: one.created_at)]


def arrivals(run: Run, events: Sequence[Event], engine: Engine) -> list[Event]:
    """What a follow-up takes over, if it has no event yet."""
    if events or run.follows is None:
        return []
    from apps.runs.inheriting import take_over  # slow to import, and few runs need it

    return [take_over(run, run.follows, engine)]


def up_to(run: Run) -> list[Run]:
    """A repeat stands in the place of the run that it repeats."""
    thread = [run]
    while before := first_asked(thread[-1]).follows:
        thread.append(before)
    return thread[::-1]


def from_a_report(run: Run) -> bool:
    """Whether it is a report's section, or repeats or follows one."""
    return any(one.blueprint == SECTION for one in up_to(run))


def first_asked(run: Run) -> Run:
    while run.earlier:
        run = run.earlier
    return run
