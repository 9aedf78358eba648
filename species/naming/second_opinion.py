"""What the species model says of a general detector's animals and people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean

from clips.editing import spans
from clips.editing.findings import Subject
from species.naming.tracks import Look, Tracks
from species.taxonomy.tree import Checklist

# How much of an animal the classifier must see, by how the detector's box behaves.
TRAVELLING, STEADY, FLICKERING = 0.5, 0.65, 0.9
STEADY_SHARE, STEADY_FOR_S = 0.7, 2.5
# A "person" is the animal itself only if it has the animal's box, is taken for an animal at least as often
# and within this long, and looks like one: in this crop, and like a wild one in all such crops together.
LAPSE_S, PLAINLY_ANIMAL, WILD_ON_AVERAGE = 2.0, 0.75, 0.65
# One crop that is no animal at all speaks for the rest of its track.
NO_ANIMAL = 0.25


def false_tracks(tracks: Tracks, looks_by_track: Mapping[int, Sequence[Look]]) -> set[int]:
    return {
        track for track in tracks.held if _animalness(looks_by_track.get(track, ())) < _doubt(tracks, track)
    }


def false_people(
    tracks: Tracks, looks: Sequence[Look], real: set[int], checklist: Checklist
) -> frozenset[tuple[int, float]]:
    claims: dict[int, list[Look]] = defaultdict(list)
    for look in looks:
        if look.crop.subject == Subject.PERSON and look.crop.track in real:
            claims[look.crop.track].append(look)

    def animalness_apart_from(look: Look, *groups: str) -> float:
        return look.animalness - sum(checklist.totals(look.scores)[group] for group in groups)

    # A real person is often taken for an ape, and a part of one for a dog.
    return frozenset(
        (track, look.crop.source_s)
        for track, own in claims.items()
        if len(own) <= len(tracks.held[track])
        and min(look.animalness for look in own) > NO_ANIMAL
        and mean(animalness_apart_from(look, "Primate", "Domestic Dog") for look in own) >= WILD_ON_AVERAGE
        for look in own
        if animalness_apart_from(look, "Primate") >= PLAINLY_ANIMAL
        and _is_lapse(tracks, track, look.crop.source_s)
    )


def _animalness(looks: Sequence[Look]) -> float:
    """The score of the better half of the crops, since an animal half out of the frame looks like nothing."""
    best = sorted((look.animalness for look in looks), reverse=True)[: max(2, len(looks) // 2)]
    return sum(best) / len(best) if best else 0.0


def _doubt(tracks: Tracks, track: int) -> float:
    held, boxes = tracks.held[track], [point.box for point in tracks.points[track]]
    seen_s = spans.total(held)
    if seen_s < STEADY_SHARE * (held[-1].end - held[0].start):
        return FLICKERING
    if len(boxes) >= 3 and any(box.steps_to(boxes[0]) > 1 for box in boxes):
        return TRAVELLING
    return STEADY if seen_s >= STEADY_FOR_S else FLICKERING


def _is_lapse(tracks: Tracks, track: int, source_s: float) -> bool:
    """Whether the track is an animal shortly before this moment, or shortly after it."""
    return any(abs(point.source_s - source_s) <= LAPSE_S for point in tracks.points.get(track, []))
