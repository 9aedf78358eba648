"""Makes an int8 copy of a network, and keeps it only if it agrees with the original on this processor."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.inference import samples
from clips.inference.backends.network import (
    INT8_FILE,
    ONNX_FILE,
    ROUGH_FILE,
    OnnxNetwork,
    Size,
    as_onnx_input,
)

Outputs = list[np.ndarray]
Agree = Callable[[Outputs, Outputs], bool]


def add_int8_copy(folder: Path, size: Size, agree: Agree) -> None:
    _add_copy(folder / INT8_FILE, _quantised, size, agree)


def add_rough_copy(folder: Path, size: Size, agree: Agree) -> None:
    """For YOLO, whose scores in int8 can fall by a fifth of their range."""
    try:
        _add_copy(folder / ROUGH_FILE, _wholly_quantised, size, agree)
    except Exception:  # it only saves time, which is no reason to refuse a good detector
        logging.getLogger(__name__).exception("The detector will run without its int8 copy")


def _add_copy(path: Path, quantise: Callable[[Path, Size, Path], Path], size: Size, agree: Agree) -> None:
    """`agree` is given the original's outputs and the copy's.

    Some x86 processors overflow in int8 sums, which shows here as disagreement.
    """
    path.unlink(missing_ok=True)
    original = path.with_name(ONNX_FILE)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        logging.disable(logging.WARNING)  # it gives general advice through the root logger
        try:
            copy = quantise(original, size, Path(scratch))
        finally:
            logging.disable(logging.NOTSET)
        # Mirrored, so that they are not the pictures that it was calibrated on.
        trials = [cv2.resize(photo[:, ::-1], size) for photo in (samples.person(), samples.cat())]
        if agree(*(OnnxNetwork(one).run(trials, size) for one in (original, copy))):
            copy.replace(path)


def _quantised(source: Path, size: Size, scratch: Path) -> Path:
    """Convolutions get fixed ranges. Attention's ranges vary too much, so they are found as it runs."""
    import onnx
    import onnxruntime
    from onnxruntime import quantization

    folded, half_done, done = (scratch / name for name in ("folded.onnx", "convolutions.onnx", "int8.onnx"))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    nodes = _up_to_the_last_convolution(onnx.load(folded).graph.node)
    _with_fixed_ranges(folded, half_done, size, ["Conv", "Add", "Relu", "MaxPool"], nodes_to_quantize=nodes)
    quantization.quantize_dynamic(half_done, done, op_types_to_quantize=["MatMul", "Gemm"], per_channel=True)
    return done


def _wholly_quantised(source: Path, size: Size, scratch: Path) -> Path:
    """All but the layers that give the scores."""
    import onnx

    graph, done = onnx.load(source).graph, scratch / "int8.onnx"
    last = [node.name for node in graph.node if set(node.output) & {one.name for one in graph.output}]
    kinds = ["Conv", "Sigmoid", "Mul", "Add", "Concat", "MaxPool", "Resize", "Split"]
    _with_fixed_ranges(source, done, size, kinds, nodes_to_exclude=last)
    return done


def _with_fixed_ranges(source: Path, done: Path, size: Size, kinds: list[str], **nodes: list[str]) -> None:
    from onnxruntime import quantization

    class Pictures(quantization.CalibrationDataReader):
        inputs = (as_onnx_input([picture]) for picture in _calibration_pictures(size))

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.inputs, None)

    options = {"per_channel": True, "activation_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(source, done, Pictures(), op_types_to_quantize=kinds, **options, **nodes)


def _up_to_the_last_convolution(nodes: Sequence[Any]) -> list[str]:
    needed = set([node for node in nodes if node.op_type == "Conv"][-1].output)
    names = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            names.append(node.name)
    return names


def _calibration_pictures(size: Size) -> Iterator[np.ndarray]:
    for number, photo in enumerate(samples.assorted()):
        yield (picture := cv2.resize(photo, size))
        if number < 2:  # as in infrared
            yield (picture.mean(axis=2, keepdims=True).repeat(3, axis=2) / 2).astype(np.uint8)
