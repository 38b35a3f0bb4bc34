from collections.abc import Mapping
from typing import Any

from django import forms
from pydantic import BaseModel

from apps.site.schema_form import SchemaForm
from connectors.core.standard import STANDARD_TABLES


class SourceForm(SchemaForm):
    # Not "name", which a connector might want for a setting of its own.
    source_name = forms.CharField(
        label="Name",
        max_length=63,
        help_text="What SQL calls it: lower-case letters, digits and underscores, as in stripe_eu.",
    )


class SettingsForm(SchemaForm):
    """Changes how a source is read, but never where from: its key and its trust were given for that place."""

    FIXED = ("path", "base_url")

    def __init__(self, model: type[BaseModel], saved: Mapping[str, str], *args: Any) -> None:
        super().__init__(model, *args)
        self.kept = {name: text for name, text in saved.items() if name in self.FIXED}
        for name, field in list(self.fields.items()):
            if name in self.FIXED:
                del self.fields[name]
            elif not isinstance(field.widget, forms.PasswordInput):
                field.initial = saved.get(name, field.initial)
            elif name in saved:
                self.kept[name] = saved[name]
                field.required, field.help_text = False, "Leave it empty to keep the one that is stored."

    @property
    def given(self) -> dict[str, str]:
        return self.kept | super().given


class MappingForm(forms.Form):
    table = forms.ChoiceField(
        label="Standard table",
        choices=[(name, name) for name in STANDARD_TABLES],
        help_text="Saving replaces this source's earlier mapping of that table.",
    )
    sql = forms.CharField(
        label="SQL",
        widget=forms.Textarea({"rows": 12, "spellcheck": "false"}),
        help_text="One SELECT that gives the table's columns. Name each file as source.table.",
    )
