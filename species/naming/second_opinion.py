"""What the species model says of the gate's animals: that some are none, or are people."""

from collections.abc import Mapping, Sequence
from heapq import nlargest

from clips.editing.trails import Point
from species.naming.tracks import Classification, Tracks

# The least score as an animal for a track on which the gate asked no second model, as in a herd.
ANIMAL = 0.8
# With any detector, a crop is a person if the species model is this sure of one. Apes reach 0.8.
PERSON = 0.9


def false_tracks(tracks: Tracks, by_track: Mapping[int, Sequence[Classification]]) -> set[int]:
    return {
        track
        for track, is_animal in tracks.verdicts.items()
        if not (_animalness(by_track.get(track, ())) >= ANIMAL if is_animal is None else is_animal)
    }


def people_among(classifications: Sequence[Classification]) -> tuple[Point, ...]:
    return tuple(result.point(result.person) for result in classifications if result.person >= PERSON)


def _animalness(classifications: Sequence[Classification]) -> float:
    """The score of the better half of the crops, since an animal half out of the frame looks like nothing."""
    best = nlargest(max(2, len(classifications) // 2), (result.animalness for result in classifications))
    return sum(best) / len(best) if best else 0.0
