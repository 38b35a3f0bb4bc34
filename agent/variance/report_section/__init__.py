"""The unlisted blueprint that runs a section."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field, Json

from agent.blueprints import registry
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Parameters
from agent.engine.engine import Engine
from agent.variance import budget, telling
from agent.variance.checking import date_parameter, vetted
from agent.variance.comparing import VERDICTS, Line, compare
from agent.variance.drivers import MOST_EXPLAINED, Drivers, Explainer
from agent.variance.running import Ran, run
from agent.variance.section import BLUEPRINT as NAME
from agent.variance.section import Section
from agent.variance.short_files import short_files
from agent.variance.threshold import Threshold
from agent.variance.wording import MOST_ROWS, Found, wording


class ReportSection(Parameters):
    section: Annotated[Json[Section], Field(title="Section")]


def method(engine: Engine, asked: ReportSection) -> Outcome:
    section = asked.section
    # A report's method is pinned, so it outlasts the deletion of a saved blueprint.
    blueprint = registry.listed(section.blueprint, engine.judgements.saved(), deleted=True)
    span = vetted(section, blueprint, engine)
    threshold = Threshold.of(section, engine.conventions.materiality)
    # A blueprint that judges materiality itself must not go by another rule.
    engine = replace(
        engine, conventions=engine.conventions.model_copy(update={"materiality": threshold.rule})
    )
    desk = Desk(engine, __name__)
    ran = run(desk, section, blueprint, span)

    lines = [line for pairing in ran.pairings for line in compare(desk, pairing, threshold)]
    told = telling.told(lines, threshold.rule.amount)
    drivers = _explained(desk, ran, told)
    off_budget = section.against == "budget" and any(one.material and not one.total for one in lines)
    actuals = budget.largest_actuals(desk, ran.side.prefix, ran.by) if off_budget else ""
    short = list(short_files(desk, ran.own.results, span.now.end)) if date_parameter(blueprint) else []
    found = Found(ran, threshold, lines, told, drivers, actuals, short)
    _record(desk, found)
    checks = (*ran.own.checks, *ran.side.checks, *(check for one in drivers for check in one.checks))
    figures = map(engine.result, dict.fromkeys(line.result for line in lines))
    return Outcome((*figures, *ran.own.results), checks, wording(found))


def _explained(desk: Desk, ran: Ran, told: Sequence[Line]) -> list[Drivers]:
    if not ran.span.then:
        return []
    explainer = Explainer(desk, ran.asked, ran.span.now, ran.span.then, ran.other or desk.engine)
    can = [line for line in told if line.moved and line.change and not isinstance(line.watched.drivers, str)]
    return list(map(explainer.explain, can[:MOST_EXPLAINED]))


def _record(desk: Desk, found: Found) -> None:
    """Makes the count that the answer opens with, and what `findings_of` reads beside the figures."""
    ran, results = found.ran, dict.fromkeys(line.result for line in found.lines)
    if results:
        selects = (f"SELECT material FROM {name}{VERDICTS}" for name in results)
        desk.pieces["verdicts"] = " UNION ALL ".join(selects)
        desk.query("key_figure_counts")
    desk.parameters |= {
        "period": ran.title,
        "start": ran.span.now.start,
        "end": ran.span.now.end,
        "against": ran.against,
        "threshold": str(found.threshold.rule),
        "during": ran.during,
        "compared_with": ran.compared_with,
        "told": json.dumps([line.key for line in found.told[: MOST_ROWS[0]]]),
        "results": ",".join(results),
        "short": json.dumps(found.short),
        "lead": found.lead.key if found.lead else "",
    }
    desk.query("report_section_facts")


BLUEPRINT = Blueprint(
    name=NAME,
    title="Report section",
    about="One blueprint on a rolling period, set against another period or a budget, with its drivers.",
    keywords=(),
    parameters=ReportSection,
    reads={},
    method=method,
)
