"""Keeps the best pictures of each track for naming, so that no later stage decodes the video again."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from clips.detection.tracks import Tracker
from clips.editing.boxes import Box
from clips.editing.findings import CROP_WINDOW_S, Check, Crop, Subject
from clips.media.stills import as_jpeg, from_jpeg

SIDE_PX = 224
CONTEXT = 1.1


class CropCollector:
    """Keeps each track's best crop in every CROP_WINDOW_S."""

    def __init__(self) -> None:
        self._best: dict[object, tuple[Crop, bytes]] = {}
        self._tracker = Tracker()

    def start_stretch(self) -> None:
        """Marks a break: the next check is not the one that follows the last in time."""
        self._tracker = Tracker()

    def offer(self, check: Check, picture: Callable[[], np.ndarray]) -> None:
        for number, found in enumerate(self._tracker.follow(check.source_s, check.detections)):
            if found.subject != Subject.ANIMAL:
                continue
            slot = (self._tracker, found.track, check.source_s // CROP_WINDOW_S)
            if slot not in self._best or found.quality > self._best[slot][0].quality:
                crop = Crop(
                    f"{check.source_s}{check.decoder}-{number}.jpg", check.source_s, found.box, found.quality
                )
                self._best[slot] = crop, as_jpeg(square_around(found.box, picture()), 95)

    def jpegs(self) -> dict[Crop, bytes]:
        return dict(self._best.values())

    def save(self, path: Path) -> list[Crop]:
        distinct = self.jpegs()
        with zipfile.ZipFile(path, "w") as archive:
            for crop, jpeg in distinct.items():
                archive.writestr(crop.name, jpeg)
        return list(distinct)


def square_around(box: Box, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    reach = CONTEXT * max((box.right - box.left) * width, (box.bottom - box.top) * height, 8) / 2
    x, y = box.centre[0] * width, box.centre[1] * height
    square = image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
    method = cv2.INTER_AREA if 2 * reach > SIDE_PX else cv2.INTER_CUBIC
    return cv2.resize(square, (SIDE_PX, SIDE_PX), interpolation=method)


def stretched_square(box: Box, image: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.pixels((image.shape[1], image.shape[0]))
    method = cv2.INTER_AREA if right - left > SIDE_PX else cv2.INTER_CUBIC
    return cv2.resize(image[top:bottom, left:right], (SIDE_PX, SIDE_PX), interpolation=method)


def load(archive_path: Path, name: str) -> np.ndarray:
    with zipfile.ZipFile(archive_path) as archive:
        return from_jpeg(archive.read(name))
