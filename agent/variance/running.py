"""Runs a section's blueprint for its period and for what that is set against."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters
from agent.blueprints.watch import Group
from agent.blueprints.words import title
from agent.conventions.period import Period, spoken
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.saved.running import setting_for
from agent.variance import budget, shown
from agent.variance.checking import budgeted, date_parameter, dated, saved_as
from agent.variance.comparing import Pairing, of_side, under
from agent.variance.periods import Span, typed
from agent.variance.section import Section
from agent.variance.sides import Side, apart, as_other, side_of


@dataclass(frozen=True)
class Ran:
    blueprint: Blueprint
    asked: Parameters
    span: Span
    own: Outcome
    side: Side = field(default_factory=lambda: Side(""))
    other: Engine | None = None
    """The one that made the other period's results, if the blueprint was run twice."""
    pairings: Sequence[Pairing] = ()
    budget: str = ""
    """Its title."""
    whole_answer: bool = True
    """False if the blueprint's own answer is of more than the section is."""
    left_out: Sequence[str] = ()
    """Figures that the blueprint shows, and that could not be compared."""

    @property
    def is_balance(self) -> bool:
        return date_parameter(self.blueprint) != "period"

    @property
    def title(self) -> str:
        return self.name(self.span.now)

    @property
    def against(self) -> str:
        return self.name(self.span.then) if self.span.then else self.budget

    @property
    def during(self) -> str:
        return f"at {self.title}" if self.is_balance else self.span.now.during

    @property
    def compared_with(self) -> str:
        """With its dates."""
        then = self.span.then
        return str(then) if then and not self.is_balance else self.against

    @property
    def by(self) -> str:
        """What the lines of a budget are."""
        return str(dict(self.asked)["by"]) if self.blueprint.name == budget.BUDGET_VS_ACTUAL else "account"

    @property
    def repeats(self) -> Sequence[str]:
        repeats = self.blueprint.watch.repeats
        return repeats(self.asked) if callable(repeats) else repeats

    def name(self, period: Period) -> str:
        return spoken(period.end) if self.is_balance else title(period)


def run(desk: Desk, section: Section, blueprint: Blueprint, span: Span) -> Ran:
    if section.against == "budget":
        return _against_budget(desk, section, blueprint, span)
    engine, watch = desk.engine, blueprint.watch
    given = dated(blueprint, section.parameters, span.now)
    if watch.sides and span.then:
        given["against"] = typed(span.then)
    ran = Ran(blueprint, blueprint.parse(given), span, blueprint.run(engine, given))
    if span.then and not watch.sides:
        other = apart(engine, as_other(ran.against))
        try:
            outcome = blueprint.run(other, dated(blueprint, section.parameters, span.then))
        except Refused as refusal:
            raise Refused(f"There is nothing to set {ran.title} against. {refusal}") from None
        ran = replace(ran, other=other, side=side_of(outcome, other, ran.against, ran.own))
    if watch.groups:
        return replace(ran, pairings=[_paired(ran, group) for group in watch.groups(ran.asked)])
    theirs = _showing(ran, ran.other, span.then) if ran.other and span.then else None
    pairings, left_out = shown.pairings(_showing(ran, engine, span.now), theirs)
    return replace(ran, pairings=pairings, left_out=left_out)


def _against_budget(desk: Desk, section: Section, blueprint: Blueprint, span: Span) -> Ran:
    instead = budgeted(section, blueprint, span)
    blueprint = registry.listed(instead.blueprint)
    given = dated(blueprint, dict(instead.parameters), span.now)
    named = budget.chosen(desk, section, given["source"])
    if blueprint.name == budget.BUDGET_VS_ACTUAL:
        given |= named
    ran = Ran(blueprint, blueprint.parse(given), span, blueprint.run(desk.engine, given))
    if blueprint.name != budget.BUDGET_VS_ACTUAL:
        ran = replace(ran, side=budget.as_profit_and_loss(desk, ran.own, given, named))
    assert blueprint.watch.groups
    side = replace(ran.side, cautions=[*budget.gaps(desk, ran.side.prefix), *ran.side.cautions])
    ran = replace(
        ran, side=side, budget=budget.title(desk.engine, side.prefix), whole_answer=not instead.only
    )
    groups = (_narrowed(group, instead.only) for group in blueprint.watch.groups(ran.asked))
    return replace(ran, pairings=[_paired(ran, group) for group in groups if group.figures])


def _paired(ran: Ran, group: Group) -> Pairing:
    if sides := ran.blueprint.watch.sides:
        return Pairing(replace(group, figures=of_side(sides[0], group)), of_side(sides[1], group))
    return Pairing(group, under(ran.side.prefix, group) if ran.against else ())


def _narrowed(group: Group, only: Sequence[str]) -> Group:
    within = {one.name: one.within for one in group.figures}

    def is_kept(name: str) -> bool:
        return name in only or (bool(name) and is_kept(within.get(name, "")))

    return replace(group, figures=[one for one in group.figures if not only or is_kept(one.name)])


def _showing(ran: Ran, engine: Engine, period: Period) -> shown.Showing:
    saved = saved_as(ran.blueprint.name, engine)
    if not saved:
        return shown.Showing(engine, period, ran.own.text)
    return shown.Showing(
        engine, period, setting_for(saved.method, engine, typed(period)).text(saved.method.shown)
    )
