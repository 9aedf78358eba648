"""Makes an int8 copy of a network, and keeps it only if it agrees with the original on this processor."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.inference import samples
from clips.inference.backends.network import INT8_FILE, ONNX_FILE, OnnxNetwork, as_onnx_input
from clips.media.sizes import Size

Outputs = list[np.ndarray]
Agree = Callable[[Outputs, Outputs], bool]
Quantise = Callable[[Path, Size, Path], Path]


def scores_within(most: float, scores_in: Callable[[Outputs], Any]) -> Agree:
    return lambda full, int8: bool(np.abs(np.subtract(scores_in(full), scores_in(int8))).max() <= most)


def add_int8_copy(folder: Path, size: Size, agree: Agree, quantise: Quantise) -> None:
    """`agree` is given the original's outputs and the copy's.

    Some x86 processors overflow in int8 sums, which shows here as disagreement.
    """
    path, original = folder / INT8_FILE, folder / ONNX_FILE
    path.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        logging.disable(logging.WARNING)  # it gives general advice through the root logger
        try:
            copy = quantise(original, size, Path(scratch))
        finally:
            logging.disable(logging.NOTSET)
        # Mirrored, so that they are not the pictures that it was calibrated on.
        trials = [cv2.resize(photo[:, ::-1], size) for photo in (samples.person(), samples.cat())]
        if agree(*(OnnxNetwork(file).run(trials, size) for file in (original, copy))):
            copy.replace(path)


def with_attention(source: Path, size: Size, scratch: Path) -> Path:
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


def with_outliers(source: Path, size: Size, scratch: Path) -> Path:
    """For a transformer with a few activations so large that int8 would round all the others away.

    They enter the narrowing half of each feed-forward layer, so each block of its inputs gets its own range.
    """
    import onnx
    from onnxruntime import quantization
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    model, done = onnx.load(source), scratch / "int8.onnx"
    matrices = (weights for weights in model.graph.initializer if len(weights.dims) == 2)
    narrowing = {weights.name for weights in matrices if weights.dims[0] > weights.dims[1]}
    others = [node.name for node in model.graph.node if not narrowing.intersection(node.input)]
    in_blocks = MatMulNBitsQuantizer(
        model, bits=8, block_size=256, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others
    )
    in_blocks.process()
    del in_blocks.model.model.graph.value_info[:]  # which describe the weights as they were
    options = {"per_channel": True, "extra_options": {"DefaultTensorType": onnx.TensorProto.FLOAT}}
    quantization.quantize_dynamic(in_blocks.model.model, done, op_types_to_quantize=["MatMul"], **options)
    return done


def without_attention(source: Path, size: Size, scratch: Path) -> Path:
    """Quantises all but the last layers, which give the scores."""
    import onnx

    graph, done = onnx.load(source).graph, scratch / "int8.onnx"
    last = [node.name for node in graph.node if set(node.output) & {output.name for output in graph.output}]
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
