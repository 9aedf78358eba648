from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ops", "0005_cached_totals"),
    ]

    operations = [
        migrations.AddField(
            model_name="mediastorage",
            name="is_just_restored",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="BackupPlan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_nightly", models.BooleanField(default=True)),
                ("folder", models.CharField(blank=True, max_length=1000)),
                ("is_asked_for", models.BooleanField(default=False, editable=False)),
                ("tried_at", models.DateTimeField(editable=False, null=True)),
                ("made_at", models.DateTimeField(editable=False, null=True)),
                ("took_media", models.BooleanField(default=False, editable=False)),
                ("unfinished_since", models.DateTimeField(editable=False, null=True)),
                ("error", models.TextField(blank=True, editable=False)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("pk", 1)), name="one_backup_plan")
                ],
            },
        ),
    ]
