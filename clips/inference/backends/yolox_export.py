"""Converts MegadetectorLite's checkpoint. It runs as a process of its own, which alone can import YOLOX."""

import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn
from yolox.models import YoloPafpn, YoloxHead, YoloxModule

from clips.inference.backends.yolo import export

# The sizes of YOLOX-tiny, and the batch-norm setting that it was trained with.
DEPTH, WIDTH, EPSILON = 0.33, 0.375, 0.001


class Heads(nn.Module):
    """For each cell of each grid: its box, and the logits of an object and of an animal."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.backbone, self.head = model.backbone, model.head

    def forward(self, images: Any) -> tuple[Any, ...]:
        head, outputs = self.head, []
        for level, features in enumerate(self.backbone(images * 255)):
            stem = head.stems[level](features)
            boxes, classes = head.reg_convs[level](stem), head.cls_convs[level](stem)
            outputs += [head.reg_preds[level](boxes), head.obj_preds[level](boxes)]
            outputs.append(head.cls_preds[level](classes))
        return tuple(outputs)


def convert(checkpoint: Path, folder: Path) -> None:
    model = YoloxModule(YoloPafpn(DEPTH, WIDTH), YoloxHead(1, WIDTH))
    model.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True)["model"])
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eps = EPSILON
    export(Heads(model), model.head.strides[-1], folder)


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
