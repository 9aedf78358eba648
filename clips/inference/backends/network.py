"""Runs an image network: ONNX Runtime on a CPU, or torch in FP16 on CUDA."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.errors import Outage
from clips.inference.backends.cuda import has_cuda
from clips.media.sizes import Size

ONNX_FILE, INT8_FILE = "model.onnx", "model-int8.onnx"
CUDA_BATCH = 16
PADDING_GREY = 114


def best_network(folder: Path, torch_module: Callable[[Path], Any]) -> "OnnxNetwork | TorchNetwork":
    """Either one's `run` gives the outputs for the whole batch. Padding goes to the right and below."""
    if has_cuda():
        return TorchNetwork(torch_module(folder), "cuda", half_precision=True)
    return OnnxNetwork(folder / (INT8_FILE if (folder / INT8_FILE).exists() else ONNX_FILE))


def onnx_session(path: Path, threads: int = 0) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads would take the cores from the decoder and the other worker.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def as_onnx_input(images: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    return {"images": np.stack(images).transpose(0, 3, 1, 2).astype(np.float32, order="C") / 255}


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        self.device = "CPU, int8" if path.name == INT8_FILE else "CPU"
        self._session = onnx_session(path)

    def run(self, images: Sequence[np.ndarray], size: Size, padded: Size | None = None) -> list[np.ndarray]:
        if images[0].shape[1::-1] != size:
            images = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
        if padded:
            margins = [(0, padded[1] - size[1]), (0, padded[0] - size[0]), (0, 0)]
            images = [np.pad(image, margins, constant_values=PADDING_GREY) for image in images]
        # One by one: a batch is no faster here, and in int8 its pictures would sway each other's scores.
        parts = [self._session.run(None, as_onnx_input([image])) for image in images]
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]


class TorchNetwork:
    def __init__(self, module: Any, device: str, *, half_precision: bool) -> None:
        self._module, self._device, self._half_precision = module.to(device), device, half_precision
        self.batch_size = CUDA_BATCH

    @property
    def device(self) -> str:
        return f"{self._device.upper()}, FP{16 if self._half_precision else 32}"

    def run(self, images: Sequence[np.ndarray], size: Size, padded: Size | None = None) -> list[np.ndarray]:
        parts = self._in_batches(images, size, padded)
        results = [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]
        if self._half_precision and not all(np.isfinite(result).all() for result in results):
            self._half_precision = False  # some cards and networks overflow in half precision
            return self.run(images, size, padded)
        return results

    def _in_batches(self, images: Sequence[np.ndarray], size: Size, padded: Size | None) -> list[Any]:
        """Halves the batch until the GPU has memory for it, and keeps the size that worked."""
        import torch

        count = self.batch_size
        while True:
            try:
                starts = range(0, len(images), count)
                parts = [self._run(images[at : at + count], size, padded) for at in starts]
                self.batch_size = count
                return parts
            except torch.OutOfMemoryError:
                if not (count := min(count, len(images)) // 2):
                    raise Outage("The GPU has no memory free. Is another program using it?") from None
            # Outside the `except` block, since the error holds on to the failed batch's memory.
            torch.cuda.empty_cache()

    def _run(self, images: Sequence[np.ndarray], size: Size, padded: Size | None) -> list[np.ndarray]:
        import torch
        from torch.nn import functional

        with torch.inference_mode():
            batch = torch.from_numpy(np.stack(images)).to(self._device).permute(0, 3, 1, 2).float()
            if batch.shape[2:] != size[::-1]:
                batch = functional.interpolate(batch, size[::-1], mode="bicubic", antialias=True)
                batch = batch.clamp(0, 255)
            if padded:
                margins = 0, padded[0] - size[0], 0, padded[1] - size[1]
                batch = functional.pad(batch, margins, value=PADDING_GREY)
            with torch.autocast(self._device, torch.float16, enabled=self._half_precision):
                return [output.float().cpu().numpy() for output in self._module(batch / 255)]


def from_transformers(class_name: str, folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, class_name).from_pretrained(folder, local_files_only=True).eval()


def export_onnx(module: Any, example: Any, dynamic_axes: dict[int, Any], folder: Path) -> None:
    import torch

    for chatty in ("onnxscript", "torch.onnx", "torch.fx.experimental.symbolic_shapes"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        torch.onnx.export(
            module,
            (example,),
            folder / ONNX_FILE,
            input_names=["images"],
            dynamic_shapes=(dynamic_axes,),
            dynamo=True,
            external_data=False,
            verbose=False,
        )
