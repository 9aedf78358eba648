"""Ranks clips by how like a description their published pictures are."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db.models import F, FilteredRelation, Q

from clips.models.footage import ClipQuerySet
from clips.publishing import policy

MOST, ROWS_AT_ONCE = 96, 2000
# Chosen on six cameras' photos, of which words that mean nothing then found hardly any.
LEAST_SCORE = 0.02
# For a clip whose species is named in the description.
NAMED_BONUS = 0.02


class Ranking(NamedTuple):
    clip_ids: list[int]  # the best first
    unseen: int  # published clips that have no vectors yet


def rank(clips: ClipQuerySet, model_name: str, description: np.ndarray, named: Collection[int]) -> Ranking:
    """Only published clips count, and only by vectors of the cut that is published now."""
    is_current = Q(search_vectors__model_name=model_name, search_vectors__revision=F("revision"))
    published = policy.publishable() & clips
    published = published.annotate(current=FilteredRelation("search_vectors", condition=is_current))
    rows = published.order_by().values_list("pk", "current__vectors").iterator(ROWS_AT_ONCE)
    found: list[tuple[float, int]] = []
    unseen = 0
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        unseen += sum(vectors is None for _, vectors in batch)
        if stored := {pk: vectors for pk, vectors in batch if vectors}:
            ids = np.array(list(stored))
            scores = scores_of(list(stored.values()), description)
            scores += NAMED_BONUS * np.array([pk in named for pk in stored])
            best = [at for at in np.lexsort((ids, scores))[-MOST:] if scores[at] >= LEAST_SCORE]
            found += zip(scores[best].tolist(), ids[best].tolist(), strict=True)
    return Ranking([pk for _, pk in sorted(found, reverse=True)[:MOST]], unseen)


def scores_of(stored: list[bytes], description: np.ndarray) -> np.ndarray:
    """For each clip, that of its best picture."""
    pictures = np.frombuffer(b"".join(stored), np.int8).reshape(-1, len(description)).astype(np.float32)
    scores = np.einsum("ij,j->i", pictures, description) / np.sqrt(np.einsum("ij,ij->i", pictures, pictures))
    firsts = np.cumsum([0, *map(len, stored[:-1])]) // len(description)
    return np.maximum.reduceat(scores, firsts)
