import django.db.models.deletion
from django.db import migrations, models


def count_the_animals_that_were_cut_for_people(apps, editor):
    """Published clips are run again anyway."""
    clip, rerun = (apps.get_model("clips", name) for name in ("Clip", "Rerun"))
    cut = clip.objects.using(editor.connection.alias).filter(
        status="discarded", animal_cut_for_people_s__gt=0, original_deleted_at=None
    )
    rerun.objects.using(editor.connection.alias).bulk_create(
        (
            rerun(clip_id=pk, stage="captions", recut=False, withholds=False)
            for pk in cut.values_list("pk", flat=True)
        ),
        ignore_conflicts=True,
    )


class Migration(migrations.Migration):
    dependencies = [
        ("clips", "0016_cameras_and_reports"),
        ("species", "0008_scored_moments"),
    ]

    operations = [
        migrations.CreateModel(
            name="CutSighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source_start_s", models.FloatField()),
                ("source_end_s", models.FloatField()),
                ("confidence", models.FloatField()),
                ("count", models.PositiveSmallIntegerField()),
                ("model_name", models.CharField(max_length=255, verbose_name="model")),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cut_sightings",
                        to="clips.clip",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="clips.decision",
                    ),
                ),
                (
                    "species",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="species.species"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ExpectedBirds",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("latitude", models.FloatField()),
                ("longitude", models.FloatField()),
                ("scientific_names", models.JSONField()),
                (
                    "area",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="expected_birds",
                        to="clips.area",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "expected birds",
            },
        ),
        migrations.RunPython(count_the_animals_that_were_cut_for_people, migrations.RunPython.noop),
    ]
