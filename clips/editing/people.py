"""When there are people in the picture, and how much to remove around them."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence

from clips.editing import spans
from clips.editing.spans import Span
from clips.findings import Check, Detection, Scan, Subject
from clips.tuning import Tuning

# A vehicle is parked if nothing in its box changes, or it is in the same place this long before or after.
PARKED_MOTION = 0.2
PARKED_FOR_S = (1.0, 4.0)
PARKED_IOU = 0.65


def seen(scan: Scan, tuning: Tuning, false_people: Collection[tuple[int, float]] = ()) -> list[Span]:
    """When a person or a moving vehicle is in view."""
    found = []
    same_picture_since_s, has_person = 0.0, False
    for check, holds in scan.verdicts():
        # While the picture stays the same, a person found at one check was there at all of them.
        if check.changed:
            same_picture_since_s, has_person = check.source_s, False
        has_person = has_person or any(
            _is_person(one, check, scan.checks, tuning) and (one.track, check.source_s) not in false_people
            for one in check.detections
        )
        if has_person:
            found.append(Span(same_picture_since_s, holds.end))
    return spans.merge(found)


def with_buffer(people: Iterable[Span], tuning: Tuning) -> list[Span]:
    return spans.merge(
        spans.pad(people, tuning.person_buffer_s, tuning.person_buffer_s), tuning.person_bridge_s
    )


def _is_person(found: Detection, check: Check, checks: Sequence[Check], tuning: Tuning) -> bool:
    if found.confidence < tuning.person_confidence:
        return False
    if found.subject == Subject.VEHICLE:
        return tuning.cut_moving_vehicles and not _is_parked(found, check, checks)
    return found.subject == Subject.PERSON


def _is_parked(vehicle: Detection, check: Check, checks: Sequence[Check]) -> bool:
    if vehicle.motion < PARKED_MOTION:
        return True
    # Its box also changes when the light does, or an animal walks by, or the camera pans.
    nearest_s, farthest_s = PARKED_FOR_S
    first = bisect_left(checks, check.source_s - farthest_s, key=lambda one: one.source_s)
    last = bisect_right(checks, check.source_s + farthest_s, key=lambda one: one.source_s)
    for index in range(first, last):
        other = checks[index]
        holds_until_s = checks[index + 1].source_s if index + 1 < len(checks) else other.source_s
        if other.source_s <= check.source_s - nearest_s or holds_until_s >= check.source_s + nearest_s:
            expected = vehicle.box.moved(other.pan[0] - check.pan[0], other.pan[1] - check.pan[1])
            vehicles = (one for one in other.detections if one.subject == Subject.VEHICLE)
            if other is not check and any(one.box.iou(expected) >= PARKED_IOU for one in vehicles):
                return True
    return False
