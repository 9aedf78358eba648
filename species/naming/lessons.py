"""Names a visit after the confirmed one that it looks most like. Nothing is trained."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from species.taxonomy.tree import Checklist, Taxon

# How much closer the best lesson must be than any that says otherwise.
MARGIN = 0.03


@dataclass(frozen=True)
class Likeness:
    """A visit's embedding, and the crops from which another model can make it again."""

    crops: tuple[str, ...]
    embedding: str


def as_text(vector: np.ndarray) -> str:
    """The vector scaled to length 1, in a form that is small enough to store for every crop."""
    return base64.b64encode((vector / (np.linalg.norm(vector) or 1)).astype("<f2").tobytes()).decode()


def as_bytes(text: str) -> bytes:
    return base64.b64decode(text)


def as_vector(stored: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(stored, "<f2").astype(np.float32)


def mean_of(embeddings: Sequence[str]) -> str:
    return as_text(np.mean([as_vector(as_bytes(embedding)) for embedding in embeddings], axis=0))


class Lessons:
    """Each is a vector with its taxon, or with None for a thing that an operator said is no animal."""

    def __init__(self, taught: Sequence[tuple[Taxon | None, np.ndarray]] = (), threshold: float = 1) -> None:
        self._taxa, self._threshold = [taxon for taxon, _ in taught], threshold
        self._vectors = np.array([vector for _, vector in taught])

    def name(
        self, likeness: Likeness, checklist: Checklist, untaught: str | None
    ) -> tuple[Taxon, float] | None:
        """None leaves the visit with the model's own name, `untaught`."""
        if not self._taxa:
            return None
        cosines = self._vectors @ as_vector(as_bytes(likeness.embedding))
        best, cosine = self._taxa[cosines.argmax()], float(cosines.max())
        if best is None or cosine < self._threshold:
            return None
        # A lesson that says "Fox" gives way to a more exact "Red Fox", from another lesson or from the model.
        for index in np.argsort(-cosines)[: np.count_nonzero(cosines >= self._threshold)]:
            other = self._taxa[index]
            if other and other.name != best.name and _may_be_within(other, best, checklist):
                best, cosine = other, float(cosines[index])
        if untaught and untaught != best.name and checklist.is_within(untaught, best.name):
            return None
        close = (self._taxa[index] for index in np.flatnonzero(cosines > cosine - MARGIN))
        is_clear = all(
            taxon and (_may_be_within(taxon, best, checklist) or _may_be_within(best, taxon, checklist))
            for taxon in close
        )
        return (best, min(cosine, 0.99)) if is_clear else None


def _may_be_within(taxon: Taxon, group: Taxon, checklist: Checklist) -> bool:
    """A species that is on no list may be in any group."""
    is_unlisted = taxon.name not in checklist and group.name in checklist and not group.scientific_name
    return is_unlisted or checklist.is_within(taxon.name, group.name)
