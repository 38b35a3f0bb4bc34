import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=63)),
                ("connector", models.CharField(max_length=63)),
                (
                    "sealed_settings",
                    models.TextField(help_text="The connector's settings, as encrypted JSON."),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=1, help_text="Rises whenever the settings change."),
                ),
                (
                    "freshness",
                    models.PositiveIntegerField(
                        default=900, help_text="Seconds for which a fetch is reused."
                    ),
                ),
                (
                    "trusted",
                    models.BooleanField(
                        default=False,
                        help_text="Added by the operator, so it may reach private addresses and server paths.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="accounts.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Mapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=63)),
                ("sql", models.TextField()),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mappings",
                        to="accounts.workspace",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mappings",
                        to="sources.source",
                    ),
                ),
            ],
            options={
                "ordering": ["table"],
            },
        ),
        migrations.CreateModel(
            name="Fetch",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("revision", models.PositiveIntegerField(help_text="The source's, when it was read.")),
                ("table", models.TextField()),
                ("shape", models.CharField(max_length=64)),
                ("fetched_at", models.DateTimeField()),
                ("record", models.TextField(help_text="The engine's Fetch, as JSON.")),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fetches",
                        to="accounts.workspace",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="fetches",
                        to="sources.source",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_source_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="mapping",
            constraint=models.UniqueConstraint(fields=("source", "table"), name="one_mapping_of_a_table"),
        ),
        migrations.AddIndex(
            model_name="fetch",
            index=models.Index(
                fields=["source", "shape", "-fetched_at"], name="sources_fet_source__cc3387_idx"
            ),
        ),
    ]
