from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import migrations

FIELDS = ["filmed_s", "uncorrected_at", "clock_offset", "time_doubt"]
BATCH = 500


def give_each_clip_its_correction(apps, schema_editor):
    """Until now its camera had one for all. No clip's recorded time changes."""
    clips = apps.get_model("clips", "Clip")._base_manager.using(schema_editor.connection.alias)
    rows = clips.select_related("area", "camera").defer("edit_list_json", "media_json").order_by("pk")
    last = 0
    while batch := list(rows.filter(pk__gt=last)[:BATCH]):
        for clip in batch:
            zone, given = ZoneInfo(clip.area.time_zone), datetime.fromisoformat(clip.camera_time)
            clip.filmed_s = clip.duration_s
            clip.uncorrected_at = given.replace(tzinfo=given.tzinfo or zone)
            clip.time_doubt = "unset" if clip.time_doubtful else ""
            clip.clock_offset = timedelta()
            if clip.camera.clock_offset and clip.time_source != "live":
                clip.clock_offset = clip.recorded_at.astimezone(zone) - clip.uncorrected_at.astimezone(zone)
        clips.bulk_update(batch, FIELDS)
        last = batch[-1].pk


class Migration(migrations.Migration):
    dependencies = [("clips", "0012_photos_and_true_dates")]

    operations = [migrations.RunPython(give_each_clip_its_correction, migrations.RunPython.noop)]
