"""Chooses a changed place for the detector to see enlarged, as it misses small people in a whole frame."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from clips.editing.boxes import Box
from clips.findings import Check, Detection, Subject
from clips.gate.change import cells_in

# A place has changed by this many times the least that counts, over this many cells.
STRONG, FEWEST_CELLS = 2.0, 4
# It is shown with this much around it, in a window between these shares of the frame.
CONTEXT, LEAST_CONTEXT, WINDOWS = 1.6, 1.2, (0.33, 0.7)
# With fewer of the video's own pixels than this, enlarging shows nothing new.
LEAST_PX = 300
# Wind would ask for one at every check, so they are rationed.
SAVED_UP, ONE_EVERY_S = 2.0, 2.0
# On MegaDetector's scale: what accounts for a change, and how sure of a person a closer look must be.
EXPLAINS, SURE = 0.35, 0.4


class CloserLook:
    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._least_window = max(WINDOWS[0], LEAST_PX / max(frame_size))
        self._ration, self._rationed_s = SAVED_UP, 0.0
        self._explained: list[Box] = []
        self._person: Box | None = None
        self._person_s = 0.0

    def window_for(self, check: Check, change: np.ndarray) -> Box | None:
        now = [one.box for one in check.detections if one.confidence >= EXPLAINS]
        # Where something has just been has changed too, unless it has vanished rather than moved.
        explained, self._explained = [*now, *(self._explained if now else ())], now
        self._ration = min(SAVED_UP, self._ration + max(0.0, check.source_s - self._rationed_s) / ONE_EVERY_S)
        self._rationed_s = check.source_s

        # Someone who was found this way may have stopped moving.
        if self._person and abs(check.source_s - self._person_s) >= ONE_EVERY_S:
            place, self._person = self._person, None
            return self._around(place)
        window = self._around(_changed_place(change, explained)) if self._ration >= 1 else None
        self._ration -= bool(window)
        return window

    def people_in(self, window: Box, found: Sequence[Detection], source_s: float) -> list[Detection]:
        """In the whole frame's fractions."""
        sure = (one for one in found if one.subject == Subject.PERSON and one.confidence >= SURE)
        people = [replace(one, box=one.box.out_of(window)) for one in sure]
        if people:
            self._person, self._person_s = people[0].box, source_s
        return people

    def _around(self, place: Box | None) -> Box | None:
        if place is None or max(self._least_window, LEAST_CONTEXT * place.size) > WINDOWS[1]:
            return None
        side = min(max(self._least_window, CONTEXT * place.size), WINDOWS[1])
        left, top = (min(max(0, middle - side / 2), 1 - side) for middle in place.centre)
        return Box(left, top, left + side, top + side)


def _changed_place(change: np.ndarray, explained: Sequence[Box]) -> Box | None:
    """The strongest that no detection accounts for."""
    is_strong = (change > STRONG).astype(np.uint8)
    for box in explained:
        cells_in(is_strong, box.grown(0.03))[:] = 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(is_strong)
    large = [label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] >= FEWEST_CELLS]
    if not large:
        return None
    left, top, width, height, _ = stats[max(large, key=lambda label: change[labels == label].sum())].tolist()
    rows, columns = change.shape
    return Box(left / columns, top / rows, (left + width) / columns, (top + height) / rows)
