"""A run's events, results and fetches, in the database."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import get_args
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from agent.engine import records
from agent.engine.engine import Engine, Present
from agent.errors import Refused
from agent.events import Delegated, Event, StretchOpened
from agent.repeat.event import Repeated
from agent.storage import HeldResults, dump, load
from agent.threads.names import within
from apps.conventions.services import conventions_at, exclusions_at
from apps.definitions.services import in_force, pinned
from apps.runs import models
from apps.runs.database import brief_transaction
from apps.runs.judgements import judgements_at
from apps.runs.method import Method
from apps.runs.models import Run
from apps.sources.models import Source
from apps.sources.opening import OpenSources
from apps.sources.storage import StoredFetches, evidence_of, read_fetches

_EVENT_TYPES: dict[str, type[Event]] = {event_type.kind: event_type for event_type in get_args(Event)}


def events_of(run: Run) -> list[Event]:
    """Without a repeat's comparison, which is no part of the agent's loop."""
    return [read_event(row) for row in run.events.exclude(kind=Repeated.kind)]


def recent_events(run: Run) -> list[Event]:
    """Those that a step reads: from the opening of the last stretch."""
    row = run.events.filter(kind=StretchOpened.kind).last()
    if row and isinstance(opened := read_event(row), StretchOpened) and opened.memory is not None:
        return [opened, *map(read_event, run.events.filter(number__gt=row.number))]
    return events_of(run)


def archive_of(run: Run) -> list[Event]:
    """Every event of the run and its subthreads, in the order in which they were stored."""
    rows = models.Event.objects.filter(Q(run=run) | Q(run__in=run.subthreads.all()))
    return [read_event(row) for row in rows.exclude(kind=Repeated.kind).order_by("id")]


def lock(run: Run) -> Run:
    """The row as it is now, held until the transaction ends. Lock a run before any of its subthreads."""
    return Run.objects.select_for_update(no_key=True).get(id=run.id)


def repeated_of(run: Run) -> Repeated | None:
    row = run.events.filter(kind=Repeated.kind).last()
    return load(Repeated, json.loads(row.record)) if row else None


def read_event(row: models.Event) -> Event:
    return load(_EVENT_TYPES[row.kind], json.loads(row.record))


def append_events(run: Run, events: Sequence[Event | Repeated]) -> None:
    last = run.events.aggregate(last=Max("number"))["last"] or 0
    for number, event in enumerate(events, last + 1):
        record = json.dumps(dump(event))
        run.events.create(workspace_id=run.workspace_id, number=number, kind=event.kind, record=record)


def engine_for(run: Run, results: "RunResults | None" = None) -> Engine:
    """The run's engine. It opens a source only to fetch, so stored answers outlive their sources."""
    root = run.root
    fresh = root.fresh or bool(root.earlier_id and not root.changes)
    zone, first = ZoneInfo(run.time_zone), root
    while first.earlier:
        first = first.earlier
    method = Method.read(root.method) if root.method else None
    sources = OpenSources(
        run.sources.select_related("workspace"),
        root.created_at,
        fresh=fresh,
        zone=zone,
        mappings=method.mappings if method else None,
    )
    engine = Engine(
        sources=sources,
        files=evidence_of(run.workspace),
        fetches=RunFetches(root, sources.rows),
        results=results or RunResults(run),
        time_zone=zone,
        now=root.created_at,
        definitions=pinned(run),
        # A blueprint or a repeat is one step.
        present=None if run.blueprint or run.earlier_id else partial(_present, root),
        fresh=fresh,
        conventions=conventions_at(run.workspace, first.created_at),
        exclusions=exclusions_at(run.workspace, first.created_at),
        asked_on=first.as_of or (first.created_at.astimezone(zone).date() if root.earlier_id else None),
        judgements=judgements_at(run.workspace, root.created_at),
    )
    return within(run.prefix, method.imposed(run.workspace, engine) if method else engine)


def resettled(run: Run) -> dict[str, str]:
    """The source of each fetch that was made under other settings, which may mean another account."""
    if run.workspace.is_demo:  # its stand-in for Stripe takes a new port at each start
        return {}
    uses = run.fetch_uses.exclude(fetch__revision=F("fetch__source__revision"))
    return {str(id): name for id, name in uses.values_list("fetch_id", "fetch__source__name")}


def _present(run: Run) -> Present:
    return Present(timezone.now(), in_force(run.workspace), resettled(run))


def held_ids(run: Run) -> list[str]:
    """Of every result that a run took over or made, its subthreads' included, oldest first."""
    return [str(id) for rows in (_inherited(run), run.results) for id in rows.values_list("id", flat=True)]


def _inherited(run: Run) -> QuerySet[models.Result]:
    return models.Result.objects.filter(heirs=run).order_by("run__created_at", "number")


class RunFetches(StoredFetches):
    """Written at once, not with the step, so that a step that is put off keeps what it has fetched."""

    def __init__(self, run: Run, sources: Mapping[str, Source]) -> None:
        super().__init__(sources)
        self.run = run

    def used(self, source: str, table: str, shape: str) -> Sequence[records.Fetch]:
        row = self.sources[source]
        mine = row.fetches.filter(uses__run=self.run, revision=row.revision, table=table, shape=shape)
        return read_fetches(mine.order_by("uses__id"))

    def use(self, fetch: records.Fetch) -> None:
        if self.run.fetch_uses.filter(fetch_id=fetch.id).exists():
            return
        row = self.store(fetch)
        with brief_transaction():
            # PostgreSQL could show a later use before an earlier one, and two subthreads would each be first.
            lock(self.run)
            self.run.fetch_uses.get_or_create(workspace_id=self.run.workspace_id, fetch=row)


class RunResults:
    """New results wait in memory until `save`, which shares a transaction with the step's events."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._own = run.root.results.filter(name__startswith=run.prefix) if run.parent else run.results.all()
        self._new = HeldResults()
        self._read: dict[str, records.Result] = {}

    def add(self, result: records.Result) -> None:
        self._new.add(result)
        self._read[result.id] = result

    def get(self, id: str) -> records.Result:
        if id not in self._read:
            root = self.run.root
            row = root.results.filter(id=id).first() or root.inherited.filter(id=id).first()
            result = load(records.Result, json.loads(row.record)) if row else None
            if result is None or (self.run.parent and not self._sources.keys() >= set(result.sources)):
                raise Refused(f"This run has no result with the id {id}.")
            self._read[id] = result
        return self._read[id]

    def latest(self, name: str) -> records.Result | None:
        if result := self._new.latest(name):
            return result
        id = self._own.filter(name=name).values_list("id", flat=True).last() or self._earlier.get(name)
        return self.get(str(id)) if id else None

    def names(self) -> Sequence[str]:
        own = self._own.values_list("name", flat=True)
        return list(dict.fromkeys([*self._earlier, *own, *self._new.names()]))

    def save(self) -> None:
        """A subthread's caller has locked the root, on which the results are numbered."""
        if not self._new.held:
            return
        root = self.run.root
        last = root.results.values_list("number", flat=True).last() or 0
        for number, result in enumerate(self._new.held.values(), last + 1):
            row = root.results.create(
                id=result.id,
                workspace_id=root.workspace_id,
                number=number,
                name=result.name,
                record=json.dumps(dump(result)),
            )
            row.sources.add(*(self._sources[name] for name in result.sources))
        self._new = HeldResults()

    @cached_property
    def _sources(self) -> dict[str, Source]:
        return {source.name: source for source in self.run.sources.all()}

    @cached_property
    def _earlier(self) -> dict[str, UUID]:
        """The newest of each name that the run began with. None of them changes once it has begun."""
        root = self.run.root
        newest = dict(_inherited(root).values_list("name", "id")) if root.follows_id else {}
        if not self.run.parent:
            return newest
        newest |= dict(root.results.values_list("name", "id"))
        # What a sibling has made so far is a matter of timing, so it is not seen at all.
        started = read_event(root.events.filter(kind=Delegated.kind).latest("number"))
        assert isinstance(started, Delegated)
        at_work = tuple(brief.prefix for brief in started.briefs)
        closed = root.sources.exclude(name__in=self._sources)
        hidden = {
            id
            for rows in (root.inherited, root.results)
            for id in rows.filter(sources__in=closed).values_list("id", flat=True)
        }
        return {name: id for name, id in newest.items() if id not in hidden and not name.startswith(at_work)}
