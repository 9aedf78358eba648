"""What the species model says of the detector's animals: that some are none, or are people."""

from collections.abc import Mapping, Sequence

from clips.editing import spans
from clips.editing.trails import Point
from species.naming.tracks import Look, Tracks

# The least score as an animal that a track needs if its box travels, stays put or flickers.
TRAVELLING, STEADY, FLICKERING = 0.5, 0.65, 0.9
STEADY_SHARE, STEADY_FOR_S = 0.7, 2.5
# With any detector, a crop is a person if the species model is this sure of one. Apes reach 0.8.
PERSON = 0.9


def false_tracks(tracks: Tracks, looks_by_track: Mapping[int, Sequence[Look]]) -> set[int]:
    return {
        track
        for track in tracks.held
        if _animalness(looks_by_track.get(track, ())) < _score_needed(tracks, track)
    }


def people_among(looks: Sequence[Look]) -> tuple[Point, ...]:
    return tuple(Point(one.crop.source_s, one.crop.box, one.person) for one in looks if one.person >= PERSON)


def _animalness(looks: Sequence[Look]) -> float:
    """The score of the better half of the crops, since an animal half out of the frame looks like nothing."""
    best = sorted((look.animalness for look in looks), reverse=True)[: max(2, len(looks) // 2)]
    return sum(best) / len(best) if best else 0.0


def _score_needed(tracks: Tracks, track: int) -> float:
    if tracks.scan.is_of_photos:  # which say nothing of how a box behaves
        return TRAVELLING
    held, boxes = tracks.held[track], [point.box for point in tracks.points[track]]
    seen_s = spans.total(held)
    if seen_s < STEADY_SHARE * (held[-1].end - held[0].start):
        return FLICKERING
    if len(boxes) >= 3 and any(box.steps_to(boxes[0]) > 1 for box in boxes):
        return TRAVELLING
    return STEADY if seen_s >= STEADY_FOR_S else FLICKERING
