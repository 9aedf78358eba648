"""Decides which frames the survey checks, by comparing them with a background that it learns.

This only looks for animals. Nothing is published on its word: see `change.py` for how people are sought.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from clips.detection.change import by_cell, cells_in, change_floor, remember
from clips.editing.boxes import Box

BACKGROUND_HALF_LIFE_S, USUAL_HALF_LIFE_S = 4.0, 6.0
# A cell stands out when it is this many times as far from the background as it has lately been.
STANDS_OUT = 2.0
# How soon after the last check another is made: for a newcomer, and for plain change such as wind.
NEWCOMER_S, CHANGE_S = 0.5, 2.0
PLAIN_CHANGE = 2.0  # times the noise floor
# More of the picture than a clock's digits take.
HIDING_SHARE = 0.01
# Sooner where this much of the picture is so restless that a newcomer might not stand out.
BUSY_SHARE, BUSY_S = 0.1, 1.0
# Otherwise the wait doubles each time: up to the first for change that may be noise, and the second for none.
FAINT_CHANGE_S, LONGEST_WAIT_S = 8.0, 32.0
MOST_GAIN = 2.0


class Background:
    def __init__(self, thumbnail: np.ndarray, source_s: float, change_s: float = CHANGE_S) -> None:
        """While enough of the picture changes to hide a newcomer, it asks for a check every `change_s`."""
        self._change_s = change_s
        self._background = self._checked = thumbnail.astype(np.float32)
        self._usual = by_cell(self._background, self._background)
        self.change = self._usual
        self._floor = change_floor(thumbnail)
        self._seen, self._seen_s, self._checked_s = 1, source_s, source_s
        self._wait_s, self._looks_owed = CHANGE_S, 0

    def wants_check(self, thumbnail: np.ndarray, source_s: float, known: Sequence[Box]) -> bool:
        """Call it four times a second. Movement inside the `known` boxes asks for no check."""
        picture = thumbnail.astype(np.float32)
        if self._has_newcomer(picture, source_s, known):
            # Two checks, since at the first an animal may be half out of the frame.
            self._looks_owed = 2
        self.change = by_cell(in_the_light_of(self._checked, picture), self._checked) / self._floor
        is_changed = self.change.max() > PLAIN_CHANGE

        wait_s = min(self._wait_s, FAINT_CHANGE_S) if self.change.max() > 1 else self._wait_s
        wait_s = NEWCOMER_S if self._looks_owed else CHANGE_S if is_changed else wait_s
        if (self.change > PLAIN_CHANGE).mean() > HIDING_SHARE:
            wait_s = min(wait_s, self._change_s)
        if is_changed and not known and (self._usual > PLAIN_CHANGE * self._floor).mean() > BUSY_SHARE:
            wait_s = min(wait_s, BUSY_S)
        if source_s - self._checked_s < wait_s - 0.1:
            return False
        self._wait_s = CHANGE_S if is_changed else min(2 * self._wait_s, LONGEST_WAIT_S)
        self._checked, self._checked_s, self._floor = picture, source_s, change_floor(thumbnail)
        self._looks_owed = max(0, self._looks_owed - 1)
        return True

    @property
    def check_is_overdue(self) -> bool:
        return self._looks_owed > 1

    def _has_newcomer(self, picture: np.ndarray, source_s: float, known: Sequence[Box]) -> bool:
        self._background = in_the_light_of(picture, self._background)
        difference = by_cell(picture, self._background)
        is_news = difference > np.maximum(1.5 * self._floor, STANDS_OUT * self._usual)
        for box in known:
            cells_in(is_news, box.grown(box.size / 2))[:] = False
        standing_out = difference[is_news]

        elapsed_s, self._seen_s, self._seen = source_s - self._seen_s, source_s, self._seen + 1
        self._usual = remember(difference, self._usual, elapsed_s / USUAL_HALF_LIFE_S)
        share = max(1 / self._seen, 1 - 0.5 ** (elapsed_s / BACKGROUND_HALF_LIFE_S))
        self._background = cv2.addWeighted(self._background, 1 - share, picture, share, 0)
        return bool(standing_out.size > 1 or (standing_out > 3 * self._floor).any())


def in_the_light_of(model: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Evens out the brightness, so that a cloud or the camera's exposure does not count as change."""
    gain = np.median((model[::8, ::8] + 4) / (picture[::8, ::8] + 4))
    return picture * np.clip(gain, 1 / MOST_GAIN, MOST_GAIN)
