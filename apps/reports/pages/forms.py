"""A report's settings and its sections, as forms."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from pydantic import ValidationError

from agent.blueprints.blueprint import Blueprint
from agent.blueprints.feeds import Feeds
from agent.blueprints.parameters import names_in
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.saved.record import Saved
from agent.variance import checking
from agent.variance.section import Section
from apps.blueprints.forms import BlueprintForm
from apps.reports.pages import budgets, rolling
from apps.reports.schedule import EXAMPLES, Schedule, holiday_choices
from apps.reports.services import LONGEST_TITLE, vet_title
from apps.site.schema_form import sentence

AGAINST = {
    "prior period": "The period before",
    "prior year": "The same period a year earlier",
    "budget": "A budget",
    "nothing": "Nothing",
}
_NEEDS = {"both": "Both", "either": "Either"}
# The script asks again what the form's periods and schedule stand for whenever one of these changes.
_WATCHED = {"data-period": "", "autocomplete": "off"}


class Title(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LONGEST_TITLE, **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            if value:
                vet_title(value)
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None


class Threshold(forms.DecimalField):
    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off"})

    def __init__(self, **options: Any) -> None:
        mistakes = {"invalid": "Write a number, such as 25,000 or 7.5."}
        super().__init__(required=False, min_value=0, decimal_places=4, error_messages=mistakes, **options)

    def to_python(self, value: Any) -> Any:
        text = str(value or "").strip().removesuffix("%" * (self.label == "Percent")).strip()
        # Only commas that part thousands: "7,5" must not become 75.
        if text and not re.fullmatch(r"-?([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]*)?", text):
            raise forms.ValidationError(self.error_messages["invalid"])
        return super().to_python(text.replace(",", ""))


class LongSelect(forms.Select):
    """Django draws each option with a template, which takes a second for all the world's regions."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = ((code, " selected" * (code == value), label) for code, label in holiday_choices())
        return format_html(
            '<select name="{}" id="{}" data-period>{}</select>',
            name,
            attrs["id"],
            format_html_join("", '<option value="{}"{}>{}</option>', options),
        )


class SettingsForm(forms.Form):
    """All of a `Setup` but its sections."""

    prefix = "report"
    use_required_attribute = False
    examples = EXAMPLES

    title = Title(label="Title", help_text="It is also the subject of its emails.")
    schedule = forms.CharField(
        label="Schedule",
        required=False,
        widget=forms.TextInput({**_WATCHED, "list": "schedules", "placeholder": f"Such as {EXAMPLES[0]}"}),
        help_text="In words, or as cron.",
    )
    holidays = forms.ChoiceField(
        label="Public holidays",
        required=False,
        initial="",
        choices=holiday_choices,
        widget=LongSelect,
        help_text="These do not count as working days.",
    )
    quiet = forms.BooleanField(
        label="Stay quiet when nothing is material",
        required=False,
        help_text="It still runs, and joins the history. A failure is always told to its owner.",
    )
    approval = forms.BooleanField(
        label="Wait for approval before sending",
        required=False,
        help_text="Nothing leaves until a person has read it.",
    )
    investigate = forms.BooleanField(
        label="Have the model look into each material variance",
        required=False,
        initial=True,
        help_text="Drivers need no model. This adds a cited investigation, within the workspace's caps.",
    )

    def clean(self) -> None:
        if (text := self.cleaned_data.get("schedule")) and "holidays" in self.cleaned_data:
            try:
                Schedule.parse(text, self.cleaned_data["holidays"])
            except Refused as refusal:
                self.add_error("schedule", str(refusal))

    @property
    def typed(self) -> dict[str, str]:
        return {name: self[name].value() or "" for name in ("schedule", "holidays")}

    @property
    def switches(self) -> list[forms.BoundField]:
        return [self["quiet"], self["approval"], self["investigate"]]


class ParametersForm(BlueprintForm):
    """A blueprint's own form, less what a section's period and comparison fill."""

    def __init__(
        self,
        blueprint: Blueprint,
        saved: Saved | None,
        engine: Engine,
        feeds: Feeds,
        data: QueryDict | None,
        initial: Mapping[str, str],
    ) -> None:
        super().__init__(blueprint, saved, engine, feeds, data, initial)
        filled = checking.filled(blueprint)
        self.slots = [slot for slot in self.slots if slot.name not in filled]
        self.fields = {slot.name: self.fields[slot.name] for slot in self.slots}
        for name in blueprint.reads.keys() & self.fields.keys():
            _keep_offered(self.fields[name], initial.get(name, ""))

    def validate(self) -> None:
        """What is wrong only for want of the period is left to `checking.check`, which has it."""
        try:
            self.model.model_validate(self.given)
        except ValidationError as error:
            for problem in error.errors():
                if problem["loc"] and problem["loc"][0] in self.fields:
                    self.add_error(str(problem["loc"][0]), sentence(problem))


class SectionForm(forms.Form):
    """All of a `Section` but its blueprint's own parameters."""

    prefix = "section"
    periods = rolling.SUGGESTED

    title = Title(label="Section title")
    period = forms.CharField(
        label="Period",
        widget=forms.TextInput({**_WATCHED, "list": "periods"}),
        help_text="It is read anew on the day that the report falls due.",
    )
    against = forms.ChoiceField(label="Set against", widget=forms.Select(_WATCHED))
    budget_source = forms.ChoiceField(label="The budget's source", required=False, initial="")
    budget_version = forms.CharField(
        label="Its version",
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "budget-versions", "autocomplete": "off"}),
        help_text="Needed only if the period has several.",
    )
    amount = Threshold(label="Amount", max_digits=18, initial="")
    percent = Threshold(label="Percent", max_digits=8, initial="")
    needs = forms.ChoiceField(label="It must reach", required=False, initial="")
    points = Threshold(
        label="Points",
        max_value=10_000,
        initial="",
        help_text="For a rate, such as a margin. If blank, a tenth of the percent.",
    )

    def __init__(
        self,
        blueprint: Blueprint,
        engine: Engine,
        feeds: Feeds,
        taken: set[str],
        data: QueryDict | None,
        initial: Mapping[str, object],
    ) -> None:
        """`taken` are the titles of the report's other sections."""
        super().__init__(data, initial=dict(initial))
        self.blueprint, self.engine, self.taken = blueprint, engine, taken
        comparisons, self.usual = checking.comparisons(blueprint), engine.conventions.materiality
        sources = [(feed.name, feed.name) for feed in feeds.all if feed.has("budget_lines")]
        self._offer("against", [(one, AGAINST[one]) for one in comparisons])
        self._offer("budget_source", [("", "The same as the actuals"), *sources])
        _keep_offered(self.fields["budget_source"], str(initial.get("budget_source", "")))
        self._offer("needs", [("", f"{_NEEDS[self.usual.needs]}, as usual"), *_NEEDS.items()])
        self.fields["amount"].widget.attrs["placeholder"] = f"{self.usual.amount:,f}"
        self.fields["percent"].widget.attrs["placeholder"] = f"{self.usual.percent:f}"
        if not checking.date_parameter(blueprint):
            del self.fields["period"], self.fields["against"]
        if "budget" not in comparisons:
            del self.fields["budget_source"], self.fields["budget_version"]

    def clean_title(self) -> str:
        title: str = self.cleaned_data["title"]
        if title.casefold() in {one.casefold() for one in self.taken}:
            raise forms.ValidationError("Another section of the report has that title.")
        return title

    def clean_period(self) -> str:
        period: str = self.cleaned_data["period"]
        try:
            rolling.span(period, "nothing", self.engine)
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return period

    def section(self, key: str, parameters: dict[str, str]) -> Section | None:
        """None if it cannot take that period or that version of the budget, which is then marked."""
        chosen: dict[str, Any] = {"period": "today", "against": "nothing"} | self.cleaned_data
        chosen["needs"] = chosen["needs"] or None
        if chosen["against"] != "budget":
            chosen |= {"budget_source": "", "budget_version": ""}
        section = Section(key=key, blueprint=self.blueprint.name, parameters=parameters, **chosen)
        # Any other problem is for the pin to find, by the report's own method.
        if (why := self._problem(section)) and not self._problem(
            section.model_copy(update={"period": rolling.USUAL})
        ):
            self.add_error("period", why)
        elif not why and (why := budgets.problem(section, self.engine)):
            self.add_error("budget_version", why)
        return None if self.errors else section

    def _problem(self, section: Section) -> str:
        try:
            checking.vetted(section, self.blueprint, self.engine)
        except Refused as refusal:
            return str(refusal)
        return ""

    def _offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


def _keep_offered(field: forms.Field, sources: str) -> None:
    """A source that is down stays chosen, or an edit would quietly leave it out of every total."""
    assert isinstance(field, forms.ChoiceField)
    several = isinstance(field, forms.MultipleChoiceField)
    chosen = names_in(sources) if several else filter(None, [sources])
    lost = [(name, f"{name} (not available)") for name in chosen if not field.valid_value(name)]
    field.choices = [*field.widget.choices, *lost]
