"""Converts a YOLOv5 or YOLO11 checkpoint. It runs as a process of its own, which alone can import those."""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn
from ultralytics.nn import tasks
from ultralytics.nn.modules import block, conv, head
from yolov5.models import common, yolo

from clips.inference.backends.yolo import HEADS_FILE, export

TORCH_LAYERS = "BatchNorm2d Conv2d Hardswish Identity LeakyReLU MaxPool2d ModuleList Sequential SiLU Upsample"
V5_LAYERS = "Bottleneck BottleneckCSP C3 Concat Conv DWConv Focus SPP SPPF"
V5_MODELS = "Detect DetectionModel Model"
# Each module as checkpoints name it, with the layers that are let in from it.
LAYERS = [
    ("models.common", common, V5_LAYERS),
    ("yolov5.models.common", common, V5_LAYERS),
    ("models.yolo", yolo, V5_MODELS),
    ("yolov5.models.yolo", yolo, V5_MODELS),
    (tasks.__name__, tasks, "DetectionModel"),
    (conv.__name__, conv, "Concat Conv DWConv"),
    (block.__name__, block, "Attention Bottleneck C2PSA C2f C3k C3k2 DFL PSABlock SPPF"),
    (head.__name__, head, "Detect"),
]


class Ignored:
    """Takes the place of all else in a checkpoint, such as paths and training scores. It does nothing."""

    def __init__(self, *arguments: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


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
        features = [outputs[source] for source in self.detect.f]
        if isinstance(self.detect, yolo.Detect):
            return tuple(layer(feature) for layer, feature in zip(self.detect.m, features, strict=True))
        levels = zip(self.detect.cv2, self.detect.cv3, features, strict=True)
        return tuple(torch.cat([boxes(level), classes(level)], dim=1) for boxes, classes, level in levels)


def load_checkpoint(path: Path) -> Any:
    """A checkpoint is a pickle, which could run any code. So only the classes of layers are let in."""
    allowed = {f"{getattr(nn, name).__module__}.{name}": getattr(nn, name) for name in TORCH_LAYERS.split()}
    for package, module, names in LAYERS:
        allowed |= {f"{package}.{name}": getattr(module, name) for name in names.split()}
    named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(allowed.get(name, Ignored), name) for name in named]):
        try:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            sys.exit("the checkpoint holds more than YOLO layers, and cannot be loaded safely")
    model = checkpoint.get("ema") or checkpoint["model"]
    if not _is_whole(model):
        refused = ", ".join(sorted(set(named) - set(allowed)))
        sys.exit(f"the checkpoint holds more than YOLO layers: {refused}")
    model = model.float().eval()
    for layer in model.modules():
        if isinstance(layer, nn.Upsample):
            layer.recompute_scale_factor = None  # missing from checkpoints older than torch 1.11
    return model


def _is_whole(layer: Any) -> bool:
    # The loss is only for training.
    return isinstance(layer, nn.Module) and all(
        _is_whole(child) for name, child in layer.named_children() if name != "criterion"
    )


def convert(checkpoint: Path, folder: Path) -> None:
    model = load_checkpoint(checkpoint)
    heads, strides = Heads(model), [int(stride) for stride in model.stride]
    export(heads, strides[-1], folder)
    names = [str(model.names[index]) for index in range(len(model.names))]
    description = {"names": names, "strides": strides}
    if isinstance(heads.detect, yolo.Detect):
        anchors_px = heads.detect.anchors.float() * torch.tensor(strides).view(-1, 1, 1)
        description["anchors_px"] = anchors_px.tolist()
    (folder / HEADS_FILE).write_text(json.dumps(description))


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
