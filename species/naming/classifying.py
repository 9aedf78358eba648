"""Has the species model classify crops, and says how sure it must be."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from clips.editing.findings import CROP_WINDOW_S, Crop
from clips.editing.tuning import Tuning
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import SightModel
from species.naming.tracks import Classification
from species.taxonomy.tree import Checklist

# A name is settled once a track's latest few crops each give it with this score.
CROPS_TO_SETTLE, SETTLING_SCORE = 3, 0.9
# Another animal may take the same perch, so crops are skipped only while their colours stay alike.
COLOUR_BINS, ALIKE = 6, 0.75
# In a herd, the model sees this many animals at a moment. The rest take the name of one that looks alike.
CROPS_AT_A_MOMENT = 2


class Classifier:
    def __init__(self, model: SightModel, checklist: Checklist) -> None:
        self.calls = 0
        self._model, self._checklist = model, checklist
        self._latest: dict[int, list[tuple[Classification, np.ndarray]]] = defaultdict(list)
        self._at_moment: dict[float, list[tuple[Classification, np.ndarray]]] = defaultdict(list)

    def classify(self, crops: Sequence[Crop], load: Callable[[Crop], np.ndarray]) -> Iterator[Classification]:
        """One for each crop. Once a track's name is settled, its later crops are given the same scores."""
        for crop in crops:
            picture, latest = load(crop), self._latest[crop.track]
            colours = _colours_in(picture)
            neighbours = self._at_moment[crop.source_s // CROP_WINDOW_S]
            if self._is_settled([known for known, _ in latest]):
                lenders = latest
            else:
                lenders = neighbours if len(neighbours) >= CROPS_AT_A_MOMENT else []
            if alike := [known for known, seen in lenders if np.minimum(colours, seen).sum() >= ALIKE]:
                yield replace(alike[-1], crop=crop, embedding="", person=0)
                continue
            self.calls += 1
            (impression,) = self._model.classify([picture], self._checklist.candidates())
            classification = Classification.at(crop, impression)
            latest[:] = [*latest, (classification, colours)][-CROPS_TO_SETTLE:]
            neighbours.append((classification, colours))
            yield classification

    def _is_settled(self, results: Sequence[Classification]) -> bool:
        if len(results) < CROPS_TO_SETTLE:
            return False
        name, *others = {self._checklist.deepest(result.scores, SETTLING_SCORE) for result in results}
        return not others and self._checklist[name].rank in ("species", "narrow")


def _colours_in(picture: np.ndarray) -> np.ndarray:
    """A colour histogram of its middle, which is mostly the animal. It sums to 1."""
    height, width = picture.shape[:2]
    middle = picture[height // 4 : height - height // 4, width // 4 : width - width // 4]
    counts = cv2.calcHist([middle], [0, 1, 2], None, [COLOUR_BINS] * 3, [0, 256] * 3)
    return counts / counts.sum()


def confidence_needed(spec: ModelSpec | None, tuning: Tuning, has_place: bool) -> float:
    """An area with no coordinates has more species to confuse, so a name must be surer there."""
    confidence = spec.own_score(tuning.sight_confidence) if spec else tuning.sight_confidence
    return confidence if has_place else max(confidence, tuning.unplaced_confidence)
