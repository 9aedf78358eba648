"""Follows the animals that have stopped moving. None can have left while its place looks the same."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from clips.detection.changes import difference, share_changed
from clips.editing.boxes import Box

# A place looks the same while less than this share of it has changed.
SAME_SHARE = 0.3
# What has not stirred for this long is taken for a fallen branch. If it was not seen to arrive, it may
# always have been there, and is given less.
LONGEST_STILL_S, LONGEST_UNPROVEN_S = 3600, 300
# An animal is forgotten once its place has looked different for this long.
HIDDEN_FOR_S = 10
MOST_FOLLOWED, SAME_ANIMAL_IOU = 8, 0.5


@dataclass
class _Animal:
    box: Box
    picture: np.ndarray
    left_s: float
    hidden_s: float = 0


class StillAnimals:
    """Give it each of a camera's pieces, in order."""

    def __init__(self) -> None:
        self._animals: list[_Animal] = []
        self._thumbnail = np.empty(0)
        # The latest two, as an animal that the detector had yet to find may be in the last.
        self._empty_views: deque[np.ndarray] = deque(maxlen=2)

    def start_piece(self, last_thumbnail: np.ndarray) -> None:
        if last_thumbnail.shape != self._thumbnail.shape:  # the camera's picture has another shape now
            self._animals.clear()
            self._empty_views.clear()
        self._thumbnail = last_thumbnail

    def note_moving(self, boxes: Sequence[Box], picture: np.ndarray) -> None:
        """The detector has found these animals in that picture."""
        picture = cv2.resize(picture, self._thumbnail.shape[1::-1], interpolation=cv2.INTER_AREA)
        for box in boxes:
            if self._empty_views and all(_looks_the_same(box, picture, view) for view in self._empty_views):
                continue  # a stump, with something moving in front of it
            animal = _Animal(box, picture, LONGEST_STILL_S if self._empty_views else LONGEST_UNPROVEN_S)
            others = [other for other in self._animals if other.box.iou(box) < SAME_ANIMAL_IOU]
            self._animals = [*others, animal][-MOST_FOLLOWED:]

    def are_in_view(self, length_s: float) -> bool:
        """For a piece in which the detector found no animal moving."""
        for animal in self._animals:
            is_there = _looks_the_same(animal.box, self._thumbnail, animal.picture)
            animal.left_s -= length_s
            animal.hidden_s = 0 if is_there else animal.hidden_s + length_s
        self._animals = [
            animal for animal in self._animals if animal.left_s > 0 and animal.hidden_s <= HIDDEN_FOR_S
        ]
        if not self._animals:
            self._empty_views.append(self._thumbnail)
        return any(not animal.hidden_s for animal in self._animals)


def _looks_the_same(box: Box, picture: np.ndarray, other: np.ndarray) -> bool:
    return share_changed(difference(other, picture), box, 2) < SAME_SHARE
