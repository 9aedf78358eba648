"""Recognises a stump, a gnome or a parked car, for as long as the pixels in its box match other pictures."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from clips.detection.changes import part_of, thumbnail_size
from clips.editing.boxes import Box
from clips.editing.findings import Detection, Subject
from clips.editing.trails import SAME_THING_IOU

PATCH_PX = 24
# How well two patches must correlate, and by how much of their contrast any part of them may differ.
# A mark is strictest, as it sets a person aside without asking the witness.
AS_MARKED, SAME_ANIMAL, SAME_OBJECT = (0.9, 0.55), (0.9, 1.0), (0.8, 1.1)
# Less than a day, so that a visit at any hour of the next day counts, and more than any animal's sleep.
ANOTHER_DAY = timedelta(hours=18)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray

    @cached_property
    def details(self) -> np.ndarray:
        """Without its colour, its overall light and its noise, which all differ from day to day."""
        small = cv2.resize(
            self.pixels, thumbnail_size(self.pixels.shape[1::-1]), interpolation=cv2.INTER_AREA
        )
        grey = np.log(small.mean(axis=2, dtype=np.float32) + 16)
        return cv2.GaussianBlur(grey, (0, 0), 1.5) - cv2.GaussianBlur(grey, (0, 0), 10)

    def patch(self, box: Box) -> np.ndarray:
        """Scales it to a mean of 0 and a spread of 1, unless it is too flat to be compared."""
        patch = cv2.resize(
            part_of(self.details, box.grown(0.01)), (PATCH_PX,) * 2, interpolation=cv2.INTER_AREA
        )
        return (patch - patch.mean()) / max(patch.std(), 0.01)

    def matches(self, patch: np.ndarray, box: Box, least: float, most_different: float) -> bool:
        own = self.patch(box)
        parts = cv2.resize(np.abs(own - patch), (6, 6), interpolation=cv2.INTER_AREA)
        return bool((own * patch).mean() >= least and parts.max() <= most_different)


@dataclass(frozen=True)
class Marked(Picture):
    """An operator has said that this box holds no person, or for a stump, no animal."""

    mask_id: int
    box: Box
    is_stump: bool


@dataclass(frozen=True)
class View(Picture):
    """What the camera saw on another day."""

    recorded_at: datetime


@dataclass(frozen=True)
class Scenery:
    marked: Sequence[Marked] = ()
    views: Sequence[View] = ()  # the most alike first
    learns_stumps: bool = True

    def mark_for(self, detection: Detection, picture: Picture) -> int | None:
        """The id of the operator's mark whose pixels it matches."""
        for mark in self.marked:
            # Over both boxes, as the detector puts one box around the object and whoever stands by it.
            both, is_its_kind = mark.box.joined(detection.box), mark.is_stump == detection.is_animal
            is_there = is_its_kind and mark.box.iou(detection.box) >= SAME_THING_IOU
            if is_there and mark.matches(picture.patch(both), both, *AS_MARKED):
                return mark.mask_id
        return None

    def recognise(self, detection: Detection, picture: Picture) -> Detection:
        if mask_id := self.mark_for(detection, picture):
            return replace(detection, fixed_object=mask_id)
        if not detection.is_still:
            return detection
        pixels = (picture.patch(detection.box) * 32).round().clip(-127, 127).astype(np.int8)
        return self.compare_with_views(replace(detection, pixels=b64encode(pixels.tobytes()).decode()))

    def compare_with_views(self, detection: Detection) -> Detection:
        """It is scenery if it was there on two other days. This needs only what the gate has stored."""
        if not detection.pixels or (detection.subject == Subject.ANIMAL and not self.learns_stumps):
            return detection
        days = [view.recorded_at for view in self.views if is_in(view, detection)]
        is_scenery = any(abs(day - other) >= ANOTHER_DAY for day, other in combinations(days, 2))
        return replace(detection, is_scenery=is_scenery or detection.is_scenery)


def is_in(picture: Picture, detection: Detection) -> bool:
    patch = np.frombuffer(b64decode(detection.pixels), np.int8).reshape(PATCH_PX, PATCH_PX) / np.float32(32)
    return picture.matches(patch, detection.box, *(SAME_ANIMAL if detection.is_animal else SAME_OBJECT))


def outline_of(thumbnail: np.ndarray) -> bytes:
    """A tiny picture, by which night is told from day, and one picture from its copy."""
    return cv2.cvtColor(
        cv2.resize(thumbnail, (32, 24), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY
    ).tobytes()
