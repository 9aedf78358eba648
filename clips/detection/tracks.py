"""Groups detections of animals into tracks, check by check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clips.editing.boxes import SAME_BOX_IOU, Box
from clips.editing.findings import Detection, Scan, SeenBy, Subject

# A track survives a few missed checks, even where a still picture has put them far apart.
LOST_AFTER_S, LOST_AFTER_CHECKS = 3.0, 2
FARTHEST_STEP = 1.0


def joined_and_tracked(parts: Sequence[Scan]) -> Scan:
    """Checks are not made in order of time, so tracks are worked out once they have been sorted."""
    scan, tracker = Scan.joined(parts), Tracker()
    scan.checks = [
        replace(check, detections=tracker.follow(check.source_s, check.detections)) for check in scan.checks
    ]
    track_of = {
        (check.source_s, detection.box): detection.track
        for check in scan.checks
        for detection in check.detections
        if detection.subject == Subject.ANIMAL
    }
    crops = (replace(crop, track=track_of.get((crop.source_s, crop.box)) or 0) for crop in scan.crops)
    scan.crops = sorted((crop for crop in crops if crop.track), key=lambda crop: (crop.source_s, crop.name))
    return scan


@dataclass
class _Track:
    box: Box
    seen_s: float
    missed: int = 0


class Tracker:
    def __init__(self) -> None:
        self._live: dict[int, _Track] = {}
        self._count = 0

    def follow(self, source_s: float, detections: Sequence[Detection]) -> tuple[Detection, ...]:
        """The same detections, with their tracks."""
        free, followed = dict(self._live), []
        for found in sorted(detections, key=lambda detection: -detection.confidence):
            if found.subject == Subject.ANIMAL:
                steps = {number: found.box.steps_to(track.box) for number, track in free.items()}
                track = min(steps, key=steps.__getitem__, default=0)
                if track and steps[track] <= FARTHEST_STEP:
                    del free[track]
                else:
                    track = self._count = self._count + 1
                found = replace(found, track=track)
            followed.append(found)

        animals = [(number, track.box) for number, track in self._live.items()]
        animals += [
            (detection.track, detection.box)
            for detection in followed
            if detection.subject == Subject.ANIMAL and detection.track
        ]
        self._note(source_s, followed)
        return tuple(
            replace(
                detection,
                track=next(
                    (number for number, box in animals if detection.box.iou(box) >= SAME_BOX_IOU), None
                ),
            )
            if detection.subject == Subject.PERSON and detection.seen_by != SeenBy.UNNAMED_OBJECT
            else detection
            for detection in followed
        )

    def _note(self, source_s: float, detections: Sequence[Detection]) -> None:
        for track in self._live.values():
            track.missed += 1
        for found in detections:
            if found.subject == Subject.ANIMAL and found.track is not None:
                self._live[found.track] = _Track(found.box, source_s)
        self._live = {
            number: track
            for number, track in self._live.items()
            if source_s - track.seen_s <= LOST_AFTER_S or track.missed <= LOST_AFTER_CHECKS
        }
