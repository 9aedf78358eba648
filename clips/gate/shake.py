"""Measures how much the camera jerks: the change in the whole picture's shift, four times a second."""

import math

import cv2
import numpy as np

from clips.editing.spans import Span
from clips.findings import Jerk

SAMPLE_S = 0.25
# Beyond this, as in a time-lapse, a shift says nothing about smoothness.
LONGEST_STEP_S = 0.6
SMALLEST_STORED_JERK = 0.004
TILE_PX = 16
TEXTURE_LEVELS = 3.0
# The camera is fixed if this share of the textured tiles has stayed put, whatever crosses the rest.
FIXED_SHARE = 0.12


class ShakeMeter:
    def __init__(self, pan: tuple[float, float] = (0.0, 0.0)) -> None:
        self.pan = np.array(pan)
        self.jerks: list[Jerk] = []
        self._previous: np.ndarray | None = None
        self._previous_s = self._earlier_s = 0.0
        self._velocity: np.ndarray | None = None

    def see(self, thumbnail: np.ndarray, source_s: float) -> None:
        if self._previous is not None and source_s // SAMPLE_S == self._previous_s // SAMPLE_S:
            return
        # Info strips and logos stay put however the camera moves.
        margin = len(thumbnail) // 10
        grey = cv2.cvtColor(thumbnail[margin : len(thumbnail) - margin], cv2.COLOR_RGB2GRAY).astype(
            np.float32
        )
        velocity = None
        if self._previous is not None:
            shift = _shift_px(self._previous, grey) / thumbnail.shape[1::-1]
            self.pan += shift
            if source_s - self._previous_s <= LONGEST_STEP_S:
                velocity = shift * SAMPLE_S / max(source_s - self._previous_s, SAMPLE_S / 2)
        if velocity is not None and self._velocity is not None:
            size = math.dist(velocity, self._velocity)
            if size >= SMALLEST_STORED_JERK:
                self.jerks.append(Jerk(Span(self._earlier_s, source_s), round(size, 4)))
        self._velocity, self._previous = velocity, grey
        self._earlier_s, self._previous_s = self._previous_s, source_s


def _shift_px(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if _background_is_fixed(before, after):
        return np.zeros(2)
    window = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(before - before.mean(), after - after.mean(), window)
    # Unrelated pictures, as when the infrared light comes on, have a best shift too, but it does not fit.
    moved = cv2.warpAffine(
        before,
        np.array([[1, 0, shift[0]], [0, 1, shift[1]]]),
        before.shape[::-1],
        borderMode=cv2.BORDER_REPLICATE,
    )
    explains_change = _likeness(moved, after) > max(0.3, _likeness(before, after))
    return np.array(shift) if explains_change else np.zeros(2)


def _background_is_fixed(before: np.ndarray, after: np.ndarray) -> bool:
    # Fine detail only, so that a change of light or a broad gradient does not count.
    one, other = (_tiles(image - cv2.blur(image, (7, 7))) for image in (before, after))
    textured = np.minimum(one.std(axis=1), other.std(axis=1)) > TEXTURE_LEVELS / 2
    likeness = (one * other).mean(axis=1)[textured] / (one.std(axis=1) * other.std(axis=1))[textured]
    return bool(textured.any() and (likeness > 0.8).mean() >= FIXED_SHARE)


def _tiles(image: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, side // TILE_PX) for side in image.shape)
    tiles = cv2.resize(image, (columns * TILE_PX, rows * TILE_PX)).reshape(rows, TILE_PX, columns, TILE_PX)
    return tiles.swapaxes(1, 2).reshape(rows * columns, -1)


def _likeness(one: np.ndarray, other: np.ndarray) -> float:
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0])
