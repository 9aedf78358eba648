"""Hides a camera's masked parts in a picture that is in memory."""

from collections.abc import Iterable

import cv2
import numpy as np

from clips.editing.boxes import Box
from clips.media.sizes import Size, even

CELLS = 6


def cells(size: Size) -> Size:
    """The size that a blurred part is shrunk to, which is too small for a face to be recovered from."""
    return even((CELLS * size[0] / max(size), CELLS * size[1] / max(size)))


def blur(picture: np.ndarray, boxes: Iterable[Box]) -> None:
    """Changes the picture itself."""
    for box in boxes:
        left, top, right, bottom = box.pixels((picture.shape[1], picture.shape[0]), 2)
        patch, size = picture[top:bottom, left:right], (right - left, bottom - top)
        averaged = cv2.resize(np.ascontiguousarray(patch), cells(size), interpolation=cv2.INTER_AREA)
        patch[:] = cv2.resize(averaged, size)
