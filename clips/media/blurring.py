"""Hides a camera's masked parts in a picture that is in memory."""

from collections.abc import Iterable

import cv2
import numpy as np

from clips.editing.boxes import Box

CELLS = 6


def cells(size: tuple[int, int]) -> tuple[int, int]:
    """A blur is averaged down to so few that no face can be brought back. They are even, for ffmpeg."""
    across, down = (max(2, int(CELLS * side / max(size)) // 2 * 2) for side in size)
    return across, down


def blur(picture: np.ndarray, boxes: Iterable[Box]) -> None:
    """In place."""
    for box in boxes:
        left, top, right, bottom = box.pixels((picture.shape[1], picture.shape[0]), 2)
        patch, size = picture[top:bottom, left:right], (right - left, bottom - top)
        averaged = cv2.resize(np.ascontiguousarray(patch), cells(size), interpolation=cv2.INTER_AREA)
        patch[:] = cv2.resize(averaged, size)
