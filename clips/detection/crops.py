"""Keeps pictures of the animals for naming, so that no later stage decodes the video again."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from clips.editing.boxes import Box
from clips.editing.findings import Crop, Detection
from clips.media.frames import Frame
from clips.media.stills import as_jpeg, from_jpeg

SIDE_PX = 224
MOST_IN_A_FRAME = 8


def of_animals(
    found: Sequence[Detection], frame: Frame, picture: np.ndarray, *, all_of_them: bool
) -> dict[Crop, bytes]:
    """Those that the witness has seen, and then the best of the others."""
    animals = [detection for detection in found if detection.is_animal and (all_of_them or detection.witness)]
    best = sorted(animals, key=lambda detection: (not detection.witness, -detection.quality))[
        :MOST_IN_A_FRAME
    ]
    return {
        Crop(
            f"{frame.span.start}{frame.decoder}-{'-'.join(map(str, detection.box))}.jpg",
            frame.span.start,
            detection.box,
            detection.quality,
        ): _jpeg_of(detection.box, picture)
        for detection in best
    }


def as_stored(box: Box, picture: np.ndarray) -> np.ndarray:
    """The very pixels that the species model will get, so a model that does both jobs embeds them once."""
    return from_jpeg(_jpeg_of(box, picture))


def _jpeg_of(box: Box, picture: np.ndarray) -> bytes:
    height, width = picture.shape[:2]
    reach = 1.1 * max(box.width * width, box.height * height, 8) / 2
    x, y = box.centre[0] * width, box.centre[1] * height
    square = picture[max(0, int(y - reach)) : int(y + reach) + 1, max(0, int(x - reach)) : int(x + reach) + 1]
    return as_jpeg(resized(square, (SIDE_PX, SIDE_PX)), 95)


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_CUBIC
    )


def save(crops: dict[Crop, bytes], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, jpeg in {crop.name: jpeg for crop, jpeg in crops.items()}.items():
            archive.writestr(name, jpeg)


def load(archive_path: Path, name: str) -> np.ndarray:
    with zipfile.ZipFile(archive_path) as archive:
        return from_jpeg(archive.read(name))
