"""Models that compare a picture with descriptions in words. Only their loading differs."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from clips.editing.findings import WitnessScores
from clips.errors import ModelUnavailable
from clips.inference import descriptions
from clips.inference.backends import network, quantising, text_process
from clips.inference.backends.text_cache import TextCache
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import Candidate, Impression

# The int8 copy is kept only if its embeddings have at least this cosine with the original's.
LEAST_AGREEMENT = 0.95
EMBEDDINGS_KEPT = 2000
HUMAN = Candidate("human", "Homo sapiens")


class ZeroShot(ABC):
    # How a species was described when the model was trained.
    species_form = "{name}"
    # Added to the logit of each description of a person, so that one set of thresholds suits every model.
    person_bias = 0.0
    quantise = staticmethod(quantising.with_attention)

    @staticmethod
    @abstractmethod
    def image_encoder(folder: Path) -> Any:
        """A torch module from RGB pictures between 0 and 1 to a tuple of their embeddings, of length 1."""

    @staticmethod
    @abstractmethod
    def text_encoder(folder: Path) -> tuple[Callable[[list[str]], Any], float]:
        """A function from texts to their embeddings, and the factor that turns a cosine into a logit."""

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._size = (spec.input_px, spec.input_px)
        self._network = network.best_network(folder, self.image_encoder)
        self._for_witness = TextCache(spec.backend, folder, descriptions.WITNESS_TEMPLATES)
        self._for_naming = TextCache(spec.backend, folder, descriptions.NAMING_TEMPLATES)
        self._embeddings: dict[bytes, np.ndarray] = {}
        self.device = self._network.device

    @classmethod
    def convert(cls, spec: ModelSpec, folder: Path) -> None:
        import torch

        def agree(full: list[np.ndarray], int8: list[np.ndarray]) -> bool:
            return bool((full[0] * int8[0]).sum(axis=1).min() >= LEAST_AGREEMENT)

        size = (spec.input_px, spec.input_px)
        network.export_onnx(cls.image_encoder(folder), torch.rand(1, 3, *size), {}, folder)
        quantising.add_int8_copy(folder, size, agree, cls.quantise)

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        animals = [self._describe(candidate) for candidate in candidates]
        embeddings = self.embed(crops)
        groups = (self._describe(HUMAN), *descriptions.PEOPLE), animals, descriptions.NOT_ANIMALS
        people, named, _ = self._shares(embeddings, self._for_naming, groups)
        names = [candidate.name for candidate in candidates]
        scores = (dict(zip(names, row, strict=True)) for row in named.tolist())
        return list(map(Impression, scores, embeddings, people.sum(axis=1).tolist()))

    def look_at(self, images: Sequence[np.ndarray]) -> list[WitnessScores]:
        groups = descriptions.PEOPLE, descriptions.ANIMALS, descriptions.SCENERY, descriptions.UNCLEAR
        shares = self._shares(self.embed(images), self._for_witness, groups)
        people, animals, scenery, _ = (share.sum(axis=1).round(3).tolist() for share in shares)
        return list(map(WitnessScores, people, animals, scenery))

    @staticmethod
    def reading_texts(spec: ModelSpec, folder: Path) -> AbstractContextManager[Callable[[str], np.ndarray]]:
        return text_process.running(spec.backend, folder)

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """The latest are remembered, as most pictures that are named have just been shown by the gate."""
        keys = [hashlib.sha256(image.tobytes()).digest() for image in images]
        new = {key: image for key, image in zip(keys, images, strict=True) if key not in self._embeddings}
        if new:
            (embeddings,) = self._network.run(list(new.values()), self._size)
            if not np.isfinite(embeddings).all():
                raise ModelUnavailable("The picture model's scores are not numbers, so it cannot be trusted.")
            self._embeddings.update(zip(new, embeddings, strict=True))
        found = np.array([self._embeddings[key] for key in keys])
        for oldest in list(self._embeddings)[:-EMBEDDINGS_KEPT]:
            del self._embeddings[oldest]
        return found

    def _describe(self, candidate: Candidate) -> str:
        form = self.species_form if candidate.scientific_name else "{name}"
        return descriptions.with_article(form.format(**candidate._asdict()))

    def _shares(
        self, embeddings: np.ndarray, texts: TextCache, groups: Sequence[Sequence[str]]
    ) -> list[np.ndarray]:
        """Each picture's probability of each description, split by group. The first group is of people."""
        logits = embeddings.astype(float) @ texts.vectors_for([text for group in groups for text in group]).T
        logits[:, : len(groups[0])] += self.person_bias
        return np.split(softmax(logits, axis=1), np.cumsum([len(group) for group in groups[:-1]]), axis=1)
