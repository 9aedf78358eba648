"""MegaDetector, or any other YOLOv5 or YOLO11 detector, once it has been converted."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from clips.inference.backends import decoding, network
from clips.inference.backends.helper_process import environment_with, run_python
from clips.inference.catalogue import BACKENDS, ModelSpec
from clips.media.sizes import Size, scaled_to

HEADS_FILE = "heads.json"
PROGRAM_FILE = "model.pt2"
LEAST_SCORE = 0.01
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


class Yolo(decoding.NetworkDetector):
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        heads = json.loads((folder / HEADS_FILE).read_bytes())
        super().__init__(spec, folder, torch_module, decoding.classes_by_subject(heads["names"]))
        self._strides: list[int] = heads["strides"]
        self._anchors_px = np.array(heads.get("anchors_px", []))  # YOLO11 has none
        self._class_count = len(heads["names"])
        self.trained_on_camera_traps = not decoding.is_coco(heads["names"])

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        run_converter("yolo_export", spec, folder, converter_environment(folder.parent))

    def input_size(self, size: Size) -> Size:
        # Networks with a fourth head, of stride 64, are trained at 1280.
        return scaled_to(size, max(self.spec.input_px, 20 * self._strides[-1]))

    def candidates_in(self, images: Sequence[np.ndarray], size: Size) -> list[np.ndarray]:
        outputs = self.network.run(images, size, padded(size, self._strides[-1]))
        decode = self._decode_v5 if self._anchors_px.size else self._decode_v11
        return [
            in_shares(np.vstack([decode(head, level) for level, head in enumerate(heads)]), size)
            for heads in zip(*outputs, strict=True)
        ]

    def _decode_v5(self, head: np.ndarray, level: int) -> np.ndarray:
        cells = head.reshape(self._anchors_px.shape[1], -1, *head.shape[1:])
        anchor, row, column = promising(cells[:, 4])
        values = expit(cells[anchor, :, row, column])
        centres = (values[:, :2] * 2 - 0.5 + np.column_stack([column, row])) * self._strides[level]
        sizes = (values[:, 2:4] * 2) ** 2 * self._anchors_px[level, anchor]
        return np.hstack([centres, sizes, values[:, 5:] * values[:, 4:5]])

    def _decode_v11(self, head: np.ndarray, level: int) -> np.ndarray:
        """Each cell gives the odds of each whole number of cells from its middle to each edge of the box."""
        odds, classes = np.split(head, [-self._class_count])
        row, column = promising(classes.max(axis=0))
        bins = len(odds) // 4
        reach = softmax(odds[:, row, column].T.reshape(-1, 4, bins), axis=2) @ np.arange(bins)
        before, after = reach[:, :2], reach[:, 2:]
        boxes = np.hstack([np.column_stack([column, row]) + 0.5 + (after - before) / 2, before + after])
        return np.hstack([boxes * self._strides[level], expit(classes[:, row, column].T)])


def in_shares(rows: np.ndarray, size: Size) -> np.ndarray:
    """The same candidates, with their boxes in shares of the picture instead of pixels."""
    return np.hstack([rows[:, :4] / [*size, *size], rows[:, 4:]])


def promising(logits: np.ndarray, least: float = LEAST_SCORE) -> tuple[np.ndarray, ...]:
    # Written so that NaN passes, and is refused later instead of looking like an empty frame.
    return np.nonzero(~(logits < logit(least)))


def export(heads: Any, stride: int, folder: Path) -> None:
    """Saves a network for torch and for ONNX Runtime, to take any picture that is a multiple of `stride`."""
    import torch

    example = torch.rand(2, 3, 4 * stride, 6 * stride)
    rows, columns = (torch.export.Dim(name, min=2, max=256) for name in ("rows", "columns"))
    axes = {0: torch.export.Dim("batch", min=1, max=64), 2: stride * rows, 3: stride * columns}
    program = torch.export.export(heads.eval().requires_grad_(False), (example,), dynamic_shapes=(axes,))
    torch.export.save(program, folder / PROGRAM_FILE)
    network.export_onnx(program, example, axes, folder)


def padded(size: Size, stride: int) -> Size:
    width, height = (max(side + -side % stride, 2 * stride) for side in size)
    return width, height


def torch_module(folder: Path) -> Any:
    import torch

    return torch.export.load(folder / PROGRAM_FILE).module()


def run_converter(module: str, spec: ModelSpec, folder: Path, variables: dict[str, str]) -> None:
    program = "-m", f"{BACKENDS}.{module}", str(folder / spec.files[0].name), str(folder)
    run_python("converting it", *program, variables=variables)


def converter_environment(cache: Path) -> dict[str, str]:
    packages = cache / "yolov5-7.0.14"
    return {
        **environment_with(CONVERTER_PACKAGES, packages),
        # Without these, importing it probes the network, installs packages and writes to ~/.config.
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(packages),
        "YOLOV5_CONFIG_DIR": str(packages),
    }
