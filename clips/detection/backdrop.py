"""Compares each check's picture with the last one that showed nobody, to tell when something hides it."""

import cv2
import numpy as np

from clips.detection.change import cells_in, change_floor
from clips.detection.changed_places import STRONG
from clips.editing.boxes import Box

SIZE, DETAIL_PX = (160, 120), 3
# Average colours that differ by fewer levels than this are the same.
SAME_LEVELS = 20
# A place is as it was if this share of it has not changed strongly.
MOSTLY = 0.9
# Light leaves the details where they were, so their correlation stays above this.
SAME_DETAILS = 0.2


class Backdrop:
    def __init__(self) -> None:
        self._clear: np.ndarray | None = None

    def see(self, picture: np.ndarray) -> None:
        self._now = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)

    def note_nobody_there(self) -> None:
        self._clear = self._now

    def shows_again_in(self, place: Box) -> bool:
        if self._clear is None:
            return False
        differences = np.abs(cells_in(self._now, place) - cells_in(self._clear, place)).max(axis=2)
        return bool((differences < STRONG * change_floor(self._clear)).mean() >= MOSTLY)

    def is_hidden_in(self, place: Box) -> bool:
        """Wind moves the details but keeps the colour, and light does the opposite. A cover changes both."""
        if self._clear is None:
            return False
        now, before = cells_in(self._now, place), cells_in(self._clear, place)
        if np.abs((now - before).mean(axis=(0, 1))).max() < SAME_LEVELS:
            return False
        one, other = _details(now), _details(before)
        return bool((one * other).sum() < SAME_DETAILS * np.linalg.norm(one) * np.linalg.norm(other))


def _details(picture: np.ndarray) -> np.ndarray:
    grey = picture.mean(axis=2)
    return grey - cv2.GaussianBlur(grey, (0, 0), DETAIL_PX)
