"""What a section may ask of each blueprint."""

from collections.abc import Sequence

from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint
from agent.blueprints.watch import Budgeted
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.saved.record import Saved
from agent.saved.running import setting_for
from agent.variance.periods import Span, span_of, typed
from agent.variance.section import Against, Section
from agent.variance.threshold import Threshold

_DATED = ("period", "as_of")
_FILLED = {*_DATED, "month", "start", "end", "against", "budget_source", "version"}
_FILLED |= {"min_amount", "min_percent", "needs"}
_SAID = {
    "prior period": "the prior period",
    "prior year": "the prior year",
    "budget": "a budget",
    "nothing": "nothing",
}


def comparisons(blueprint: Blueprint) -> Sequence[Against]:
    """What it can be set against, the usual one first."""
    watch, fields = blueprint.watch, blueprint.parameters.model_fields
    if not date_parameter(blueprint):
        return ("nothing",)
    if watch.sides and "against" not in fields:
        return ("budget",)
    allowed: dict[Against, object] = {
        "prior period": True,
        "prior year": True,
        "budget": watch.budget,
        "nothing": not watch.sides,
    }
    return tuple(against for against, can in allowed.items() if can)


def filled(blueprint: Blueprint) -> frozenset[str]:
    """The parameters that a section's period and comparison fill, and that a form leaves out."""
    return frozenset((*_FILLED, *blueprint.watch.fills)).intersection(blueprint.parameters.model_fields)


def check(section: Section, engine: Engine) -> None:
    """Raises `Refused` if the section could never run, or its period does not roll. Fetches nothing."""
    vetted(section, registry.listed(section.blueprint, engine.judgements.saved()), engine)


def vetted(section: Section, blueprint: Blueprint, engine: Engine) -> Span:
    """Its days, if it can run."""
    if section.against not in (allowed := comparisons(blueprint)):
        why = "" if date_parameter(blueprint) else " No date in it moves, so it has no other period."
        raise Refused(
            f"{blueprint.title} cannot be set against {_SAID[section.against]}.{why} "
            f"It can be set against {' or '.join(_SAID[one] for one in allowed)}."
        )
    if taken := sorted(filled(blueprint).intersection(section.parameters)):
        raise Refused(
            f"A section cannot be given {' or '.join(taken)}, as it has a rolling period, a comparison and a "
            "threshold of its own. Take that out of the blueprint's parameters."
        )
    Threshold.of(section, engine.conventions.materiality)
    if not date_parameter(blueprint):
        blueprint.parse(section.parameters)
        return Span(Period(day := engine.asked_on or engine.today, day), None, unfinished=False)
    span = span_of(section, engine)
    whole = engine.conventions.calendar.whole_months(span.now) and not span.unfinished
    if blueprint.watch.whole_months and not whole:
        raise Refused(f"{blueprint.title} measures whole months that are over. Give last closed month, say.")
    if blueprint.watch.only_over and span.unfinished:
        raise Refused(f"{blueprint.title} measures a period that is over. Give last closed month, say.")
    blueprint.parse(dated(blueprint, section.parameters, span.now))
    if section.against == "budget":
        budgeted(section, blueprint, span)
    if saved := saved_as(section.blueprint, engine):
        for period in filter(None, (span.now, span.then)):
            setting_for(saved.method, engine, typed(period))
    return span


def date_parameter(blueprint: Blueprint) -> str:
    return next((name for name in _DATED if name in blueprint.parameters.model_fields), "")


def dated(blueprint: Blueprint, parameters: dict[str, str], period: Period) -> dict[str, str]:
    name = date_parameter(blueprint)
    return {**parameters, **({name: typed(period) if name == "period" else str(period.end)} if name else {})}


def budgeted(section: Section, blueprint: Blueprint, span: Span) -> Budgeted:
    if span.unfinished:
        raise Refused(
            f"{section.period!r} is not over when the report runs, and part of a period cannot be set "
            "against a whole one's budget. Give last closed month, or year to date to last month."
        )
    assert blueprint.watch.budget
    return blueprint.watch.budget(blueprint.parse(dated(blueprint, section.parameters, span.now)))


def saved_as(name: str, engine: Engine) -> Saved | None:
    return next((one for one in engine.judgements.saved() if one.name == name), None)
