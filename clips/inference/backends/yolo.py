"""MegaDetector, or any other YOLOv5 or YOLO11 detector, once it has been converted."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from scipy.special import expit, logit, softmax

from clips.editing.findings import Detection
from clips.inference.backends import cuda, decoding, network, quantising
from clips.inference.backends.helper_process import run_python
from clips.inference.catalogue import ModelSpec

HEADS_FILE = "heads.json"
PROGRAM_FILE = "model.pt2"
LEAST_SCORE, MOST_DISAGREEMENT = 0.01, 0.25
# yolov5, ultralytics and what their import needs. Installed without their own dependencies, which would
# bring an old huggingface-hub and a second torch.
CONVERTER_PACKAGES = [
    "yolov5==7.0.14",
    "ultralytics==8.4.190",
    "pandas>=2.2,<3",
    "pytz",
    "seaborn==0.13.2",
    "setuptools<81",
]


class Yolo(network.OnNetwork):
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        heads = json.loads((folder / HEADS_FILE).read_bytes())
        self._strides: list[int] = heads["strides"]
        self._anchors_px = np.array(heads.get("anchors_px", []))  # YOLO11 has none
        self._class_count = len(heads["names"])
        self._classes = decoding.classes_by_subject(heads["names"])
        self._spec = spec
        self.network = network.best_network(folder, torch_module)
        if isinstance(self.network, network.OnnxNetwork) and (folder / network.ROUGH_FILE).exists():
            self.rough_network = network.OnnxNetwork(folder / network.ROUGH_FILE)
        self.trained_on_camera_traps = not decoding.is_coco(heads["names"])

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        program = "-m", "clips.inference.backends.yolo_export", str(folder / spec.files[0].name), str(folder)
        run_python("converting it", *program, variables=converter_environment(folder.parent))
        if not cuda.has_cuda():
            quantising.add_rough_copy(folder, (448, 256), Yolo(spec, folder)._agree)

    def network_size(self, size: tuple[int, int]) -> tuple[int, int]:
        # Networks with a fourth head, of stride 64, are trained at 1280.
        scale = max(self._spec.input_px, 20 * self._strides[-1]) / max(size)
        return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))

    def detect_with(
        self, net: network.Network, images: Sequence[np.ndarray], size: tuple[int, int]
    ) -> list[list[Detection]]:
        width, height = size
        return [
            decoding.to_detections(
                rows[:, :4] / [width, height, width, height],
                rows[:, 4:],
                self._classes,
                self._spec.thresholds,
            )
            for rows in self.candidates_in(net, images, size)
        ]

    def candidates_in(
        self, net: network.Network, images: Sequence[np.ndarray], size: tuple[int, int]
    ) -> list[np.ndarray]:
        """For each image, a row for each possible box: its centre and size in pixels, and class scores."""
        stride = self._strides[-1]
        across, down = (max(side + -side % stride, 2 * stride) for side in size)
        return self._decoded(net.run(images, size, (across, down)))

    def _decoded(self, outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        decode = self._decode_v5 if self._anchors_px.size else self._decode_v11
        return [
            np.vstack([decode(head, level) for level, head in enumerate(heads)])
            for heads in zip(*outputs, strict=True)
        ]

    def _agree(self, full: list[np.ndarray], rough: list[np.ndarray]) -> bool:
        def surest(outputs: list[np.ndarray]) -> np.ndarray:
            return np.array([rows[:, 4:].max(axis=0, initial=0) for rows in self._decoded(outputs)])

        return bool(np.abs(surest(full) - surest(rough)).max() <= MOST_DISAGREEMENT)

    def _decode_v5(self, head: np.ndarray, level: int) -> np.ndarray:
        cells = head.reshape(self._anchors_px.shape[1], -1, *head.shape[1:])
        anchor, row, column = _promising(cells[:, 4])
        values = expit(cells[anchor, :, row, column])
        centres = (values[:, :2] * 2 - 0.5 + np.column_stack([column, row])) * self._strides[level]
        sizes = (values[:, 2:4] * 2) ** 2 * self._anchors_px[level, anchor]
        return np.hstack([centres, sizes, values[:, 5:] * values[:, 4:5]])

    def _decode_v11(self, head: np.ndarray, level: int) -> np.ndarray:
        """Each cell gives the odds of each whole number of cells from its middle to each edge of the box."""
        odds, classes = np.split(head, [-self._class_count])
        row, column = _promising(classes.max(axis=0))
        bins = len(odds) // 4
        reach = softmax(odds[:, row, column].T.reshape(-1, 4, bins), axis=2) @ np.arange(bins)
        before, after = reach[:, :2], reach[:, 2:]
        boxes = np.hstack([np.column_stack([column, row]) + 0.5 + (after - before) / 2, before + after])
        return np.hstack([boxes * self._strides[level], expit(classes[:, row, column].T)])


def _promising(logits: np.ndarray) -> tuple[np.ndarray, ...]:
    # Written so that NaN passes, and is refused later instead of looking like an empty frame.
    return np.nonzero(~(logits < logit(LEAST_SCORE)))


def torch_module(folder: Path) -> Any:
    import torch

    return torch.export.load(folder / PROGRAM_FILE).module()


def converter_environment(cache: Path) -> dict[str, str]:
    """Variables under which Python can import yolov5, which is installed on first use."""
    packages, partial = cache / "yolov5-7.0.14", cache / "yolov5-partial"
    with FileLock(cache / "yolov5.lock"):
        if not packages.exists():
            shutil.rmtree(partial, ignore_errors=True)
            install = ["-m", "pip", "install", "--no-deps", "--target", str(partial), *CONVERTER_PACKAGES]
            run_python("installing yolov5", *install)
            partial.rename(packages)
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")])),
        # Without these, importing it probes the network, installs packages and writes to ~/.config.
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(packages),
        "YOLOV5_CONFIG_DIR": str(packages),
    }
