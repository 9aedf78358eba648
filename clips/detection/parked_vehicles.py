"""Tells a parked vehicle in a photo: the camera's next or previous photo has it in the same place too."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np

from clips.detection import scans
from clips.editing.boxes import Box
from clips.editing.findings import Detection, Scan, Subject
from clips.models import Clip
from clips.models.footage import TimeDoubt

# One that stands for less time than this is only waiting, with its driver in it.
PARKED_AFTER = timedelta(minutes=1)
# Every car on a track is photographed in much the same place, so it must look the same too.
SAME_PLACE_IOU, SAME_PATTERN, PATTERN_PX = 0.75, 0.8, 12
# Patterns that differ by fewer grey levels than this are the same, even if they are too plain to correlate.
SAME_LEVELS = 5


def with_pattern(found: Detection, picture: np.ndarray) -> Detection:
    if found.subject != Subject.VEHICLE:
        return found
    left, top, right, bottom = found.box.pixels((picture.shape[1], picture.shape[0]))
    tiny = cv2.resize(picture[top:bottom, left:right], (PATTERN_PX, PATTERN_PX), interpolation=cv2.INTER_AREA)
    return replace(found, pattern=cv2.cvtColor(tiny, cv2.COLOR_RGB2GRAY).tobytes().hex())


def in_photos(clip: Clip, scan: Scan) -> frozenset[tuple[float, Box]]:
    """The parked ones, by source time and box."""
    if not (clip.photos and has_vehicles(scan)) or clip.time_doubt == TimeDoubt.COPIED:
        return frozenset()
    own = _photos_of(clip, scan)
    others = (photo for other in neighbours(clip) for photo in _photos_of(other, scans.scan_of(other)))
    photos = sorted([*own, *others], key=lambda photo: photo[0])
    times_s, wait_s = [at_s for at_s, _, _ in photos], PARKED_AFTER.total_seconds()
    parked = set()
    for at_s, source_s, vehicles in own:
        before, after = (
            np.searchsorted(times_s, at_s - wait_s, "right") - 1,
            np.searchsorted(times_s, at_s + wait_s),
        )
        there = [one for index in (before, after) if 0 <= index < len(photos) for one in photos[index][2]]
        parked |= {(source_s, one.box) for one in vehicles if any(_is_same(one, other) for other in there)}
    return frozenset(parked)


def has_vehicles(scan: Scan) -> bool:
    return any(one.pattern for check in scan.checks for one in check.detections)


def neighbours(clip: Clip) -> Iterator[Clip]:
    """The camera's nearest bursts before and after it that are far enough away in time, by the same clock."""
    assert clip.uncorrected_at
    bursts = clip.camera.clips.filter(
        photos_json__isnull=False, duration_s__isnull=False, time_source=clip.time_source
    ).exclude(time_doubt__in=[TimeDoubt.COPIED, TimeDoubt.UNCLEAR])
    yield from bursts.filter(uncorrected_at__lte=clip.uncorrected_at - PARKED_AFTER).order_by(
        "-uncorrected_at"
    )[:1]
    yield from bursts.filter(uncorrected_at__gte=clip.uncorrected_at + PARKED_AFTER).order_by(
        "uncorrected_at"
    )[:1]


def _photos_of(clip: Clip, scan: Scan) -> list[tuple[float, float, list[Detection]]]:
    """Each photo's Unix time and source time, and its vehicles."""
    assert clip.uncorrected_at
    photos = clip.photos
    assert photos
    return [
        (
            clip.uncorrected_at.timestamp() + photos.taken_s[photos.index_at(check.source_s)],
            check.source_s,
            [one for one in check.detections if one.pattern],
        )
        for check in scan.checks
    ]


def _is_same(vehicle: Detection, other: Detection) -> bool:
    if vehicle.box.iou(other.box) < SAME_PLACE_IOU:
        return False
    first, second = (
        np.frombuffer(bytes.fromhex(one.pattern), np.uint8).astype(float) for one in (vehicle, other)
    )
    if np.abs(first - second).mean() < SAME_LEVELS:
        return True
    return bool(first.std() and second.std() and np.corrcoef(first, second)[0, 1] >= SAME_PATTERN)
