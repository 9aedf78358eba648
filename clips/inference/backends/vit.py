from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.inference.backends import network, quantising
from clips.inference.backends.imagenet import ANIMAL_CLASSES, TAXA
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import ANIMAL, Candidate, Impression

SIDE_PX = 224


class Vit:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._network = network.best_network(folder, torch_module)
        self.device = self._network.device
        self._taxon_of = {index: taxon for taxon, indices in TAXA.items() for index in indices}

    @staticmethod
    def convert(spec: ModelSpec, folder: Path) -> None:
        import torch

        example = torch.rand(2, 3, SIDE_PX, SIDE_PX)
        network.export_onnx(torch_module(folder), example, {0: torch.export.Dim.DYNAMIC}, folder)
        quantising.add_int8_copy(
            folder, (SIDE_PX, SIDE_PX), lambda outputs: outputs[0][:, ANIMAL_CLASSES].sum(axis=1)
        )

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        squares = [cv2.resize(crop, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA) for crop in crops]
        probabilities, embeddings = self._network.run(squares, (SIDE_PX, SIDE_PX))
        return list(map(Impression, map(self._by_taxon, probabilities), embeddings))

    def _by_taxon(self, probabilities: np.ndarray) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for index in ANIMAL_CLASSES:
            scores[self._taxon_of.get(index, ANIMAL)] += float(probabilities[index])
        return dict(scores)


def torch_module(folder: Path) -> Any:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()

    class Normalised(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.vit = transformers.ViTForImageClassification.from_pretrained(folder, local_files_only=True)

        def forward(self, images: Any) -> tuple[Any, Any]:
            embeddings = self.vit.vit(pixel_values=images * 2 - 1).last_hidden_state[:, 0]
            return self.vit.classifier(embeddings).softmax(-1), embeddings

    return Normalised().eval()
