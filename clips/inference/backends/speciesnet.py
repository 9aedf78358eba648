"""Google's SpeciesNet, once it has been converted. It has classes of its own, and takes tight crops."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import softmax

from clips.errors import ModelUnavailable
from clips.inference.backends import network
from clips.inference.backends.helper_process import environment_with, run_python
from clips.inference.catalogue import ModelSpec
from clips.inference.labels import Labels
from clips.inference.protocols import Candidate, Impression

LABELS_FILE, TRACE_FILE = "labels.txt", "trace.pt"
CONVERTER_PACKAGES, CONVERTER_FOLDER = ["onnx2torch==1.5.15"], "onnx2torch-1.5.15"


class SpeciesNet:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._size = (spec.input_px, spec.input_px)
        self._labels = Labels((folder / LABELS_FILE).read_text("utf-8"))
        self._names_among = lru_cache(16)(self._labels.names_among)
        self._network = network.best_network(folder, torch_module)
        self.device = self._network.device

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        (archive,) = spec.files
        arguments = str(folder / archive.name), archive.checksum, str(spec.input_px)
        variables = converter_environment(folder.parent)
        run_python("converting it", "-P", "-m", f"{__name__}_export", *arguments, variables=variables)

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        names = self._names_among(tuple(candidates))
        return [self._impression_of(crop, names) for crop in crops]

    def _impression_of(self, crop: np.ndarray, names: Sequence[str]) -> Impression:
        # Its makers stretch the box to a square in this way, with no smoothing first.
        stretched = cv2.resize(crop, self._size, interpolation=cv2.INTER_LINEAR)
        (logits,), (embedding,) = self._network.run([stretched], self._size)
        if not np.isfinite(logits).all():
            raise ModelUnavailable("SpeciesNet's scores are not numbers, so it cannot be trusted.")
        scores, person = self._labels.summed(softmax(logits.astype(float)), names)
        return Impression(scores, embedding / (np.linalg.norm(embedding) or 1), person)


def torch_module(folder: Path, device: str = "cuda") -> Any:
    import torch

    return torch.jit.load(folder / TRACE_FILE, map_location=device)


def converter_environment(cache: Path) -> dict[str, str]:
    return environment_with(CONVERTER_PACKAGES, cache / CONVERTER_FOLDER)
