"""Runs each blueprint on the demo as a section, against all that it allows: python -m benchmarks.sections

It fails if one gives no answer, or if what it was set against is not what the blueprint gives by itself.
"""

import os
import sys
import tempfile
import time
from datetime import UTC, datetime

from agent.blueprints import registry
from agent.variance.checking import comparisons, dated, filled
from agent.variance.periods import span_of
from agent.variance.reading import findings_of
from agent.variance.section import BLUEPRINT, Section
from apps.demo.company.simulation import simulate
from apps.exam.question import Form, Kind
from apps.exam.questions import questions
from apps.site import startup
from benchmarks.blueprints import answered

AMOUNT = 1_000
"""Low, so that most sections have something to explain."""


def as_alone(member, section: Section, engine) -> bool:
    """Whether the other period's results are those of the blueprint, run for that period by itself."""
    from apps.runs.services import answer_of
    from apps.runs.storage import engine_for

    blueprint, then = registry.get(section.blueprint), span_of(section, engine).then
    if not then or blueprint.watch.sides:
        return True
    _, run = answered(member, Form(blueprint.name, dated(blueprint, section.parameters, then)))
    alone = engine_for(run)
    pairs = [(engine.results.latest(f"t1_{name}"), alone.result(name)) for name in answer_of(run).results]
    made = [(ours, theirs) for ours, theirs in pairs if ours]
    return bool(made) and all(engine.rows(ours) == alone.rows(theirs) for ours, theirs in made)


def measure(names: list[str]) -> None:
    from apps.demo.serving import held_still
    from apps.runs.services import answer_of
    from apps.runs.storage import engine_for

    company = simulate(datetime.now(UTC).date())
    forms = [one.form for one in questions(company) if one.form and one.kind is not Kind.UNANSWERABLE]
    print("| Blueprint | Against | Figures | Material | Explained | CPU |\n|---|---|--:|--:|--:|--:|")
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
                if not as_alone(member, section, engine):
                    sys.exit(f"{name} against the {against} is not what the blueprint gives by itself.")
                explained = sum(check.name.startswith("The drivers of") for check in answer.checks)
                counts = len(figures), sum(one.material for one in figures), explained
                print(
                    "|",
                    *(f"{cell} |" for cell in (f"`{name}`", against, *counts, f"{seconds:.1f} s")),
                    flush=True,
                )


if __name__ == "__main__":
    startup.economise()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TIEOUT_HOME=home, DATABASE_URL="", REDIS_URL="")
        startup.start(log_to_file=True)
        measure(sys.argv[1:])
