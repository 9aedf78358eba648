"""Has the species model classify crops, and says how sure it must be. Benchmarks use this too."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from clips.editing.findings import Crop
from clips.editing.tuning import Tuning
from clips.inference.catalogue import ModelSpec
from clips.inference.protocols import SightModel
from species.naming.tracks import Look
from species.taxonomy.tree import Checklist

BATCH = 8


def classify_in_batches(
    model: SightModel, crops: Sequence[Crop], picture_of: Callable[[Crop], np.ndarray], checklist: Checklist
) -> Iterator[list[Look]]:
    for start in range(0, len(crops), BATCH):
        batch = crops[start : start + BATCH]
        impressions = model.classify([picture_of(crop) for crop in batch], checklist.candidates())
        yield list(map(Look.at, batch, impressions))


def confidence_needed(spec: ModelSpec | None, tuning: Tuning, has_place: bool) -> float:
    """An area with no coordinates has more species to confuse, so a name must be surer there."""
    confidence = spec.own_score(tuning.sight_confidence) if spec else tuning.sight_confidence
    return confidence if has_place else max(confidence, tuning.unplaced_confidence)
