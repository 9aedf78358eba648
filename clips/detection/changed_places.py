"""Groups the cells that have changed into places, leaving out those that a detection accounts for."""

from collections.abc import Sequence

import cv2
import numpy as np

from clips.detection.change import cells_in
from clips.editing.boxes import Box

FEWEST_CELLS = 4
# A change is strong at this many times the least that counts.
STRONG = 2.0
# A place has changed solidly if this share of its box has. Wind changes less.
SOLID = 0.6
# A detection accounts for change this far outside its box, as a share of the frame.
SLACK = 0.03


def changed_places(change: np.ndarray, at_least: float, explained: Sequence[Box]) -> list[Box]:
    """The place that has changed most comes first."""
    has_changed = (change > at_least).astype(np.uint8)
    for box in explained:
        cells_in(has_changed, box.grown(SLACK))[:] = 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(has_changed)
    amounts, (rows, columns) = np.bincount(labels.ravel(), change.ravel()), change.shape
    large = [label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] >= FEWEST_CELLS]
    return [
        Box(left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        for left, top, width, height, _ in stats[sorted(large, key=lambda label: -amounts[label])].tolist()
    ]
