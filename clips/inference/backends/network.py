"""Runs an image network: ONNX Runtime on a CPU, or torch in FP16 on CUDA."""

import contextlib
import logging
import shutil
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

# Takes images of one size, and returns the network's outputs for the whole batch.
Network = Callable[[Sequence[np.ndarray]], list[np.ndarray]]
ONNX_FILE = "model.onnx"


@cache
def has_cuda() -> bool:
    # Importing torch costs seconds and hundreds of megabytes, so look for a driver first.
    if not (shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()):
        return False
    import torch

    return torch.cuda.is_available()


def detector_batch_size() -> int:
    return 8 if has_cuda() else 2


def best_network(folder: Path, torch_module: Callable[[Path], Any]) -> Network:
    return torch_network(torch_module(folder), "cuda") if has_cuda() else onnx_network(folder / ONNX_FILE)


def onnx_session(path: Path, threads: int = 0) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads would take the cores from the decoder and the other worker.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def onnx_network(path: Path) -> Network:
    session = onnx_session(path)

    def run(images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return session.run(None, {"images": np.stack(images).transpose(0, 3, 1, 2).astype(np.float32) / 255})

    return run


def torch_network(module: Any, device: str) -> Network:
    import torch

    module = module.to(device)

    def run(images: Sequence[np.ndarray]) -> list[np.ndarray]:
        batch = torch.from_numpy(np.stack(images)).to(device).permute(0, 3, 1, 2).float() / 255
        with torch.inference_mode(), torch.autocast(device, torch.float16, enabled=device == "cuda"):
            return [output.float().cpu().numpy() for output in module(batch)]

    return run


def export_onnx(module: Any, example: Any, dynamic_axes: dict[int, Any], folder: Path) -> None:
    import torch

    for chatty in ("torch.onnx", "torch.fx.experimental.symbolic_shapes"):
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
