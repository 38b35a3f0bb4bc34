"""What a person chose for a report. It is kept as JSON, so a new field needs a default."""

from pydantic import BaseModel, ConfigDict

from agent.variance.section import Section


class Setup(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    title: str
    sections: tuple[Section, ...]
    schedule: str = ""
    """In words or cron. With none, the report runs only when it is asked to."""
    holidays: str = ""
    """Whose public holidays are not working days, such as US or GB-ENG."""
    quiet: bool = False
    """Whether to send nothing when nothing is material."""
    approval: bool = False
    investigate: bool = True
    """Whether a model, if there is one, looks into each material variance."""
