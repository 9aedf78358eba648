import django.db.models.deletion
from django.db import migrations, models


def ask_about_learned_stumps(apps, schema_editor):
    """Nobody was asked about them, and one may be a bird on its nest."""
    masks = apps.get_model("clips", "Mask").objects.using(schema_editor.connection.alias)
    masks.filter(kind="stump").update(kind="suggested", was_ignored=True)


class Migration(migrations.Migration):
    dependencies = [
        ("clips", "0010_second_witness"),
    ]

    operations = [
        migrations.CreateModel(
            name="Discard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, unique=True)),
                ("size", models.PositiveBigIntegerField()),
                ("recorded_at", models.DateTimeField(db_index=True, help_text="The start of its lead-in.")),
                ("lead_in_s", models.FloatField()),
                ("length_s", models.FloatField(help_text="Without its leads.")),
                ("lead_out_s", models.FloatField()),
            ],
            options={
                "ordering": ["-recorded_at"],
            },
        ),
        migrations.AddField(
            model_name="clip",
            name="is_being_deleted",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="disksettings",
            name="clock_leapt_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="feed",
            name="certificates",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="motionframe",
            name="animals",
            field=models.JSONField(default=list, help_text="Their boxes."),
        ),
        migrations.AlterField(
            model_name="event",
            name="kind",
            field=models.CharField(
                choices=[
                    ("seen", "Seen"),
                    ("heard", "Heard"),
                    ("failure", "A clip failed"),
                    ("channel", "Channel down"),
                    ("disk", "Disk low or missing"),
                    ("card", "Card done"),
                    ("camera", "Camera down"),
                    ("work", "Work has stopped"),
                    ("backup", "Backup failed"),
                    ("daily", "Daily report"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="mask",
            name="kind",
            field=models.CharField(
                choices=[
                    ("ignore", "Ignore animals"),
                    ("blur", "Blur"),
                    ("crop", "Crop to"),
                    ("fixed", "Not a person"),
                    ("suggested", "Perhaps no animal"),
                    ("stump", "No animal"),
                    ("no_stump", "An animal, although it keeps still"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(
                condition=models.Q(("is_being_deleted", True)), fields=["id"], name="clips_being_deleted"
            ),
        ),
        migrations.AddField(
            model_name="discard",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="discards", to="clips.camera"
            ),
        ),
        migrations.AddField(
            model_name="mask",
            name="was_ignored",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunPython(ask_about_learned_stumps, migrations.RunPython.noop),
    ]
