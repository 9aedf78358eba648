"""Ranks clips by how like a description their published pictures are."""

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
from django.db.models import F

from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import SearchVectors, Sighting

MOST, SHORTLIST, ROWS_AT_ONCE = 96, 500, 1000
# Chosen on six cameras' photos, of which words that mean nothing then found hardly any.
LEAST_SCORE = 0.02
# For a clip whose species is named in the description.
NAMED_BONUS = 0.02


def rank(clips: ClipQuerySet, model_name: str, description: np.ndarray, named: Collection[int]) -> list[int]:
    """The best first. Only published clips count, and only by vectors of the cut that is published now."""
    allowed = clips.filter(policy.is_published(), search_vectors__revision=F("revision")).order_by()
    ids, scores = _all_scores(model_name, description)
    likely = np.flatnonzero(scores >= LEAST_SCORE - NAMED_BONUS * bool(named))
    best_first = likely[np.lexsort((-ids[likely], -scores[likely]))]
    # The policy is asked about the best alone, as asking about every clip takes longer than scoring them.
    shortlist: dict[int, float] = {}
    for start in range(0, len(best_first), ROWS_AT_ONCE):
        some = best_first[start : start + ROWS_AT_ONCE]
        score_of = dict(zip(ids[some].tolist(), scores[some].tolist(), strict=True))
        shortlist |= {pk: score_of[pk] for pk in allowed.filter(pk__in=score_of).values_list("pk", flat=True)}
        if len(shortlist) >= SHORTLIST:
            break
    sighted = Sighting.objects.current().filter(clip__in=shortlist).values_list("clip", "species")
    for pk in {clip for clip, species in sighted if species in named}:
        shortlist[pk] += NAMED_BONUS
    found = sorted(((score, pk) for pk, score in shortlist.items() if score >= LEAST_SCORE), reverse=True)
    return [pk for _, pk in found[:MOST]]


def _all_scores(model_name: str, description: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clips' ids and their scores. The vectors are read a few at a time, so none stays in memory."""
    stored = SearchVectors.objects.filter(model_name=model_name).exclude(vectors=b"")
    rows = stored.values_list("pk", "vectors").iterator(ROWS_AT_ONCE)
    ids, scores = [], [np.empty(0)]
    while batch := dict(islice(rows, ROWS_AT_ONCE)):
        ids += list(batch)
        scores.append(scores_of(list(batch.values()), description))
    return np.array(ids, int), np.concatenate(scores)


def scores_of(stored: Sequence[bytes | memoryview], description: np.ndarray) -> np.ndarray:
    """For each clip, that of its best picture."""
    pictures = np.frombuffer(b"".join(stored), np.int8).reshape(-1, len(description)).astype(np.float32)
    scores = np.einsum("ij,j->i", pictures, description) / np.sqrt(np.einsum("ij,ij->i", pictures, pictures))
    firsts = np.cumsum([0, *map(len, stored[:-1])]) // len(description)
    return np.maximum.reduceat(scores, firsts)
