"""Changes an area, or a camera's clock, and has the clips follow."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction

from clips.models import Area, Camera, Clip
from clips.models.areas import LARGEST_OFFSET
from clips.models.stages import Stage
from clips.pipeline.stage_list import NAMING
from clips.publishing import changes

NAMING_FIELDS = ("latitude", "longitude", "species_list", "always_allowed")


@transaction.atomic
def save(area: Area) -> None:
    before = Area.objects.filter(pk=area.pk).first()
    area.save()
    if not before:
        return
    clips = area.clips.exclude(status=Clip.Status.FAILED)
    if any(getattr(before, name) != getattr(area, name) for name in NAMING_FIELDS):
        clips.rerun_later(NAMING)
    if before.languages != area.languages:
        clips.rerun_later([Stage.CAPTIONS])
    if before.time_zone != area.time_zone:
        area.clips.all().retime()
    if (before.never_aired, before.species_list) != (area.never_aired, area.species_list):
        changes.follow(area.clips.all())


def pause_inbox(area: Area, *, paused: bool) -> None:
    Area.objects.filter(pk=area.pk).update(inbox_paused=paused)


def offset_for(clip: Clip, true_time: datetime) -> timedelta:
    """The clock offset that gives a clip this time of day in its area."""
    shown = clip.local_time.replace(tzinfo=None, microsecond=0)
    return clip.camera.clock_offset + (true_time.replace(tzinfo=None) - shown)


@transaction.atomic
def set_clock_offset(camera: Camera, offset: timedelta) -> None:
    if abs(offset) > LARGEST_OFFSET:
        raise ValidationError("That is more than a century from the camera's own time. Check the year.")
    if offset != camera.clock_offset:
        camera.clock_offset = offset
        camera.save(update_fields=["clock_offset"])
        camera.clips.all().retime()
