"""Converts a YOLOv5 checkpoint. Runs as a process of its own, the only one that can import yolov5."""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn
from yolov5.models import common, yolo

from clips.inference.backends.network import export_onnx
from clips.inference.backends.yolo import HEADS_FILE, PROGRAM_FILE

TORCH_LAYERS = "BatchNorm2d Conv2d Hardswish Identity LeakyReLU MaxPool2d ModuleList Sequential SiLU Upsample"
YOLO_LAYERS = "Bottleneck BottleneckCSP C3 Concat Conv DWConv Focus SPP SPPF"


class Heads(nn.Module):
    """The network up to its raw heads. Decoding them here would fix the device and the picture's size."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.body, self.detect = model.model[:-1], model.model[-1]

    def forward(self, images: Any) -> tuple[Any, ...]:
        outputs: list[Any] = []
        for layer in self.body:
            if isinstance(layer.f, int):
                outputs.append(layer(outputs[layer.f] if outputs else images))
            else:
                outputs.append(layer([outputs[source] for source in layer.f]))
        return tuple(head(outputs[source]) for head, source in zip(self.detect.m, self.detect.f, strict=True))


def load_checkpoint(path: Path) -> Any:
    """A checkpoint is a pickle, so nothing but layer classes is let in."""
    layers = {f"models.common.{name}": getattr(common, name) for name in YOLO_LAYERS.split()}
    layers |= {f"models.yolo.{name}": getattr(yolo, name) for name in ("Detect", "DetectionModel", "Model")}
    allowed = [getattr(nn, name) for name in TORCH_LAYERS.split()]
    allowed += [(layer, prefix + name) for name, layer in layers.items() for prefix in ("", "yolov5.")]
    if refused := set(torch.serialization.get_unsafe_globals_in_checkpoint(path)) - _names(allowed):
        sys.exit(f"the checkpoint holds more than YOLOv5 layers: {', '.join(sorted(refused))}")
    with torch.serialization.safe_globals(allowed):
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    model = (checkpoint.get("ema") or checkpoint["model"]).float().eval()
    for layer in model.modules():
        if isinstance(layer, nn.Upsample):
            layer.recompute_scale_factor = None  # missing from checkpoints older than torch 1.11
    return model


def _names(allowed: list[Any]) -> set[str]:
    return {one[1] if isinstance(one, tuple) else f"{one.__module__}.{one.__qualname__}" for one in allowed}


def convert(checkpoint: Path, folder: Path) -> None:
    model = load_checkpoint(checkpoint)
    heads = Heads(model).eval().requires_grad_(False)
    strides = [int(stride) for stride in model.stride]
    example = torch.rand(2, 3, 4 * strides[-1], 6 * strides[-1])
    rows, columns = (torch.export.Dim(name, min=2, max=256) for name in ("rows", "columns"))
    axes = {0: torch.export.Dim("batch", min=1, max=64), 2: strides[-1] * rows, 3: strides[-1] * columns}
    program = torch.export.export(heads, (example,), dynamic_shapes=(axes,))
    torch.export.save(program, folder / PROGRAM_FILE)
    export_onnx(program, example, axes, folder)
    description = {
        "names": [str(model.names[index]) for index in range(len(model.names))],
        "strides": strides,
        "anchors_px": (heads.detect.anchors.float() * torch.tensor(strides).view(-1, 1, 1)).tolist(),
    }
    (folder / HEADS_FILE).write_text(json.dumps(description))


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
