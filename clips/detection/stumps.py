"""Suggests the stump or ornament that a camera keeps taking for an animal. It never applies to people.

A place is not enough, as birds keep to one perch: the same pixels must be in several clips' first frames.
A bird on its nest passes that test too, so nothing is ignored until an operator confirms it.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q

from clips.detection.fixed_objects import PICTURE_PX, FixedObject
from clips.editing.corrections import Action, trails_of
from clips.editing.facts import Facts
from clips.editing.trails import Point, any_covers
from clips.editing.tuning import Tuning
from clips.errors import BadFootage
from clips.json_values import from_json
from clips.media import stills
from clips.models import Clip, Mask
from clips.models.stages import Stage
from clips.storage import originals

FEWEST_CLIPS, LATEST_CLIPS, MOST_COMPARED = 4, 200, 8
MOST_EXAMINED_AGAIN = 5000
NOT_SUGGESTED_AGAIN = (Mask.Kind.SUGGESTED, Mask.Kind.NO_STUMP)
# An animal may sleep in one place for hours.
LEAST_TIME = timedelta(hours=12)
SAME_PLACE_IOU, LARGEST_AREA, MOST_IN_A_CLIP = 0.6, 0.25, 3


def still_animals(facts: Facts, tuning: Tuning) -> list[Point]:
    """The best detection of each "animal" that never left its place, and that no operator has named."""
    named, tracks = trails_of(facts.corrections, Action.NAME), defaultdict(list)
    for check in facts.scan.checks:
        for one in check.detections:
            if one.confidence >= tuning.animal_confidence and facts.is_animal(one, check):
                tracks[one.track].append(Point(check.source_s, one.box, one.confidence))
    found: list[Point] = []
    for points in sorted(tracks.values(), key=len, reverse=True):
        best = max(points, key=lambda point: point.quality)
        is_still = all(point.box.iou(best.box) >= SAME_PLACE_IOU for point in points)
        if is_still and best.box.area <= LARGEST_AREA and not any_covers(named, best.source_s, best.box):
            found += [] if _any_at(best, found) else [best]
    return found[:MOST_IN_A_CLIP]


def discover(clip: Clip, candidates: list[Point]) -> list[Mask]:
    """New suggestions, unsaved.

    It decodes frames, so do not call it within a transaction.
    """
    if not candidates:
        return []
    latest = clip.camera.clips.exclude(pk=clip.pk).defer("edit_list_json")[:LATEST_CLIPS]
    masks = list(clip.camera.masks.filter(kind__in=NOT_SUGGESTED_AGAIN).defer("picture"))
    found = []
    for point in candidates:
        others = [one for one in latest if _has_a_still_animal_at(point, one)]
        is_vetoed = _any_at(point, [Point(0, mask.box) for mask in masks])
        if (
            not is_vetoed
            and _is_enough([clip, *others])
            and (mask := _if_it_is_always_there(clip, point, others))
        ):
            found.append(mask)
    return found


def suggest(mask: Mask) -> None:
    if not _in_its_place(mask, NOT_SUGGESTED_AGAIN):  # another clip's plan may just have done so
        mask.save()


@transaction.atomic
def confirm(mask: Mask) -> int:
    """It is ignored from now on, wherever its pixels match. Returns how many clips will be examined again."""
    Mask.objects.filter(pk=mask.pk).update(kind=Mask.Kind.STUMP)
    mask.camera.note_changed_masks()
    latest = mask.camera.clips.exclude(still_animals_json=[]).only("camera", "still_animals_json")
    ids = [one.pk for one in latest[:MOST_EXAMINED_AGAIN] if _has_a_still_animal_at(Point(0, mask.box), one)]
    clips = Clip.objects.filter(pk__in=ids)
    clips.update(still_animals_json=[])  # so that it is not suggested again meanwhile
    return clips.rerun_later([Stage.GATE])


@transaction.atomic
def forget(mask: Mask) -> int:
    """It is an animal, and its place is never suggested again. Returns how many clips will be cut again."""
    # It may have one mask for the day and one for the night.
    same_place = Mask.objects.filter(pk__in=_in_its_place(mask, [Mask.Kind.STUMP, Mask.Kind.SUGGESTED]))
    has_cut_clips = same_place.filter(Q(kind=Mask.Kind.STUMP) | Q(was_ignored=True)).exists()
    same_place.update(kind=Mask.Kind.NO_STUMP)
    if not has_cut_clips:
        return 0
    mask.camera.note_changed_masks()
    return mask.camera.clips.all().rerun_later([Stage.SIGHT])


def _in_its_place(mask: Mask, kinds: Collection[str]) -> list[int]:
    others = mask.camera.masks.filter(kind__in=kinds).defer("picture")
    return [one.pk for one in others if one.box.iou(mask.box) >= SAME_PLACE_IOU]


def _has_a_still_animal_at(point: Point, clip: Clip) -> bool:
    return _any_at(point, [from_json(Point, one) for one in clip.still_animals_json])


def _if_it_is_always_there(clip: Clip, point: Point, others: list[Clip]) -> Mask | None:
    if (picture := _frame(clip, point.source_s)) is None:
        return None
    stump = FixedObject(0, point.box, picture, is_stump=True)

    def is_there_from_the_start(one: Clip) -> bool:
        return (first := _frame(one, 0)) is not None and stump.matches(first, point.box)

    spread_out = sorted(others, key=lambda one: one.recorded_at)[:: math.ceil(len(others) / MOST_COMPARED)]
    if is_there_from_the_start(clip) and _is_enough([clip, *filter(is_there_from_the_start, spread_out)]):
        return Mask(
            camera=clip.camera,
            kind=Mask.Kind.SUGGESTED,
            picture=stills.as_jpeg(picture, 95),
            **point.box._asdict(),
        )
    return None


def _is_enough(clips: list[Clip]) -> bool:
    times = [one.recorded_at for one in clips]
    if len(clips) >= FEWEST_CLIPS and max(times) - min(times) >= LEAST_TIME:
        return True
    # Too close together to be times of recording, as after copying. Then it takes twice as many clips.
    says_nothing = (max(times) - min(times)).total_seconds() < sum(one.duration_s or 0 for one in clips) / 2
    return says_nothing and len(clips) >= 2 * FEWEST_CLIPS


def _any_at(point: Point, others: list[Point]) -> bool:
    return any(point.box.iou(other.box) >= SAME_PLACE_IOU for other in others)


def _frame(clip: Clip, source_s: float) -> np.ndarray | None:
    with suppress(BadFootage, FileNotFoundError), originals.local_copy(clip) as original:
        return stills.of_original(original, clip.media, source_s, PICTURE_PX)
    return None
