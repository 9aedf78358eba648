"""Finds what is new in a picture, as against what has only moved since the check before.

An animal that walks or a branch that sways changes many pixels, but was already there when the second witness
last looked. Someone who steps in was not.
"""

import cv2
import numpy as np

from clips.detection.change import by_cell, change_floor
from clips.detection.changed_places import changed_places
from clips.editing.boxes import Box

# Flow is not exact, so a pixel is explained by any level that lay within this square.
NEARBY = np.ones((3, 3), np.uint8)
# OpenCV's flow needs a picture with at least this many rows and columns.
LEAST_PX = 32


def new_places(before: np.ndarray, now: np.ndarray) -> list[Box]:
    """From two thumbnails."""
    moved = _moved_onto(before, now) if min(now.shape[:2]) >= LEAST_PX else before
    darkest, brightest = (
        cv2.erode(np.minimum(before, moved), NEARBY),
        cv2.dilate(np.maximum(before, moved), NEARBY),
    )
    unexplained = by_cell(now, np.clip(now, darkest, brightest)) / change_floor(before)
    return changed_places(unexplained, 1, [])


def _moved_onto(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The earlier picture, with each part moved to where optical flow says that it has gone."""
    greys = (cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in (now, before))
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(*greys, None)
    places = np.dstack(np.meshgrid(np.arange(now.shape[1]), np.arange(now.shape[0]))).astype(np.float32)
    return cv2.remap(before, places + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
