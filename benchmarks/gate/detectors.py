"""The detectors that the benchmark runs."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from django.conf import settings

from clips.inference import cache, catalogue
from clips.inference.backends import network, yolo

# MegaDetector's networks, by their files in the yolov5 package.
SIZES = {"spruce": "yolov5s.yaml", "v5a": "hub/yolov5x6.yaml"}
WITH_RANDOM_WEIGHTS = """
import sys, torch, yaml, yolov5
from pathlib import Path
from yolov5.models.yolo import Model
torch.manual_seed(0)
model = Model(yaml.safe_load((Path(yolov5.__file__).parent / "models" / sys.argv[1]).read_text()), nc=3)
model.names = ["animal", "person", "vehicle"]
torch.save({"model": model.half()}, sys.argv[2])
"""


def spec_of(name):
    return catalogue.CATALOGUE.get(name) or catalogue.own_detector(Path(name))


def as_shipped(spec):
    cache.prepare(spec)
    return cache.load(spec)


def eager(spec):
    """As peers run it: one frame at a time, through torch, in FP32."""
    detector = as_shipped(spec)
    module = import_module(type(detector).__module__).torch_module(cache.folder_of(spec))
    detector.network = _Eager(module, "cuda" if network.has_cuda() else "cpu", half_precision=False)
    detector.network.batch_size = 1
    return detector


class _Eager(network.TorchNetwork):
    def size_to_send(self, frame, wanted):
        return wanted


def of_size(size):
    """With random weights, which are as slow as real ones. It would fail the trial, so it gets none."""
    folder = settings.MODEL_CACHE / f"random-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / yolo.HEADS_FILE).exists():
        variables = os.environ | yolo.converter_environment(settings.MODEL_CACHE)
        command = [sys.executable, "-c", WITH_RANDOM_WEIGHTS, SIZES[size], folder / "model.pt"]
        subprocess.run(command, env=variables, check=True, capture_output=True)
        yolo.Yolo.convert(catalogue.own_detector(folder / "model.pt"), folder)
    return yolo.Yolo(catalogue.own_detector(folder / "model.pt"), folder)


class Replay:
    """Takes as long as `timed`, and answers as `real` did, so that the gate chooses the same frames."""

    def __init__(self, real, timed):
        self._real, self._timed, self._answers = real, timed, []
        self.device, self.batch_size, self.input_size = timed.device, timed.batch_size, timed.input_size
        self.trained_on_camera_traps = real.trained_on_camera_traps
        self.is_recording = True

    def detect(self, images):
        if self.is_recording:
            self._answers.append(self._real.detect(images))
            return self._answers[-1]
        self._timed.detect(images)
        return self._answers.pop(0)


def warmed_up(detector):
    detector.detect([np.zeros((*detector.input_size((1280, 720))[::-1], 3), np.uint8)])
    return detector
