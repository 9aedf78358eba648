"""The species model's description of an animal, in the forms in which it is stored."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

LEAST_SCORE = 0.001  # lower ones are not stored


@dataclass(frozen=True)
class Likeness:
    """A visit's embedding and best scores, and the crops from which another model can make them again."""

    crops: tuple[str, ...]
    embedding: str
    scores: dict[str, float] = field(default_factory=dict)


def as_text(vector: np.ndarray) -> str:
    """The vector scaled to length 1, in a form that is small enough to store for every crop."""
    return base64.b64encode((vector / (np.linalg.norm(vector) or 1)).astype("<f2").tobytes()).decode()


def as_bytes(text: str) -> bytes:
    return base64.b64decode(text)


def as_vector(stored: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(stored, "<f2").astype(np.float32)


def mean_of(embeddings: Sequence[str]) -> str:
    return as_text(np.mean([as_vector(as_bytes(embedding)) for embedding in embeddings], axis=0))


def best_of(scores: Mapping[str, float]) -> dict[str, float]:
    return {name: round(score, 4) for name, score in scores.items() if score >= LEAST_SCORE}
