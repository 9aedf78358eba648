from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from clips.inference.backends.network import CUDA_BATCH, has_cuda, in_batches
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import Candidate, Impression

# These compete with the candidates, so that "none of these" can win.
NOT_ANIMALS = [
    *("a plant", "a tree", "grass", "leaves", "a rock", "a tree stump", "a shadow", "the ground"),
    *("a bird feeder", "a garden ornament", "a vehicle", "Homo sapiens with common name human"),
]
TEXT_BATCH = 32


class BioClip:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        import open_clip

        model, _, self._preprocess = open_clip.create_model_and_transforms(f"local-dir:{folder}")
        self._device = "cuda" if has_cuda() else "cpu"
        self._model = model.to(self._device).eval()
        self.device = "CUDA, FP16" if has_cuda() else "CPU"
        self._batch_size = CUDA_BATCH
        self._tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")
        self._embeddings: dict[str, Any] = {}

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        import torch

        subjects = [
            f"{one.scientific_name} with common name {one.name}" if one.scientific_name else one.name
            for one in candidates
        ]
        images = torch.stack([self._preprocess(Image.fromarray(crop)) for crop in crops])
        with torch.inference_mode(), torch.autocast(self._device, torch.float16, enabled=has_cuda()):
            texts = torch.stack(self._embed([*subjects, *NOT_ANIMALS]))
            parts, self._batch_size = in_batches(self._encode, images, self._batch_size)
            embeddings = torch.cat(parts)
            similarity = embeddings @ texts.T
            rows = (self._model.logit_scale.exp() * similarity.float()).softmax(-1).tolist()
        scores = [{one.name: score for one, score in zip(candidates, row, strict=False)} for row in rows]
        return list(map(Impression, scores, embeddings.float().cpu().numpy()))

    def _encode(self, images: Any) -> Any:
        return self._model.encode_image(images.to(self._device), normalize=True)

    def _embed(self, subjects: list[str]) -> list[Any]:
        new = [subject for subject in subjects if subject not in self._embeddings]
        for start in range(0, len(new), TEXT_BATCH):
            batch = new[start : start + TEXT_BATCH]
            tokens = self._tokenize([f"a photo of {subject}." for subject in batch]).to(self._device)
            self._embeddings.update(zip(batch, self._model.encode_text(tokens, normalize=True), strict=True))
        return [self._embeddings[subject] for subject in subjects]
