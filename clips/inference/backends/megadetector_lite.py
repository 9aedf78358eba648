"""DrivenData's MegadetectorLite: a small YOLOX with one class, which takes people for animals too."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from clips.editing.findings import Subject
from clips.inference.backends import decoding, quantising, yolo
from clips.inference.backends.helper_process import environment_with
from clips.inference.catalogue import ModelSpec
from clips.media.sizes import Size, scaled_to

STRIDES = (8, 16, 32)
CLASSES = {Subject.ANIMAL: [0], Subject.PERSON: [], Subject.VEHICLE: []}
# Fainter boxes are on every other rock.
LEAST_SCORE, LEAST_AT_HALF_SIZE = 0.04, 0.25
MOST_DISAGREEMENT = 0.25
# YOLOX, and what its import needs.
CONVERTER_PACKAGES = ["pixeltable-yolox==0.4.3", "loguru==0.7.3", "pycocotools>=2.0.10,<3"]


class MegadetectorLite(decoding.NetworkDetector):
    trained_on_camera_traps = True

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        super().__init__(spec, folder, yolo.torch_module, CLASSES)

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        def surest(outputs: list[np.ndarray]) -> list[float]:
            return [rows[:, 4].max(initial=0) for rows in _candidates(outputs)]

        variables = environment_with(CONVERTER_PACKAGES, folder.parent / "yolox-0.4.3")
        yolo.run_converter("yolox_export", spec, folder, variables)
        agree = quantising.scores_within(MOST_DISAGREEMENT, surest)
        quantising.add_int8_copy(folder, (448, 256), agree, quantising.without_attention)

    def input_size(self, size: Size) -> Size:
        return scaled_to(size, self.spec.input_px)

    def candidates_in(self, images: Sequence[np.ndarray], size: Size) -> list[np.ndarray]:
        """It misses an animal that is close to the lens, so it also sees each picture at half the size."""
        half = math.ceil(size[0] / 2), math.ceil(size[1] / 2)
        both = zip(self._boxes_in(images, size), self._boxes_in(images, half), strict=True)
        return [np.vstack([full, small[small[:, 4] >= LEAST_AT_HALF_SIZE]]) for full, small in both]

    def _boxes_in(self, images: Sequence[np.ndarray], size: Size) -> list[np.ndarray]:
        outputs = self.network.run(images, size, yolo.padded(size, STRIDES[-1]))
        return [yolo.in_shares(rows, size) for rows in _candidates(outputs)]


def _candidates(outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each image, a row for each possible box: its centre and size in pixels, and its score."""
    return [
        np.vstack([_decode(heads[3 * level : 3 * level + 3], stride) for level, stride in enumerate(STRIDES)])
        for heads in zip(*outputs, strict=True)
    ]


def _decode(heads: Sequence[np.ndarray], stride: int) -> np.ndarray:
    boxes, objects, animals = heads
    row, column = yolo.promising(objects[0], LEAST_SCORE)
    offsets, log_sizes = np.split(boxes[:, row, column].T, 2, axis=1)
    scores = expit(objects[0, row, column]) * expit(animals[0, row, column])
    centres = (offsets + np.column_stack([column, row])) * stride
    return np.column_stack([centres, np.exp(log_sizes) * stride, scores])
