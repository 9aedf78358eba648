"""Measures how much the camera jerks: the change in the whole picture's shift, four times a second."""

import math

import cv2
import numpy as np

from clips.editing.findings import Jerk, Scan
from clips.editing.spans import Span

SAMPLE_S = 0.25
# Beyond this, as in a time-lapse, a shift says nothing about smoothness.
LONGEST_STEP_S = 0.6
SMALLEST_STORED_JERK = 0.004
TILE_PX = 16
# Each tile votes for "moved" or "stayed" if one fits this much better, by ratio and by grey levels.
BETTER_FIT, BETTER_LEVELS = 0.7, 0.3
# The camera is fixed if this share of the votes is for "stayed", whatever crosses the rest.
FIXED_SHARE = 0.25
# It is also fixed if more of the picture than a logo has not changed at all.
EXACT_FIT, FROZEN_SHARE = 0.2, 0.06
# If fewer of the tiles than this follow a shift, it came from an animal or a cut, not the camera.
MOVED_SHARE = 0.1


class ShakeMeter:
    def __init__(self, earlier: Scan, scan: Scan) -> None:
        """It adds jerks and pans to `scan`, from where `earlier` stopped."""
        self._scan, self._from_s = scan, earlier.surveyed_s
        self._pan = np.array(earlier.pan_at(earlier.surveyed_s))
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
            if shift.any() and source_s > self._from_s:
                self._pan = (self._pan + shift).round(4)
                self._scan.pans.append((source_s, float(self._pan[0]), float(self._pan[1])))
            if source_s - self._previous_s <= LONGEST_STEP_S:
                velocity = shift * SAMPLE_S / max(source_s - self._previous_s, SAMPLE_S / 2)
        if velocity is not None and self._velocity is not None:
            size = math.dist(velocity, self._velocity)
            if size >= SMALLEST_STORED_JERK and source_s > self._from_s:
                self._scan.jerks.append(Jerk(Span(self._earlier_s, source_s), round(size, 4)))
        self._velocity, self._previous = velocity, grey
        self._earlier_s, self._previous_s = self._previous_s, source_s


def _shift_px(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The picture's shift by phase correlation, if the camera made it."""
    if 2 * cv2.norm(before, after, cv2.NORM_INF) <= BETTER_LEVELS:  # then no tile below could vote "moved"
        return np.zeros(2)
    size = before.shape[::-1]
    (x, y), _ = cv2.phaseCorrelate(
        before - before.mean(), after - after.mean(), cv2.createHanningWindow(size, cv2.CV_32F)
    )
    # Detail only, so that a change of light does not count.
    before, after = (cv2.blur(image, (3, 3)) - cv2.blur(image, (15, 15)) for image in (before, after))
    shifted = cv2.warpAffine(before, np.array([[1, 0, x], [0, 1, y]]), size, borderMode=cv2.BORDER_REFLECT)
    tiles = (max(1, size[0] // TILE_PX), max(1, size[1] // TILE_PX))
    if_fixed, if_moved = (
        cv2.resize(np.abs(guess - after), tiles, interpolation=cv2.INTER_AREA) for guess in (before, shifted)
    )
    stayed = (if_fixed + BETTER_LEVELS < BETTER_FIT * if_moved).mean()
    moved = (if_moved + BETTER_LEVELS < BETTER_FIT * if_fixed).mean()
    frozen = (if_fixed + BETTER_LEVELS < EXACT_FIT * if_moved).mean()
    is_camera = moved >= MOVED_SHARE and stayed < FIXED_SHARE * (stayed + moved) and frozen < FROZEN_SHARE
    return np.array([x, y]) if is_camera else np.zeros(2)
