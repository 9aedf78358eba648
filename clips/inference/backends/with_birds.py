"""Two species models as one: the first sees every crop, and the second says which bird a bird is."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from clips.inference import cache
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import BIRD, Candidate, Impression, SightModel

# The second model is slow, so it is asked only once the birds' scores add up to this.
MAY_BE_A_BIRD = 0.2


class WithBirds:
    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self._first: SightModel = cache.load(spec.parts[0])
        self._for_birds: SightModel = cache.load(spec.parts[1])
        self._read: set[Candidate] = set()
        self.device = self._first.device

    def classify(self, crops: Sequence[np.ndarray], candidates: Sequence[Candidate]) -> list[Impression]:
        lineages = ([one.name for one in (candidate, *candidate.groups)] for candidate in candidates)
        birds = {name for names in lineages if BIRD in names for name in names[: names.index(BIRD) + 1]}
        impressions = self._first.classify(crops, candidates)
        for index, (crop, impression) in enumerate(zip(crops, impressions, strict=True)):
            may_be_bird = _total(impression, birds) >= MAY_BE_A_BIRD
            # It takes minutes to read new names, which is for set-up to wait for, and not the first bird.
            if may_be_bird or not self._read.issuperset(candidates):
                (second,) = self._for_birds.classify([_in_a_square(crop)], candidates)
                self._read.update(candidates)
                impressions[index] = joined(impression, second, birds) if may_be_bird else impression
        return impressions


def joined(first: Impression, second: Impression, birds: set[str]) -> Impression:
    """The second shares out the birds' score. As far as it sees no bird, the first one's names stand.

    The embedding is always the first's, so that any two crops can be compared. Either may see a person.
    """
    share, unclaimed = _total(first, birds), max(0, 1 - _total(second, birds))
    scores = first.scores | {
        name: share * second.scores.get(name, 0) + unclaimed * first.scores.get(name, 0) for name in birds
    }
    person = max(first.person, second.person)
    scale = min(1, (1 - person) / sum(scores.values()))
    return Impression({name: scale * score for name, score in scores.items()}, first.embedding, person)


def _total(impression: Impression, names: set[str]) -> float:
    return sum(score for name, score in impression.scores.items() if name in names)


def _in_a_square(crop: np.ndarray) -> np.ndarray:
    """Padded with its own mean colour, since a stretched bird has another bird's shape."""
    side = round(1.1 * max(crop.shape[:2]))
    rows, columns = side - crop.shape[0], side - crop.shape[1]
    margins = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
    return cv2.copyMakeBorder(crop, *margins, cv2.BORDER_CONSTANT, value=cv2.mean(crop))
