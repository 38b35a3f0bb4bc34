"""Runs each blueprint on the demo as a section, against all that it allows: python -m benchmarks.sections

It fails if one gives no answer, has drivers that do not add up, or is not what the blueprint gives by itself.
"""

import os
import sys
import tempfile
import time
from datetime import UTC, datetime

from agent.blueprints import registry
from agent.variance.checking import comparisons, dated, filled
from agent.variance.periods import span_of, typed
from agent.variance.reading import findings_of
from agent.variance.section import BLUEPRINT, Section
from apps.demo.company.simulation import simulate
from apps.exam.question import Form, Kind
from apps.exam.questions import questions
from apps.site import startup
from benchmarks.blueprints import answered

AMOUNT = 1_000
"""Low, so that most sections have something to explain."""


def unlike(member, section: Section, engine, ran: dict) -> list[str]:
    """The results of either period that the section lacks, or has otherwise than the blueprint run by itself.
    `ran` keeps those runs, as the comparisons share a period."""
    from apps.runs.services import answer_of
    from apps.runs.storage import engine_for

    blueprint, span = registry.get(section.blueprint), span_of(section, engine)
    if section.against == "budget" and not blueprint.watch.sides:
        sides = {"": dated(blueprint, section.parameters, span.now)}
    elif section.against == "budget":
        return []
    elif blueprint.watch.sides:
        sides = {"": dated(blueprint, section.parameters, span.now) | {"against": typed(span.then)}}
    else:
        periods = {"": span.now, "t1_": span.then}
        sides = {key: dated(blueprint, section.parameters, one) for key, one in periods.items() if one}
    found = []
    for prefix, given in sides.items():
        if "min_amount" in filled(blueprint):
            given["min_amount"] = str(AMOUNT)
        if (form := str(Form(blueprint.name, given))) not in ran:
            ran[form] = answered(member, Form(blueprint.name, given))[1]
        alone = engine_for(ran[form])
        for name in answer_of(ran[form]).results:
            ours, theirs = engine.results.latest(prefix + name), alone.result(name)
            # Wording makes totals and differences that have no basis, and the other period's is not shown.
            if (ours or theirs.recipe.basis) and not (ours and engine.rows(ours) == alone.rows(theirs)):
                found.append(prefix + name)
    return found


def measure(names: list[str]) -> None:
    from apps.demo.serving import held_still
    from apps.runs.services import answer_of
    from apps.runs.storage import engine_for

    company = simulate(datetime.now(UTC).date())
    forms = [one.form for one in questions(company) if one.form and one.kind is not Kind.UNANSWERABLE]
    print("| Blueprint | Against | Figures | Material | Explained | CPU |\n|---|---|--:|--:|--:|--:|")
    faults, ran = [], {}
    with held_still(company) as member:
        for name in names or registry.built_in():
            blueprint, form = registry.get(name), next(one for one in forms if one.blueprint == name)
            given = {key: text for key, text in form.parameters.items() if key not in filled(blueprint)}
            for against in comparisons(blueprint):
                section = Section(
                    key=name, title=name, blueprint=name, parameters=given, against=against, amount=AMOUNT
                )
                began = time.process_time()
                _, run = answered(member, Form(BLUEPRINT, section.as_parameters()))
                seconds, answer, engine = time.process_time() - began, answer_of(run), engine_for(run)
                figures = findings_of(section, answer, engine).figures
                if results := unlike(member, section, engine, ran):
                    faults.append(f"{name}, against {against}, differs from itself in {', '.join(results)}.")
                if "do not add up to this variance" in answer.text:
                    faults.append(f"{name}, against {against}, has drivers that do not add up.")
                explained = sum(check.name.startswith("The drivers of") for check in answer.checks)
                counts = len(figures), sum(one.material for one in figures), explained
                print(
                    "|",
                    *(f"{cell} |" for cell in (f"`{name}`", against, *counts, f"{seconds:.1f} s")),
                    flush=True,
                )
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    startup.economise()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TIEOUT_HOME=home, DATABASE_URL="", REDIS_URL="")
        startup.start(log_to_file=True)
        measure(sys.argv[1:])
