from django.db import migrations, models


def replace_vit_with_siglip(apps, editor):
    """The rest of the description is read from the catalogue. Lessons are made again in the background."""
    rows = apps.get_model("clips", "ChosenModel").objects.using(editor.connection.alias)
    for row in rows.filter(kind="sight"):
        if row.description["name"] == "vit-base-patch16-224":
            row.description = {"name": "siglip-base-patch16-224", "title": "SigLIP", "files": []}
            row.save()


class Migration(migrations.Migration):
    dependencies = [
        ("clips", "0009_names_and_leases"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="video_checked_s",
            field=models.FloatField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="chosenmodel",
            name="kind",
            field=models.CharField(
                choices=[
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
                condition=models.Q(("video_checked_s__isnull", False)), fields=["id"], name="videos_to_check"
            ),
        ),
        migrations.RunPython(replace_vit_with_siglip, migrations.RunPython.noop),
    ]
