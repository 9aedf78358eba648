"""Finds what a thumbnail holds that others do not. It is the one way in which frames are compared."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from clips.editing.boxes import Box

THUMBNAIL_PX = 320
# Changes are measured in multiples of the noise. Up to the first, it is the very same picture.
SAME, NEW = 1, 1.5


class Known:
    """The levels that some thumbnails have within `reach_px` of each pixel. Wind stays within them."""

    def __init__(self, thumbnails: Sequence[np.ndarray], reach_px: int = 2) -> None:
        square = np.ones((2 * reach_px + 1,) * 2, np.uint8)
        self._darkest = cv2.erode(reduce(np.minimum, thumbnails), square)
        self._brightest = cv2.dilate(reduce(np.maximum, thumbnails), square)
        self._light = thumbnails[-1][::8, ::8] + 4.0
        # In grey levels. A dim, flat picture has less noise, and shows a person by less.
        self._noise = float(np.clip(0.15 * self._light.std(), 3, 7))

    def new_in(self, thumbnail: np.ndarray) -> np.ndarray:
        """For each pixel, how far its surroundings lie outside those levels."""
        change = self._outside(thumbnail)
        if change.max() > SAME:  # a cloud or the camera's exposure is no change
            gain = float(np.clip(np.median(self._light / (thumbnail[::8, ::8] + 4.0)), 0.5, 2))
            if abs(gain - 1) > 0.02:
                return np.minimum(change, self._outside(cv2.convertScaleAbs(thumbnail, alpha=gain)))
        return change

    def _outside(self, thumbnail: np.ndarray) -> np.ndarray:
        beyond = cv2.max(cv2.subtract(thumbnail, self._brightest), cv2.subtract(self._darkest, thumbnail))
        # Averaged over the shape of a far person.
        return cv2.boxFilter(reduce(cv2.max, cv2.split(beyond)), cv2.CV_32F, (6, 10)) / self._noise


def thumbnail_size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = (max(16, round(side / max(size) * THUMBNAIL_PX / 8) * 8) for side in size)
    return width, height


def difference(first: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Compares two thumbnails pixel by pixel, with no allowance for wind."""
    return Known([other], reach_px=0).new_in(first)


def part_of(picture: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box.pixels((picture.shape[1], picture.shape[0]))
    return picture[top:bottom, left:right]


def share_changed(change: np.ndarray, box: Box, least: float = NEW) -> float:
    return round(float((part_of(change, box) > least).mean()), 2)


def places_in(change: np.ndarray) -> list[Box]:
    """A box around the strongest change, and one around all the rest."""
    is_new = (change > NEW).astype(np.uint8)
    joined_up = cv2.morphologyEx(is_new, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    count, labels = cv2.connectedComponents(joined_up)
    strongest = labels == labels.flat[change.argmax()]
    height, width = change.shape
    parts = [strongest, (labels > 0) & ~strongest][: count - 1]
    rectangles = (cv2.boundingRect(part.astype(np.uint8)) for part in parts)
    return [
        Box(x / width, y / height, (x + across) / width, (y + down) / height).rounded()
        for x, y, across, down in rectangles
    ]
