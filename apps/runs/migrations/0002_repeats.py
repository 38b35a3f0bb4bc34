import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="changes",
            field=models.JSONField(
                default=list,
                help_text="The assumptions that a repeat changes. With none, it reads the sources afresh.",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="earlier",
            field=models.ForeignKey(
                help_text="The run that it repeats, with no model.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="repeats",
                to="runs.run",
            ),
        ),
    ]
