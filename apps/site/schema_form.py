"""A form drawn from a pydantic model, so that a new connector or blueprint needs no page of its own."""

from typing import Any

from django import forms
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails


class SchemaForm(forms.Form):
    """Each field stays text, as on the command line, and the model alone decides what is valid."""

    def __init__(self, model: type[BaseModel], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.model = model
        schema = model.model_json_schema(by_alias=False)
        for name, declared in model.model_fields.items():
            details = _flattened(schema["properties"][name], schema.get("$defs", {}))
            self.fields[name] = _field(
                details,
                label=declared.title or name.replace("_", " ").capitalize().replace("Api ", "API "),
                help_text=declared.description or "",
                required=declared.is_required(),
                initial=None if details.get("default") is None else str(details["default"]),
            )

    @property
    def given(self) -> dict[str, str]:
        """The model's fields that were filled in. A blank one takes its default."""
        return {name: text for name in self.model.model_fields if (text := self.cleaned_data.get(name))}

    def clean(self) -> None:
        if not self.errors:
            self.validate()

    def validate(self) -> None:
        try:
            self.model.model_validate(self.given)
        except ValidationError as error:
            for problem in error.errors():
                name = next((str(place) for place in problem["loc"][:1] if place in self.fields), None)
                self.add_error(name, sentence(problem))


def sentence(problem: ErrorDetails) -> str:
    if problem["type"] == "string_pattern_mismatch":  # which would quote a regular expression
        return "That is not in the form that this field takes."
    message = problem["msg"].removeprefix("Value error, ")
    return f"{message[:1].upper()}{message[1:].rstrip('.')}."


def _flattened(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """A field's schema, with `X | None` read as `X` and a reference followed."""
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    merged = options[0] | schema if options else schema
    named: dict[str, Any] = shared.get(merged.get("$ref", "").rpartition("/")[2], {})
    return named | merged


def _field(schema: dict[str, Any], **options: Any) -> forms.Field:
    values = [True, False] if schema.get("type") == "boolean" else schema.get("enum")
    if values:
        choices = [(str(value), str(value)) for value in values]
        blank = [] if options["initial"] else [("", "")]
        return forms.ChoiceField(choices=blank + choices, **options)
    widget: forms.Widget
    match schema.get("format"):
        case "password":
            widget = forms.PasswordInput({"autocomplete": "new-password"})
        case "date":
            widget = forms.TextInput({"type": "date", "max": "9999-12-31"})
        case "month":
            # Where a browser has no month picker, this is a text box that shows the form to type.
            widget = forms.TextInput({"type": "month", "placeholder": "YYYY-MM"})
        case _:
            widget = forms.TextInput()
    return forms.CharField(widget=widget, **options)
