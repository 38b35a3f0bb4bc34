"""What a report's section asks for. It is kept as JSON, so a new field needs a default."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict

BLUEPRINT = "report_section"
"""The unlisted blueprint that a section's run names."""

Against = Literal["prior period", "prior year", "budget", "nothing"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    key: str
    """Stays the same as the report is edited, so that a figure's history can be followed."""
    title: str
    blueprint: str
    parameters: dict[str, str] = {}
    """The blueprint's own, less those that the period and the comparison fill."""
    period: str = "last closed month"
    against: Against = "prior period"
    budget_source: str = ""
    budget_version: str = ""
    amount: Decimal | None = None
    percent: Decimal | None = None
    needs: Literal["both", "either"] | None = None
    """With `amount` and `percent`, what is material. Each that is None is the workspace's."""
    points: Decimal | None = None
    """How far a rate must move. By default a tenth of the percent: a point, for 10%."""

    def as_parameters(self) -> dict[str, str]:
        return {"section": self.model_dump_json()}
