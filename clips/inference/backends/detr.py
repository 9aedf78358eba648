import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clips.editing.findings import Detection, Subject
from clips.inference.backends import decoding, network, quantising
from clips.inference.catalogue import ModelSpec

MOST_DISAGREEMENT = 0.1


class Detr(network.OnNetwork):
    trained_on_camera_traps = False

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._classes, self.spec = _classes(folder), spec
        self.network = network.best_network(folder, torch_module)

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        import torch

        def surest(outputs: list[np.ndarray]) -> np.ndarray:
            classes = _classes(folder)
            return np.array(
                [outputs[1][..., classes[subject]].sum(axis=2).max(axis=1) for subject in Subject]
            )

        def agree(full: list[np.ndarray], int8: list[np.ndarray]) -> bool:
            return bool(np.abs(surest(full) - surest(int8)).max() <= MOST_DISAGREEMENT)

        axes = dict.fromkeys((0, 2, 3), torch.export.Dim.DYNAMIC)
        network.export_onnx(torch_module(folder), torch.rand(2, 3, 384, 640), axes, folder)
        quantising.add_int8_copy(folder, (448, 256), agree, quantising.with_attention)

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        # Its thresholds hold at 640x360, so every shape of frame gets that many pixels.
        scale = self.spec.input_px * math.sqrt(9 / 16 / (size[0] * size[1]))
        return max(64, round(size[0] * scale)), max(64, round(size[1] * scale))

    def detect_batch(
        self, images: Sequence[np.ndarray], size: tuple[int, int], thresholds: network.Thresholds
    ) -> list[list[Detection]]:
        return [
            decoding.to_detections(boxes, scores, self._classes, thresholds)
            for boxes, scores in zip(*self.network.run(images, size), strict=True)
        ]


def _classes(folder: Path) -> dict[Subject, list[int]]:
    labels = json.loads((folder / "config.json").read_bytes())["id2label"]
    return decoding.classes_by_subject([labels[str(index)] for index in range(len(labels))])


def torch_module(folder: Path) -> Any:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    class Normalised(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.detr = transformers.DetrForObjectDetection.from_pretrained(folder, local_files_only=True)
            self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1))
            self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1))

        def forward(self, images: Any) -> tuple[Any, Any]:
            found = self.detr(pixel_values=(images - self.mean) / self.deviation)
            return found.pred_boxes, found.logits.softmax(-1)

    return Normalised().eval()
