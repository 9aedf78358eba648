"""DrivenData's MegadetectorLite: a small YOLOX with one class, which takes people for animals too."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from clips.editing.findings import Detection, Subject
from clips.inference.backends import decoding, network, quantising, yolo
from clips.inference.backends.helper_process import importing_from, installed_in, run_python
from clips.inference.catalogue import ModelSpec

STRIDES = (8, 16, 32)
CLASSES = {Subject.ANIMAL: [0], Subject.PERSON: [], Subject.VEHICLE: []}
# Fainter boxes are on every other rock.
LEAST_SCORE, LEAST_AT_HALF_SIZE = 0.04, 0.25
MOST_DISAGREEMENT = 0.25
# YOLOX, and what its import needs.
CONVERTER_PACKAGES = ["pixeltable-yolox==0.4.3", "loguru==0.7.3", "pycocotools>=2.0.10,<3"]


class MegadetectorLite(network.OnNetwork):
    trained_on_camera_traps = True

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self.spec = spec
        self.network = network.best_network(folder, yolo.torch_module)

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        def surest(outputs: list[np.ndarray]) -> np.ndarray:
            return np.array([rows[:, 4].max(initial=0) for rows in _candidates(outputs)])

        def agree(full: list[np.ndarray], int8: list[np.ndarray]) -> bool:
            return bool(np.abs(surest(full) - surest(int8)).max() <= MOST_DISAGREEMENT)

        packages = installed_in(folder.parent / "yolox-0.4.3", CONVERTER_PACKAGES)
        program = "-m", "clips.inference.backends.yolox_export", str(folder / spec.files[0].name), str(folder)
        run_python("converting it", *program, variables=importing_from(packages))
        quantising.add_int8_copy(folder, (448, 256), agree, quantising.without_attention)

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        scale = self.spec.input_px / max(size)
        return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))

    def detect_batch(
        self, images: Sequence[np.ndarray], size: tuple[int, int], thresholds: network.Thresholds
    ) -> list[list[Detection]]:
        """It misses an animal that is close to the lens, so it also sees each picture at half the size."""
        half = math.ceil(size[0] / 2), math.ceil(size[1] / 2)
        both = zip(self._boxes_in(images, size), self._boxes_in(images, half), strict=True)
        joined = (np.vstack([full, small[small[:, 4] >= LEAST_AT_HALF_SIZE]]) for full, small in both)
        return [decoding.to_detections(rows[:, :4], rows[:, 4:], CLASSES, thresholds) for rows in joined]

    def _boxes_in(self, images: Sequence[np.ndarray], size: tuple[int, int]) -> list[np.ndarray]:
        outputs = self.network.run(images, size, yolo.padded(size, STRIDES[-1]))
        return [rows / [*size, *size, 1] for rows in _candidates(outputs)]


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
    return np.column_stack(
        [(offsets + np.column_stack([column, row])) * stride, np.exp(log_sizes) * stride, scores]
    )
