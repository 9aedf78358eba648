"""Each camera's memory of its view: a few small pictures from each day, to know its scenery by."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction

from clips.detection import scans
from clips.detection.changes import THUMBNAIL_PX, thumbnail_size
from clips.detection.crops import resized
from clips.detection.scenery import ANOTHER_DAY, Marked, Picture, Scenery, View, is_in, outline_of
from clips.editing import animals, people
from clips.editing.findings import Detection, EarlierPerson, Scan
from clips.editing.tuning import Tuning
from clips.json_values import from_json, to_json
from clips.media import stills
from clips.models import Camera, CameraView, Clip, Mask
from clips.models.stages import Stage
from clips.pipeline import evidence, reruns
from clips.storage import originals

MOST_KEPT, MOST_A_DAY, MOST_COMPARED, MOST_RECONSIDERED = 300, 4, 8, 500


def marked_on(camera: Camera) -> list[Marked]:
    return [
        Marked(stills.from_jpeg(mask.picture), mask.pk, mask.box, mask.kind == Mask.Kind.STUMP)
        for mask in camera.masks.filter(kind__in=[Mask.Kind.FIXED_OBJECT, Mask.Kind.STUMP])
    ]


def scenery_for(clip: Clip, outline: bytes) -> Scenery:
    """With the views of other days that are most like the clip's. A doubtful time says nothing of the day."""
    views = [] if clip.time_doubtful else _views_like(outline, clip)
    return Scenery(marked_on(clip.camera), views, clip.area.tuning().learn_stumps)


def _views_like(outline: bytes, clip: Clip) -> list[View]:
    that_day = clip.recorded_at - ANOTHER_DAY, clip.recorded_at + ANOTHER_DAY
    rows = CameraView.objects.filter(
        camera=clip.camera_id, clip__camera=clip.camera_id, clip__time_doubtful=False
    ).exclude(clip__recorded_at__range=that_day)
    outlines = {pk: bytes(other) for pk, other in rows.values_list("pk", "outline")}
    chosen: list[int] = []
    for pk in sorted(outlines, key=lambda pk: _differences(outline, outlines[pk]).mean()):
        # A copy under a wrong date would show that whoever is in it never moves.
        known = outline, *(outlines[other] for other in chosen)
        if all(_differences(outlines[pk], other).max() > 2 for other in known):
            chosen.append(pk)
        if len(chosen) == MOST_COMPARED:
            break
    stored = rows.filter(pk__in=chosen).values_list("pk", "picture", "clip__recorded_at")
    views = {pk: View(stills.from_jpeg(jpeg), recorded_at) for pk, jpeg, recorded_at in stored}
    return [views[pk] for pk in chosen if pk in views]


def remember(clip: Clip) -> None:
    """Keeps the clip's first picture if its day has none like it, and lets earlier clips gain by it."""
    own, half_a_day = CameraView.objects.filter(camera=clip.camera_id), ANOTHER_DAY / 2
    that_day = own.filter(
        clip__recorded_at__range=(clip.recorded_at - half_a_day, clip.recorded_at + half_a_day)
    )
    others = dict(that_day.values_list("clip__recorded_at", "outline"))
    is_within_the_hour = any(abs(at - clip.recorded_at) < timedelta(hours=1) for at in others)
    if clip.time_doubtful or clip.is_standby or len(others) >= MOST_A_DAY or is_within_the_hour:
        return
    with originals.local_copy(clip) as original:
        thumbnail = resized(
            stills.of_original(original, clip.media, 0, THUMBNAIL_PX), thumbnail_size(clip.media.size)
        )
    outline = outline_of(thumbnail)
    if any(_differences(outline, other).mean() < 5 for other in others.values()):
        return
    with transaction.atomic():
        values = {"camera": clip.camera, "outline": outline, "picture": stills.as_jpeg(thumbnail)}
        CameraView.objects.update_or_create(clip=clip, defaults=values)
        own.filter(pk__in=list(own.order_by("-pk").values_list("pk", flat=True)[MOST_KEPT:])).delete()
    for other in _with_something_still_that_is_in(Picture(thumbnail), clip):
        reconsider(other)


def note_what_is_still(clip: Clip, parts: Sequence[Scan], tuning: Tuning) -> None:
    """The few boxes that a later day's view may show to be scenery, or an operator's answer may change."""
    found = (
        detection for check in Scan.joined(parts).checks for detection in check.detections if detection.pixels
    )
    still: list[Detection] = []
    for detection in sorted(found, key=lambda detection: -detection.confidence):
        matters = (
            animals.is_worth_a_look(detection, tuning)
            or animals.is_supported(detection)
            or people.may_count(detection, tuning)
        )
        if matters and len(still) < MOST_COMPARED and not any(map(detection.is_in_place_of, still)):
            still.append(detection)
    clip.as_queryset().update(still_json=list(map(to_json, still)))


def _with_something_still_that_is_in(picture: Picture, clip: Clip) -> Iterator[Clip]:
    others = clip.camera.clips.exclude(still_json=[]).exclude(pk=clip.pk).filter(original_deleted_at=None)
    for pk, still in others.values_list("pk", "still_json")[:MOST_RECONSIDERED]:
        detections = (from_json(Detection, stored) for stored in still)
        if any(
            detection.pixels and not detection.is_scenery and is_in(picture, detection)
            for detection in detections
        ):
            yield from Clip.objects.filter(pk=pk)


@transaction.atomic
def reconsider(clip: Clip) -> None:
    """Compares what the gate found with today's views. No model runs, unless more is then to be kept."""
    rows = [(row, from_json(Scan, row.data)) for row in evidence.rows(clip, Scan)]
    if not (outline := next((scan.outline for _, scan in rows if scan.outline), "")):
        return
    compare, has_changed = scenery_for(clip, bytes.fromhex(outline)).compare_with_views, False
    for row, scan in rows:
        checks = [replace(check, detections=tuple(map(compare, check.detections))) for check in scan.checks]
        if checks != scan.checks:
            row.data, has_changed = to_json(replace(scan, checks=checks)), True
            row.save(update_fields=["data"])
    if has_changed:
        earlier = [to_json(EarlierPerson(span, compare(person))) for span, person in clip.earlier_people]
        clip.as_queryset().update(earlier_people_json=earlier)
        note_what_is_still(clip, scans.scan_parts(clip), clip.area.tuning())
        reruns.ask_for(clip.as_queryset(), [Stage.SIGHT])


def _differences(first: bytes, other: bytes | memoryview) -> np.ndarray:
    return np.abs(np.frombuffer(first, np.uint8).astype(int) - np.frombuffer(other, np.uint8))
