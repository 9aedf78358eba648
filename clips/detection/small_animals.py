"""Has the detector look closer at a small thing that moves, since it misses far animals in a whole frame."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from clips.detection.changed_places import STRONG, changed_places
from clips.detection.closer_look import EXPLAINS, SURE
from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject

# A small thing has at most this share of the frame's width or height, and is shown in a window of this share.
SMALL, WINDOW, LARGEST_WINDOW = 0.18, 0.25, 0.6
# With fewer of the video's own pixels than this, enlarging shows nothing new.
LEAST_PX = 200
# Where more places than this change at once, it is wind or rain.
MOST_PLACES = 4
# Enlarged leaves and shadows look like many things. On MegaDetector's scale.
SURE_OF_AN_ANIMAL = 0.6
# After each look that finds nothing, the wait doubles.
FIRST_WAIT_S, LONGEST_WAIT_S = 0.4, 16.0
# One that has been found is looked at again this often, until it has been missed twice running.
AGAIN_AFTER_S, MISSES_ALLOWED = 0.7, 1

DetectIn = Callable[[Box], list[Detection]]


class SmallAnimals:
    """For checks that follow each other. It follows one animal at a time, which is enough."""

    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._side = max(WINDOW, LEAST_PX / max(frame_size))
        self._followed: Detection | None = None
        self._places_before: list[Box] = []
        self._looked_s, self._wait_s, self._misses = float("-inf"), FIRST_WAIT_S, 0

    def find(
        self, source_s: float, found: Sequence[Detection], change: np.ndarray, detect_in: DetectIn
    ) -> list[Detection]:
        """What to add to the check's detections: the animal, and anyone who is seen beside it."""
        explained = [one.box for one in found if one.confidence >= EXPLAINS]
        places, before = changed_places(change, STRONG, explained), self._places_before
        self._places_before = places
        if animals := [one for one in found if one.subject == Subject.ANIMAL and one.confidence >= EXPLAINS]:
            self._followed = next((one for one in animals if one.is_enlarged), None)
            self._looked_s, self._misses = source_s, 0
            return []
        if self._side > LARGEST_WINDOW:
            return []
        if self._followed and source_s - self._looked_s < AGAIN_AFTER_S:
            return [] if self._misses else [self._followed]
        if self._followed:
            nearest = (one for one in places if one.steps_to(self._followed.box) < 2 and one.size <= SMALL)
            return self._look_at(next(nearest, self._followed.box), source_s, detect_in)
        if source_s - self._looked_s >= self._wait_s and (place := next(_hints(found, places, before), None)):
            return self._look_at(place, source_s, detect_in)
        return []

    def _look_at(self, place: Box, source_s: float, detect_in: DetectIn) -> list[Detection]:
        seen = [replace(one, is_enlarged=True) for one in detect_in(place.window(self._side))]
        people = [one for one in seen if one.subject == Subject.PERSON and one.confidence >= SURE]
        least = EXPLAINS if self._followed else SURE_OF_AN_ANIMAL
        animals = [
            one
            for one in seen
            if one.subject == Subject.ANIMAL and one.confidence >= least and one.box.steps_to(place) < 1.5
        ]
        self._looked_s = source_s
        if animals:
            self._followed, self._misses, self._wait_s = animals[0], 0, FIRST_WAIT_S
        else:
            self._misses, self._wait_s = self._misses + 1, min(2 * self._wait_s, LONGEST_WAIT_S)
            self._followed = self._followed if self._misses <= MISSES_ALLOWED else None
        return [*animals[:1], *people]


def _hints(found: Sequence[Detection], places: Sequence[Box], before: Sequence[Box]) -> Iterator[Box]:
    """What the detector half saw, and what has changed at two checks running in a calm view."""
    yield from (one.box for one in found if one.subject == Subject.ANIMAL and one.box.size <= SMALL)
    if len(places) <= MOST_PLACES:
        yield from (
            one for one in places if one.size <= SMALL and any(one.steps_to(other) < 3 for other in before)
        )
