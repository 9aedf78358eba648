"""Decides what each of version 0.1's clips needs, and has that done.

That version had no second witness, read a mirrored picture upside down, and carried a person's buffer only
between files with exact times. This is too slow for a migration, since it opens every original.
"""

import time
from contextlib import suppress

from django.conf import settings
from django.db import transaction

from clips.corrections import masks
from clips.detection import adjoining_people, facts
from clips.editing import people, spans
from clips.editing.boxes import Box
from clips.editing.corrections import SMALLEST_CROP
from clips.errors import BadFootage, Outage
from clips.media.orientation import Orientation
from clips.media.probe import orientation_of
from clips.models import Camera, Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import reruns
from clips.storage import store

AT_ONCE = 200


def check_some() -> None:
    """Checks clips for a few seconds, starting with those that are published."""
    deadline = time.monotonic() + settings.OFTEN_S
    due = Clip.objects.filter(is_from_first_release=True).at_rest()
    for clip in due.select_related("area", "camera").order_by("-kept_s")[:AT_ONCE]:
        with suppress(Outage):  # the storage is away, or an adjoining file is being examined
            _check(clip)
        if time.monotonic() > deadline:
            return


def _check(clip: Clip) -> None:
    stored, orientation, is_unreadable = clip.as_queryset(), None, False
    try:
        orientation = _orientation(clip)
    except OSError:
        is_unreadable = True
    near_person = _is_near_a_person_in_another_file(clip)
    with transaction.atomic():
        if not stored.filter(is_from_first_release=True).update(is_from_first_release=False):
            return
        if orientation and orientation.flipped and not clip.media.flipped:
            _mirror_masks(clip.camera, orientation)
            reruns.ask_for(stored, [Stage.INTAKE], withhold=True)
        elif is_unreadable:
            reruns.ask_for(stored, [Stage.INTAKE], withhold=True)
        elif near_person or (clip.kept_s and orientation):
            # The plan asks for a search with the witness, and the clip airs until that begins.
            reruns.ask_for(stored, [Stage.PLAN], withhold=near_person)
        elif clip.kept_s:
            stored.update(video_checked_s=0)


def _orientation(clip: Clip) -> Orientation | None:
    """None if it has no original, or one that is no video."""
    if clip.media_json:
        with suppress(BadFootage, FileNotFoundError), store.local_copy(clip.original_key) as original:
            return orientation_of(original)
    return None


def _is_near_a_person_in_another_file(clip: Clip) -> bool:
    if not (clip.edit_list and (kept := clip.edit_list.kept)):
        return False
    tuning = facts.tuning_of(clip)
    if (beside := adjoining_people.around(clip, tuning)).unexamined:
        raise Outage(f"{beside.unexamined.name} is being examined.")
    return bool(spans.intersect(people.within_buffer(beside.people, tuning), kept))


def _mirror_masks(camera: Camera, orientation: Orientation) -> None:
    """They were drawn on the picture as it was misread.

    Each then hides both its old place and the mirrored one, so it is safe to do this again.
    """
    drawn = masks.drawn_on(camera)
    wanted: list[tuple[Mask.Kind, Box]] = []
    for kind, box in drawn:
        mirrored = Box(*(round(edge, 4) for edge in _mirrored(box, orientation)))
        in_both = Box(*map(max, box[:2], mirrored[:2]), *map(min, box[2:], mirrored[2:]))
        if kind == Mask.Kind.BLUR:
            wanted += [(kind, box), (kind, mirrored)]
        elif kind != Mask.Kind.CROP:
            wanted.append((kind, box))
        elif min(in_both.right - in_both.left, in_both.bottom - in_both.top) >= SMALLEST_CROP:
            wanted.append((kind, in_both))
        else:
            wanted += [(kind, box), (Mask.Kind.BLUR, box)]
    masks.redraw(camera, drawn, wanted)


def _mirrored(box: Box, orientation: Orientation) -> Box:
    if orientation.quarter_turns % 2:
        return Box(1 - box.right, box.top, 1 - box.left, box.bottom)
    return Box(box.left, 1 - box.bottom, box.right, 1 - box.top)
