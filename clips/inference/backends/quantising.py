"""Makes an int8 copy of a network, and keeps it only if it agrees with the original on this processor."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.inference import samples
from clips.inference.backends.network import INT8_FILE, ONNX_FILE, OnnxNetwork, Size, as_onnx_input

Outputs = list[np.ndarray]


def add_int8_copy(folder: Path, size: Size, agree: Callable[[Outputs, Outputs], bool]) -> None:
    """`agree` is given the original's outputs and the copy's.

    Some x86 processors overflow in int8 sums, which shows here as disagreement.
    """
    (folder / INT8_FILE).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        copy = _quantised(folder / ONNX_FILE, size, Path(scratch))
        networks = OnnxNetwork(folder / ONNX_FILE), OnnxNetwork(copy)
        # Mirrored, so that they are not the pictures that it was calibrated on.
        trials = [cv2.resize(photo[:, ::-1], size) for photo in (samples.person(), samples.cat())]
        if agree(*(network.run(trials, size) for network in networks)):
            copy.replace(folder / INT8_FILE)


def _quantised(source: Path, size: Size, scratch: Path) -> Path:
    """Convolutions get fixed ranges. Attention's ranges vary too much, so they are found as it runs."""
    import onnx
    import onnxruntime
    from onnxruntime import quantization

    class Pictures(quantization.CalibrationDataReader):
        inputs = (as_onnx_input([picture]) for picture in _calibration_pictures(size))

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.inputs, None)

    folded, half_done, done = (scratch / name for name in ("folded.onnx", "convolutions.onnx", "int8.onnx"))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])

    logging.disable(logging.WARNING)  # it gives general advice through the root logger
    try:
        quantization.quantize_static(
            folded,
            half_done,
            Pictures(),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_quantize=_up_to_the_last_convolution(onnx.load(folded).graph.node),
        )
        quantization.quantize_dynamic(
            half_done, done, op_types_to_quantize=["MatMul", "Gemm"], per_channel=True
        )
    finally:
        logging.disable(logging.NOTSET)
    return done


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
