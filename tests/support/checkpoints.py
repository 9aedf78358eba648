"""Checkpoints with random weights, saved by the packages that their makers use."""

import os
import subprocess
import sys
import tarfile

import cv2
import numpy as np

from clips.inference.backends import speciesnet, yolo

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


# A network as Keras leaves it in ONNX, with channels last and shapes read from tensors, then pickled whole.
MAKE_SPECIESNET = """
import sys, cv2, numpy, onnx2torch, torch
from onnx import TensorProto, helper, numpy_helper
from pathlib import Path

folder, random, nodes, constants = Path(sys.argv[1]), numpy.random.default_rng(0), [], []
taught = numpy.load(folder / "taught.npz")

def layer(kind, name, *inputs, **attributes):
    names = [given if isinstance(given, str) else f"{name}/{at}" for at, given in enumerate(inputs)]
    arrays = ((given, its) for given, its in zip(inputs, names) if not isinstance(given, str))
    constants.extend(numpy_helper.from_array(*pair) for pair in arrays)
    nodes.append(helper.make_node(kind, names, [name], f"SpeciesNet/efficientnetv2-m/{name}", **attributes))
    return name

def weights(*shape):
    return random.normal(size=shape).astype("f4")

def as_torch(output):
    ends = [("x", ["n", 480, 480, 3]), (output, ["n", None])]
    first, last = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    graph = helper.make_graph(nodes, "SpeciesNet", first, last, constants)
    return onnx2torch.convert(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]))

x = layer("Transpose", "first", "x", perm=[0, 3, 1, 2])
x = layer("Conv", "stem", x, weights(32, 3, 3, 3), weights(32), strides=[2, 2], pads=[0, 0, 1, 1])
x = layer("Mul", "swish", x, layer("Sigmoid", "gate", x))
means = layer("Squeeze", "se_squeeze", layer("GlobalAveragePool", "se_mean", x), numpy.array([2, 3]))
count = layer("Slice", "se_count", layer("Shape", "se_shape", means), numpy.array([0]), numpy.array([1]))
shape = layer("Concat", "se_new_shape", count, numpy.array([32, 1, 1]), axis=0)
x = layer("Mul", "se_excite", x, layer("Sigmoid", "se_gate", layer("Reshape", "se_reshape", means, shape)))
x = layer("ReduceMean", "avg_pool/Mean", x, axes=[2, 3])
x = layer("Squeeze", "avg_pool/Mean_Squeeze", x, numpy.array([2, 3]))

# Only the last layer is fitted, so that each picture gets the logits that were asked for.
pictures = torch.tensor(taught["pictures"] / 255, dtype=torch.float32)
embeddings = as_torch(x)(pictures).detach().numpy()
head = numpy.linalg.lstsq(embeddings, taught["logits"], rcond=None)[0].astype("f4")
torch.save(as_torch(layer("MatMul", "dense", x, head)), folder / "always_crop_1.pt")
numpy.save(folder / "embeddings.npy", embeddings)
"""


def speciesnet_archive(archive, labels, pictures, logits, model_cache):
    """Packs a small network that gives each picture its logits. Returns its own embeddings of them."""
    (folder := archive.with_name("packed")).mkdir()
    stretched = [cv2.resize(picture, (480, 480)) for picture in pictures]
    np.savez(folder / "taught.npz", pictures=stretched, logits=logits)
    variables = os.environ | speciesnet.converter_environment(model_cache)
    subprocess.run([sys.executable, "-c", MAKE_SPECIESNET, folder], env=variables, check=True)
    (folder / "always_crop_1.labels.20260609.txt").write_text(labels)
    with tarfile.open(archive, "w:gz") as packed:
        for file in folder.glob("always_crop_*"):
            packed.add(file, file.name)
    return np.load(folder / "embeddings.npy")
