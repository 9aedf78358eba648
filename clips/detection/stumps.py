"""Asks once about each place where an "animal" is scenery: it may be a stump, or a bird on its nest."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from clips.editing.boxes import Box
from clips.editing.findings import Detection
from clips.editing.trails import SAME_THING_IOU, Point
from clips.json_values import from_json
from clips.media import stills
from clips.models import Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import reruns
from clips.storage import originals

PICTURE_PX = 640


def picture_of(clip: Clip, point: Point) -> bytes:
    """The frame to store with a mark, to know its box by later. Do not call it within a transaction."""
    with originals.local_copy(clip) as original:
        return stills.as_jpeg(stills.of_original(original, clip.media, point.source_s, PICTURE_PX), 95)


def ask_about(clip: Clip, point: Point) -> None:
    suggested = Mask(camera=clip.camera, kind=Mask.Kind.SUGGESTED, **point.box._asdict())
    if not _in_its_place(suggested, [Mask.Kind.SUGGESTED]):
        suggested.picture = picture_of(clip, point)
        with transaction.atomic():  # another clip's plan may just have asked, or an operator answered
            if not _in_its_place(suggested, [Mask.Kind.SUGGESTED, Mask.Kind.STUMP, Mask.Kind.NO_STUMP]):
                suggested.save()


@transaction.atomic
def confirm(mask: Mask) -> int:
    """It is ignored from now on, wherever its pixels match. Returns how many clips will be examined again."""
    Mask.objects.filter(pk=mask.pk).update(kind=Mask.Kind.STUMP)
    mask.camera.note_changed_masks()
    return reruns.ask_for(Clip.objects.filter(pk__in=_clips_with_a_still_animal_at(mask)), [Stage.GATE])


@transaction.atomic
def forget(mask: Mask) -> int:
    """It is an animal, and its place is never asked about again. Returns how many clips will be cut again."""
    # It may have one mask for the day and one for the night.
    same_place = Mask.objects.filter(pk__in=_in_its_place(mask, [Mask.Kind.STUMP, Mask.Kind.SUGGESTED]))
    was_ignored = same_place.filter(Q(kind=Mask.Kind.STUMP) | Q(was_ignored=True)).exists()
    same_place.update(kind=Mask.Kind.NO_STUMP)
    mask.camera.note_changed_masks()
    clips = mask.camera.clips.all()
    return reruns.ask_for(
        clips if was_ignored else clips.filter(pk__in=_clips_with_a_still_animal_at(mask)), [Stage.SIGHT]
    )


def _clips_with_a_still_animal_at(mask: Mask) -> list[int]:
    rows = mask.camera.clips.exclude(still_json=[]).values_list("pk", "still_json").iterator()
    still = ((pk, from_json(Detection, stored)) for pk, own in rows for stored in own)
    return list({pk for pk, found in still if found.is_animal and _is_at(found.box, mask)})


def _in_its_place(mask: Mask, kinds: Collection[str]) -> list[int]:
    return [
        other.pk
        for other in mask.camera.masks.filter(kind__in=kinds).defer("picture")
        if _is_at(other.box, mask)
    ]


def _is_at(box: Box, mask: Mask) -> bool:
    return box.iou(mask.box) >= SAME_THING_IOU
