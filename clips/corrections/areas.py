"""Changes an area, and has its clips follow."""

from django.db import transaction

from clips.models import Area, Clip
from clips.models.stages import Stage
from clips.pipeline.stage_list import NAMING
from clips.publishing import changes

NAMING_FIELDS = ("latitude", "longitude", "species_list", "always_allowed", "never_aired")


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
    if before.name != area.name:  # which the channel may show
        clips.filter(status=Clip.Status.READY).rerun_later([Stage.BROADCAST])
    if before.time_zone != area.time_zone:
        area.clips.all().retime()
    if (before.never_aired, before.species_list) != (area.never_aired, area.species_list):
        changes.follow(area.clips.all())


def pause_inbox(area: Area, *, paused: bool) -> None:
    Area.objects.filter(pk=area.pk).update(inbox_paused=paused)
