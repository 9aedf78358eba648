"""Moves clips to another camera or area. They bring their blurs and crop, until those are removed."""

from django.db import transaction

from clips.dates import retiming
from clips.detection import adjoining_people
from clips.editing.corrections import Masks
from clips.json_values import to_json
from clips.models import Arrival, Camera, Clip
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.pipeline import reruns
from clips.pipeline.stage_list import NAMING
from clips.publishing import reconciler, safeguards


def move(clips: ClipQuerySet, camera: Camera) -> int:
    """Returns how many were not there already."""
    return sum(_move(batch, camera) for batch in clips.exclude(camera=camera).in_batches())


def bring_masks(clip: Clip, masks: Masks) -> bool:
    """Adds these blurs and this crop to a clip. False if it had them. The caller must have it cut again."""
    own = clip.masks
    if hides_more := own.also_hiding(masks) != own:
        clip.brought_masks_json = to_json(Masks().also_hiding(own).also_hiding(masks))
        clip.save(update_fields=["brought_masks_json"])
    return hides_more


@transaction.atomic
def drop_brought_masks(clips: ClipQuerySet) -> int:
    count = 0
    for batch in clips.filter(brought_masks_json__isnull=False).in_batches():
        count += batch.update(brought_masks_json=None)
        reruns.ask_for(batch, [Stage.PLAN])
        safeguards.note(batch)
    return count


@transaction.atomic
def _move(clips: ClipQuerySet, camera: Camera) -> int:
    theirs, must_hide_more = camera.masks.as_values(), []
    for clip in clips.select_related("camera").defer("edit_list_json", "media_json"):
        own = clip.masks
        hidden = Masks(blurred=own.blurred, crop=own.crop)
        clip.as_queryset().update(
            brought_masks_json=to_json(hidden) if own.blurred or own.crop else None,
            moved_from=clip.moved_from_id or clip.camera_id,
        )
        if hidden.also_hiding(theirs) != hidden:
            must_hide_more.append(clip.pk)
    # Each is named afresh for its new area. It stays published meanwhile, unless more must now be hidden.
    reruns.ask_for(clips.exclude(pk__in=must_hide_more), NAMING)
    reruns.ask_for(clips.filter(pk__in=must_hide_more), NAMING, withhold=True)
    count = clips.update(camera=camera, area=camera.area)
    clips.filter(moved_from=camera).update(moved_from=None)
    Arrival.objects.filter(clip__in=clips).update(area=camera.area)
    clips.spare()
    safeguards.note(clips)
    retiming.retime(clips)
    reconciler.reconcile(clips)  # its new area may never air a species
    for clip in clips.filter(people_s__gt=0):
        adjoining_people.withdraw_adjoining(clip)
    return count
