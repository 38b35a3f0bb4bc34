"""Runs a section as a host does, and reads what it found."""

from dataclasses import dataclass, replace
from decimal import Decimal

from agent.contract import Contract
from agent.events import Failed
from agent.step import step
from agent.storage import HeldResults
from agent.variance.reading import findings_of
from agent.variance.section import BLUEPRINT, Section

RATES = """date,end_date,from_currency,to_currency,rate
2026-03-01,2026-05-01,EUR,USD,1
2026-05-01,2026-06-01,EUR,USD,1.5
"""


def section(blueprint="profit_and_loss", parameters=None, **more):
    given = {"source": "books"} if parameters is None else parameters
    return Section(key="one", title="One", blueprint=blueprint, parameters=given, **more)


@dataclass
class Reported:
    contract: Contract
    engine: object
    answer: object
    found: object

    @property
    def text(self):
        return " ".join(self.answer.text.split())

    @property
    def figures(self):
        """By label: the value now, that it is set against, and the change. A row that is not there is ..."""
        return {
            one.label: (
                *(side.value if side else ... for side in (one.now, one.then)),
                one.change and one.change.value,
            )
            for one in self.found.figures
        }

    @property
    def material(self):
        return {one.label: one.favourable for one in self.found.figures if one.material}

    @property
    def drivers(self):
        """By the label of each figure that has them, what each driver did."""
        found = {}
        for check in self.answer.checks:
            if check.name.startswith("The drivers of "):
                assert check.passed
                drivers = self.engine.results.get(
                    self.engine.results.get(check.result_id).recipe.results["variance_drivers"]
                )
                label = check.name.removeprefix("The drivers of ").removesuffix(" add up to its variance")
                rows = self.engine.rows(drivers)
                found[label] = {
                    row["driver"].value: row["effect"].value for row in rows if row["effect"].value
                }
        return found

    def percent(self, label):
        [figure] = [one.percent for one in self.found.figures if one.label == label]
        return figure and round(figure.value * 100, 1)


def report(engine, *asked, **more):
    """What was reported, or why nothing was."""
    engine, made = replace(engine, results=HeldResults()), section(*asked, **more)
    contract = Contract(made.title, 0, BLUEPRINT, made.as_parameters())
    last = step(contract, [], engine, None)[-1]
    if isinstance(last, Failed):
        return last.reason
    return Reported(contract, engine, last.answer, findings_of(made, last.answer, engine))


def near(value):
    return round(Decimal(value), 6)
