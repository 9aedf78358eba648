import re
from datetime import datetime, timedelta

from django.db import migrations
from django.db.models import Exists, F, Max, OuterRef, Subquery
from django.utils import timezone

BATCH = 1000


def fill_in_name_order(apps, editor):
    clips = apps.get_model("clips", "Clip").objects.using(editor.connection.alias).exclude(time_source="live")
    arrivals = apps.get_model("clips", "Arrival").objects.filter(clip=OuterRef("pk")).order_by("pk")
    rows = clips.annotate(source=Subquery(arrivals.values("source")[:1])).only("name", "camera_time", "time_source")
    ids = list(clips.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = list(rows.filter(pk__in=ids[start : start + BATCH]))
        for clip in batch:
            path = (clip.source or clip.name).casefold()
            clip.sort_name = re.sub(r"0*(\d+)", lambda number: f"{len(number[1]):02d}{number[1]}", path)[-500:]
            clip.file_time = datetime.fromisoformat(clip.camera_time) if clip.time_source == "file" else None
        clips.bulk_update(batch, ["sort_name", "file_time"], batch_size=100)
    clips.update(is_from_first_release=True)


def leave_time_to_undo(apps, editor):
    clips = apps.get_model("clips", "Clip").objects.using(editor.connection.alias)
    decisions = apps.get_model("clips", "Decision").objects.filter(clip=OuterRef("pk"))
    latest = Subquery(decisions.order_by().values("clip").annotate(latest=Max("made_at")).values("latest"))
    clips.exclude(approved_at=None).update(under_rule_since=F("approved_at"))
    clips.filter(Exists(decisions), status="discarded").update(under_rule_since=latest)
    lately = decisions.filter(made_at__gt=timezone.now() - timedelta(days=7))
    clips.filter(Exists(lately)).update(spared_until=timezone.now() + timedelta(days=7))


def cut_again_what_a_new_name_brought_back(apps, editor):
    decisions = apps.get_model("clips", "Decision").objects.using(editor.connection.alias)
    cuts = decisions.filter(clip=OuterRef("clip"), action="cut", pk__lt=OuterRef("pk"))
    renames = decisions.filter(Exists(cuts), action="name", heard_as="", replaces__isnull=False)
    Rerun = apps.get_model("clips", "Rerun")
    Rerun.objects.using(editor.connection.alias).bulk_create(
        (Rerun(clip_id=one.clip_id, stage="plan", recut=False, withholds=True) for one in renames if not one.trails),
        ignore_conflicts=True,
    )


def note_that_files_are_public(apps, editor):
    apps.get_model("clips", "Output").objects.using(editor.connection.alias).update(place="public")


class Migration(migrations.Migration):
    dependencies = [("clips", "0007_withdrawal")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            fill_in_name_order,
            leave_time_to_undo,
            cut_again_what_a_new_name_brought_back,
            note_that_files_are_public,
        )
    ]
