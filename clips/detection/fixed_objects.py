"""Recognises a gnome taken for a person, or a stump taken for an animal, while its pixels still match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject
from clips.editing.trails import SAME_THING_IOU

PICTURE_PX = 640
SIDE_PX, CELL_PX = 32, 4
# Light may change the contrast by this factor. After that, no cell may differ by more than this share of it.
MOST_GAIN, MOST_DIFFERENCE = 2.5, 0.45
# A patch this flat, in grey levels, could be anything.
LEAST_CONTRAST = 3.0


@dataclass(frozen=True)
class FixedObject:
    id: int
    box: Box
    picture: np.ndarray
    is_stump: bool = False  # which only ever sets aside an animal, never a person

    def is_seen_as(self, found: Detection, image: np.ndarray) -> bool:
        if (found.subject == Subject.ANIMAL) != self.is_stump or found.box.iou(self.box) < SAME_THING_IOU:
            return False
        # Over both boxes, as the detector puts one box around the object and whoever stands by it.
        return self.matches(image, self.box.joined(found.box))

    def matches(self, image: np.ndarray, box: Box) -> bool:
        then, now = (_patch(one, box) for one in (self.picture, image))
        if (
            min(then.std(), now.std()) < LEAST_CONTRAST
            or not 1 / MOST_GAIN < now.std() / then.std() < MOST_GAIN
        ):
            return False
        difference = np.abs(then / then.std() - now / now.std())
        cells = cv2.resize(difference, (SIDE_PX // CELL_PX,) * 2, interpolation=cv2.INTER_AREA)
        return bool(cells.max() <= MOST_DIFFERENCE)


def recognise(found: Detection, image: np.ndarray, objects: Sequence[FixedObject]) -> Detection:
    return replace(
        found, fixed_object=next((one.id for one in objects if one.is_seen_as(found, image)), None)
    )


def _patch(image: np.ndarray, box: Box) -> np.ndarray:
    """Grey, blurred a little against noise, and with a mean of nought."""
    size = image.shape[1], image.shape[0]
    if max(size) != PICTURE_PX:
        size = round(size[0] * PICTURE_PX / max(size)), round(size[1] * PICTURE_PX / max(size))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    left, top, right, bottom = box.pixels(size)
    grey = cv2.cvtColor(image[top:bottom, left:right], cv2.COLOR_RGB2GRAY).astype(np.float32)
    patch = cv2.blur(cv2.resize(grey, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA), (3, 3))
    return patch - patch.mean()
