"""Between two thorough checks, shows the detector only the changed parts of a frame, at the same scale.

A part can only say that nothing is new. On any hint of a person, or if an animal comes or goes, the detector
sees the whole frame after all.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.findings import Detection, Subject
from clips.inference.protocols import Detector

# What is shown around the change, in cells.
MARGIN_CELLS = 3
# In the detector's pixels. In a smaller picture it misses people for lack of their surroundings.
SMALLEST_PX, STEP_PX = 224, 32
# Parts that cost more than this share of a whole frame save too little.
WORTH_IT = 0.75
# On MegaDetector's scale.
AN_ANIMAL, A_HINT = 0.35, 0.2

Size = tuple[int, int]


def detect(
    detector: Detector,
    picture: Callable[[], np.ndarray],
    parts: Sequence[Box],
    before: Sequence[Detection],
) -> list[Detection] | None:
    """What is in the frame, given what was in the one before. None if it must be seen whole."""
    unchanged = [one for one in before if not any(one.box.shared_area(part) for part in parts)]
    if any(_may_be_a_person(one) and one not in unchanged for one in before):
        return None
    found = []
    for part in parts:
        left, top, right, bottom = part.pixels((picture().shape[1], picture().shape[0]))
        own = detector.detect_quickly(picture()[top:bottom, left:right])
        had_an_animal = any(one.confidence >= AN_ANIMAL and one.box.shared_area(part) for one in before)
        has_an_animal = any(one.confidence >= AN_ANIMAL for one in own)
        if had_an_animal != has_an_animal or any(map(_may_be_a_person, own)):
            return None
        found += [replace(one, box=_rounded(one.box.out_of(part))) for one in own]
    return [*unchanged, *found]


def _may_be_a_person(found: Detection) -> bool:
    """However faintly, unless it is a vehicle, for which a part of any table or fence is faintly taken."""
    return found.subject == Subject.PERSON or (
        found.subject == Subject.VEHICLE and found.confidence >= A_HINT
    )


def choose(change: np.ndarray, before: Sequence[Detection], size: Size, cost: float) -> list[Box] | None:
    """Boxes around all the change, which hold whole any animal that they touch. None if that saves little."""
    has_changed = cv2.dilate((change > 1).astype(np.uint8), np.ones((2 * MARGIN_CELLS + 1,) * 2, np.uint8))
    rows, columns = change.shape
    parts = [
        Box(left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(has_changed)[2][1:].tolist()
    ]
    animals = [one.box.grown(MARGIN_CELLS / max(change.shape)) for one in before if one.confidence >= A_HINT]
    parts = [_fitted(one, size) for one in parts]
    while pair := _two_that_belong_together(parts, animals):
        parts = [*(one for one in parts if one not in pair), _fitted(pair[0].joined(pair[1]), size)]
        animals = [one for one in animals if one not in pair]
    if sum(one.area for one in parts) > WORTH_IT:
        parts = [WHOLE_FRAME]
    return parts if cost * sum(one.area for one in parts) <= WORTH_IT else None


def _two_that_belong_together(parts: Sequence[Box], animals: Sequence[Box]) -> tuple[Box, Box] | None:
    pairs = [*combinations(parts, 2), *((part, animal) for part in parts for animal in animals)]
    return next((pair for pair in pairs if pair[0].shared_area(pair[1])), None)


def _fitted(box: Box, size: Size) -> Box:
    """Within the picture, and of one of a few sizes, since the network sets itself up for each."""
    edges = []
    for start, end, side in zip(box[:2], box[2:], size, strict=True):
        start, end = max(0, start) * side, min(1, end) * side
        length = min(side, max(SMALLEST_PX, STEP_PX * math.ceil((end - start - 0.01) / STEP_PX)))
        first = min(max(0, round((start + end - length) / 2)), side - length)
        edges.append((first / side, (first + length) / side))
    (left, right), (top, bottom) = edges
    return Box(left, top, right, bottom)


def _rounded(box: Box) -> Box:
    return Box(*(round(edge, 4) for edge in box))
