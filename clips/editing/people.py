"""When there are people in the picture, and how much to remove around them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.findings import (
    NEARLY_THE_FRAME,
    SCORE_FLOOR,
    Check,
    Detection,
    EarlierPerson,
    Scan,
    SeenBy,
    Subject,
    WitnessScores,
)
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
# The witness's chance of a person that cuts, at the default `person_confidence`. It must be surer of a part
# than of the whole frame, as it sees a great many blurred leaves and tails.
ENOUGH_IN_THE_FRAME, ENOUGH_IN_A_PART = 0.4, 0.65
DEFAULT_CONFIDENCE = Tuning().person_confidence
# A person is beyond doubt if the detector or the witness is this sure, and the witness does not disagree.
BEYOND_DOUBT = 0.8


@dataclass(frozen=True)
class People:
    """Who has been seen in a clip, and which of those are known not to be people."""

    scan: Scan
    earlier: Sequence[EarlierPerson] = ()
    animals: Collection[tuple[int, float]] = ()  # by track and source time
    overruled: Sequence[Trail] = ()
    fixed_objects: Collection[int] = ()
    only_the_sure: bool = False

    def all(self, tuning: Tuning) -> list[tuple[Span, Detection]]:
        """Each detection of a person or a moving vehicle that counts, with the time that it covers."""
        found = [person for person in self.earlier if _is_sure_enough(person.detection, tuning)]
        for check, holds in self.scan.verdicts():
            found += [
                EarlierPerson(holds, detection)
                for detection in check.detections
                if _is_person(detection, check, self.scan, tuning)
            ]
        return sorted(
            ((span, detection) for span, detection in found if not self.is_set_aside(detection, span.start)),
            key=lambda pair: pair[0],
        )

    def is_set_aside(self, found: Detection, source_s: float) -> bool:
        return (
            (found.track, source_s) in self.animals
            or found.fixed_object in self.fixed_objects
            or _is_scenery(found)
            or any_covers(self.overruled, source_s, found.box)
            or (self.only_the_sure and not _is_beyond_doubt(found))
        )

    def seen(self, tuning: Tuning) -> list[Span]:
        """When a person or a moving vehicle is in view."""
        found = spans.merge(span for span, _ in self.all(tuning))
        # While the picture stays the same, a person found at one check was there at all of them.
        same_picture: list[list[Span]] = []
        for check, holds in self.scan.verdicts():
            if check.changed or not same_picture:
                same_picture.append([])
            same_picture[-1].append(holds)
        with_someone = (
            run for run in same_picture if any(spans.clip_to(spans.moment(span.start), found) for span in run)
        )
        return spans.merge([*found, *(span for run in with_someone if len(run) > 1 for span in run)])

    def claims(self, tuning: Tuning) -> list["Claim"]:
        """Splits the detections into claims, so that overruling a false one leaves a real one in force."""
        chains: list[list[tuple[Span, Detection]]] = []
        ongoing: list[list[tuple[Span, Detection]]] = []
        for holds, detection in self.all(tuning):
            ongoing = [
                chain
                for chain in ongoing
                if holds.start < min(chain[-1][0].end + SAME_CLAIM_S, chain[0][0].start + LONGEST_CLAIM_S)
            ]
            kind = detection.subject, detection.seen_by
            free = [c for c in ongoing if (c[0][1].subject, c[0][1].seen_by) == kind]
            chain = max(free, key=lambda c: c[0][1].box.iou(detection.box), default=None)
            if chain is None or chain[0][1].box.iou(detection.box) < SAME_CLAIM_IOU:
                chains.append(chain := [])
                ongoing.append(chain)
            chain.append((holds, detection))
        return [
            Claim(
                chain[0][1].subject,
                chain[0][1].seen_by,
                Trail.through(
                    (Point(at.start, found.box, found.confidence) for at, found in chain),
                    max(at.end for at, _ in chain),
                ),
            )
            for chain in chains
        ]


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
        """The points at the claim's start, middle and end, other than the surest."""
        points = self.trail.points
        return sorted({points[0], points[len(points) // 2], points[-1]} - {self.surest})


def seen_by_the_witness(box: Box, scores: WitnessScores, *, is_unnamed: bool) -> Iterator[Detection]:
    """Something close that no model can name is probably the camera's owner, so it is cut at any setting."""
    enough = ENOUGH_IN_THE_FRAME if box.area > NEARLY_THE_FRAME else ENOUGH_IN_A_PART
    scale = [0.6 * enough, enough, 1], [SCORE_FLOOR, DEFAULT_CONFIDENCE, 1]
    if confidence := round(float(np.interp(scores.person, *scale, left=0)), 3):
        yield Detection(Subject.PERSON, confidence, box, seen_by=SeenBy.WITNESS, witness=scores)
    if is_unnamed:
        yield Detection(Subject.PERSON, 1.0, box, seen_by=SeenBy.UNNAMED_OBJECT, witness=scores)


def may_count(found: Detection, tuning: Tuning) -> bool:
    """Whether it may count as a person or a vehicle, as far as one check can tell."""
    return _is_sure_enough(found, tuning) and found.fixed_object is None and not _is_scenery(found)


def claims_that_cut(
    times: Iterable[Span], claims: Iterable[Claim], tuning: Tuning, *, everywhere: bool
) -> list[Claim]:
    """`everywhere` is for a burst, all of which any claim withholds."""
    reach = spans.pad(times, tuning.person_buffer_s, tuning.person_buffer_s)
    return [claim for claim in claims if everywhere or spans.clip_to(claim.trail.span, reach)]


def with_buffer(people: Iterable[Span], tuning: Tuning) -> list[Span]:
    """All that is cut around these people: the buffer, and any short gap between two buffers."""
    return spans.merge(within_buffer(people, tuning), tuning.person_bridge_s)


def within_buffer(people: Iterable[Span], tuning: Tuning) -> list[Span]:
    return spans.pad(people, tuning.person_buffer_s, tuning.person_buffer_s)


def _is_sure_enough(found: Detection, tuning: Tuning) -> bool:
    is_cut = found.subject == Subject.PERSON or (
        found.subject == Subject.VEHICLE and tuning.cut_moving_vehicles
    )
    return is_cut and found.confidence >= tuning.person_confidence


def _is_scenery(found: Detection) -> bool:
    """A neighbour may sit in the same chair each day, so matching pixels are not enough."""
    return found.is_scenery and found.witness is not None and found.witness.sees_nobody


def _is_beyond_doubt(found: Detection) -> bool:
    is_contradicted = found.witness is not None and found.witness.sees_nobody
    return (
        found.confidence >= BEYOND_DOUBT
        and found.seen_by in (SeenBy.DETECTOR, SeenBy.WITNESS)
        and not is_contradicted
    )


def _is_person(found: Detection, check: Check, scan: Scan, tuning: Tuning) -> bool:
    if not _is_sure_enough(found, tuning):
        return False
    # Photos show no movement, so nothing in them is excused by the way that it moves.
    if found.subject == Subject.VEHICLE:
        return scan.is_of_photos or not _is_parked(found, check, scan.checks)
    if found.seen_by == SeenBy.UNNAMED_OBJECT:
        return scan.is_of_photos or not _is_an_animal_coming_or_going(found, check.source_s, scan.checks)
    return True


def _is_an_animal_coming_or_going(blur: Detection, source_s: float, checks: Sequence[Check]) -> bool:
    def has_an_animal(seconds: float) -> bool:
        first, last = sorted(
            bisect_left(checks, at_s, key=lambda check: check.source_s)
            for at_s in (source_s, source_s + seconds)
        )
        return any(
            detection.is_animal
            and detection.witness
            and detection.witness.is_animal
            and detection.box.shared_area(blur.box) >= blur.box.area / 2
            # In a still picture, the check before may be further back.
            for check in checks[max(0, first - (seconds == -PASSING_S)) : last]
            for detection in check.detections
        )

    if blur.box.area > LARGEST_BLUR or not (blur.witness and blur.witness.favours_an_animal):
        return False
    return any(has_an_animal(side * BLUR_S) and not has_an_animal(-side * PASSING_S) for side in (-1, 1))


def _is_parked(vehicle: Detection, check: Check, checks: Sequence[Check]) -> bool:
    """Change in its box is not enough: that also comes from light, a passing animal or a pan."""
    if not vehicle.motion:
        return True
    here = bisect_left(checks, check.source_s, key=lambda check: check.source_s)
    own = _steadied(vehicle, check)
    ways = (range(here - 1, -1, -1), range(here + 1, len(checks)))
    trail = [
        (check.source_s, own),
        *(point for way in ways for point in _trail(own, check, (checks[i] for i in way))),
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
        boxes = [
            _steadied(detection, check)
            for detection in check.detections
            if detection.subject == Subject.VEHICLE
        ]
        if any(own.iou(box) >= SAME_PLACE_IOU for box in boxes):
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
