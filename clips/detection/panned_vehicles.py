"""Tells whether a vehicle stayed where it was while the camera panned, which changes all of its pixels."""

import cv2
import numpy as np

from clips.editing.boxes import WHOLE_FRAME, Box

WIDTH_PX = 640
# The pan is only roughly known, so its surroundings are sought this far around, as a share of the frame.
SOUGHT_WITHIN = 0.05
# The correlation from which two pictures show the same thing.
SAME = 0.75
STEP_PX = 8


def as_grey(picture: np.ndarray) -> np.ndarray:
    size = WIDTH_PX, max(2, round(WIDTH_PX * picture.shape[0] / picture.shape[1]))
    return cv2.cvtColor(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)


def has_stayed(box: Box, before: np.ndarray, now: np.ndarray, pan: tuple[float, float]) -> bool:
    """Its surroundings are found in the earlier picture, and it must be in the same place among them."""
    size = now.shape[1], now.shape[0]
    # Only what both pictures show.
    in_both = WHOLE_FRAME.shared(WHOLE_FRAME.moved(*pan).grown(-0.01))
    if box.shared_area(in_both) < box.area / 2:
        return False
    around = box.grown(max(box.size, SOUGHT_WITHIN)).shared(in_both)
    left, top, right, bottom = around.pixels(size)
    x, y, to_x, to_y = around.moved(-pan[0], -pan[1]).grown(SOUGHT_WITHIN).pixels(size)
    if to_x - x < right - left or to_y - y < bottom - top:
        return False
    own = box.shared(in_both).pixels(size)
    # Without the vehicle itself, or a camera that follows it would make it seem to stand still.
    others = np.ones((bottom - top, right - left), np.uint8)
    others[own[1] - top : own[3] - top, own[0] - left : own[2] - left] = 0
    misfit = cv2.matchTemplate(
        before[y:to_y, x:to_x], now[top:bottom, left:right], cv2.TM_SQDIFF, mask=others
    )
    across, down = cv2.minMaxLoc(misfit)[2]
    across, down = x + across - left, y + down - top
    # A smooth car still looks the same after a small step, so it must also fit best in that very place.
    earlier = np.pad(before, STEP_PX, "edge")[
        own[1] + down : own[3] + down + 2 * STEP_PX, own[0] + across : own[2] + across + 2 * STEP_PX
    ]
    fits = cv2.matchTemplate(earlier, now[own[1] : own[3], own[0] : own[2]], cv2.TM_CCOEFF_NORMED)
    _, fit, _, best = cv2.minMaxLoc(fits)
    return bool(others.any() and fit >= SAME and max(abs(one - STEP_PX) for one in best) <= 1)
