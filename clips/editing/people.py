"""When there are people in the picture, and how much to remove around them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import Check, Detection, Scan, SeenBy, Subject
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail, any_covers
from clips.editing.tuning import Tuning

# A vehicle is followed this far each way. It is parked if it drifts by less than a share of its length.
FOLLOWED_FOR_S, PARKED_DRIFT = 4.0, 0.3
SAME_VEHICLE_IOU, SAME_PLACE_IOU, MISSES_ALLOWED = 0.5, 0.7, 1
# One that cannot be followed for a second is parked only if little in its box has changed.
KNOWN_AFTER_S, PARKED_MOTION = 1.0, 0.2
# An animal that is coming or going is often a blur that no model can name. Both models must see an animal
# over half of that place this soon before or after it.
BLUR_S = 0.6
# If they see one there on the other side too, within this long, then something has passed in front of it.
PASSING_S = 3.0
LARGEST_BLUR = 0.4
# A claim is kept short and in one place, so that a few pictures can show an operator all of it.
SAME_CLAIM_S, SAME_CLAIM_IOU, LONGEST_CLAIM_S = 2.0, 0.6, 10.0


@dataclass(frozen=True)
class Exemptions:
    """The "people" that are known not to be."""

    animals: Collection[tuple[int, float]] = ()  # by track and source time
    overruled: Sequence[Trail] = ()
    fixed_objects: Collection[int] = ()
    parked: Collection[tuple[float, Box]] = ()  # in photos, by source time and box

    def cover(self, found: Detection, source_s: float) -> bool:
        return (
            (found.track, source_s) in self.animals
            or found.fixed_object in self.fixed_objects
            or (found.subject == Subject.VEHICLE and (source_s, found.box) in self.parked)
            or any_covers(self.overruled, source_s, found.box)
        )


@dataclass(frozen=True)
class Claim:
    """One model's report of one person or moving vehicle, which an operator can overrule."""

    subject: Subject
    seen_by: SeenBy
    trail: Trail

    @property
    def surest(self) -> Point:
        return max(self.trail.points, key=lambda point: point.quality)

    @property
    def other_views(self) -> list[Point]:
        """Its start, middle and end."""
        points = self.trail.points
        return sorted({points[0], points[len(points) // 2], points[-1]} - {self.surest})


NO_EXEMPTIONS = Exemptions()


def seen(scan: Scan, tuning: Tuning, exemptions: Exemptions = NO_EXEMPTIONS) -> list[Span]:
    """When a person or a moving vehicle is in view."""
    found = []
    same_picture_since_s, has_person = 0.0, False
    for check, holds, people in _people(scan, tuning, exemptions):
        # While the picture stays the same, a person found at one check was there at all of them.
        if check.changed:
            same_picture_since_s, has_person = check.source_s, False
        if has_person := has_person or bool(people):
            found.append(Span(same_picture_since_s, holds.end))
    return spans.merge(found)


def claims(scan: Scan, tuning: Tuning, exemptions: Exemptions = NO_EXEMPTIONS) -> list[Claim]:
    """Splits the detections into claims, so that overruling a false one leaves a real one in force."""
    chains: list[list[tuple[Span, Detection]]] = []
    ongoing: list[list[tuple[Span, Detection]]] = []
    for _, holds, people in _people(scan, tuning, exemptions):
        ongoing = [
            chain
            for chain in ongoing
            if holds.start < min(chain[-1][0].end + SAME_CLAIM_S, chain[0][0].start + LONGEST_CLAIM_S)
        ]
        for one in people:
            kind = one.subject, one.seen_by
            free = [c for c in ongoing if c[-1][0] != holds and (c[0][1].subject, c[0][1].seen_by) == kind]
            chain = max(free, key=lambda c: c[0][1].box.iou(one.box), default=None)
            if chain is None or chain[0][1].box.iou(one.box) < SAME_CLAIM_IOU:
                chains.append(chain := [])
                ongoing.append(chain)
            chain.append((holds, one))
    return [
        Claim(
            chain[0][1].subject,
            chain[0][1].seen_by,
            Trail.through((Point(at.start, one.box, one.confidence) for at, one in chain), chain[-1][0].end),
        )
        for chain in chains
    ]


def with_buffer(people: Iterable[Span], tuning: Tuning) -> list[Span]:
    """All that is cut around these people: the buffer, and any short gap between two buffers."""
    return spans.merge(within_buffer(people, tuning), tuning.person_bridge_s)


def within_buffer(people: Iterable[Span], tuning: Tuning) -> list[Span]:
    return spans.pad(people, tuning.person_buffer_s, tuning.person_buffer_s)


def _people(
    scan: Scan, tuning: Tuning, exemptions: Exemptions
) -> Iterator[tuple[Check, Span, list[Detection]]]:
    for check, holds in scan.verdicts():
        people = (one for one in check.detections if _is_person(one, check, scan, tuning))
        yield check, holds, [one for one in people if not exemptions.cover(one, check.source_s)]


def _is_person(found: Detection, check: Check, scan: Scan, tuning: Tuning) -> bool:
    if found.confidence < tuning.person_confidence:
        return False
    # Photos show no movement, so nothing in them is excused by the way that it moves.
    if found.subject == Subject.VEHICLE:
        return tuning.cut_moving_vehicles and (scan.is_of_photos or not _is_parked(found, check, scan.checks))
    if found.seen_by == SeenBy.NEITHER:
        return scan.is_of_photos or not _is_an_animal_coming_or_going(found, check.source_s, scan.checks)
    return found.subject == Subject.PERSON


def _is_an_animal_coming_or_going(blur: Detection, source_s: float, checks: Sequence[Check]) -> bool:
    def has_an_animal(seconds: float) -> bool:
        first, last = sorted(
            bisect_left(checks, at_s, key=lambda one: one.source_s) for at_s in (source_s, source_s + seconds)
        )
        return any(
            one.is_confirmed and one.box.shared_area(blur.box) >= blur.box.area / 2
            for check in checks[first:last]
            for one in check.detections
        )

    if blur.box.area > LARGEST_BLUR or (blur.animal_by_witness or 0) < 0.5:
        return False
    return any(has_an_animal(side * BLUR_S) and not has_an_animal(-side * PASSING_S) for side in (-1, 1))


def _is_parked(vehicle: Detection, check: Check, checks: Sequence[Check]) -> bool:
    """Change in its box is not enough: that also comes from light, a passing animal or a pan."""
    if not vehicle.motion:
        return True
    here = bisect_left(checks, check.source_s, key=lambda one: one.source_s)
    own = _steadied(vehicle, check)
    # One that a pan has only just brought into view is judged by the next check.
    following = checks[here + 1 : here + 2]
    if any(
        not one.motion and own.iou(_steadied(one, other)) >= SAME_VEHICLE_IOU
        for other in following
        if other.pan != check.pan
        for one in other.detections
        if one.subject == Subject.VEHICLE
    ):
        return True
    ways = (range(here - 1, -1, -1), range(here + 1, len(checks)))
    trail = [
        (check.source_s, own),
        *(one for way in ways for one in _trail(own, check, (checks[i] for i in way))),
    ]
    if any(_has_drifted(own, box) for _, box in trail):
        return False
    return max(trail)[0] - min(trail)[0] >= KNOWN_AFTER_S or vehicle.motion < PARKED_MOTION


def _has_drifted(box: Box, other: Box) -> bool:
    """Opposite edges must both move. One alone moves whenever the detector takes in the next car too."""
    left, top, right, bottom = (there - here for here, there in zip(box, other, strict=True))
    across, down = min(abs(left), abs(right)), min(abs(top), abs(bottom))
    return max(across, down) > PARKED_DRIFT * max(box.size, other.size)


def _trail(own: Box, start: Check, onwards: Iterable[Check]) -> Iterator[tuple[float, Box]]:
    """Follows a vehicle check by check, so that the next car in the same spot is not taken for it."""
    box, misses = own, 0
    for check in onwards:
        boxes = [_steadied(one, check) for one in check.detections if one.subject == Subject.VEHICLE]
        if any(own.iou(one) >= SAME_PLACE_IOU for one in boxes):
            box = own  # rather than wander along a row of parked cars
        nearest = max(boxes, key=box.iou, default=None)
        if nearest and box.iou(nearest) >= SAME_VEHICLE_IOU:
            box, misses = nearest, 0
            yield check.source_s, box
        else:
            misses += 1
        if misses > MISSES_ALLOWED or abs(check.source_s - start.source_s) >= FOLLOWED_FOR_S:
            return


def _steadied(found: Detection, check: Check) -> Box:
    return found.box.moved(-check.pan[0], -check.pan[1])
