import datetime
import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clips", "0011_discards_and_stumps"),
    ]

    operations = [
        migrations.CreateModel(
            name="Photo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("sort_name", models.CharField(max_length=500)),
                ("sha256", models.CharField(max_length=64, unique=True, verbose_name="SHA-256")),
                ("size", models.PositiveBigIntegerField()),
                ("key", models.CharField(max_length=255)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("taken_s", models.FloatField(default=0, help_text="After its burst's first photo.")),
                ("is_deleted", models.BooleanField(default=False, help_text="By a retention rule.")),
                ("first_clip_id", models.BigIntegerField(db_index=True, null=True)),
            ],
            options={
                "ordering": ["taken_s", "sort_name", "pk"],
            },
        ),
        migrations.RenameField(
            model_name="cardimport",
            old_name="videos",
            new_name="files",
        ),
        migrations.AddField(
            model_name="area",
            name="airs_photos",
            field=models.BooleanField(
                default=True,
                help_text="Without this, photos and time-lapses stay off the channel. They can still be in highlights and compilations.",
                verbose_name="show photos on the channel",
            ),
        ),
        migrations.AddField(
            model_name="area",
            name="wipes_photos",
            field=models.BooleanField(
                default=False,
                help_text="If it deletes the videos from every card, delete the photos too, once they are stored.",
                verbose_name="delete photos too",
            ),
        ),
        migrations.AddField(
            model_name="arrival",
            name="import_id",
            field=models.CharField(blank=True, db_index=True, max_length=40, verbose_name="import"),
        ),
        migrations.AddField(
            model_name="arrival",
            name="key",
            field=models.CharField(blank=True, editable=False, max_length=255),
        ),
        migrations.AddField(
            model_name="arrival",
            name="sha256",
            field=models.CharField(blank=True, editable=False, max_length=64, verbose_name="SHA-256"),
        ),
        migrations.AddField(
            model_name="arrival",
            name="size",
            field=models.PositiveBigIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="arrival",
            name="zip_file",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="members",
                to="clips.arrival",
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="split_from",
            field=models.ManyToManyField(editable=False, related_name="+", to="clips.camera"),
        ),
        migrations.AddField(
            model_name="card",
            name="wipe_photos",
            field=models.BooleanField(
                default=False, help_text="The choice to wipe it was made for these too."
            ),
        ),
        migrations.AddField(
            model_name="cardimport",
            name="left",
            field=models.PositiveIntegerField(default=0, help_text="The files that were not taken."),
        ),
        migrations.AddField(
            model_name="clip",
            name="brought_masks_json",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="clip",
            name="clock_offset",
            field=models.DurationField(
                default=datetime.timedelta, help_text="Added to the camera's wall time."
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="date_order",
            field=models.CharField(blank=True, editable=False, max_length=10),
        ),
        migrations.AddField(
            model_name="clip",
            name="filmed_s",
            field=models.FloatField(editable=False, help_text="The real time that it covers.", null=True),
        ),
        migrations.AddField(
            model_name="clip",
            name="is_time_confirmed",
            field=models.BooleanField(default=False, help_text="By an operator."),
        ),
        migrations.AddField(
            model_name="clip",
            name="moved_from",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="clips.camera",
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="photos_json",
            field=models.JSONField(editable=False, help_text="For a burst or a time-lapse.", null=True),
        ),
        migrations.AddField(
            model_name="clip",
            name="printed_time",
            field=models.CharField(blank=True, editable=False, max_length=30),
        ),
        migrations.AddField(
            model_name="clip",
            name="time_doubt",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unset", "The camera's clock seems not to be set."),
                    ("copied", "No time could be found but the file's own, which may be when it was copied."),
                    ("order", "The date on the picture could be day first or month first."),
                    ("unclear", "The time on the picture is hard to read."),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="triggered_by",
            field=models.OneToOneField(
                editable=False,
                help_text="The burst that this video follows. The two are one visit.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="triggered",
                to="clips.clip",
            ),
        ),
        migrations.AddField(
            model_name="clip",
            name="uncorrected_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="area",
            name="inbox",
            field=models.CharField(
                blank=True,
                help_text="Files put in this folder are MOVED into the library. Each subfolder is a camera. Leave it empty to have one made.",
                max_length=1000,
                unique=True,
            ),
        ),
        migrations.AlterField(
            model_name="area",
            name="new_cards",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "Wait for an operator"),
                    ("copy", "Take every card, and leave its footage on it"),
                    ("wipe", "Take every card, and delete its videos once they are stored"),
                ],
                help_text="“Every card” means any stick or card that is plugged in, whatever is on it.",
                max_length=4,
            ),
        ),
        migrations.AlterField(
            model_name="arrival",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("taken", "Taken"),
                    ("duplicate", "Duplicate"),
                    ("refused", "Refused"),
                    ("unsupported", "Unsupported"),
                    ("skipped", "Skipped"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="camera",
            name="clock_offset",
            field=models.DurationField(
                default=datetime.timedelta,
                help_text="Given to each new clip, while the camera's clock is known to be wrong.",
                validators=[
                    django.core.validators.MinValueValidator(datetime.timedelta(days=-36500)),
                    django.core.validators.MaxValueValidator(datetime.timedelta(days=36500)),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="time_doubtful",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="clip",
            name="time_source",
            field=models.CharField(
                choices=[
                    ("metadata", "metadata"),
                    ("name", "name"),
                    ("strip", "strip"),
                    ("file", "file"),
                    ("live", "live"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="output",
            name="kind",
            field=models.CharField(
                help_text="A Kind, a photo, or a further language's track.", max_length=20
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["camera", "uncorrected_at"], name="clips_clip_camera__583435_idx"),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["camera", "filmed_s"], name="clips_clip_camera__b9620b_idx"),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["camera", "date_order"], name="clips_clip_camera__694cc1_idx"),
        ),
        migrations.AddField(
            model_name="photo",
            name="clip",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="photo_files", to="clips.clip"
            ),
        ),
    ]
