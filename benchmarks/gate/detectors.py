"""The detectors that the benchmark runs."""

from dataclasses import replace
from importlib import import_module

import numpy as np
from django.conf import settings

from benchmarks.models import as_shipped
from clips.inference import cache, catalogue
from clips.inference.backends import cuda, network, yolo
from tests.support import checkpoints

# MegaDetector's networks, by their files in the yolov5 and ultralytics packages, with their input sizes.
SIZES = {"spruce": ("yolov5s.yaml", 640), "sorrel": ("yolo11s.yaml", 960), "v5a": ("hub/yolov5x6.yaml", 1280)}


def eager(spec):
    """As peers run it: one frame at a time, through torch, in FP32."""
    detector = as_shipped(spec)
    module = import_module(type(detector).__module__).torch_module(cache.folder_of(spec))
    detector.network = network.TorchNetwork(
        module, "cuda" if cuda.has_cuda() else "cpu", half_precision=False
    )
    detector.network.batch_size = 1
    return detector


def of_size(size):
    """With random weights, which are as slow as real ones. It would fail the trial, so it gets none."""
    folder, (shape, input_px) = settings.MODEL_CACHE / f"random-{size}", SIZES[size]
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / network.ONNX_FILE).exists():
        checkpoints.with_random_weights(shape, folder / "model.pt", settings.MODEL_CACHE)
        yolo.Yolo.convert(catalogue.own_detector(folder / "model.pt"), folder)
    return yolo.Yolo(replace(catalogue.own_detector(folder / "model.pt"), input_px=input_px), folder)


def warmed_up(detector):
    detector.detect([np.zeros((*detector.input_size((1280, 720))[::-1], 3), np.uint8)])
    return detector
