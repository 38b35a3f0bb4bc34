"""What is material in a section, for each kind of figure."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from pydantic import ValidationError

from agent.conventions.materiality import Materiality
from agent.errors import Refused
from agent.validation import problems
from agent.variance.section import Section

Kind = Literal["money", "ratio", "percentage", "number"]
"""A ratio and a percentage are rates, in which 0.25 and 25 are a quarter. A number is a count, a number of
days, a multiple, or anything whose unit is not known."""

_MOST_POINTS, _POINTS_PLACES = 10_000, 4


@dataclass(frozen=True)
class Threshold:
    rule: Materiality
    percent: Decimal
    """For a number, to which an amount of money cannot apply."""
    points: Decimal

    @classmethod
    def of(cls, section: Section, usual: Materiality) -> Self:
        given = section.model_dump(include={"amount", "percent", "needs"}, exclude_none=True)
        try:
            rule = Materiality.model_validate(usual.model_dump() | given)
        except ValidationError as error:
            raise Refused(f"The threshold is not valid: {problems(error, 'field')}.") from None
        # An amount with no percent is not a wish to hear of every move in a count.
        percent = rule.percent or (usual.percent or Materiality().percent if rule.amount else Decimal(0))
        points = percent / 10 if section.points is None else section.points
        if not 0 <= points <= _MOST_POINTS and section.points is not None:
            raise Refused(f"The threshold in points must be from 0 to {_MOST_POINTS:,}.")
        return cls(rule, percent, round(points, _POINTS_PLACES + 1).normalize() + 0)

    def moved(self, kind: Kind) -> str:
        """SQL for whether a `change` from `against` that is not zero reaches it."""
        amount, base = "abs(change) >= $min_amount", "abs(coalesce(against, 0))"
        joined = "AND" if self.rule.needs == "both" else "OR"
        return {
            "money": f"CASE WHEN {base} = 0 THEN {amount} "
            f"ELSE {amount} {joined} 100 * abs(change) >= $min_percent * {base} END",
            "ratio": "100 * abs(change) >= $min_points",
            "percentage": "abs(change) >= $min_points",
            "number": f"100 * abs(change) >= $number_percent * {base}",
        }[kind]

    @property
    def parameters(self) -> dict[str, Decimal]:
        return {
            "min_amount": self.rule.amount,
            "min_percent": self.rule.percent,
            "number_percent": self.percent,
            "min_points": self.points,
        }

    def words(self, kind: Kind) -> str:
        if kind == "money":
            return f"An amount's move is material if it is {self.rule}; from zero, the amount alone decides."
        if kind == "number":
            return f"A number that is not money is material when it moves by {self.percent:f}% or more."
        points = f"{self.points:f} point{'s' * (self.points != 1)}"
        return f"A rate is material when it moves by {points} or more."
