"""Keeps the best pictures of each track for naming, so that no later stage decodes the video again."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from clips.editing.boxes import Box
from clips.findings import CROP_WINDOW_S, Check, Crop, Subject
from clips.media.stills import as_jpeg, from_jpeg

SIDE_PX = 224
CONTEXT = 1.1


class CropCollector:
    """The best crop of each track in every CROP_WINDOW_S, and every person that has an animal's very box."""

    def __init__(self) -> None:
        self._best: dict[str, tuple[Crop, bytes]] = {}

    def offer(self, check: Check, picture: Callable[[], np.ndarray]) -> None:
        for found in check.detections:
            if found.track is None:
                continue
            is_animal = found.subject == Subject.ANIMAL
            slot = (
                f"{found.track}-{check.source_s // CROP_WINDOW_S:.0f}"
                if is_animal
                else f"{found.track}-at-{check.source_s}"
            )
            quality = found.quality
            if slot not in self._best or quality > self._best[slot][0].quality:
                crop = Crop(
                    f"{check.source_s}-{found.subject}-{found.track}.jpg",
                    check.source_s,
                    found.track,
                    quality,
                    found.subject,
                )
                self._best[slot] = crop, as_jpeg(square_around(found.box, picture()), 95)

    def save(self, path: Path) -> list[Crop]:
        with zipfile.ZipFile(path, "w") as archive:
            for crop, jpeg in self._best.values():
                archive.writestr(crop.name, jpeg)
        return sorted((crop for crop, _ in self._best.values()), key=lambda crop: crop.source_s)


def square_around(box: Box, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    reach = CONTEXT * max((box.right - box.left) * width, (box.bottom - box.top) * height, 8) / 2
    x, y = box.centre[0] * width, box.centre[1] * height
    square = image[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
    method = cv2.INTER_AREA if 2 * reach > SIDE_PX else cv2.INTER_CUBIC
    return cv2.resize(square, (SIDE_PX, SIDE_PX), interpolation=method)


def load(archive_path: Path, name: str) -> np.ndarray:
    with zipfile.ZipFile(archive_path) as archive:
        return from_jpeg(archive.read(name))
