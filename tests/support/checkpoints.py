"""YOLO checkpoints with random weights, saved by the packages that train them."""

import os
import subprocess
import sys

from clips.inference.backends import yolo

MAKE = """
import argparse, shutil, sys, numpy, torch, yaml, yolov5
from pathlib import Path
from ultralytics.nn.tasks import DetectionModel
from yolov5.models.yolo import Model

shape, checkpoint = sys.argv[1], Path(sys.argv[2])
torch.manual_seed(0)
if shape.startswith("yolo11"):
    model = DetectionModel(shape, nc=3, verbose=False)
else:
    model = Model(yaml.safe_load((Path(yolov5.__file__).parent / "models" / shape).read_text()), nc=3)
model.names = dict(enumerate(["animal", "person", "vehicle"]))

# Without real statistics in its norms, a random network gives the same answer to every picture.
picture = torch.rand(1, 3, 192, 256).mul(255).floor() / 255
for layer in model.modules():
    if isinstance(layer, torch.nn.BatchNorm2d):
        layer.momentum = 1
        layer.weight.data.fill_(0.3)
with torch.no_grad():
    model.train()(picture)
    answer = model.eval().half().float()(picture)[0][0]
numpy.savez(checkpoint.with_suffix(".npz"), picture=picture[0].permute(1, 2, 0) * 255, answer=answer)

class Trap:
    def __reduce__(self):
        return shutil.copy, (sys.executable, str(checkpoint.with_suffix(".sprung")))

# As training leaves them, with paths and NumPy values. And with code that must never be run.
training = {"opt": argparse.Namespace(data=Path("data")), "best_fitness": numpy.array([0.5]), "trap": Trap()}
torch.save({"model": model.half(), "ema": None, "fitness": numpy.float64(1), **training}, checkpoint)
"""


def with_random_weights(shape, checkpoint, model_cache):
    """Beside it goes an .npz file, with a picture and the package's own answer to that."""
    variables = os.environ | yolo.converter_environment(model_cache)
    subprocess.run([sys.executable, "-c", MAKE, shape, checkpoint], env=variables, check=True)
