from contextlib import suppress

from django.db import migrations
from django.db.models import Exists, OuterRef, Q

BATCH = 1000


def know_cameras(apps, editor):
    """Those with footage have been met. One that a zip file misspelt keeps that zip's new files."""
    cameras = apps.get_model("clips", "Camera").objects.using(editor.connection.alias)
    clips = apps.get_model("clips", "Clip").objects.filter(camera=OuterRef("pk"))
    feeds = apps.get_model("clips", "Feed").objects.filter(camera=OuterRef("pk"))
    cameras.filter(Exists(clips) | Exists(feeds)).update(standing="known")
    for camera in list(cameras):
        with suppress(UnicodeError):
            name = camera.name.encode("cp437").decode()
            if not cameras.filter(Q(name=name) | Q(former_names__name=name), area=camera.area_id).exists():
                camera.former_names.create(name=name)


def queue_background_work(apps, editor):
    alias = editor.connection.alias
    clips = apps.get_model("clips", "Clip").objects.using(alias).filter(is_standby=False)
    clips.filter(photo_files__isnull=False).update(beginning="")  # only videos are compared by it

    Unsaved = apps.get_model("clips", "UnsavedSafeguard")
    marks = ("pulled_at", "locked_at", "starred_at", "moved_from", "brought_masks_json", "decisions")
    guarded = clips.filter(Q(*(Q(**{f"{name}__isnull": False}) for name in marks), _connector=Q.OR))
    Unsaved.objects.using(alias).bulk_create(
        [Unsaved(clip_id=pk) for pk in set(guarded.values_list("pk", flat=True))], BATCH
    )

    # A species that is never aired may not have been among the names that these were chosen from.
    Rerun = apps.get_model("clips", "Rerun")
    named = clips.exclude(area__never_aired="").filter(status="ready", original_deleted_at=None)
    Rerun.objects.using(alias).bulk_create(
        [
            Rerun(clip_id=pk, stage=stage, recut=False, withholds=False)
            for pk in named.values_list("pk", flat=True)
            for stage in ("sight", "birdsong")
        ],
        BATCH,
        ignore_conflicts=True,
    )


class Migration(migrations.Migration):
    dependencies = [("clips", "0019_safeguards_and_cameras")]

    operations = [
        migrations.RunPython(know_cameras, migrations.RunPython.noop),
        migrations.RunPython(queue_background_work, migrations.RunPython.noop),
    ]
