import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clips", "0020_what_is_already_stored"),
    ]

    operations = [
        migrations.CreateModel(
            name="CameraView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outline", models.BinaryField()),
                ("picture", models.BinaryField()),
            ],
        ),
        migrations.RenameField(model_name="clip", old_name="still_animals_json", new_name="still_json"),
        migrations.AddField(
            model_name="clip",
            name="animal_chance",
            field=models.FloatField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="clip",
            name="earlier_people_json",
            field=models.JSONField(default=list, editable=False, help_text="From earlier runs."),
        ),
        migrations.AddField(
            model_name="clip",
            name="question",
            field=models.CharField(blank=True, editable=False, max_length=10),
        ),
        migrations.AddField(
            model_name="clip",
            name="second_look",
            field=models.CharField(
                blank=True,
                choices=[
                    ("deleting", "Only the finder has called it empty"),
                    ("idle", "An older gate discarded it"),
                    ("asked", "What the second look finds is only offered in Review"),
                    ("kept", "It is published, and what the second look finds is too"),
                ],
                editable=False,
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="still_json",
            field=models.JSONField(default=list, editable=False, help_text="What may prove to be scenery."),
        ),
        migrations.AlterField(
            model_name="chosenmodel",
            name="kind",
            field=models.CharField(
                choices=[
                    ("finder", "finder"),
                    ("detector", "detector"),
                    ("witness", "witness"),
                    ("sight", "sight"),
                    ("sound", "sound"),
                    ("birdsong", "birdsong"),
                ],
                max_length=20,
                unique=True,
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(
                condition=models.Q(("question", ""), _negated=True),
                fields=["-animal_chance"],
                name="clips_with_a_question",
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(
                condition=models.Q(("second_look", "idle")), fields=["id"], name="old_discards"
            ),
        ),
        migrations.AddField(
            model_name="cameraview",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="clips.camera"
            ),
        ),
        migrations.AddField(
            model_name="cameraview",
            name="clip",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="clips.clip"
            ),
        ),
    ]
