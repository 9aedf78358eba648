"""Watches one camera's pieces, and picks the frames that are worth the detector's time."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from clips.detection.changes import NEW, Known, thumbnail_size
from clips.errors import BadFootage
from clips.media import feeds, stills

SAMPLE_S = 0.25
DETECTOR_PX, CONSOLE_PX = 1280, 640
AWAKE_FOR_S = 4.0
# Cameras print the time this near the top or the bottom, and its digits change no more than this.
CLOCK_EDGE, CLOCK_SHARE, CLOCK_EVERY_S = 0.12, 0.015, 2.0
CELL_PX = 8


@dataclass(frozen=True)
class Moved:
    jpeg: bytes
    changed_cells: list[list[int]]


@dataclass(frozen=True)
class Watched:
    """What was seen in one piece."""

    to_check: list[Moved]
    has_motion: bool
    last_thumbnail: np.ndarray


class Motion:
    def __init__(self) -> None:
        self.picture = b""
        self.identical_for_s = 0.0
        self._viewer = feeds.Viewer(SAMPLE_S)
        self._checked: Known | None = None
        self._checked_s = 0.0
        self._previous = np.empty(0)
        self._clock_s = self._seen_s = 0.0
        self._moved_s = -np.inf

    def watch(self, piece: Path, length_s: float) -> Watched:
        """Raises BadFootage if the piece cannot be seen."""
        found, frame, start_s = [], None, self._clock_s
        self._clock_s += length_s
        for at_s, frame in self._viewer.frames(piece, lambda: self._seen_s - self._moved_s < AWAKE_FOR_S):
            thumbnail = self._viewer.thumbnail(frame, thumbnail_size((frame.width, frame.height)))
            if (changed := self._changed_cells(thumbnail, start_s + at_s)) is not None:
                jpeg = stills.as_jpeg(self._viewer.picture(frame, DETECTOR_PX), 85)
                found.append(Moved(jpeg, changed.astype(int).tolist()))
        if frame is None:
            raise BadFootage("A part of the recording holds no picture.")
        self.picture = stills.as_jpeg(self._viewer.picture(frame, CONSOLE_PX), 75)
        return Watched(found, self._moved_s >= start_s, self._previous)

    def _changed_cells(self, thumbnail: np.ndarray, at_s: float) -> np.ndarray | None:
        previous, self._previous = self._previous, thumbnail
        is_identical = np.array_equal(previous, thumbnail)  # which no working sensor gives
        self.identical_for_s = self.identical_for_s + at_s - self._seen_s if is_identical else 0
        self._seen_s = at_s
        if self._checked is None or previous.shape != thumbnail.shape:
            self._checked, self._checked_s = Known([thumbnail], reach_px=1), -np.inf
            return None
        is_new = (self._checked.new_in(thumbnail) > NEW).astype(np.float32)
        changed = cv2.resize(is_new, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA) > 0
        if not changed.any():
            return None
        is_a_clock = _is_only_a_clock(changed)
        self._moved_s = self._moved_s if is_a_clock else at_s
        check_every_s = CLOCK_EVERY_S if is_a_clock else feeds.SHORTEST_VISIT_S - SAMPLE_S
        if at_s - self._checked_s < check_every_s - 0.1:
            return None
        self._checked, self._checked_s = Known([thumbnail], reach_px=1), at_s
        return changed


def _is_only_a_clock(changed: np.ndarray) -> bool:
    """The detector still looks, but a day of it ticking must not push real motion out of the discards."""
    rows = math.ceil(CLOCK_EDGE * len(changed))
    return bool(not changed[rows:-rows].any() and changed.mean() <= CLOCK_SHARE)
