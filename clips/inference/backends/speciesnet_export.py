"""Converts SpeciesNet's archive. It runs as a process of its own, which alone can import onnx2torch."""

import hashlib
import io
import sys
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any

import torch
from torch import nn

from clips.inference.backends.network import ONNX_FILE
from clips.inference.backends.speciesnet import LABELS_FILE, TRACE_FILE

NETWORK, LABELS = "always_crop_*.pt", "always_crop_*.labels*.txt"


class WithEmbedding(nn.Module):
    """Takes channels first, as the other networks do. Gives the logits, and the pooling layer before them."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        for name, layer in model.named_modules():
            if "avg_pool" in name:
                layer.register_forward_hook(lambda _, __, output: setattr(self, "pooled", output))

    def forward(self, images: Any) -> tuple[Any, Any]:
        logits = self.model(images.permute(0, 2, 3, 1))
        return logits, self.pooled.flatten(1)


def unpack(path: Path, checksum: str) -> tuple[Any, bytes]:
    """Unpickling it runs source code from the file, so only the hash of these very bytes can make it safe."""
    algorithm, _, expected = checksum.partition(":")
    if hashlib.new(algorithm, packed := path.read_bytes()).hexdigest() != expected:
        sys.exit(f"{path.name} does not have the expected hash")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        pickled, labels = _read(archive, NETWORK), _read(archive, LABELS)
    return torch.load(io.BytesIO(pickled), map_location="cpu", weights_only=False), labels


def _read(archive: tarfile.TarFile, pattern: str) -> bytes:
    for member in archive:
        if PurePosixPath(member.name).match(pattern) and (file := archive.extractfile(member)):
            return file.read()
    sys.exit(f"the archive holds no {pattern}")


def convert(path: Path, checksum: str, side_px: int) -> None:
    model, labels = unpack(path, checksum)
    module, example = WithEmbedding(model).eval().requires_grad_(False), torch.rand(1, 3, side_px, side_px)
    # Its layers read their shapes from tensors, which only tracing can follow. So it takes one picture at a
    # time. Freezing turns those tensors into plain numbers, which suit any device.
    trace = torch.jit.freeze(torch.jit.trace(module, example, check_trace=False))
    torch.jit.save(trace, path.with_name(TRACE_FILE))
    onnx_path = path.with_name(ONNX_FILE)
    torch.onnx.export(module, (example,), onnx_path, input_names=["images"], opset_version=17, dynamo=False)
    path.with_name(LABELS_FILE).write_bytes(labels)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
