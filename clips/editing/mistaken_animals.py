"""The one exception to "either model can cut": a general detector briefly takes an animal for a person."""

from collections import defaultdict

from clips.editing.findings import Scan, Subject
from clips.editing.tuning import Tuning

# The track must be an animal within this long, before or after.
NEAR_S = 2.0
# How sure the witness must be that it is an animal rather than a person. On our samples it gives the
# people whom it can make out 0.1 at most, and a fox and a cat at night 0.79 at least.
PLAINLY_ANIMAL = 0.5


def taken_for_people(scan: Scan, tuning: Tuning) -> frozenset[tuple[int, float]]:
    """The "people" who are a tracked animal, by track and source time. MegaDetector is never doubted."""
    as_animal: dict[int, list[float]] = defaultdict(list)
    as_person: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for check in scan.checks if scan.needs_second_opinion else ():
        for one in check.detections:
            if one.track and one.subject == Subject.ANIMAL:
                if one.confidence >= tuning.animal_confidence:
                    as_animal[one.track].append(check.source_s)
            elif (
                one.track and one.animal_by_witness is not None and one.confidence >= tuning.person_confidence
            ):
                as_person[one.track].append((check.source_s, one.animal_by_witness))
    return frozenset(
        (track, source_s)
        for track, own in as_person.items()
        # One look that shows no animal speaks for the rest of its track.
        if len(own) <= len(as_animal[track]) and min(score for _, score in own) >= PLAINLY_ANIMAL
        for source_s, _ in own
        if any(abs(animal_s - source_s) <= NEAR_S for animal_s in as_animal[track])
    )
