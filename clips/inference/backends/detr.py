import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clips.inference.backends import decoding, network, quantising
from clips.inference.catalogue import ModelSpec
from clips.media.sizes import Size

MOST_DISAGREEMENT = 0.1


class Detr(decoding.NetworkDetector):
    trained_on_camera_traps = False

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        super().__init__(spec, folder, torch_module, _classes(folder))

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        import torch

        def surest(outputs: list[np.ndarray]) -> list[np.ndarray]:
            return [outputs[1][..., own].sum(axis=2).max(axis=1) for own in _classes(folder).values()]

        axes = dict.fromkeys((0, 2, 3), torch.export.Dim.DYNAMIC)
        network.export_onnx(torch_module(folder), torch.rand(2, 3, 384, 640), axes, folder)
        agree = quantising.scores_within(MOST_DISAGREEMENT, surest)
        quantising.add_int8_copy(folder, (448, 256), agree, quantising.with_attention)

    def input_size(self, size: Size) -> Size:
        # Its thresholds hold at 640x360, so every shape of frame gets that many pixels.
        scale = self.spec.input_px * math.sqrt(9 / 16 / (size[0] * size[1]))
        return max(64, round(size[0] * scale)), max(64, round(size[1] * scale))

    def candidates_in(self, images: Sequence[np.ndarray], size: Size) -> list[np.ndarray]:
        return list(np.concatenate(self.network.run(images, size), axis=2))


def _classes(folder: Path) -> decoding.Classes:
    labels = json.loads((folder / "config.json").read_bytes())["id2label"]
    return decoding.classes_by_subject([labels[str(index)] for index in range(len(labels))])


def torch_module(folder: Path) -> Any:
    import torch

    class Normalised(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.detr = network.from_transformers("DetrForObjectDetection", folder)
            self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1))
            self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1))

        def forward(self, images: Any) -> tuple[Any, Any]:
            found = self.detr(pixel_values=(images - self.mean) / self.deviation)
            return found.pred_boxes, found.logits.softmax(-1)

    return Normalised().eval()
