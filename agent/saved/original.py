"""What an answer was computed by, as passages in which its dates can be found."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from agent.answer.document import Check
from agent.answer.tables import MAX_TABLE_COLUMNS
from agent.blueprints import registry
from agent.blueprints.cards import slots
from agent.blueprints.desk import Desk
from agent.conventions.typed import Reader
from agent.engine.records import BY_PERSON, Result
from agent.engine.sql.dialect import reads_clock
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from agent.own_sql import RESULT
from agent.repeat.assumptions import assumptions_of
from agent.repeat.earlier import Earlier, cited_names
from agent.repeat.event import BlueprintCall
from agent.repeat.forms import numerals_in
from agent.repeat.literals import typed_in
from agent.saved.compared import Comparison
from agent.saved.record import Tie
from agent.saved.shown import references_of
from agent.saved.sites import Passage, Scanner, Site
from agent.saved.spelling import dates_in
from agent.threads.names import prefix_of
from connectors.core.tables import Table, View

MOST_STEPS = 40
_MAIN = ("period", "as_of", "month", "start")


@dataclass(frozen=True)
class OldQuery:
    result: Result
    name: Passage
    sql: Passage
    check: Check | None

    @property
    def tie(self) -> Tie | None:
        """The model named the check for its own period. Only what code added in brackets is kept."""
        if self.check is None:
            return None
        compared = self.check.name.partition("(")[2].removesuffix(")") or "its two sides"
        return Tie(f"Two amounts agree ({compared})", self.check.independent, self.check.tolerance)


@dataclass(frozen=True)
class OldCall:
    call: BlueprintCall
    parameters: dict[str, Passage]
    prefix: str
    results: tuple[Result, ...]
    dated: bool
    """False if it takes a period and was given none, so that it goes by the clock."""


@dataclass(frozen=True)
class Original:
    earlier: Earlier
    own_sql: bool = False
    """Whether it is a query from the SQL box, which cites nothing."""

    @cached_property
    def reader(self) -> Reader:
        return Desk(self.earlier.engine, "").reader

    @cached_property
    def wording(self) -> str:
        if not self.own_sql:
            return self.earlier.wording
        columns = self.earlier.engine.result(RESULT).columns[:MAX_TABLE_COLUMNS]
        return f"{{{{table {RESULT} columns={','.join(identifier(one.name) for one in columns)}}}}}"

    @cached_property
    def checks(self) -> list[Check]:
        """Not those against a number in the question, which was true of one period, or on replaced work."""
        return [c for c in self.earlier.answer.checks if not (c.mended or re.search(r"as asked|\[", c.name))]

    @cached_property
    def needed(self) -> list[Result]:
        engine = self.earlier.engine
        cited = [engine.result(name) for name in cited_names(self.wording)]
        if not cited:
            raise Refused("This answer cites no result, so it has no queries to save.")
        checked = [engine.results.get(check.result_id) for check in self.checks]
        found = {result.id: result for result in engine.with_inputs([*cited, *checked])}
        return [found[id] for id in self.earlier.made if id in found]

    @cached_property
    def steps(self) -> list[OldQuery | OldCall]:
        engine, checks = self.earlier.engine, {check.result_id: check for check in self.checks}
        calls = [
            (call, engine.with_inputs(map(engine.results.get, call.results))) for call in self.earlier.calls
        ]
        steps: list[OldQuery | OldCall] = []
        done: set[str] = set()
        for result in self.needed:
            if result.id in done:
                continue
            if found := next((pair for pair in calls if result.id in {one.id for one in pair[1]}), None):
                steps.append(self._call(*found))
                done |= {one.id for one in found[1]}
            elif result.by_blueprint:
                raise Refused(
                    f"How the blueprint {result.made_by} was called for {result.name} is not known."
                )
            else:
                bare = result.name.removeprefix(prefix_of(result.name))
                name = Passage(bare, tuple(self.scanner.name(bare)))
                steps.append(
                    OldQuery(
                        result, name, self.scanner.sql(result.recipe.sql, result.name), checks.get(result.id)
                    )
                )
        if len(steps) > MOST_STEPS:
            raise Refused(
                f"This answer rests on {len(steps)} queries, and a blueprint holds at most {MOST_STEPS}."
            )
        return steps

    @cached_property
    def queries(self) -> list[OldQuery]:
        return [step for step in self.steps if isinstance(step, OldQuery)]

    @cached_property
    def passages(self) -> list[Passage]:
        """What is shown comes last."""
        found: list[Passage] = []
        for step in self.steps:
            found += [step.name, step.sql] if isinstance(step, OldQuery) else step.parameters.values()
        return [*found, references_of(self.wording, self.scanner)]

    @cached_property
    def scanner(self) -> Scanner:
        names: list[str] = []
        for result in self.needed:
            recipe = result.recipe
            read: dict[str, Table | View] = {**recipe.tables, **recipe.views}
            for key, table in read.items():
                names += [*key.split("."), *(column.name for column in table.columns)]
            names += recipe.definitions
            if result.by_blueprint:
                names += [result.name, *(column.name for column in result.columns)]
        return Scanner({name.lower() for name in names})

    @cached_property
    def clock(self) -> bool:
        return any(
            reads_clock(step.sql.text) if isinstance(step, OldQuery) else not step.dated
            for step in self.steps
        )

    @cached_property
    def tables(self) -> tuple[str, ...]:
        """Those that a source lists, and not the ones beneath a view."""
        keys = (
            key for query in self.queries for key in (*query.result.recipe.tables, *query.result.recipe.views)
        )
        return tuple(sorted(set(keys)))

    @cached_property
    def given(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._typed_by_a_person() if self.own_sql else self._from_the_question()))

    def _from_the_question(self) -> Iterator[str]:
        answer, used = self.earlier.answer, set()
        with suppress(Refused):
            used = {one.numeral.text for one in assumptions_of(self.earlier)}
        noted = " ".join(note for note in answer.notes if note.startswith("Assumed, as asked"))
        dates = {one[0] for one in dates_in(answer.question)}
        texts = (numeral.text for numeral in numerals_in(answer.question))
        return (text for text in texts if text in noted or text in used - dates)

    def _typed_by_a_person(self) -> Iterator[str]:
        for query in (query for query in self.queries if query.result.made_by == BY_PERSON):
            dated = {site.start for site in query.sql.sites}
            for typed in typed_in(query.sql.text):
                if typed.role == "factor" and typed.start not in dated and typed.value not in (None, 0, 1):
                    yield typed.text

    def _call(self, call: BlueprintCall, results: Sequence[Result]) -> OldCall:
        """Its periods are written out as dates, since "last month" will not stay what it was."""
        engine = self.earlier.engine
        blueprint = registry.listed(call.name, engine.judgements.saved(), deleted=True)
        parameters = {key: Passage(text, ()) for key, text in call.parameters.items()}
        dated = [slot for slot in slots(blueprint) if slot.format in ("period", "day", "date", "month")]
        main = next((call.parameters[key] for key in _MAIN if key in call.parameters), None)
        for slot in dated:
            text = call.parameters.get(slot.name) or (
                slot.default if not main and slot.name in _MAIN else None
            )
            # "Prior year" follows the period by itself.
            if not text or (slot.name == "against" and not any(dates_in(text))):
                continue
            if slot.format == "period":
                beside = (
                    main and slot.name == "against" and self.reader.against(self.reader.period(main), text)
                )
                period = beside or self.reader.period(text)
                text = f"{period.start} to {period.end}"
            elif slot.format == "day":
                text = str(self.reader.day(text))
            sites = [Site(*one.span(), one[0], "condition") for one in dates_in(text)]
            if slot.format in ("period", "date"):
                sites = [
                    replace(site, compared=Comparison("end" if site.start or slot.name == "end" else "start"))
                    for site in sites
                ]
            parameters[slot.name] = Passage(text, tuple(sites), f"{call.name}, {slot.name}")
        settled = not dated or any(parameters[key].sites for key in _MAIN if key in parameters)
        return OldCall(call, parameters, prefix_of(results[0].name), tuple(results), settled)
