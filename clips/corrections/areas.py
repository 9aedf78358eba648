"""Changes an area, and has its clips follow."""

from django.db import transaction

from clips.dates import retiming
from clips.models import Area, Clip
from clips.models.stages import Stage
from clips.pipeline import reruns
from clips.pipeline.stage_list import NAMING
from clips.publishing import reconciler

NAMING_FIELDS = ("latitude", "longitude", "species_list", "always_allowed", "never_aired")


@transaction.atomic
def save(area: Area) -> None:
    before = Area.objects.filter(pk=area.pk).first()
    area.save()
    if not before:
        return
    clips = area.clips.exclude(status=Clip.Status.FAILED)
    if any(getattr(before, name) != getattr(area, name) for name in NAMING_FIELDS):
        reruns.ask_for(clips, NAMING)
    if before.languages != area.languages:
        reruns.ask_for(clips, [Stage.CAPTIONS])
    if before.name != area.name:  # which the channel may show
        reruns.ask_for(clips.filter(status=Clip.Status.READY), [Stage.BROADCAST])
    if before.time_zone != area.time_zone:
        retiming.retime(area.clips.all())
    if (before.never_aired, before.species_list) != (area.never_aired, area.species_list):
        reconciler.reconcile(area.clips.all())


def pause_inbox(area: Area, *, paused: bool) -> None:
    Area.objects.filter(pk=area.pk).update(inbox_paused=paused)
