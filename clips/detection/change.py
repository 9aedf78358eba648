"""Decides which frames the search checks, by comparing every frame with the last one that was checked."""

from enum import Enum, auto

import cv2
import numpy as np

from clips.editing.boxes import Box

THUMBNAIL_PX = 320
CELL_PX = 8
# A cell has changed when it differs by this many grey levels; fewer in a dim, flat picture.
CHANGE_LEVELS = (3.0, 7.0)
# A change is new when it is this many times what that part of the picture has lately been doing.
SURGE = 2.5
CHANGE_HALF_LIFE_S, STEP_HALF_LIFE_S = 2.0, 1.0
# Where it is so busy that a person might not stand out, no 0.2 s goes unchecked, to the nearest frame.
BUSY_LEVELS, BUSY_PERIOD_S = 45.0, 0.21
# An unchanged picture is checked again after the first wait, then ever more rarely.
FIRST_WAIT_S, LONGEST_WAIT_S = 1.0, 16.0


class Reason(Enum):
    NEW_CHANGE = auto()
    CONTINUING_CHANGE = auto()
    UNCHANGED = auto()


def thumbnail_size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = (max(2, round(side / max(size) * THUMBNAIL_PX / CELL_PX)) * CELL_PX for side in size)
    return width, height


class ChangeWatcher:
    def __init__(self, checks_per_second: float) -> None:
        self._period_s = 1 / checks_per_second
        self._checked: np.ndarray | None = None
        self._checked_s = self._previous_s = 0.0
        self._wait_s = FIRST_WAIT_S
        self.has_unchecked_change = False

    def reason_to_check(self, thumbnail: np.ndarray, source_s: float, until_s: float) -> Reason | None:
        """Call with every frame, and call `checked` for each that the detector is given."""
        if self._checked is None:
            self._difference = self._usual_change = self._usual_step = by_cell(thumbnail, thumbnail)
            self._previous, self._previous_s, self._floor = thumbnail, source_s, CHANGE_LEVELS[0]
            return Reason.NEW_CHANGE

        self._difference = by_cell(thumbnail, self._checked)
        # The last check shows change in a calm place; the last frame shows a jolt in a busy one.
        step = by_cell(thumbnail, self._previous)
        is_new = self._surges(self._difference, self._usual_change) or self._surges(step, self._usual_step, 2)
        self._usual_step = remember(step, self._usual_step, (source_s - self._previous_s) / STEP_HALF_LIFE_S)
        self._previous, self._previous_s = thumbnail, source_s

        self.has_unchecked_change = bool((self._difference > self._floor).any())
        if not self.has_unchecked_change:
            return Reason.UNCHANGED if source_s - self._checked_s >= self._wait_s else None
        if is_new:
            return Reason.NEW_CHANGE
        is_busy = SURGE * self._usual_step.max() > BUSY_LEVELS
        period_s = min(self._period_s, BUSY_PERIOD_S) if is_busy else self._period_s
        # The last frame before the time is up, so that no gap is longer than the period.
        return Reason.CONTINUING_CHANGE if until_s - self._checked_s > period_s + 1e-4 else None

    def checked(self, thumbnail: np.ndarray, source_s: float) -> np.ndarray:
        """Returns each cell's change since the previous check. Above 1, it counts."""
        half_lives = (source_s - self._checked_s) / CHANGE_HALF_LIFE_S
        self._usual_change = remember(self._difference, self._usual_change, half_lives)
        change = self._difference / self._floor
        is_still = self._checked is not None and change.max() <= 1
        self._wait_s = min(self._wait_s * 2, LONGEST_WAIT_S) if is_still else FIRST_WAIT_S
        self._checked, self._checked_s, self.has_unchecked_change = thumbnail, source_s, False
        self._floor = change_floor(thumbnail)
        return change

    def _surges(self, difference: np.ndarray, usual: np.ndarray, floors: float = 1) -> bool:
        surging = difference[difference > np.maximum(floors * self._floor, SURGE * usual)]
        # One faint cell is noise or a clock's digit, and can wait for the next regular check.
        return bool(surging.size > 1 or (surging > 2 * self._floor).any())


def change_floor(thumbnail: np.ndarray) -> float:
    return float(np.clip(0.15 * thumbnail[::2, ::2].std(), *CHANGE_LEVELS))


def cells_in(cells: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box.pixels((cells.shape[1], cells.shape[0]))
    return cells[top:bottom, left:right]


def share_changed(change: np.ndarray, box: Box) -> float:
    return round(float((cells_in(change, box) > 1).mean()), 2)


def by_cell(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The mean difference in each cell, in the colour that differs most."""
    cells = (one.shape[1] // CELL_PX, one.shape[0] // CELL_PX)
    means = cv2.resize(cv2.absdiff(one, other), cells, interpolation=cv2.INTER_AREA)
    return np.maximum(np.maximum(means[..., 0], means[..., 1]), means[..., 2]).astype(np.float32)


def remember(seen: np.ndarray, usual: np.ndarray, half_lives: float) -> np.ndarray:
    """A fading maximum, spread to the cells around: what moves is next seen beside where it was."""
    return np.maximum(cv2.dilate(seen, np.ones((3, 3), np.uint8)), usual * 0.5**half_lives)
