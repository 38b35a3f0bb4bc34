from django import forms

from apps.site.schema_form import SchemaForm
from connectors.core.standard import STANDARD_TABLES


class SourceForm(SchemaForm):
    # Not "name", which a connector might want for a setting of its own.
    source_name = forms.CharField(
        label="Name",
        max_length=63,
        help_text="What SQL calls it: lower-case letters, digits and underscores, as in stripe_eu.",
    )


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
