import uuid

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# SQLite drops a table's triggers when a migration rebuilds it, so such a migration must add this again.
FREEZE_EVENTS = {
    "sqlite": """
        CREATE TRIGGER events_never_change BEFORE UPDATE ON runs_event
        BEGIN SELECT RAISE(ABORT, 'An event is never changed.'); END
    """,
    "postgresql": """
        CREATE OR REPLACE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'An event is never changed.'; END $$;
        CREATE TRIGGER events_never_change BEFORE UPDATE ON runs_event
        FOR EACH ROW EXECUTE FUNCTION refuse_event_change()
    """,
}


def freeze_events(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute(FREEZE_EVENTS[editor.connection.vendor])


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("question", models.TextField()),
                (
                    "blueprint",
                    models.CharField(blank=True, help_text="If set, no model is used.", max_length=63),
                ),
                ("parameters", models.JSONField(default=dict)),
                (
                    "max_steps",
                    models.PositiveIntegerField(help_text="The most model calls that it may make."),
                ),
                ("time_zone", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("answered", "Answered"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "fence",
                    models.PositiveIntegerField(
                        default=0, help_text="Rises with each claim; a stale holder cannot commit."
                    ),
                ),
                ("leased_until", models.DateTimeField(null=True)),
                ("wake_at", models.DateTimeField(help_text="When it is next due to advance.", null=True)),
                (
                    "delay_reason",
                    models.TextField(blank=True, help_text="Why it is parked until then, if it is."),
                ),
                (
                    "delays",
                    models.PositiveIntegerField(
                        default=0, help_text="How often in a row this step was put off."
                    ),
                ),
                (
                    "crashes",
                    models.PositiveIntegerField(
                        default=0, help_text="How often in a row its holder vanished."
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "asker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="accounts.member",
                    ),
                ),
                (
                    "sources",
                    models.ManyToManyField(
                        help_text="The sources it may read.", related_name="runs", to="sources.source"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="accounts.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("record", models.TextField(help_text="The engine's Result, as JSON.")),
                (
                    "sources",
                    models.ManyToManyField(
                        help_text="Every source beneath it.", related_name="results", to="sources.source"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="accounts.workspace",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="runs.run"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="FetchUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "fetch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="uses", to="sources.fetch"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fetch_uses",
                        to="accounts.workspace",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fetch_uses", to="runs.run"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=63)),
                ("record", models.TextField(help_text="The agent's event, as JSON.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="accounts.workspace",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="runs.run"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "-created_at"], name="runs_run_workspa_4f15e7_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "wake_at"], name="runs_run_status_c68c21_idx"),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(fields=("run", "number"), name="one_result_of_a_number"),
        ),
        migrations.AddConstraint(
            model_name="fetchuse",
            constraint=models.UniqueConstraint(fields=("run", "fetch"), name="one_use_of_a_fetch"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("run", "number"), name="one_event_of_a_number"),
        ),
        migrations.RunPython(freeze_events, migrations.RunPython.noop),
    ]
