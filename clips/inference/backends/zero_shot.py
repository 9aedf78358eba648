"""Models that compare a picture with descriptions in words. Only their loading differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from clips.errors import ModelUnavailable
from clips.inference import descriptions
from clips.inference.backends import network, quantising
from clips.inference.backends.text_cache import TextCache
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import Candidate, Impression, WitnessScores

# The int8 copy is kept only if its embeddings have at least this cosine with the original's.
LEAST_AGREEMENT = 0.95
HUMAN = Candidate("human", "Homo sapiens")


class ZeroShot(ABC):
    # How a species was described when the model was trained.
    species_form = "{name}"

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
        self.device = self._network.device

    @classmethod
    def convert(cls, spec: ModelSpec, folder: Path) -> None:
        import torch

        def agree(full: list[np.ndarray], int8: list[np.ndarray]) -> bool:
            return bool((full[0] * int8[0]).sum(axis=1).min() >= LEAST_AGREEMENT)

        size = (spec.input_px, spec.input_px)
        network.export_onnx(cls.image_encoder(folder), torch.rand(1, 3, *size), {}, folder)
        quantising.add_int8_copy(folder, size, agree)

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        animals = [self._describe(one) for one in candidates]
        embeddings = self._embed(crops)
        groups = animals, (self._describe(HUMAN), *descriptions.PEOPLE), descriptions.NOT_ANIMALS
        named, people, _ = _shares(embeddings, self._for_naming, groups)
        return [
            Impression(dict(zip((one.name for one in candidates), scores.tolist(), strict=True)), *rest)
            for scores, *rest in zip(named, embeddings, people.sum(axis=1).tolist(), strict=True)
        ]

    def look_at(self, images: Sequence[np.ndarray]) -> list[WitnessScores]:
        groups = descriptions.PEOPLE, descriptions.ANIMALS, descriptions.SCENERY, descriptions.UNCLEAR
        people, animals, scenery, _ = (
            one.sum(axis=1).tolist() for one in _shares(self._embed(images), self._for_witness, groups)
        )
        return list(map(WitnessScores, people, animals, scenery))

    def _describe(self, candidate: Candidate) -> str:
        form = self.species_form if candidate.scientific_name else "{name}"
        return descriptions.with_article(form.format(**candidate._asdict()))

    def _embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        (embeddings,) = self._network.run(images, self._size)
        if not np.isfinite(embeddings).all():
            raise ModelUnavailable("The picture model's scores are not numbers, so it cannot be trusted.")
        return embeddings


def _shares(embeddings: np.ndarray, texts: TextCache, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """For each group, each picture's probability of each description. All the groups compete."""
    vectors = texts.vectors_for([text for group in groups for text in group])
    ends = np.cumsum([len(group) for group in groups])
    return np.split(softmax(embeddings @ vectors.T, axis=1), ends[:-1], axis=1)
